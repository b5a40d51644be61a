"""Reads the scene into a Plan, which refers to no Blender data and so outlives an undo."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..core.arrays import Array, length, sample
from ..core.errors import MotionError
from ..core.path import Path, polyline_length
from ..core.shot import MAX_SPEED, Fragment, Prompt, Shot, Target, check_size
from ..core.skeleton import FPS, UP
from ..retarget.figure import Figure, rotation_part, transformed
from ..retarget.mapping import map_bones
from ..retarget.pins import Pin, for_model
from ..retarget.reverse import Snapshots, read_take
from ..scene import playback
from ..scene.animation import Surroundings, moves_object
from ..scene.armature import pose_bones, read_rig, require_animatable, require_armature
from ..scene.curve import read_curve
from .request import Request, Strip

LEAD_SECONDS = 1 / 3  # of the animation on either side, which the model is shown
JOINS_PATH = 0.15  # metres: animation that is further from the path's end is not joined to it


@dataclass(frozen=True)
class Clock:
    """Scene frames `first` to `last` are keyed. The take also covers the leads on either side."""

    fps: float
    first: int
    last: int
    lead_in: int = 0
    lead_out: int = 0

    @property
    def origin(self) -> int:
        return self.first - self.lead_in

    @property
    def count(self) -> int:
        return self.last + self.lead_out - self.origin + 1

    def seconds(self, scene_frame: float) -> float:
        return (scene_frame - self.origin) / self.fps

    def model_frames(self, rows: Array) -> tuple[int, Array]:
        """For consecutive rows of the take: the first model frame that they cover, and each one's place among them."""
        start, stop = (round(row * FPS / self.fps) for row in (rows[0], rows[-1]))
        return start, np.arange(start, stop + 1) * self.fps / FPS - rows[0]


@dataclass(frozen=True)
class Plan:
    name: str
    clock: Clock
    figure: Figure
    shot: Shot
    surroundings: Surroundings
    object_channels: tuple[Array, Array] | None  # the object's basis and scale, if it has to be keyed
    kept: Snapshots | None  # frames count from the clock's origin
    carries_on: bool  # whether what follows is moved to where the take ends
    pins: tuple[Pin, ...]
    path: Path | None
    path_offset: float  # how far along `path` the shot's own starts
    root_motion: str
    body_part: str
    reduce_keys: bool
    notes: tuple[str, ...]


def make_plan(scene: Scene, request: Request) -> Plan:
    armature = require_armature(request.armature)
    request.check()
    require_animatable(armature)
    fps, strips = playback.scene_fps(scene), _in_order(request.strips)
    check_size(len(strips), (max((s.end for s in strips), default=0) - min((s.start for s in strips), default=0)) / fps)
    free = [strip for strip in strips if not strip.locked]
    if not free:
        raise MotionError("Every strip is locked, so there is nothing to generate. Unlock one.")
    if request.loop and len(free) < len(strips):
        raise MotionError("A loop is generated whole. Unlock its strips, or turn Loop off.")
    first, last = min(strip.start for strip in free), max(strip.end for strip in free)
    figure, object_channels = _figure_at(scene, request, first)
    body = {pose_bones(armature)[bone].path_from_id() for joint, bone in figure.map.bones.items() if "finger" not in joint}
    around = Surroundings(False, False, False) if request.loop else Surroundings.of(armature, body, first, last)
    lead = math.ceil(LEAD_SECONDS * fps)
    clock = Clock(fps, first, last, lead * around.before, lead * around.after)

    kept = playback.snapshots(scene, armature, _frames_to_keep(request, strips, clock))
    path, cut, notes = None, (0.0, 0.0), list[str]()
    if request.path is not None:
        points, notes = read_curve(request.path)
        path = _checked_path(transformed(figure.stage_from_world, points), strips, fps, figure)
        clock, cut = _meet_path(path, figure, clock, kept, strips)
    if kept is not None:
        kept = replace(kept, frames=kept.frames - clock.origin)
        kept = kept[(kept.frames >= 0) & (kept.frames < clock.count)]
        kept = kept if len(kept.frames) else None
    carries_on = bool(clock.lead_out) and path is None and request.body_part == "all"
    pins = tuple(_read_pin(scene, figure, clock, request, index) for index in range(len(request.pins)))
    pins = tuple(pin for pin in pins if len(pin.frames))

    shot = Shot(
        tuple(_prompt(strip, clock, figure) for strip in strips if strip.end >= first and strip.start <= last),
        int(request.seed),
        request.prior,
        loop=request.loop,
    )
    if request.body_part == "all":
        shot = replace(
            shot,
            path=None if path is None else path.at(np.linspace(*cut, len(path.points))) if cut != (0, path.length) else transformed(figure.stage_from_world, points),
            arrival_seconds=None if request.loop else clock.seconds(last),
            targets=tuple(_target(pin, figure, clock, path) for pin in pins),
            fragments=() if kept is None else _fragments(figure, clock, kept, path, carries_on),
            arm_scale=figure.arms[0].shape.length / figure.arms[0].model.length,
        )
        if request.facing is not None:
            faced = playback.world_matrices(scene, request.facing, np.arange(clock.count) + clock.origin)[:, :3, 3]
            shot = replace(shot, facing=sample(transformed(figure.stage_from_world, faced), np.arange(shot.frames) * fps / FPS))
    name = " > ".join(" ".join(strip.prompt.split()) for strip in strips)
    return Plan(name[:60], clock, figure, shot, around, object_channels, kept, carries_on, pins, path, cut[0], request.root_motion, request.body_part, request.reduce_keys, tuple(notes))


