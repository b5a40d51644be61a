"""Turns a Shot's root, targets and fragments into the channels that the model is given (PriorMDM §3.3)."""

import numpy as np
import torch

from blender_motion.core import rotations
from blender_motion.core.arrays import Array
from blender_motion.core.root import Root
from blender_motion.core.shot import Fragment, Shot
from blender_motion.core.skeleton import JOINT

from ..data import features
from ..data.cleaning import find_contacts
from ..models.mdm import Control, Mdm


def position_group(joint: str) -> int:
    return features.HIPS_GROUP if joint == "hips" else int(features.END_GROUPS[features.END_JOINTS.index(JOINT[joint])])


def control_for(shot: Shot, root: Root | None, frames: int, model: Mdm) -> Control:
    """Without a root only what does not depend on place is given: the fragments' poses and velocities."""
    size = max(frames, shot.frames)
    values, known = np.zeros((size, features.WIDTH), np.float32), np.zeros((size, features.GROUPS), bool)
    for fragment in shot.fragments:
        placed = root[fragment.frames] if root is not None and fragment.anchored else None
        values[fragment.frames], known[fragment.frames] = _encode(fragment, placed), _known_groups(fragment)
    if root is not None:
        values[:, features.ROOT] = np.pad(root.channels(), ((0, size - len(root)), (0, 0)), "edge")
        known[:, features.ROOT_GROUP] = True
        for target in shot.targets:
            during = slice(target.first_frame, target.first_frame + len(target.positions))
            group = position_group(target.joint)
            offsets = rotations.rotate(rotations.about_z(-root.headings[during]), target.positions - root.positions[during])
            values[during, features.GROUP_OF_CHANNEL == group] = _within_reach(offsets)
            known[during, group] = True
    device = model.mean.device
    return Control(model.normalise(torch.from_numpy(values[:frames]).to(device)), torch.from_numpy(known[:frames]).to(device))


def _within_reach(offsets: Array) -> Array:
    """The model has never seen a joint further from the root, and would answer with nonsense."""
    level = np.linalg.norm(offsets[:, :2], axis=1, keepdims=True)
    return np.column_stack([offsets[:, :2] * np.minimum(1, 0.85 / np.maximum(level, 1e-6)), offsets[:, 2].clip(0, 2)])


def _encode(fragment: Fragment, root: Root | None) -> Array:
    twice = np.zeros(2, int) if len(fragment.take) == 1 else slice(None)  # a velocity needs two frames
    take = fragment.take[twice]
    rows = features.encode(take, None if root is None else root[twice])
    rows[:, features.CONTACTS] = find_contacts(take)
    return rows[: len(fragment.take)]


def _known_groups(fragment: Fragment) -> Array:
    known = np.ones(features.GROUPS, bool)
    known[[features.ROOT_GROUP, features.CONTACTS_GROUP]] = len(fragment.take) > 1
    return known
