"""The model's body: 17 joints, in metres, Z up.

At rest it is a T-pose facing -Y with its left toward +X, and every joint's axes are the world's.
"""

import numpy as np

from .arrays import Array, length
from .rotations import inverse, rotate

FPS = 24
SIDES = ("left", "right")
LEFT, FORWARD, UP = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])

_JOINTS = (
    ("hips", None, (0.0, 0.0, 0.0)),
    ("spine", "hips", (0.0, 0.00732, 0.20688)),
    ("chest", "spine", (0.0, 0.00488, 0.11704)),
    ("neck", "chest", (0.0, 0.02195, 0.22189)),
    ("head", "neck", (-0.00244, -0.01219, 0.07071)),
    ("left_upper_arm", "chest", (0.1146, 0.03414, 0.17313)),
    ("left_forearm", "left_upper_arm", (0.28174, -0.00488, -0.01712)),
    ("left_hand", "left_forearm", (0.22588, -0.07071, 0.00773)),
    ("right_upper_arm", "chest", (-0.1146, 0.03414, 0.17313)),
    ("right_forearm", "right_upper_arm", (-0.28174, -0.00488, -0.01711)),
    ("right_hand", "right_forearm", (-0.22588, -0.07071, 0.00773)),
    ("left_thigh", "hips", (0.08778, 0.00975, 0.02644)),
    ("left_shin", "left_thigh", (0.0, -0.00732, -0.3682)),
    ("left_foot", "left_shin", (-0.00732, 0.05121, -0.4511)),
    ("right_thigh", "hips", (-0.08778, 0.00975, 0.02644)),
    ("right_shin", "right_thigh", (0.0, -0.00732, -0.3682)),
    ("right_foot", "right_shin", (0.00732, 0.05121, -0.4511)),
)
NAMES = tuple(name for name, _, _ in _JOINTS)
JOINT = {name: index for index, name in enumerate(NAMES)}
PARENTS = tuple(JOINT[parent] if parent else -1 for _, parent, _ in _JOINTS)
OFFSETS = np.array([offset for _, _, offset in _JOINTS])
MIRRORED = [0, 1, 2, 3, 4, 8, 9, 10, 5, 6, 7, 14, 15, 16, 11, 12, 13]
FEET = [JOINT["left_foot"], JOINT["right_foot"]]
HANDS = [JOINT["left_hand"], JOINT["right_hand"]]
ABOVE_HIPS = slice(JOINT["spine"], JOINT["left_thigh"])

LEG_LENGTH = float(length(OFFSETS[[JOINT["left_shin"], JOINT["left_foot"]]]).sum())
ANKLE_HEIGHT = 0.07
# The heel and the ball of a flat foot, from its ankle.
SOLE = np.array([[0.0, 0.04, -ANKLE_HEIGHT], [0.0, -0.13, -ANKLE_HEIGHT]])
# How far each joint stays above a floor that it rests on.
RADII = np.array([0.09, 0.09, 0.09, 0.06, 0.09, *[0.05, 0.04, 0.03] * 2, *[0.08, 0.05, 0.04] * 2])


def to_world(local_rotations: Array) -> Array:
    """(..., 17, 3, 3) relative to each parent -> relative to the world."""
    world = local_rotations.copy()
    for joint, parent in enumerate(PARENTS[1:], 1):
        world[..., joint, :, :] = world[..., parent, :, :] @ local_rotations[..., joint, :, :]
    return world


def to_local(world_rotations: Array) -> Array:
    local = world_rotations.copy()
    local[..., 1:, :, :] = inverse(world_rotations[..., PARENTS[1:], :, :]) @ world_rotations[..., 1:, :, :]
    return local


def joint_positions(world_rotations: Array, hips: Array) -> Array:
    """Forward kinematics: (..., 17, 3, 3) and (..., 3) -> (..., 17, 3)."""
    positions = rotate(world_rotations[..., PARENTS, :, :], OFFSETS)
    positions[..., 0, :] = hips
    for joint, parent in enumerate(PARENTS[1:], 1):
        positions[..., joint, :] += positions[..., parent, :]
    return positions


def sole_positions(world_rotations: Array, positions: Array) -> Array:
    """(frames, left and right, heel and ball, 3)"""
    return positions[:, FEET, None] + rotate(world_rotations[:, FEET, None], SOLE)


def lowest_height(world_rotations: Array, positions: Array) -> Array:
    """(frames,) the height of the body's lowest surface."""
    soles = sole_positions(world_rotations, positions)[..., 2].min((1, 2))
    return np.minimum(soles, (positions[..., 2] - RADII).min(1))