def _in_order(strips: Sequence[Strip]) -> list[Strip]:
    ordered = sorted(strips, key=lambda strip: (strip.start, strip.end))
    return [replace(s, start=int(s.start), end=int(s.end), seed=n if s.seed is None else int(s.seed)) for n, s in enumerate(ordered)]


def read_figure(armature: Object, corrections: Mapping[str, str]) -> Figure:
    rig = read_rig(armature)
    return Figure(rig, map_bones(rig, corrections))


def _figure_at(scene: Scene, request: Request, first: int) -> tuple[Figure, tuple[Array, Array] | None]:
    """The rig where it is placed in the first frame."""
    armature = request.armature
    moves = moves_object(armature) or (armature.parent and not playback.is_still(armature.parent))
    with playback.visiting(scene) if moves else nullcontext():
        if moves:
            scene.frame_set(first)
        figure, basis = read_figure(armature, request.bones), np.array(armature.matrix_basis)
    if request.root_motion == "root" and "root" not in figure.map.bones:
        raise MotionError(f"{armature.name} has no root bone on the floor. Put the root motion on the hips or the object.")
    keyed = request.body_part == "all" and (request.root_motion == "object" or moves_object(armature))
    return figure, (basis, np.array(armature.scale)) if keyed else None


def _frames_to_keep(request: Request, strips: list[Strip], clock: Clock) -> list[int]:
    for frame in request.keep_poses:
        if not strips[0].start <= frame <= max(strip.end for strip in strips):
            raise MotionError(f"The pose to keep at frame {frame} is outside the strips. Move it, or lengthen a strip.")
    every = range(clock.origin, clock.origin + clock.count)
    if request.body_part != "all":
        return list(every)
    locked = {frame for s in strips if s.locked for frame in range(max(s.start, clock.first), min(s.end, clock.last) + 1)}
    locked -= {frame for s in strips if not s.locked and locked for frame in range(s.start, s.end + 1)}
    return [f for f in every if not clock.first <= f <= clock.last or f in locked] + [int(f) for f in request.keep_poses]


def _checked_path(points: Array, strips: list[Strip], fps: float, figure: Figure) -> Path:
    seconds = max(max(strip.end for strip in strips) - strips[0].start, 1) / fps
    speed = polyline_length(points) / seconds
    # A shaky line is longer than the route along it, but not three times as long.
    if speed < 3 * MAX_SPEED:
        path = Path(points)
        speed = path.length / seconds
    if speed > MAX_SPEED:
        raise MotionError(
            f"The path needs {speed * figure.metres:.1f} units a second, which is {speed:.0f} m/s for a human, and the "
            f"limit is {MAX_SPEED:g}. Lengthen the strips (Fit Strips to Path), or shorten the path."
        )
    return path


