"""Humanoid rigs with the traits of real ones, built in code."""

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector

from .scenes import link

LIMB_JOINTS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
_PARTS = ("hips", "spine", "chest", "neck", "head", "clavicle", *LIMB_JOINTS, "toe")
# The two sides, then a name for each of _PARTS with * for the side.
FAMILIES = {
    "blender": "L,R,hips,spine,chest,neck,head,shoulder.*,upper_arm.*,forearm.*,hand.*,thigh.*,shin.*,foot.*,toe.*",
    "mixamo": "Left,Right,Hips,Spine,Spine2,Neck,Head,*Shoulder,*Arm,*ForeArm,*Hand,*UpLeg,*Leg,*Foot,*ToeBase",
    "unreal": "l,r,pelvis,spine_01,spine_03,neck_01,head,clavicle_*,upperarm_*,lowerarm_*,hand_*,thigh_*,calf_*,foot_*,"
    "ball_*",
    "vrm": "left,right,hips,spine,chest,neck,head,*Shoulder,*UpperArm,*LowerArm,*Hand,*UpperLeg,*LowerLeg,*Foot,*Toes",
    "vroid": "J_Bip_L,J_Bip_R,J_Bip_C_Hips,J_Bip_C_Spine,J_Bip_C_Chest,J_Bip_C_Neck,J_Bip_C_Head,*_Shoulder,"
    "*_UpperArm,*_LowerArm,*_Hand,*_UpperLeg,*_LowerLeg,*_Foot,*_ToeBase",
    "biped": "Bip01 L,Bip01 R,Bip01 Pelvis,Bip01 Spine,Bip01 Spine2,Bip01 Neck,Bip01 Head,* Clavicle,* UpperArm,"
    "* Forearm,* Hand,* Thigh,* Calf,* Foot,* Toe0",
    "creator": "CC_Base_L,CC_Base_R,CC_Base_Hip,CC_Base_Waist,CC_Base_Spine02,CC_Base_NeckTwist01,CC_Base_Head,"
    "*_Clavicle,*_Upperarm,*_Forearm,*_Hand,*_Thigh,*_Calf,*_Foot,*_ToeBase",
    "daz": "l,r,hip,abdomenLower,chestUpper,neckLower,head,*Collar,*ShldrBend,*ForearmBend,*Hand,*ThighBend,*Shin,"
    "*Foot,*Toe",
    "mmd": "左,右,下半身,上半身,上半身2,首,頭,*肩,*腕,*ひじ,*手首,*足,*ひざ,*足首,*つま先",
    "makehuman": "L,R,root,spine04,spine01,neck01,head,clavicle.*,upperarm01.*,lowerarm01.*,wrist.*,upperleg01.*,"
    "lowerleg01.*,foot.*,toe1-1.*",
}


def names_of(family, prefix=""):
    """Joint name -> bone name."""
    left, right, *patterns = FAMILIES[family].split(",")
    return {
        f"{side}_{part}" if "*" in pattern else part: prefix + pattern.replace("*", word)
        for part, pattern in zip(_PARTS, patterns, strict=True)
        for side, word in (("left", left), ("right", right))
    }


def build(names=None, leg=0.82, arm=0.53, heel=0.0, droop=0.0, roll=0.0, units=1.0, twist="", root=False, without=()):
    """`droop` lowers the arms from a T-pose, in degrees. `twist` puts twist bones in the "chain" or at its "side"."""
    ankle = 0.07 + heel
    hip, along = leg + ankle, np.array([np.cos(np.radians(droop)), 0, -np.sin(np.radians(droop))])
    rows = [("root", None, (0, 0, 0), (0, 0.3, 0))] * root
    heights = hip + np.array([0.02, 0.12, 0.3, 0.53, 0.62, 0.8])
    for n, name in enumerate(_PARTS[:5]):
        rows.append((name, _PARTS[n - 1] if n else "root", (0, 0, heights[n]), (0, 0, heights[n + 1])))
    shoulder = np.array([0.19, 0, hip + 0.48])
    arm_points = [
        (0.04, 0, hip + 0.48),
        shoulder,
        shoulder + along * arm * 0.53 + [0, 0.01, 0],
        *(shoulder + along * (arm + more) for more in (0, 0.1)),
    ]
    leg_points = [
        (0.09, 0, hip),
        (0.09, -0.015, ankle + leg / 2),
        (0.09, 0, ankle),
        (0.09, -0.12, 0.02),
        (0.09, -0.19, 0.02),
    ]
    for side, flip in (("left", np.ones(3)), ("right", np.array([-1, 1, 1]))):
        for parent, parts, points in (("chest", _PARTS[5:9], arm_points), ("hips", _PARTS[9:], leg_points)):
            for part, head, tail in zip(parts, points * flip, points[1:] * flip, strict=False):
                rows.append((f"{side}_{part}", parent, head, tail))
                parent = f"{side}_{part}"
                if twist and part in ("upper_arm", "forearm", "thigh"):
                    rows.append((f"{parent}_twist", parent, (head + tail) / 2, tail))
                    parent += "_twist" * (twist == "chain")
    rows.append(("tail", "hips", (0, 0.1, hip), (0, 0.3, hip)))

    names, armature, made = names or names_of("blender"), link("Rig", bpy.data.armatures.new("Rig")), {}
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for n, (joint, parent, head, tail) in enumerate(rows):
        if joint.endswith(tuple(without)):
            made[joint] = made.get(parent)
            continue
        bone = made[joint] = armature.data.edit_bones.new(names.get(joint, joint))
        bone.head, bone.tail, bone.parent = Vector(head) * units, Vector(tail) * units, made.get(parent)
        bone.roll = np.radians(roll[n % len(roll)] if np.ndim(roll) else roll)
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def lay_back(armature, scale=0.01):
    """As an FBX importer leaves it: Y up and large in its own space, and stood up by the object."""
    matrix = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(scale, 4)
    armature.data.transform(matrix.inverted())
    armature.matrix_world = armature.matrix_world @ matrix


def add_leg_ik(armature, names):
    """A live IK constraint on each shin, with a target that is no part of the leg, as MMD has."""
    bpy.ops.object.mode_set(mode="EDIT")
    for side in ("left", "right"):
        target, foot = armature.data.edit_bones.new(f"{side} IK"), armature.data.edit_bones[names[f"{side}_foot"]]
        target.head, target.tail, target.use_deform = foot.head, foot.head + Vector((0, 0.1, 0)), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in ("left", "right"):
        ik = armature.pose.bones[names[f"{side}_shin"]].constraints.new("IK")
        ik.target, ik.subtarget, ik.chain_count = armature, f"{side} IK", 2


def rigify():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(metarig)
    bpy.ops.object.mode_set(mode="OBJECT")
    return bpy.data.objects["rig"]
