"""Makes a new Action that carries over everything else from the present one, and plays it."""

import bpy
from bpy.types import Action, ActionChannelbag, ActionSlot, Object, Scene

from ..core.errors import MotionError
from . import fcurves
from .animation import active_curves, channelbag, owner_path
from .armature import pose_bones
from .keying import Performance, Writer


def write_action(scene: Scene, armature: Object, performance: Performance) -> tuple[Action, ActionSlot]:
    """The action is not assigned. If this fails, none is left behind."""
    bones = pose_bones(armature)
    names = [track.bone for track in performance.tracks if track.bone] + list(performance.still_poses)
    if missing := [name for name in names if name not in bones]:
        raise MotionError(f'The bone "{missing[0]}" was renamed or deleted meanwhile. Generate again.')
    action, slot, bag = _successor(armature, performance.name)
    try:
        writer = Writer(scene, bag, performance)
        for track in performance.tracks:
            writer.write(bones[track.bone] if track.bone else armature, track)
        for name, rotation in performance.still_poses.items():
            writer.write_still(bones[name], rotation)
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    return action, slot


def assign(armature: Object, action: Action, slot: ActionSlot) -> None:
    """Plays the action, and keeps the one it replaces from being dropped on save."""
    data = armature.animation_data_create()
    assert data
    if data.action and data.action != action and not data.action.library:
        data.action.use_fake_user = True
    data.action, data.action_slot = action, slot
    data.action_influence, data.action_blend_type = 1.0, "REPLACE"


def push_to_nla(armature: Object, first: int, last: int) -> None:
    """Moves the playing action to a new topmost track."""
    data = armature.animation_data
    assert data and data.action
    track = data.nla_tracks.new()
    track.name, cyclic = data.action.name, data.action.use_cyclic
    strip = track.strips.new(data.action.name, int(data.action.frame_range[0]), data.action)
    strip.action_slot, strip.extrapolation = data.action_slot, data.action_extrapolation
    strip.repeat = max((last - first + 1) / (strip.frame_end - strip.frame_start), 1) if cyclic else 1
    data.action = None


def erase(armature: Object, bones: list[str | None], ranges: list[tuple[int, int]]) -> None:
    """Takes the keys of these bones, or of the object, out of the playing action between each first and last frame."""
    ranges = [(first, last) for first, last in ranges if first <= last]
    paths = {
        pose_bones(armature)[bone].path_from_id() if bone else ""
        for bone in bones
        if not bone or bone in pose_bones(armature)
    }
    for curve in active_curves(armature) if ranges else ():
        if owner_path(curve) in paths:
            fcurves.erase(curve, ranges)


def _successor(armature: Object, name: str) -> tuple[Action, ActionSlot, ActionChannelbag]:
    """A copy of what the armature plays, without the slots of other objects; or an empty action."""
    data = armature.animation_data
    if data and data.action and data.action_slot:
        action = data.action.copy()
        for other in [slot for slot in action.slots if slot.identifier != data.action_slot.identifier]:
            action.slots.remove(other)
        action.use_fake_user = action.use_frame_range = action.use_cyclic = False
        action.asset_clear()
    else:
        action = bpy.data.actions.new(name)
        action.slots.new("OBJECT", armature.name)
    action.name, slot = name, action.slots[0]
    if not (bag := channelbag(action, slot)):
        layer = action.layers[0] if action.layers else action.layers.new("Layer")
        strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        assert isinstance(strip, bpy.types.ActionKeyframeStrip)
        bag = strip.channelbag(slot, ensure=True)
    assert bag
    return action, slot, bag
