"""Looks at the scene in other frames, and leaves it as it was."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import Action, Object, Scene

from ..core.arrays import Array
from ..retarget.reverse import Snapshots
from .armature import pose_bones
from .arrays import gather, matrices

_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


@contextmanager
def visiting(scene: Scene) -> Iterator[None]:
    """Restores the frame, and the poses that were not keyed yet, which a change of frame would discard."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    animated = [owner for owner in scene.objects if owner.animation_data and not owner.library]
    transforms = [{name: tuple(getattr(owner, name)) for name in _CHANNELS} for owner in animated]
    poses = {
        owner: {name: gather(owner.pose.bones, name, width) for name, width in _CHANNELS.items()}
        for owner in animated
        if owner.pose
    }
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for owner, channels in zip(animated, transforms, strict=True):
            for name, value in channels.items():
                if tuple(getattr(owner, name)) != value:
                    setattr(owner, name, value)
        for owner, pose in poses.items():
            for name, values in pose.items():
                pose_bones(owner).foreach_set(name, values.ravel())
            owner.update_tag()


def snapshots(scene: Scene, armature: Object, frames: Iterable[int]) -> Snapshots | None:
    """The evaluated rig. The present frame is read as the user sees it, keyed or not."""
    wanted, read = sorted(set(frames)), {}
    if not wanted:
        return None

    def look() -> None:
        bones = pose_bones(armature)
        read[scene.frame_current] = (
            np.array(armature.matrix_world),
            matrices(bones, "matrix"),
            matrices(bones, "matrix_basis"),
        )

    look()
    if others := [frame for frame in wanted if frame not in read]:
        with visiting(scene):
            for frame in others:
                scene.frame_set(frame)
                look()
    return Snapshots(
        np.array(wanted), *(np.array(column) for column in zip(*(read[frame] for frame in wanted), strict=True))
    )


def audition(scene: Scene, armature: Object, action: Action, frames: range) -> Snapshots:
    """The rig as the action alone moves it."""
    had_animation, data = armature.animation_data is not None, armature.animation_data_create()
    assert data
    state = {
        name: getattr(data, name)
        for name in ("action", "action_slot", "use_nla", "action_influence", "action_blend_type")
    }
    own = [slot for slot in action.slots if slot == data.action_slot or slot.name_display == armature.name]
    with visiting(scene):
        try:
            data.action, data.use_nla, data.action_influence, data.action_blend_type = action, False, 1, "REPLACE"
            data.action_slot = next(iter([*own, *data.action_suitable_slots]), None)
            scene.frame_set(frames[0])
            played = snapshots(scene, armature, frames)
        finally:
            for name, value in state.items():
                if getattr(data, name) != value:
                    setattr(data, name, value)
    if not had_animation:
        armature.animation_data_clear()
    assert played
    return played


def is_still(owner: Object) -> bool:
    return not (owner.animation_data or owner.constraints or owner.rigid_body) and (
        not owner.parent or is_still(owner.parent)
    )


def world_matrices(scene: Scene, owner: Object, frames: Array) -> Array:
    """(frames, 4, 4)"""
    if is_still(owner):
        return np.tile(np.array(owner.matrix_world), (len(frames), 1, 1))
    found = []
    with visiting(scene):
        for frame in frames.tolist():
            scene.frame_set(frame)
            found.append(np.array(owner.matrix_world))
    return np.array(found)
