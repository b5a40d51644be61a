"""Keys a performance into an action's channels, and leaves what lies outside its range playing as it did."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import ActionChannelbag, FCurve, Object, PoseBone, Scene

from ..core.arrays import Array, length
from ..retarget.channels import from_channels, rotation_property, to_channels
from ..retarget.pose import Basis
from ..retarget.reduction import reduce_keys
from . import fcurves
from .animation import Surroundings, is_cycle_within
from .fcurves import Keys


@dataclass(frozen=True)
class Track:
    """The motion of one bone, or of the object itself."""

    bone: str | None
    basis: Basis  # one entry a frame
    tolerance: tuple[float, float]  # for reducing its keys: in radians, and in its location's units
    carry: Array | None = None  # (4, 4) moves whatever keys it has after the range


@dataclass(frozen=True)
class Performance:
    name: str
    first_frame: int
    tracks: list[Track]
    surroundings: Surroundings
    still_poses: dict[str, Array] = field(default_factory=dict)  # (3, 3) basis rotations by bone, keyed once
    loop: bool = False  # then the tracks' last frame is the first of the next cycle
    reduce_keys: bool = False


class Writer:
    def __init__(self, scene: Scene, bag: ActionChannelbag, performance: Performance) -> None:
        self._scene, self._bag, self._performance = scene, bag, performance
        self._curves = {(curve.data_path, curve.array_index): curve for curve in bag.fcurves}
        self._first = performance.first_frame
        self._last = self._first + len(performance.tracks[0].basis.location) - 1

    def write(self, owner: PoseBone | Object, track: Track) -> None:
        mode, (rotation, location) = owner.rotation_mode, track.basis
        turning = rotation_property(mode)
        for name in ("location", turning):
            self._prepare(owner, name)
        if track.carry is not None:
            after = np.arange(self._last + 1, self._end(owner, ("location", turning)) + 1)
            turned = track.carry[:3, :3] @ from_channels(self._played(owner, turning, after), mode)
            moved = self._played(owner, "location", after) @ track.carry[:3, :3].T + track.carry[:3, 3]
            rotation, location = np.concatenate([rotation, turned]), np.concatenate([location, moved])
        before = (
            self._played(owner, turning, np.array([self._first - 1]))[0]
            if self._performance.surroundings.before
            else None
        )
        self._key(
            owner, turning, to_channels(rotation, mode, before), track.tolerance[0] / (2 if mode == "QUATERNION" else 1)
        )
        moves = length(location).max() > 1e-3 * track.tolerance[1] or any(owner.location[:])
        if moves or any(self._existing(owner, "location")):
            self._key(owner, "location", location, track.tolerance[1])

    def write_still(self, owner: PoseBone, rotation: Array) -> None:
        name = rotation_property(owner.rotation_mode)
        for index, value in enumerate(to_channels(rotation[None], owner.rotation_mode)[0]):
            if not self._existing(owner, name)[index]:
                fcurves.fill(self._new_curve(owner, name, index), Keys(np.array([self._first]), np.array([value])))

    def _existing(self, owner: PoseBone | Object, name: str) -> list[FCurve | None]:
        path = owner.path_from_id(name)
        return [self._curves.get((path, index)) for index in range(len(getattr(owner, name)))]

    def _played(self, owner: PoseBone | Object, name: str, frames: Array) -> Array:
        """(frames, channels) as the old action has them."""
        pairs = zip(self._existing(owner, name), getattr(owner, name), strict=True)
        return np.column_stack(
            [fcurves.evaluate(curve, frames) if curve else np.full(len(frames), value) for curve, value in pairs]
        )

    def _end(self, owner: PoseBone | Object, names: tuple[str, ...]) -> int:
        ends = [curve.range()[1] for name in names for curve in self._existing(owner, name) if curve]
        return int(np.ceil(max([self._last + 1, *ends])))

    def _prepare(self, owner: PoseBone | Object, name: str) -> None:
        """Empties the curves that are replaced whole, and secures the outside of the others."""
        first, last, around = self._first, self._last, self._performance.surroundings
        for curve in filter(None, self._existing(owner, name)):
            start, end = (round(frame, 2) for frame in curve.range()[:])
            inside = start >= first and end <= last and not (around.before or around.after)
            if (
                inside
                or self._performance.loop
                or not len(curve.keyframe_points)
                or is_cycle_within(curve, first, last)
            ):
                del self._curves[curve.data_path, curve.array_index]
                self._bag.fcurves.remove(curve)
                continue
            curve.mute = False
            if curve.modifiers:
                fcurves.bake(
                    curve, int(min(start, first, self._scene.frame_start)), int(max(end, last, self._scene.frame_end))
                )
            for frame in [first - 1] * around.before + [last + 1] * around.after:
                fcurves.pin_down(curve, frame)

    def _key(self, owner: PoseBone | Object, name: str, values: Array, tolerance: float) -> None:
        performance, around = self._performance, self._performance.surroundings
        rows, slopes = reduce_keys(values, tolerance) if performance.reduce_keys else (np.arange(len(values)), None)
        for index, (curve, still) in enumerate(zip(self._existing(owner, name), getattr(owner, name), strict=True)):
            keys = Keys(rows + self._first, values[rows, index], None if slopes is None else slopes[:, index])
            if curve is None:
                curve = self._new_curve(owner, name, index)
                # Outside the range, a channel that had no curve keeps the value that it had.
                held = [self._first - 1] * around.before + [self._last + 1] * around.after
                if not held or around.in_nla:
                    fcurves.fill(curve, keys)
                    if performance.loop:
                        _repeat(curve, accumulating=name == "location")
                    continue
                fcurves.fill(curve, Keys(np.array(held), np.full(len(held), still)))
            fcurves.splice(curve, keys)

    def _new_curve(self, owner: PoseBone | Object, name: str, index: int) -> FCurve:
        curve = self._bag.fcurves.new(owner.path_from_id(name), index=index)
        group = owner.name if isinstance(owner, PoseBone) else "Object Transforms"
        curve.group = self._bag.groups.get(group) or self._bag.groups.new(group)
        return curve


def _repeat(curve: FCurve, accumulating: bool) -> None:
    cycles = curve.modifiers.new("CYCLES")
    assert isinstance(cycles, bpy.types.FModifierCycles)
    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET" if accumulating else "REPEAT"
    curve.update()
