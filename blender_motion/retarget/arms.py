"""Poses an arm as the model has it, but clear of the rig's own body and of the floor, and on its pins."""

from typing import NamedTuple

import numpy as np

from ..core import rotations, skeleton
from ..core.arrays import Array, length, unit
from ..core.root import direction_of
from ..core.skeleton import JOINT, UP
from . import trunk
from .figure import Limb
from .kept import Kept
from .limb import Bend
from .pins import Pins
from .torso import Torso

HAND_LENGTH = 0.17


class PosedArm(NamedTuple):
    bend: Bend
    hand_turn: Array  # (frames, 3, 3)


def posed_arm(torso: Torso, arm: Limb, kept: Kept, pins: Pins) -> PosedArm:
    like, base, name, turns = torso.model_bend(arm), torso.base(arm), arm.joints[2], torso.world_rotations
    free = base + arm.shape.span(like)
    wrist = trunk.outside_body(torso.figure, free, torso.pelvis, turns[:, JOINT["spine"]], torso.bones)
    wrist[:, 2] = np.maximum(wrist[:, 2], torso.floor_heights + skeleton.RADII[JOINT[name]])
    wrist = base + unit(wrist - base) * np.minimum(length(wrist - base), arm.shape.easy_reach(like))[:, None]
    wrist = free + kept.sparing(wrist - free)
    bend = arm.shape.reach(wrist + pins.offsets(name, wrist) - base, like)
    hand = turns[:, JOINT[name]] @ (arm.model.lower_frame @ arm.shape.lower_frame.T)
    hand = rotations.between(like.lower, bend.lower) @ hand
    height = (base + arm.shape.span(bend))[:, 2] - torso.floor_heights
    hand = _off_the_floor(hand @ unit(arm.shape.lower), height, torso.root.headings) @ hand
    return PosedArm(bend, pins.turned(name, hand))


def _off_the_floor(along: Array, wrist_height: Array, headings: Array) -> Array:
    """(frames, 3, 3) what bends a hand that points `along` up, and forward, until its fingers clear the floor."""
    lowest = -np.clip((wrist_height - skeleton.RADII[skeleton.HANDS[0]]) / HAND_LENGTH, 0, 1)
    rise = np.maximum(along[:, 2], lowest)
    level = unit(along * [1, 1, 0] + direction_of(headings) * (rise - along[:, 2])[:, None])
    return rotations.between(along, level * np.sqrt(np.maximum(1 - rise**2, 0))[:, None] + rise[:, None] * UP)
