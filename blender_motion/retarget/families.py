"""Bone names of the common rig families. "*" stands for the side, and "|" separates alternatives."""

from dataclasses import dataclass, field

from .limb import ARM, LEG

LIMB_JOINTS = ARM + LEG


@dataclass(frozen=True)
class Family:
    name: str
    sides: tuple[str, str]
    hips: str
    head: str
    limbs: str  # the names of LIMB_JOINTS, separated by commas
    # A control rig's hierarchy runs through its mechanism, so nothing can be derived from it: all is named here.
    controls: dict[str, str] = field(default_factory=dict)
    shown_by: dict[str, str] = field(default_factory=dict)  # the bone that shows a joint's result, in IK or FK

    @property
    def joints(self) -> dict[str, str]:
        return {"hips": self.hips, "head": self.head} | {
            f"*_{joint}": name for joint, name in zip(LIMB_JOINTS, self.limbs.split(", "), strict=True)
        }


_RIGIFY = Family(
    "Rigify",
    ("L", "R"),
    "hips",
    "head",
    "upper_arm_fk.*, forearm_fk.*, hand_fk.*, thigh_fk.*, shin_fk.*, foot_fk.*",
    controls={
        "root": "root",
        "spine": "torso",
        "chest": "chest",
        "neck": "neck",
        "*_clavicle": "shoulder.*",
        "*_toe": "toe_fk.*|toe.*",
        "*_toe_ik": "toe_ik.*",
        "*_hand_ik": "hand_ik.*",
        "*_foot_ik": "foot_ik.*",
        "*_upper_arm_ik": "upper_arm_ik.*",
        "*_thigh_ik": "thigh_ik.*",
        "*_forearm_pole": "upper_arm_ik_target.*",
        "*_shin_pole": "thigh_ik_target.*",
    }
    | {
        f"*_finger_{finger}_{segment}": f"f_{finger}.0{segment}.*"
        for finger in ("index", "middle", "ring", "pinky")
        for segment in (1, 2, 3)
    },
    shown_by={"hips": "ORG-spine", "chest": "ORG-spine.003"}
    | {f"*_{joint}": f"ORG-{joint}.*" for joint in LIMB_JOINTS},
)

_AUTO_RIG_PRO = Family(
    "Auto-Rig Pro",
    ("l", "r"),
    "c_root.x",
    "c_head.x",
    "c_arm_fk.*, c_forearm_fk.*, c_hand_fk.*, c_thigh_fk.*, c_leg_fk.*, c_foot_fk.*",
    controls={
        "root": "c_traj",
        "spine": "c_spine_01.x",
        "chest": "c_spine_05.x|c_spine_04.x|c_spine_03.x|c_spine_02.x",
        "neck": "c_neck.x",
        "*_clavicle": "c_shoulder.*",
        "*_toe": "c_toes_fk.*",
        "*_toe_ik": "c_toes_ik.*",
        "*_hand_ik": "c_hand_ik.*",
        "*_foot_ik": "c_foot_ik.*",
        "*_forearm_pole": "c_arms_pole.*",
        "*_shin_pole": "c_leg_pole.*",
    },
    shown_by={"*_upper_arm": "arm.*", "*_forearm": "forearm.*", "*_hand": "hand.*"}
    | {"*_thigh": "thigh.*", "*_shin": "leg.*", "*_foot": "foot.*"},
)

_WORDS, _LETTERS = ("left", "right"), ("l", "r")

# The first of equally good matches wins, so control rigs come before the skeletons inside them.
FAMILIES = (
    _RIGIFY,
    _AUTO_RIG_PRO,
    Family("Mixamo", _WORDS, "hips", "head", "*arm, *forearm, *hand, *upleg, *leg, *foot"),
    Family("Unreal", _LETTERS, "pelvis", "head", "upperarm_*, lowerarm_*, hand_*, thigh_*, calf_*, foot_*"),
    Family("VRM", _WORDS, "hips", "head", "*UpperArm, *LowerArm, *Hand, *UpperLeg, *LowerLeg, *Foot"),
    Family("VRoid", _LETTERS, "C_Hips", "C_Head", "*_UpperArm, *_LowerArm, *_Hand, *_UpperLeg, *_LowerLeg, *_Foot"),
    Family(
        "Character Creator or Biped",
        _LETTERS,
        "hip|pelvis",
        "head",
        "* UpperArm, * Forearm, * Hand, * Thigh, * Calf, * Foot",
    ),
    Family(
        "Daz or Poser",
        _LETTERS,
        "hip",
        "head",
        "*ShldrBend|*Shldr, *ForearmBend|*ForeArm, *Hand, *ThighBend|*Thigh, *Shin, *Foot",
    ),
    Family("Daz Genesis 9", _LETTERS, "hip", "head", "*_upperarm, *_forearm, *_hand, *_thigh, *_shin, *_foot"),
    Family("MMD", ("左", "右"), "下半身", "頭", "*腕, *ひじ, *手首, *足, *ひざ, *足首"),
    Family("MMD", _LETTERS, "下半身", "頭", "腕.*, ひじ.*, 手首.*, 足.*, ひざ.*, 足首.*"),
    Family(
        "MakeHuman", _LETTERS, "root", "head", "upperarm01.*, lowerarm01.*, wrist.*, upperleg01.*, lowerleg01.*, foot.*"
    ),
    Family(
        "Auto-Rig Pro export",
        _LETTERS,
        "root.x",
        "head.x",
        "arm_stretch.*, forearm_stretch.*, hand.*, thigh_stretch.*, leg_stretch.*, foot.*",
    ),
    Family(
        "Blender",
        _LETTERS,
        "hips|pelvis|spine",
        "head|spine.006",
        "upper_arm.*, forearm.*|lower_arm.*, wrist.*|hand.*, thigh.*|upper_leg.*, shin.*|lower_leg.*, foot.*",
    ),
)
