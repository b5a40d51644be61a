"""DoubleTake (PriorMDM §3.1): prompted intervals denoised together, then a second take on each join.

The paper's intervals lose a handshake's length at every join. Here a handshake straddles the boundary instead, so
every prompt keeps exactly its own frames.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from blender_motion.core.arrays import Array
from blender_motion.core.shot import Prompt, normal_prompt

from ..models.prior import Control, PriorConfig
from .blending import Blend, Condition, blend
from .sampler import Hold, Sampler, Schedule, Timeline, Window

HANDSHAKE_FRAMES = 24
BLEND_FRAMES = 12
CONTEXT_FRAMES = 18
HARD_MASK, SOFT_MASK = 0.85, 0.1
SECOND_TAKE = Schedule(steps=2, guidance=1.0, start=0.5)
MIN_WINDOW_FRAMES = 24


@dataclass(frozen=True)
class Interval:
    start: int
    stop: int
    conditions: Blend
    fade_in: int = 0  # the handshake with what lies under its start
    fade_out: int = 0


@dataclass(frozen=True)
class Layout:
    frames: int
    windows: list[Window]
    handshakes: list[tuple[int, int]]
    loop: bool
    config: PriorConfig


def lay_out(prompts: tuple[Prompt, ...], frames: int, loop: bool, config: PriorConfig) -> Layout:
    """Windows that cover the frames. A loop's timeline is exactly one period; any other is padded to whole tokens."""
    step = config.frames_per_token
    frames = frames if loop else max(step * math.ceil(frames / step), MIN_WINDOW_FRAMES)
    intervals = _intervals(prompts, frames, loop)
    intervals = [piece for interval in intervals for piece in _windowed(interval, config.max_frames + 2 * step)]
    windows = []
    for interval, weights in zip(intervals, _composite(intervals), strict=True):
        size = max(step * math.ceil(len(weights) / step), MIN_WINDOW_FRAMES)
        start = interval.start - (size - len(weights)) // 2
        start = start if loop else min(max(start, 0), frames - size)
        padding = (interval.start - start, start + size - interval.stop)
        windows.append(Window(start, np.pad(weights, padding), interval.conditions))
    handshakes = [(i.start, i.start + i.fade_in) for i in intervals if i.fade_in]
    handshakes += [(i.stop - i.fade_out, i.stop) for i in intervals if i.fade_out and i.stop <= frames]
    return Layout(frames, windows, handshakes, loop, config)


@dataclass(frozen=True)
class Scene:
    """A timeline to be taken twice."""

    layout: Layout
    noise: Tensor  # (2, frames, channels), for each take
    control: Control

    @property
    def first_take(self) -> Timeline:
        return Timeline(self.layout.windows, self.noise[0], self.control)


def double_take(sampler: Sampler, scenes: Sequence[Scene], schedule: Schedule, both_takes: bool = True) -> list[Tensor]:
    signals = sampler.sample([scene.first_take for scene in scenes], schedule)
    joined = [n for n, scene in enumerate(scenes) if scene.layout.handshakes and both_takes]
    for n, signal in zip(
        joined, sampler.sample([_second_take(scenes[n], signals[n]) for n in joined], SECOND_TAKE), strict=True
    ):
        signals[n] = signal
    return signals


def _second_take(scene: Scene, first: Tensor) -> Timeline:
    """Each join is noised in part and denoised again without text, under a soft mask that holds what is further off."""
    layout, config, windows = scene.layout, scene.layout.config, []
    freedom = np.zeros(layout.frames)  # 1 in a handshake, falling to 0 over the blend beside it
    for start, stop in layout.handshakes:
        wanted = min(stop - start + 2 * (BLEND_FRAMES + CONTEXT_FRAMES), config.max_frames)
        size = (
            min(wanted, wanted if layout.loop else layout.frames) // config.frames_per_token * config.frames_per_token
        )
        origin = (start + stop - size) // 2
        frames = np.arange(size) + (origin if layout.loop else min(max(origin, 0), layout.frames - size))
        inside = np.minimum(frames - start, stop - 1 - frames).clip(max=0)
        from_edge = np.minimum(np.arange(size) + 1, size - np.arange(size))
        np.maximum.at(freedom, frames % layout.frames, 1 + inside / BLEND_FRAMES)
        windows.append(Window(int(frames[0]), from_edge / size, (Condition(),)))
    mask = np.where(freedom > 0, HARD_MASK + (SOFT_MASK - HARD_MASK) * freedom, 1.0)
    hold = Hold(first, torch.from_numpy(mask[:, None]).to(first))
    return Timeline(windows, scene.noise[1], scene.control, hold)


