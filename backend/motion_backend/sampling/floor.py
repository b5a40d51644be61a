"""Keeps a take's trunk out of the floor. Limbs are left to the IK on the rig."""

from dataclasses import replace

import numpy as np

from blender_motion.core import skeleton
from blender_motion.core.arrays import envelope
from blender_motion.core.take import Take

_TRUNK = slice(0, skeleton.JOINT["head"] + 1)


def on_floor(take: Take, loop: bool = False) -> Take:
    depth = np.maximum(skeleton.RADII[_TRUNK] - take.positions[:, _TRUNK, 2], 0).max(1)
    lift = np.full(len(take), depth.max()) if loop else envelope(depth, 2)
    return replace(take, hips=take.hips + lift[:, None] * skeleton.UP)
