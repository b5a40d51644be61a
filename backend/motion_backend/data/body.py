"""Per-frame measures of a take, in metres and seconds, from which labels are computed."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array, length, smooth, unit
from blender_motion.core.root import Root
from blender_motion.core.skeleton import FEET, FPS, HANDS, JOINT
from blender_motion.core.take import Take


class Body:
    """Every attribute has frames on its first axis. Pairs are left, right."""

    def __init__(self, take: Take) -> None:
        self.take = take
        root = Root.under(take)
        channels = root.channels()
        self.heading = root.headings
        self.turn, self.leftward, self.forward = channels[:, 0], channels[:, 1], -channels[:, 2]
        self.speed = length(channels[:, 1:])
        # Joints as (left, forward, up) from the root.
        unturn = rotations.about_z(-root.headings)[:, None]
        self.joints = rotations.rotate(unturn, take.positions - root.positions[:, None]) * [1, -1, 1]
        self.hands, self.feet = self.joints[:, HANDS], self.joints[:, FEET]
        self.shoulders = self.joints[:, [JOINT["left_upper_arm"], JOINT["right_upper_arm"]]]
        self.knees = self.joints[:, [JOINT["left_shin"], JOINT["right_shin"]]]
        self.elbows = self.joints[:, [JOINT["left_forearm"], JOINT["right_forearm"]]]
        self.head = self.joints[:, JOINT["head"]]
        self.height = take.hips[:, 2]
        self.spine = unit(self.joints[:, JOINT["neck"]] - self.joints[:, 0])
        self.uprightness = self.spine[:, 2]
        self.planted = take.contacts > 0.5
        self.hand_lift = (self.hands - self.shoulders)[..., 2]
        self.standing = (self.uprightness > 0.88) & (self.height > 0.72)
        self.arms_down = (smooth(self.hand_lift, 4) < -0.3).all(1)

    @cached_property
    def hand_speed(self) -> Array:
        return length(np.gradient(self.hands - self.shoulders, axis=0)) * FPS

    @cached_property
    def activity(self) -> Array:
        """The joints' mean speed."""
        return smooth(length(np.gradient(self.take.positions, axis=0)).mean(1) * FPS, 2)

    @cached_property
    def clearance(self) -> Array:
        return skeleton.lowest_height(self.take.world_rotations, self.take.positions)

    @cached_property
    def flight_share(self) -> Array:
        return smooth((~self.planted.any(1)).astype(float), 6)

    @cached_property
    def stepping(self) -> Array:
        """Whether the feet carry the body in turn."""
        alone = self.planted & ~self.planted[:, ::-1]
        return ndimage.maximum_filter1d(alone, FPS + 8, axis=0, mode="reflect").all(1)

    @cached_property
    def walking(self) -> Array:
        return (self.speed > 0.3) & (self.speed < 2.1) & (self.flight_share < 0.17) & self.stepping

    @cached_property
    def running(self) -> Array:
        return (self.forward > 1.7) & (self.flight_share > 0.2) & (self.uprightness > 0.8) & self.stepping

    @cached_property
    def seated(self) -> Array:
        """On something as high as a chair: the feet are too far ahead of the hips for a squat."""
        ahead = self.feet[..., 1].mean(1) - self.joints[:, 0, 1]
        level_thighs = (self.height[:, None] - self.knees[..., 2] < 0.2).all(1)
        return (self.height > 0.3) & (self.height < 0.68) & (ahead > 0.17) & level_thighs & (self.speed < 0.2)

    @cached_property
    def squatting(self) -> Array:
        ahead = self.feet[..., 1].mean(1) - self.joints[:, 0, 1]
        knees_up = (self.knees[..., 2] > 0.16).all(1)
        low = (self.height < 0.55) & (self.height > 0.2) & (self.uprightness > 0.5)
        return low & knees_up & (ahead < 0.24) & (self.speed < 0.3) & self.planted.all(1)

    @cached_property
    def lying(self) -> Array:
        return (self.height < 0.36) & (self.head[:, 2] < 0.5) & (np.abs(self.uprightness) < 0.5)