def _intervals(prompts: tuple[Prompt, ...], frames: int, loop: bool) -> list[Interval]:
    """The prompts in order of their starts, with unprompted intervals in the gaps, grown by their handshakes."""
    plain: list[Interval] = []
    covered = 0
    for prompt in sorted(prompts, key=lambda prompt: (prompt.start, -prompt.end)):
        start, stop = min(prompt.frames.start, frames - 1), min(prompt.frames.stop, frames)
        if plain and start > covered + HANDSHAKE_FRAMES:
            plain.append(Interval(covered, start, (Condition(),)))
        said: Blend = (Condition(normal_prompt(prompt.text)),)
        if mixed_in := normal_prompt(prompt.blend_text):
            said = blend(said, (Condition(mixed_in),), prompt.blend_weight)
        if prompt.style:
            said = blend(said, tuple(replace(condition, style=prompt.style) for condition in said), prompt.style_weight)
        plain.append(Interval(start, stop, said))
        covered = max(covered, stop)

    grown = [replace(plain[0], start=0)]
    under = 0  # the interval that reaches furthest so far
    for index, interval in enumerate(plain[1:], 1):
        below = plain[under]
        usual = max(min(HANDSHAKE_FRAMES, (interval.stop - interval.start) // 2, (below.stop - below.start) // 2), 2)
        if interval.stop < below.stop:
            start, stop = max(interval.start - usual // 2, 0), min(interval.stop + usual // 2, frames)
            grown.append(Interval(start, stop, interval.conditions, usual, usual))
            continue
        # An overlap is the handshake, and so is a short gap.
        size = abs(below.stop - interval.start)
        size = max(size, usual) if interval.start >= below.stop - 1 else size
        start = max((below.stop + interval.start - size) // 2, 0)
        grown[under] = replace(grown[under], stop=min(start + size, frames))
        grown.append(Interval(start, max(interval.stop, min(start + size, frames)), interval.conditions, size))
        under = index
    grown[under] = replace(grown[under], stop=frames)
    if loop:
        half = max(min(HANDSHAKE_FRAMES, frames) // 2, 1)
        grown[0] = replace(grown[0], start=-half, fade_in=2 * half)
        grown[under] = replace(grown[under], stop=frames + half, fade_out=2 * half)
    return grown


def _windowed(interval: Interval, max_frames: int) -> list[Interval]:
    """An interval longer than the model has seen, as several that shake hands."""
    frames = interval.stop - interval.start
    count = max(math.ceil((frames - HANDSHAKE_FRAMES) / (max_frames - HANDSHAKE_FRAMES)), 1)
    edges = np.linspace(interval.start, interval.stop - HANDSHAKE_FRAMES, count + 1).round().astype(int).tolist()
    return [
        Interval(
            edges[n],
            edges[n + 1] + HANDSHAKE_FRAMES,
            interval.conditions,
            HANDSHAKE_FRAMES if n else interval.fade_in,
            interval.fade_out if n == count - 1 else 0,
        )
        for n in range(count)
    ]


def _composite(intervals: list[Interval]) -> list[Array]:
    """Each interval's weights, when it fades in over the earlier ones."""
    origin = min(interval.start for interval in intervals)
    uncovered = np.ones(max(interval.stop for interval in intervals) - origin)
    weights = []
    for interval in reversed(intervals):
        rising = np.arange(1, interval.stop - interval.start + 1)
        opacity = np.minimum(np.minimum(rising / (interval.fade_in + 1), rising[::-1] / (interval.fade_out + 1)), 1)
        frames = slice(interval.start - origin, interval.stop - origin)
        weights.append(opacity * uncovered[frames])
        uncovered[frames] *= 1 - opacity
    return weights[::-1]
