"""Mends the capture's flaws: glitches, reversed elbows, uneven floors, each subject's pitch bias and sliding feet."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import ndimage

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array, length, runs, smooth, unit
from blender_motion.core.skeleton import FEET, FPS, JOINT, UP
from blender_motion.core.take import Take

from .corpus import Trial

MIN_FRAMES = 20
_UNUSABLE = re.compile(
    r"stair|ladder|playground - (climb|grip)|uneven|stroke|butterfly|free style$|slope|ledge|climb|stepping up"
    r"|and (up|down)$(?<!up and down)|up and over|steop on|ball mount|ball walk|ropes|calibration|lost marker|bad amc"
    r"|lean turn|push turn|pump jump",
    re.IGNORECASE,
)


def clean(trials: list[Trial]) -> list[Trial]:
    """The stretches of the trials that are on a level floor, mended and with contacts marked."""
    by_subject: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if not _UNUSABLE.search(trial.description):
            by_subject[trial.subject] += _split(
                replace(trial, take=_with_true_elbows(trial.take)), _is_continuous(trial.take)
            )
    cleaned = []
    for pieces in filter(None, by_subject.values()):
        correction = _pitch_correction([piece.take for piece in pieces])
        for piece in pieces:
            take = _raise_if_buried(replace(piece.take, world_rotations=piece.take.world_rotations @ correction))
            support = _support_height(take)
            grounded = replace(piece, take=replace(take, hips=take.hips - support[:, None] * UP))
            # A lying body sinks into the floor, so only standing frames tell where the floor is.
            standing = take.hips[:, 2] - support > 0.6
            lying = np.abs(take.world_rotations[:, JOINT["chest"], 2, 2]) < 0.5
            floor = np.percentile(support[standing] if standing.any() else support, 10)
            off_floor = ndimage.binary_dilation((support > floor + 0.15) & ~lying, iterations=FPS // 2)
            cleaned += [replace(part, take=_plant(part.take)) for part in _split(grounded, ~off_floor)]
    return cleaned


def levelled(take: Take) -> Take:
    """One take set on the floor, with contacts marked."""
    return _plant(replace(take, hips=take.hips - _support_height(take)[:, None] * UP))


def find_contacts(take: Take) -> Array:
    """(frames, 2) one where a foot's heel or ball is on the floor and nearly still."""
    soles = skeleton.sole_positions(take.world_rotations, take.positions)
    speeds = length(np.gradient(soles, axis=0)) * FPS
    travel = smooth(length(np.gradient(take.hips[:, :2], axis=0)) * FPS, 3)
    planted = ((soles[..., 2] < 0.05) & (speeds < 0.3 + 0.25 * travel[:, None, None])).any(-1)
    return ndimage.median_filter(planted.astype(float), size=(3, 1), mode="nearest")


def _split(trial: Trial, good: Array) -> list[Trial]:
    return [trial.cut(start, stop) for start, stop in runs(good) if stop - start >= MIN_FRAMES]


def _with_true_elbows(take: Take) -> Take:
    """In about one trial in thirty an elbow bends backward throughout, as if its axis had been turned round the arm."""
    local, half_turn = skeleton.to_local(take.world_rotations), np.diag([1.0, -1, -1])
    for elbow in (JOINT["left_forearm"], JOINT["right_forearm"]):
        if (local[:, elbow] @ unit(skeleton.OFFSETS[elbow]) @ skeleton.FORWARD).mean() < -0.15:
            local[:, elbow] = half_turn @ local[:, elbow] @ half_turn
    return replace(take, world_rotations=skeleton.to_world(local))


def _is_continuous(take: Take) -> Array:
    """False around frames where the hips jump or a limb snaps."""
    good = np.ones(len(take), bool)
    good[1:] = length(np.diff(take.hips, axis=0)) < 0.4
    good[1:-1] &= length(np.diff(take.positions, 2, axis=0)).max(1) < 0.35
    return ndimage.binary_erosion(good, border_value=1)


def _pitch_correction(takes: list[Take]) -> Array:
    """(17, 3, 3) constant rotations that make one subject's standing feet flat and their head level."""
    world_rotations = np.concatenate([take.world_rotations for take in takes])
    positions = np.concatenate([take.positions for take in takes])
    upright = world_rotations[:, JOINT["chest"], 2, 2] > 0.9
    still = length(np.gradient(positions[:, FEET], axis=0)) * FPS < 0.25
    correction = np.tile(np.eye(3), (len(skeleton.NAMES), 1, 1))
    level_when = {JOINT["head"]: upright, FEET[0]: upright & still[:, 0], FEET[1]: upright & still[:, 1]}
    for joint, level in level_when.items():
        if level.sum() >= 5:
            correction[joint] = rotations.between(UP, np.median(world_rotations[level, joint, 2], axis=0))
    return correction


def _support_height(take: Take) -> Array:
    """(frames,) the height of whatever carries the body. A low percentile looks past jumps."""
    lowest = skeleton.lowest_height(take.world_rotations, take.positions)
    return smooth(ndimage.percentile_filter(lowest, 25, size=FPS + 7, mode="reflect"), 6)


def _raise_if_buried(take: Take) -> Take:
    """Trials that begin lying down have no usable height: the body gets up into the floor. Rest each frame on it."""
    lowest = skeleton.lowest_height(take.world_rotations, take.positions)
    if np.percentile(lowest, 25) > -0.3 or take.hips[:, 2].max() > 0.6:
        return take
    return replace(take, hips=take.hips - smooth(lowest, 1)[:, None] * UP)


def _plant(take: Take) -> Take:
    """Marks contacts, and takes the planted feet's drift out of the hips' path."""
    contacts = find_contacts(take)
    soles = skeleton.sole_positions(take.world_rotations, take.positions)
    steps = np.gradient(soles, axis=0)
    stiller = np.take_along_axis(steps, length(steps).argmin(-1)[..., None, None], 2)[:, :, 0]
    drift = smooth((stiller * contacts[..., None]).sum(1), 3) / (smooth(contacts.sum(1), 3)[:, None] + 0.05)
    return Take(take.world_rotations, take.hips - np.cumsum(drift * [1, 1, 0], axis=0), contacts)
