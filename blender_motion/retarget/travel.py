"""Puts the character's travel on the object, on the root bone, or on neither."""

from typing import NamedTuple

from ..core import rotations
from ..core.arrays import Array
from ..core.root import Root
from ..core.skeleton import UP
from .figure import Figure, rotation_part
from .kept import Kept
from .pose import Placed, Pose
from .rig import OBJECT

ROOT_MOTIONS = ("auto", "root", "hips", "object", "in_place")


class Travel(NamedTuple):
    pose: Pose  # with the bones above the carrier placed
    placement: Placed  # the object's, as it is keyed


def travel(figure: Figure, root: Root, floor_heights: Array, mode: str, kept: Kept) -> Travel:
    turn, head = rotations.about_z(root.headings), root.positions + floor_heights[:, None] * UP
    at_rest = figure.placement(figure.rig.world)
    still = Placed(rotation_part(at_rest), at_rest[:3, 3])
    moved = Placed(turn @ still.turn, head + turn @ still.head)
    placement = kept.placed(OBJECT, moved if mode == "object" else still, mode == "object")
    # In place, the travel goes to an object that is never keyed.
    pose = Pose(figure, Placed(still.turn, still.head + head) if mode == "in_place" else placement)
    for bone in figure.rig.lineage(figure.carrier)[:-1]:
        is_root, parent = bone == figure.map.bones.get("root"), figure.rig.parents[bone]
        if is_root and mode in ("auto", "root"):
            pose.aim(bone, *kept.placed(bone, Placed(turn, head + turn @ figure.heads[bone]), travels=True))
        elif is_root or not (figure.map.control_rig or figure.rig.bones[bone].constraints):
            carried = Placed(pose[parent].turn, pose.carried(parent, figure.heads[bone]))
            pose.aim(bone, *kept.placed(bone, carried, travels=False))
    return Travel(pose, placement)
