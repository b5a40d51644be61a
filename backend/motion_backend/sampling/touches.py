"""Reads from a generated pair which contacts it intends. In the capture, hands that touched stay 0.1 to 0.3 m apart."""

import numpy as np
from scipy import ndimage

from blender_motion.core.arrays import Array, length, runs
from blender_motion.core.shot import Touch
from blender_motion.core.skeleton import JOINT, SIDES

REACH = {"hand": 0.36, "upper_arm": 0.25}  # metres within which a wrist is meant to be on that joint
MIN_FRAMES = 4


def find_touches(bodies: list[Array]) -> list[Touch]:
    """From each one's (frames, 17, 3) joints. A hand is in one touch at a time, and the closest lasting one wins."""
    candidates = []
    for who, part in ((0, "hand"), (0, "upper_arm"), (1, "upper_arm")):
        for hand, joint in ((f"{own}_hand", f"{other}_{part}") for own in SIDES for other in SIDES):
            gaps = length(bodies[who][:, JOINT[hand]] - bodies[1 - who][:, JOINT[joint]]) / REACH[part]
            for start, stop in runs(ndimage.median_filter(gaps < 1, 5, mode="nearest")):
                candidates.append((float((gaps[start:stop] - 1).sum()), Touch(who, hand, joint, start, stop)))
    busy = {(who, f"{side}_hand"): np.zeros(len(bodies[0]), bool) for who in range(2) for side in SIDES}
    touches = []
    for _, touch in sorted(candidates, key=lambda candidate: candidate[0]):
        hands = [busy[key] for key in ((touch.who, touch.hand), (1 - touch.who, touch.joint)) if key in busy]
        if touch.stop - touch.start >= MIN_FRAMES and not any(taken[touch.start : touch.stop].any() for taken in hands):
            touches.append(touch)
            for taken in hands:
                taken[max(touch.start - MIN_FRAMES, 0) : touch.stop + MIN_FRAMES] = True
    return touches
