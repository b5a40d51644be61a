"""Turns the backend's Result into a Performance for each planned rig. It touches no Blender data."""

from dataclasses import dataclass, replace

import numpy as np

from ..core import rotations
from ..core.arrays import Array, length, sample
from ..core.path import Path
from ..core.shot import Result
from ..core.skeleton import FPS
from ..core.take import Take
from ..retarget.figure import affine, transformed
from ..retarget.ground import Ground
from ..retarget.limb_bones import relaxed_fingers
from ..retarget.parts import grafted
from ..retarget.pose import Basis
from ..retarget.reverse import Snapshots, read_take
from ..retarget.rig import OBJECT
from ..retarget.solve import Direction, Solution, solve
from ..retarget.touches import pins_for
from ..scene.keying import Performance, Track
from .plan import Plan

PIN_TOLERANCE = 0.01  # metres on the stage
# How far reduced keys may stray, in radians. What the feet hang from gets the tight one.
TIGHT_RADIANS, LOOSE_RADIANS, REDUCTION_METRES = 0.0005, 0.01, 0.0003


@dataclass(frozen=True)
class Landing:
    performance: Performance
    notes: tuple[str, ...]
    trail: Array  # (frames, 3) the hips in the world, from the first keyed frame


@dataclass(frozen=True)
class _Staged:
    """A take at the scene's rate, and what it has to respect on the rig."""

    take: Take
    direction: Direction
    keyed: slice
    carry: Array | None


def land(plans: list[Plan], result: Result) -> list[Landing]:
    takes = [take for take in (result.take, result.partner) if take is not None]
    staged = [_staged(plan, take, result.path_distances) for plan, take in zip(plans, takes, strict=True)]
    figures = [plan.figure for plan in plans]
    solutions = [solve(figure, own.take, own.direction) for figure, own in zip(figures, staged, strict=True)]
    if result.touches:
        for n, pins in enumerate(pins_for(result.touches, figures, solutions, plans[0].clock.fps)):
            closed = solve(figures[n], staged[n].take, replace(staged[n].direction, pins=tuple(pins)))
            solutions[n] = replace(closed, misses=[])
    return [_landing(*parts, result.notes) for parts in zip(plans, staged, solutions, strict=True)]


def _staged(plan: Plan, take: Take, path_distances: Array | None) -> _Staged:
    clock, figure, loop = plan.clock, plan.figure, plan.shot.loop
    # A loop is stretched by part of a frame, to fit the scene's frames exactly.
    frames = np.linspace(0, len(take) - 1, clock.count + 1) if loop else np.arange(clock.count) * FPS / clock.fps
    take = take.resampled(frames)
    direction = Direction(clock.fps, plan.root_motion, plan.kept, plan.pins)
    if plan.course and path_distances is not None:
        direction = _on_path(plan, plan.course.path, direction, plan.course.offset + sample(path_distances, frames))
    carry = None
    if plan.carries_on and plan.kept is not None:
        carry = _carry(plan, plan.kept, take)
        rows = np.flatnonzero(plan.kept.frames > clock.last - clock.origin)
        direction = replace(direction, kept=plan.kept.carried(figure, carry, rows, plan.object_channels is not None))
    if plan.body_part != "all" and plan.kept is not None:
        take = grafted(read_take(figure, plan.kept), take, plan.body_part, clock.fps)
        outside = (plan.kept.frames < clock.lead_in) | (plan.kept.frames > clock.last - clock.origin)
        direction = replace(
            direction, kept=plan.kept[outside] if outside.any() else None, part=(plan.body_part, plan.kept)
        )
    keyed = slice(clock.lead_in, clock.count - clock.lead_out)
    if loop:
        take, direction = _three_cycles(plan, take, direction)
        keyed = slice(clock.count, 2 * clock.count + 1)
    return _Staged(take, direction, keyed, carry)


def _landing(plan: Plan, staged: _Staged, solution: Solution, notes: tuple[str, ...]) -> Landing:
    figure, tracks = plan.figure, _tracks(plan, solution, staged.keyed, staged.carry)
    fingers = {
        figure.rig.bones[b].name: curl for arm in figure.arms for b, curl in relaxed_fingers(figure, arm).items()
    }
    performance = Performance(
        plan.name, plan.clock.first, tracks, plan.surroundings, fingers, plan.shot.loop, plan.reduce_keys
    )
    misses = tuple(
        f"The {joint.replace('_', ' ')} misses its pin by {miss * figure.metres:.2f} units. "
        "Move the target nearer, or allow more time."
        for joint, miss in dict(sorted(solution.misses)).items()
        if miss > PIN_TOLERANCE
    )
    trail = transformed(np.linalg.inv(figure.stage_from_world), staged.take.hips[staged.keyed] * [1, 1, 0])
    return Landing(performance, plan.notes + notes + misses, trail)


