"""The places on a route at which kept motion or a pin needs the body."""

from dataclasses import dataclass

import numpy as np

from blender_motion.core.arrays import length
from blender_motion.core.root import Root, direction_of
from blender_motion.core.shot import Fragment, Target
from blender_motion.core.skeleton import FEET, FPS
from blender_motion.core.take import Take

from .pace import TRAVEL_SPEED

# Where a pinned joint sits easily.
_EASY_OFFSETS = {
    "left_hand": (0.42, 0.15),
    "right_hand": (0.42, -0.15),
    "left_foot": (0.05, 0.1),
    "right_foot": (0.05, -0.1),
}


@dataclass(frozen=True)
class Station:
    """Frames in which the root is not free."""

    first_frame: int
    root: Root
    at_rest: bool


def station_of(fragment: Fragment) -> Station:
    return Station(fragment.first_frame, Root.under(fragment.take), _is_at_rest(fragment.take))


def easy_offset(target: Target, arm_scale: float) -> tuple[float, float]:
    """In metres from the root: ahead, and to the left."""
    ahead, left = _EASY_OFFSETS.get(target.joint, (0.0, 0.0))
    if target.joint.endswith("hand"):
        share = np.interp(target.positions[0, 2], [0.3, 0.85, 1.15, 1.4, 1.8], [0.8, 0.7, 0.95, 1, 0.3])
        ahead *= arm_scale * float(share)
    if target.joint == "head":  # a low head is a bowed one
        ahead = float(np.interp(target.positions[0, 2], [1.1, 1.5], [0.35, 0.03]))
    return ahead, left


def _is_at_rest(take: Take) -> bool:
    """A single pose has no speed, but nobody passes through one with both feet down and side by side."""
    root = Root.under(take)
    if len(take) > 1:
        return bool(length(np.diff(root.positions, axis=0)).max() * FPS < TRAVEL_SPEED)
    left, right = take.positions[0, FEET]
    return bool(max(left[2], right[2]) < 0.13 and abs((left - right) @ direction_of(root.headings[0])) < 0.25)
