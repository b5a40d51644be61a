"""Reads an armature object into a Rig."""

import bpy
import numpy as np
from bpy.types import Object, PoseBone

from ..core.errors import MotionError
from ..retarget.rig import OBJECT, Bone, Constraint, Rig
from .animation import active_curves, owner_path, playing_strips
from .arrays import matrices
from .skin import read_skin


def require_armature(candidate: object) -> Object:
    try:
        if isinstance(candidate, Object) and candidate.type == "ARMATURE":
            return candidate
        name = candidate.name if isinstance(candidate, Object) else repr(candidate)
    except ReferenceError:
        raise MotionError("The armature has been deleted. Select another.") from None
    raise MotionError(f"{name} is not an armature. Select the character's armature, or press Add Mannequin.")


def require_animatable(armature: Object) -> None:
    data, animation = armature.data, armature.animation_data
    assert isinstance(data, bpy.types.Armature)
    faults = {
        "is linked from another file. Make a library override (Object > Library Override > Make)": armature.library,
        "is in Edit Mode. Leave Edit Mode": armature.mode == "EDIT",
        "is held in its Rest Position. Switch it to Pose Position": data.pose_position == "REST",
        "is tweaking an NLA strip. Leave tweak mode": animation and animation.use_tweak_mode,
        "has a solo NLA track, which would hide the new action. Turn solo off": animation
        and any(t.is_solo for t in animation.nla_tracks),
    }
    for fault, present in faults.items():
        if present:
            raise MotionError(f"{armature.name} {fault}, then generate again.")


def pose_bones(armature: Object) -> "bpy.types.bpy_prop_collection[PoseBone]":
    assert armature.pose
    return armature.pose.bones


def read_rig(armature: Object) -> Rig:
    posed = pose_bones(armature)
    index = {bone.name: number for number, bone in enumerate(posed)}
    curves = active_curves(armature) + [curve for _, played in playing_strips(armature) for curve in played]
    animated = {owner_path(curve) for curve in curves}
    data = armature.data
    assert isinstance(data, bpy.types.Armature)
    rests = dict(zip(data.bones.keys(), matrices(data.bones, "matrix_local"), strict=True))
    bones = tuple(
        Bone(
            name=pose_bone.name,
            parent=index[bone.parent.name] if bone.parent else OBJECT,
            rest=rests[bone.name],
            length=bone.length,
            basis=basis,
            deforms=bone.use_deform,
            connected=bone.use_connect,
            inherits_rotation=bone.use_inherit_rotation,
            local_location=bone.use_local_location,
            animated=bool(animated) and pose_bone.path_from_id() in animated,
            constraints=_constraints(armature, pose_bone, index),
        )
        for pose_bone, basis in zip(posed, matrices(posed, "matrix_basis"), strict=True)
        if (bone := pose_bone.bone)
    )
    return Rig(armature.name, bones, np.array(armature.matrix_world), *read_skin(armature, index))


def _constraints(armature: Object, owner: PoseBone, index: dict[str, int]) -> tuple[Constraint, ...]:
    """The constraints in force that point at bones of the same armature."""
    found = []
    for constraint in owner.constraints:
        if constraint.mute or constraint.influence == 0:
            continue
        if isinstance(constraint, bpy.types.ArmatureConstraint):
            source: object = max(constraint.targets, key=lambda target: target.weight, default=None)
            source = source if getattr(source, "weight", 0) > 0 else None
        else:
            source = constraint
        target = index.get(getattr(source, "subtarget", ""))
        if target is not None and getattr(source, "target", None) == armature:
            pole = index.get(getattr(constraint, "pole_subtarget", ""))
            head_tail = getattr(constraint, "head_tail", 0.0)
            found.append(
                Constraint(
                    constraint.type, target, constraint.influence, constraint.owner_space == "LOCAL", head_tail, pole
                )
            )
    return tuple(found)