def _on_path(plan: Plan, path: Path, direction: Direction, distances: Array) -> Direction:
    if np.ptp(path.points[:, 2]) > 1e-3:
        direction = replace(direction, ground=Ground(path, distances))
    if not plan.shot.loop:
        direction = replace(direction, line=path.at(distances))
    last = plan.clock.last - plan.clock.origin
    end_is_free = plan.kept is None or plan.kept.frames[-1] < last - 1.5 * plan.clock.fps
    if end_is_free and not plan.shot.loop and abs(distances[last] - path.length) < 0.1:
        direction = replace(direction, arrival=(last, path.points[-1]))
    return direction


def _carry(plan: Plan, kept: Snapshots, take: Take) -> Array:
    """The (4, 4) motion on the stage that takes the animation after the range to where the take has got to."""
    row = plan.clock.last + 1 - plan.clock.origin
    old = read_take(plan.figure, kept[kept.frames == row])
    change = take.world_rotations[row, 0] @ old.world_rotations[0, 0].T
    turn = rotations.about_z(np.arctan2(change[1, 0] - change[0, 1], change[0, 0] + change[1, 1]))
    return affine(turn, (take.hips[row] - turn @ old.hips[0]) * [1, 1, 0])


def _three_cycles(plan: Plan, take: Take, direction: Direction) -> tuple[Take, Direction]:
    """The cycle with one before and one after it, so that whatever is smoothed or planted joins up across the seam."""
    period, travel = len(take) - 1, take.hips[-1] - take.hips[0]
    cycle, row = np.divmod(np.arange(3 * period + 1), period)
    repeated = replace(take[row], hips=take.hips[row] + (cycle[:, None] - 1) * travel)
    pins = tuple(
        replace(pin, frames=pin.frames + n * period, positions=pin.positions + (n - 1) * travel)
        for pin in direction.pins
        for n in range(3)
    )
    kept, ground = direction.kept, direction.ground
    if kept is not None:
        count = len(kept.frames)
        kept = kept[np.tile(np.arange(count), 3)]
        kept = replace(kept, frames=kept.frames + np.repeat(np.arange(3), count) * period)
        for n in (0, 2):
            kept = kept.carried(
                plan.figure,
                affine(np.eye(3), (n - 1) * travel),
                np.arange(count) + n * count,
                plan.object_channels is not None,
            )
    if ground is not None:
        ground = Ground(
            ground.path,
            ground.distances[row] + (cycle - 1) * (ground.distances[-1] - ground.distances[0]) * (length(travel) > 0.1),
        )
    return repeated, replace(direction, pins=pins, kept=kept, ground=ground)


def _tracks(plan: Plan, solution: Solution, keyed: slice, carry: Array | None) -> list[Track]:
    figure, rig = plan.figure, plan.figure.rig
    if carry is not None:
        carry = (
            None
            if np.allclose(carry, np.eye(4), atol=1e-4)
            else np.linalg.inv(figure.stage_from_world) @ carry @ figure.stage_from_world
        )
    shoulder_height = figure.shoulders[2]
    tracks = []
    for bone, (rotation, location) in solution.bases.items():
        above_legs = (
            figure.heads[bone, 2] > figure.pelvis[2] + 0.5 * (shoulder_height - figure.pelvis[2]) and not plan.pins
        )
        tolerance = (LOOSE_RADIANS if above_legs else TIGHT_RADIANS, REDUCTION_METRES / figure.scale)
        own_carry = None
        if carry is not None and plan.object_channels is None and rig.parents[bone] == OBJECT:
            placed = rig.world @ rig.bones[bone].rest
            own_carry = np.linalg.inv(placed) @ carry @ placed
        tracks.append(Track(rig.bones[bone].name, Basis(rotation[keyed], location[keyed]), tolerance, own_carry))
    if plan.object_channels is not None:
        basis, scale = plan.object_channels
        from_world = basis @ np.linalg.inv(rig.world)
        bases = from_world @ solution.object_matrices[keyed]
        own_carry = None if carry is None else from_world @ carry @ np.linalg.inv(from_world)
        tracks.append(
            Track(
                None,
                Basis(bases[:, :3, :3] / scale, bases[:, :3, 3]),
                (TIGHT_RADIANS, REDUCTION_METRES * figure.metres),
                own_carry,
            )
        )
    return tracks
