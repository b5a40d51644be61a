"""Restates strips, pins and kept animation in the model's terms: its body, its frames and a level floor."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Array, sample
from ..core.path import Path
from ..core.shot import Fragment, Partner, Prompt, Target
from ..core.skeleton import UP
from ..retarget.figure import Figure
from ..retarget.pins import Pin, for_model
from ..retarget.reverse import Snapshots, read_take
from ..retarget.trunk import half_depth
from .clock import Clock
from .request import Strip


def prompt_of(strip: Strip, clock: Clock, figure: Figure) -> Prompt:
    start, end = clock.seconds(max(strip.start, clock.first)), clock.seconds(min(strip.end, clock.last) + 1)
    speed = None if strip.speed is None else strip.speed / figure.metres
    return Prompt(
        strip.prompt,
        start,
        end,
        strip.seed or 0,
        speed,
        strip.blend_prompt,
        strip.blend_weight,
        strip.style,
        strip.style_weight,
    )


def target_of(pin: Pin, figure: Figure, clock: Clock, path: Path | None) -> Target:
    start, rows = clock.model_frames(pin.frames)
    return Target(
        pin.joint, start, sample(for_model(figure, pin.joint, pin.positions - _floor_under(path, pin.positions)), rows)
    )


def fragments_of(
    figure: Figure, clock: Clock, kept: Snapshots, path: Path | None, carries_on: bool
) -> tuple[Fragment, ...]:
    take, fragments = read_take(figure, kept), []
    lead_out = kept.frames > clock.last - clock.origin
    breaks = np.flatnonzero((np.diff(kept.frames) > 1) | (np.diff(lead_out) & carries_on)) + 1
    for run in np.split(np.arange(len(take)), breaks):
        start, rows = clock.model_frames(kept.frames[run])
        levelled = replace(take[run], hips=take.hips[run] - _floor_under(path, take.hips[run]))
        fragments.append(Fragment(start, levelled.resampled(rows), anchored=not (carries_on and lead_out[run[0]])))
    return tuple(fragments)


def partner_of(first: Figure, second: Figure, fragments: tuple[Fragment, ...]) -> Partner:
    seen = first.stage_from_world @ np.linalg.inv(second.stage_from_world)
    scale = second.metres / first.metres
    clearance = half_depth(first) + scale * half_depth(second)
    return Partner(float(np.arctan2(seen[1, 0], seen[0, 0])), seen[:3, 3] * [1, 1, 0], scale, fragments, clearance)


def _floor_under(path: Path | None, points: Array) -> Array:
    """(points, 3) how far the path has raised the floor under a run of points."""
    if path is None:
        return np.zeros_like(points)
    rows = np.linspace(0, len(points) - 1, len(points) // 12 + 2).astype(int)
    heights = path.at(np.array([path.nearest(point) for point in points[rows]]))[:, 2] - path.points[0, 2]
    return np.interp(np.arange(len(points)), rows, heights)[:, None] * UP
