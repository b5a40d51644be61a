"""Reads the scene into Plans, which refer to no Blender data and so outlive an undo."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..core.arrays import Array, sample
from ..core.errors import MotionError
from ..core.shot import Shot, check_size
from ..core.skeleton import FPS
from ..retarget.figure import Figure, rotation_part, transformed
from ..retarget.mapping import map_bones
from ..retarget.pins import Pin
from ..retarget.reverse import Snapshots
from ..scene import playback
from ..scene.animation import Surroundings, moves_object
from ..scene.armature import pose_bones, read_rig, require_animatable, require_armature
from ..scene.curve import read_curve
from . import styles, to_model
from .clock import Clock
from .course import Course
from .request import Request, Strip

LEAD_SECONDS = 1 / 3  # of the animation on either side, which the model is shown


@dataclass(frozen=True)
class Plan:
    """For one character."""

    name: str
    clock: Clock
    figure: Figure
    shot: Shot
    surroundings: Surroundings
    object_channels: tuple[Array, Array] | None  # the object's basis and scale, if it has to be keyed
    kept: Snapshots | None  # frames count from the clock's origin
    carries_on: bool  # whether what follows is moved to where the take ends
    pins: tuple[Pin, ...]
    course: Course | None
    root_motion: str
    body_part: str
    reduce_keys: bool
    notes: tuple[str, ...]


def make_plans(scene: Scene, request: Request) -> list[Plan]:
    """The armature's, whose shot is the one to send, and then its partner's if it has one."""
    armatures = [require_armature(owner) for owner in request.armatures]
    request.check()
    for armature in armatures:
        require_animatable(armature)
    fps, strips = playback.scene_fps(scene), _in_order(request.strips)
    check_size(len(strips), (max((s.end for s in strips), default=0) - min((s.start for s in strips), default=0)) / fps)
    first, last = _range_to_key(request, strips)
    requests = [
        request,
        *([replace(request, armature=request.partner, bones=request.partner_bones)] if request.partner else []),
    ]
    figures = [_figure_at(scene, own, first) for own in requests]
    arounds = [_surroundings(own, figure, first, last) for own, (figure, _) in zip(requests, figures, strict=True)]
    lead = math.ceil(LEAD_SECONDS * fps)
    clock = Clock(fps, first, last, lead * any(a.before for a in arounds), lead * any(a.after for a in arounds))
    plans = [
        _plan(scene, own, strips, clock, around, *placed)
        for own, around, placed in zip(requests, arounds, figures, strict=True)
    ]
    if request.partner:
        partner = to_model.partner_of(plans[0].figure, plans[1].figure, plans[1].shot.fragments)
        plans[0] = replace(plans[0], shot=replace(plans[0].shot, partner=partner))
    return plans


def read_figure(armature: Object, corrections: Mapping[str, str]) -> Figure:
    rig = read_rig(armature)
    return Figure(rig, map_bones(rig, corrections))


def _plan(
    scene: Scene,
    request: Request,
    strips: list[Strip],
    clock: Clock,
    around: Surroundings,
    figure: Figure,
    object_channels: tuple[Array, Array] | None,
) -> Plan:
    kept = playback.snapshots(scene, request.armature, _frames_to_keep(request, strips, clock))
    course, notes = None, list[str]()
    if request.path is not None:
        (points, notes), start, end = read_curve(request.path), strips[0].start, max(strip.end for strip in strips)
        course = Course.along(points, figure, max(end - start, 1) / clock.fps)
        if kept is not None:
            course, clock = course.meeting(figure, clock, kept, start, end)
    if kept is not None:
        kept = replace(kept, frames=kept.frames - clock.origin)
        kept = kept[(kept.frames >= 0) & (kept.frames < clock.count)]
        kept = kept if len(kept.frames) else None
    carries_on = bool(clock.lead_out) and course is None and request.body_part == "all"
    pins = tuple(
        pin for n in range(len(request.pins)) if len((pin := _read_pin(scene, figure, clock, request, n)).frames)
    )

    prompts = tuple(
        to_model.prompt_of(s, clock, figure) for s in strips if s.end >= clock.first and s.start <= clock.last
    )
    used = tuple(styles.load(name).adapter(request.prior) for name in sorted({p.style for p in prompts} - {""}))
    shot = Shot(prompts, int(request.seed), request.prior, loop=request.loop, styles=used)
    if request.body_part == "all":
        path = course.path if course else None
        shot = replace(
            shot,
            path=course.points if course else None,
            arrival_seconds=None if request.loop else clock.seconds(clock.last),
            targets=tuple(to_model.target_of(pin, figure, clock, path) for pin in pins),
            fragments=() if kept is None else to_model.fragments_of(figure, clock, kept, path, carries_on),
            arm_scale=figure.arms[0].shape.length / figure.arms[0].model.length,
        )
        if request.facing is not None:
            faced = playback.world_matrices(scene, request.facing, np.arange(clock.count) + clock.origin)[:, :3, 3]
            shot = replace(
                shot,
                facing=sample(transformed(figure.stage_from_world, faced), np.arange(shot.frames) * clock.fps / FPS),
            )
    name = " > ".join(" ".join(strip.prompt.split()) for strip in strips)[:60]
    options = (request.root_motion, request.body_part, request.reduce_keys)
    return Plan(
        name, clock, figure, shot, around, object_channels, kept, carries_on, pins, course, *options, tuple(notes)
    )


def _in_order(strips: Sequence[Strip]) -> list[Strip]:
    ordered = sorted(strips, key=lambda strip: (strip.start, strip.end))
    return [
        replace(s, start=int(s.start), end=int(s.end), seed=n if s.seed is None else int(s.seed))
        for n, s in enumerate(ordered)
    ]


def _range_to_key(request: Request, strips: list[Strip]) -> tuple[int, int]:
    free = [strip for strip in strips if not strip.locked]
    if not free:
        raise MotionError("Every strip is locked, so there is nothing to generate. Unlock one.")
    if request.loop and len(free) < len(strips):
        raise MotionError("A loop is generated whole. Unlock its strips, or turn Loop off.")
    if request.partner and strips[-len(free) :] != free:
        raise MotionError("A pair cannot be steered into a locked strip. Lock only strips at the start.")
    return free[0].start, max(strip.end for strip in free)


def _figure_at(scene: Scene, request: Request, first: int) -> tuple[Figure, tuple[Array, Array] | None]:
    """The rig where it is placed in the first frame."""
    armature = request.armature
    moves = moves_object(armature) or (armature.parent and not playback.is_still(armature.parent))
    with playback.visiting(scene) if moves else nullcontext():
        if moves:
            scene.frame_set(first)
        figure, basis = read_figure(armature, request.bones), np.array(armature.matrix_basis)
    if request.root_motion == "root" and "root" not in figure.map.bones:
        raise MotionError(
            f"{armature.name} has no root bone on the floor. Put the root motion on the hips or the object."
        )
    keyed = request.body_part == "all" and (request.root_motion == "object" or moves_object(armature))
    return figure, (basis, np.array(armature.scale)) if keyed else None


def _surroundings(request: Request, figure: Figure, first: int, last: int) -> Surroundings:
    bones = pose_bones(request.armature)
    body = {bones[bone].path_from_id() for joint, bone in figure.map.bones.items() if "finger" not in joint}
    return Surroundings(False, False, False) if request.loop else Surroundings.of(request.armature, body, first, last)


def _frames_to_keep(request: Request, strips: list[Strip], clock: Clock) -> list[int]:
    for frame in request.keep_poses:
        if not strips[0].start <= frame <= max(strip.end for strip in strips):
            raise MotionError(f"The pose to keep at frame {frame} is outside the strips. Move it, or lengthen a strip.")
    every = range(clock.origin, clock.origin + clock.count)
    if request.body_part != "all":
        return list(every)
    locked = {
        frame for s in strips if s.locked for frame in range(max(s.start, clock.first), min(s.end, clock.last) + 1)
    }
    locked -= {frame for s in strips if not s.locked and locked for frame in range(s.start, s.end + 1)}
    return [f for f in every if not clock.first <= f <= clock.last or f in locked] + [
        int(f) for f in request.keep_poses
    ]


def _read_pin(scene: Scene, figure: Figure, clock: Clock, request: Request, index: int) -> Pin:
    pin = request.pins[index]
    if all(pin.end < strip.start for strip in request.strips) or all(pin.start > strip.end for strip in request.strips):
        raise MotionError(f"The pin on the {pin.joint} is outside the strips. Move it, or lengthen a strip.")
    frames = np.arange(max(int(pin.start), clock.first), min(int(pin.end), clock.last) + 1)
    on_stage = figure.stage_from_world @ playback.world_matrices(scene, pin.target, frames).reshape(-1, 4, 4)
    return Pin(pin.joint, frames - clock.origin, on_stage[:, :3, 3], rotation_part(on_stage) if pin.rotation else None)
