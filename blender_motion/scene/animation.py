"""What already animates an object."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
from bpy.types import Action, ActionChannelbag, ActionSlot, FCurve, NlaStrip, Object

OBJECT_PATHS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")


def channelbag(action: Action | None, slot: ActionSlot | None) -> ActionChannelbag | None:
    if action is None or slot is None or not action.layers or not action.layers[0].strips:
        return None
    strip = action.layers[0].strips[0]
    assert isinstance(strip, bpy.types.ActionKeyframeStrip)
    return strip.channelbag(slot)


def active_curves(owner: Object) -> list[FCurve]:
    data = owner.animation_data
    bag = channelbag(data.action, data.action_slot) if data else None
    return [curve for curve in bag.fcurves if len(curve.keyframe_points)] if bag else []


def playing_strips(owner: Object) -> Iterator[tuple[NlaStrip, list[FCurve]]]:
    data = owner.animation_data
    for track in data.nla_tracks if data and data.use_nla else ():
        for strip in () if track.mute else track.strips:
            if not strip.mute and (bag := channelbag(strip.action, strip.action_slot)):
                yield strip, list(bag.fcurves)


def owner_path(curve: FCurve) -> str:
    """The path of the bone whose channel this is, or "" for the object's own."""
    return curve.data_path.rpartition(".")[0]


def moves_object(owner: Object) -> bool:
    return any(curve.data_path in OBJECT_PATHS for curve in active_curves(owner))


def is_cycle_within(curve: FCurve, first: int, last: int) -> bool:
    """A loop has its closing key one frame past its range."""
    start, end = curve.range()[:]
    return any(modifier.type == "CYCLES" for modifier in curve.modifiers) and start >= first and end <= last + 1


@dataclass(frozen=True)
class Surroundings:
    """Whether the body's animation runs up to a frame range, and on from it."""

    before: bool
    after: bool
    in_nla: bool

    @classmethod
    def of(cls, armature: Object, bone_paths: set[str], first: int, last: int) -> "Surroundings":
        curves = [
            c for c in active_curves(armature) if owner_path(c) in bone_paths and not is_cycle_within(c, first, last)
        ]
        # Importers leave keys at 0.99999.
        ranges = [[round(frame, 2) for frame in curve.range()[:]] for curve in curves]
        strips = [
            strip for strip, played in playing_strips(armature) if any(owner_path(c) in bone_paths for c in played)
        ]
        before = any(start < first for start, _ in ranges) or any(strip.frame_start < first for strip in strips)
        # Keys that only begin later are not cut by the range, so there is nothing to blend back into.
        return cls(before, any(start <= last + 1 and end > last for start, end in ranges), bool(strips))
