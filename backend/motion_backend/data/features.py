"""The motion features that the MDM prior denoises, one row a frame.

Everything but the root's own velocity is relative to the root, so a row is the same wherever the body stands.
"""

import numpy as np

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array
from blender_motion.core.root import Root
from blender_motion.core.skeleton import JOINT
from blender_motion.core.take import Take

END_JOINTS = [JOINT["head"], *skeleton.HANDS, *skeleton.FEET]

ROOT = slice(0, 3)  # turn rate (rad/s) and planar velocity (m/s), from this frame to the next
HIPS = slice(3, 6)  # position
ROTATIONS = slice(6, 108)  # the first two columns of each joint's rotation
ENDS = slice(108, 123)  # positions of END_JOINTS
CONTACTS = slice(123, 125)
WIDTH = 125

# Channels are controlled in groups: the root, the hips, each rotation, each end joint, the contacts.
GROUP_SIZES = [3, 3, *[6] * len(JOINT), *[3] * len(END_JOINTS), 2]
GROUP_OF_CHANNEL = np.repeat(np.arange(len(GROUP_SIZES)), GROUP_SIZES)
GROUPS = len(GROUP_SIZES)
ROOT_GROUP, HIPS_GROUP, CONTACTS_GROUP = 0, 1, GROUPS - 1
ROTATION_GROUPS = np.arange(2, 2 + len(JOINT))
END_GROUPS = np.arange(2 + len(JOINT), GROUPS - 1)


def encode(take: Take, root: Root | None = None) -> Array:
    """(frames, WIDTH) for a take of two frames or more."""
    root = root or Root.under(take)
    unturn = rotations.about_z(-root.headings)[:, None]
    positions = rotations.rotate(unturn, take.positions[:, [0, *END_JOINTS]] - root.positions[:, None])
    columns = rotations.inverse(unturn @ take.world_rotations)[:, :, :2]
    parts = [root.channels(), positions[:, 0], columns, positions[:, 1:], take.contacts]
    return np.concatenate([part.reshape(len(take), -1) for part in parts], axis=1).astype(np.float32)


def decode(features: Array, root: Root | None = None) -> Take:
    """The take, starting at the origin unless a root is given."""
    root = root or Root.from_channels(features[:, ROOT])
    turn = rotations.about_z(root.headings)
    columns = features[:, ROTATIONS].reshape(len(features), -1, 2, 3)
    world_rotations = turn[:, None] @ rotations.from_axes(columns[:, :, 0], columns[:, :, 1])
    hips = root.positions + rotations.rotate(turn, features[:, HIPS])
    return Take(world_rotations, hips, np.clip(features[:, CONTACTS], 0, 1))


def mirror(features: Array) -> Array:
    """The features of the motion mirrored in X."""
    return features[..., _MIRROR_ORDER] * _MIRROR_SIGNS


def _mirror_tables() -> tuple[Array, Array]:
    order = np.arange(WIDTH)
    order[ROTATIONS] = order[ROTATIONS].reshape(-1, 6)[skeleton.MIRRORED].ravel()
    order[ENDS] = order[ENDS].reshape(-1, 3)[[END_JOINTS.index(skeleton.MIRRORED[j]) for j in END_JOINTS]].ravel()
    order[CONTACTS] = order[CONTACTS][::-1]
    signs = [-1, -1, 1, -1, 1, 1, *[1, -1, -1, -1, 1, 1] * len(JOINT), *[-1, 1, 1] * len(END_JOINTS), 1, 1]
    return order, np.array(signs, np.float32)


_MIRROR_ORDER, _MIRROR_SIGNS = _mirror_tables()
