"""Lays prompts out as overlapping windows, with DoubleTake's handshakes between them.

The paper's intervals lose a handshake's length at every join. Here a handshake straddles the boundary instead, so
every prompt keeps exactly its own frames.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from blender_motion.core.arrays import Array
from blender_motion.core.shot import Prompt, normal_prompt

from ..models.prior import PriorConfig
from .blending import Blend, Condition, blend
from .sampler import Window

HANDSHAKE_FRAMES = 24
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