def _meet_path(path: Path, figure: Figure, clock: Clock, kept: Snapshots | None, strips: list[Strip]) -> tuple[Clock, tuple[float, float]]:
    """The leads that can be joined, and the part of the path to cover: all of it, less what locked strips have done."""
    start, end = strips[0].start, max(strip.end for strip in strips)
    cut = [0.0, path.length]
    sides = ((clock.lead_in, 0, clock.first - 1, start < clock.first), (clock.lead_out, -1, clock.last + 1, end > clock.last))
    for lead, side, nearest_frame, locked_beyond in sides:
        if lead and kept is not None:
            outermost, nearest = read_take(figure, kept[np.array([side, np.searchsorted(kept.frames, nearest_frame)])]).hips
            if locked_beyond:
                expected = path.length * (kept.frames[side] - start) / max(end - start, 1)
                cut[side] = path.nearest(outermost, cut[0], expected)
            elif length((nearest - path.points[side])[:2]) > JOINS_PATH:
                clock = replace(clock, lead_out=0) if side else replace(clock, lead_in=0)
    return clock, (cut[0], cut[1])


def _prompt(strip: Strip, clock: Clock, figure: Figure) -> Prompt:
    start, end = clock.seconds(max(strip.start, clock.first)), clock.seconds(min(strip.end, clock.last) + 1)
    speed = None if strip.speed is None else strip.speed / figure.metres
    return Prompt(strip.prompt, start, end, strip.seed or 0, speed, strip.blend_prompt, strip.blend_weight)


def _read_pin(scene: Scene, figure: Figure, clock: Clock, request: Request, index: int) -> Pin:
    pin = request.pins[index]
    if all(pin.end < strip.start for strip in request.strips) or all(pin.start > strip.end for strip in request.strips):
        raise MotionError(f"The pin on the {pin.joint} is outside the strips. Move it, or lengthen a strip.")
    frames = np.arange(max(int(pin.start), clock.first), min(int(pin.end), clock.last) + 1)
    on_stage = figure.stage_from_world @ playback.world_matrices(scene, pin.target, frames).reshape(-1, 4, 4)
    return Pin(pin.joint, frames - clock.origin, on_stage[:, :3, 3], rotation_part(on_stage) if pin.rotation else None)


def _floor_under(path: Path | None, points: Array) -> Array:
    """(points, 3) how far the path has raised the floor under a run of points."""
    if path is None:
        return np.zeros_like(points)
    rows = np.linspace(0, len(points) - 1, len(points) // 12 + 2).astype(int)
    heights = path.at(np.array([path.nearest(point) for point in points[rows]]))[:, 2] - path.points[0, 2]
    return np.asarray(np.interp(np.arange(len(points)), rows, heights)[:, None] * UP)


def _target(pin: Pin, figure: Figure, clock: Clock, path: Path | None) -> Target:
    start, rows = clock.model_frames(pin.frames)
    return Target(pin.joint, start, sample(for_model(figure, pin.joint, pin.positions - _floor_under(path, pin.positions)), rows))


def _fragments(figure: Figure, clock: Clock, kept: Snapshots, path: Path | None, carries_on: bool) -> tuple[Fragment, ...]:
    take, fragments = read_take(figure, kept), []
    lead_out = kept.frames > clock.last - clock.origin
    breaks = np.flatnonzero((np.diff(kept.frames) > 1) | (np.diff(lead_out) & carries_on)) + 1
    for run in np.split(np.arange(len(take)), breaks):
        start, rows = clock.model_frames(kept.frames[run])
        levelled = replace(take[run], hips=take.hips[run] - _floor_under(path, take.hips[run]))
        fragments.append(Fragment(start, levelled.resampled(rows), anchored=not (carries_on and lead_out[run[0]])))
    return tuple(fragments)
