"""Makes training clips whose hands are held in chosen places.

In the capture a hand is only ever where its action has it, and a model trained on that alone overlooks its pins.
"""

import numpy as np

from blender_motion.core import rotations
from blender_motion.core.arrays import Array, spread_smoothly
from blender_motion.core.root import Root
from blender_motion.core.skeleton import JOINT, SIDES
from blender_motion.retarget.limb import ARM, model_shape

from ..data import features

EASE_FRAMES = 14
SCATTER = 0.2  # metres from where the hand was


def reaching(rows: Array, known: Array, rng: np.random.Generator) -> Array:
    """The (frames, WIDTH) clip, with each hand that `known` pins sent by IK to a point near its own place."""
    rows, count = rows.copy(), len(rows)
    for side in SIDES:
        upper, lower, hand = (JOINT[f"{side}_{name}"] for name in ARM)
        group = features.END_GROUPS[features.END_JOINTS.index(hand)]
        if not len(frames := np.flatnonzero(known[:, group] & ~known[:, features.ROTATION_GROUPS[hand]])):
            continue
        take, shape = features.decode(rows, Root(np.zeros(count), np.zeros((count, 3)))), model_shape(side, ARM)
        shoulder, wrist = take.positions[:, upper], take.positions[:, hand]
        target = wrist[rng.choice(frames)] + rng.normal([0, -0.15, 0.15], SCATTER)
        target[0] = np.clip(target[0], *((-0.1, 1) if side == "left" else (-1, 0.1)))
        target[1] = min(target[1], abs(target[0]) - 0.3)  # not inside the trunk
        like = shape.bend(take.world_rotations[:, upper], take.world_rotations[:, lower])
        bend = shape.reach(wrist + spread_smoothly(frames, target - wrist[frames], count, EASE_FRAMES) - shoulder, like)
        turns = take.world_rotations.copy()
        turns[:, upper] = rotations.between(like.upper, bend.upper) @ turns[:, upper]
        turns[:, [lower, hand]] = rotations.between(like.lower, bend.lower)[:, None] @ turns[:, [lower, hand]]
        rows[:, features.ROTATIONS] = rotations.inverse(turns)[:, :, :2].reshape(count, -1)
        rows[:, group == features.GROUP_OF_CHANNEL] = shoulder + shape.span(bend)
    return rows
