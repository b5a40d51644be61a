"""Plants a foot: locks each footprint, rolls the foot over it, and lifts it clear between steps."""

from dataclasses import dataclass

import numpy as np

from ..core import rotations
from ..core.arrays import Array, length, runs, smooth, smoothstep, spread, spread_smoothly
from ..core.skeleton import LEFT, UP
from .figure import Sole

FLAT_RADIANS = 0.12  # a smaller pitch is a flat foot
MAX_TWIST_RADIANS = 0.6  # beyond this a planted foot pivots with the leg
MAX_DRIFT = 0.22  # metres that the model's foot may slide before that becomes a step
MAX_SKID = 0.5  # m/s over the body's pace: a faster foot is still arriving, and locking it would snap the knee
STEP_SECONDS = 0.3
EASE_SECONDS = 0.3
HUMAN_FOOT, HUMAN_HEEL = 0.15, 0.07  # from the ankle to the ball, and back to the heel
CLEARANCE = 0.03
CLEARANCE_REACH = 0.06  # how far from its print a foot has risen most of that


@dataclass(frozen=True)
class Foot:
    ankle: Array  # (frames, 3)
    turn: Array  # (frames, 3, 3)
    toe_turn: Array
    planted: Array  # (frames,) bool


def plant(ankle: Array, turn: Array, contact: Array, sole: Sole, kept: Array, fps: float) -> Foot:
    """On a floor at z = 0. At the `kept` frames the foot is the user's, and the footprints there follow it."""
    count = len(ankle)
    yaw = np.unwrap(np.arctan2(turn[:, 1, 0], turn[:, 0, 0]))
    unturned = rotations.about_z(-yaw) @ turn
    pitch = np.arctan2(unturned[:, 2, 1], unturned[:, 1, 1])  # above zero with the heel up
    # On a long or tall foot the model's roll would throw the ankle about, and the knee with it.
    share = np.where(
        pitch > 0, HUMAN_FOOT / max(float(length(sole.ball)), HUMAN_FOOT), HUMAN_HEEL / max(sole.heel[1], HUMAN_HEEL)
    )
    easing = np.clip(pitch, -0.7, 1.4) * (share - 1) * smoothstep((0.55 + sole.ankle_height - ankle[:, 2]) / 0.3)
    easing *= smoothstep(turn[:, 2, 2] / 0.3)
    pitch, turn = pitch + easing, turn @ rotations.from_vectors(easing[:, None] * LEFT)
    prints = ankle - rotations.rotate(rotations.about_z(yaw), _ankle_over_print(pitch, sole))
    height = _height(ankle, turn, sole)
    speeds = length(np.gradient(prints[:, :2], axis=0)) * fps if count > 1 else np.zeros(1)
    pace = smooth(speeds, fps / 3)  # about the body's
    resting = (height < 0.03) & (speeds < np.maximum(0.3, 0.4 * pace))
    touching = (contact > 0.5) & (speeds < MAX_SKID + pace)
    planted = (touching | resting) & (pitch > -1.0) & (pitch < 1.4) & (np.abs(turn[:, 2, 0]) < 0.7) & (height < 0.15)
    planted[kept] &= height[kept] < 0.04
    stances = [
        part for run in runs(_without_flicker(planted, prints, fps)) for part in _split(*run, prints, yaw, kept, fps)
    ]

    stances = _with_time_to_step(stances, prints, kept, fps)

    planted, footprints, headings = np.zeros(count, bool), prints * [1, 1, 0], yaw.copy()
    for start, stop in stances:
        frames = _telling(kept, start, stop)
        planted[start:stop] = True
        footprints[start:stop, :2], headings[start:stop] = np.median(prints[frames, :2], axis=0), yaw[frames].mean()
    headings += _beyond(yaw - headings, MAX_TWIST_RADIANS)
    rolled = _beyond(smooth(pitch, fps / 40), FLAT_RADIANS)
    facing = rotations.about_z(headings)
    locked_ankle = footprints + rotations.rotate(facing, _ankle_over_print(rolled, sole))
    locked_turn = facing @ rotations.from_vectors(rolled[:, None] * LEFT)

    changes = (
        np.hstack([locked_ankle - ankle, rotations.to_vectors(locked_turn @ rotations.inverse(turn))])
        * planted[:, None]
    )
    frames = np.union1d(np.flatnonzero(planted), kept)
    changes = spread_smoothly(frames, changes[frames], count, EASE_SECONDS * fps)
    ankle, turn = ankle + changes[:, :3], rotations.from_vectors(changes[:, 3:]) @ turn

    free = ~planted
    free[kept] = False
    ankle = np.where(free[:, None], smooth(ankle, fps / 28, keep_slope=True), ankle)

    frames = np.flatnonzero(planted)
    short = np.maximum(_clearance(ankle, frames, fps) - _height(ankle, turn, sole), 0) * ~planted
    lift = np.maximum(
        smooth(short, fps / 20) * (1 - spread(frames, np.ones(len(frames)), count, 0.12 * fps)), 0.6 * short
    )
    ankle = ankle + lift[:, None] * UP
    # The toes stay on the floor while the heel rises, and straighten only as the ball leaves it.
    ball_rise = np.maximum((ankle + turn @ sole.ball)[:, 2] - sole.ball[2] - sole.ankle_height, 0)
    droop = np.arcsin(np.minimum(ball_rise / max(sole.ball[1] - sole.tip[1], 0.02), 1))
    toe_bend = np.clip(np.arcsin(np.clip(turn[:, 2, 1], -1, 1)) - droop, 0, 1.0) * (sole.tip[1] < sole.ball[1])
    toe_bend = np.where(planted, toe_bend, np.maximum(smooth(toe_bend, fps / 24), toe_bend))
    return Foot(ankle, turn, turn @ rotations.from_vectors(-toe_bend[:, None] * LEFT), planted)


def _beyond(values: Array, dead_zone: float) -> Array:
    return values - np.clip(values, -dead_zone, dead_zone)


def _height(ankle: Array, turn: Array, sole: Sole) -> Array:
    """How far the heel or the ball, whichever is lower, is above where it rests."""
    rises = [turn[:, 2] @ point - point[2] for point in (sole.heel, sole.ball)]
    return ankle[:, 2] - sole.ankle_height + np.minimum(*rises)


def _ankle_over_print(pitch: Array, sole: Sole) -> Array:
    """The ankle from the floor under a flat foot's ankle. The heel rolls under a still ankle; the ball is a hinge."""
    tilt = rotations.from_vectors(pitch[:, None] * LEFT)
    on_heel = (sole.heel - tilt @ sole.heel) * UP
    return np.where(pitch[:, None] > 0, sole.ball - tilt @ sole.ball, on_heel) + sole.ankle_height * UP


def _without_flicker(planted: Array, prints: Array, fps: float) -> Array:
    """Joins stances that are parted by a moment in which the foot goes nowhere."""
    planted = planted.copy()
    for start, stop in runs(~planted):
        inside = start > 0 and stop < len(planted)
        if inside and stop - start < 0.2 * fps and length(prints[start : stop + 1] - prints[start - 1]).max() < 0.06:
            planted[start:stop] = True
    return planted


def _split(start: int, stop: int, prints: Array, yaw: Array, kept: Array, fps: float) -> list[tuple[int, int]]:
    """A stance, cut by a step wherever the foot has to end up somewhere else."""
    step, stances = max(round(STEP_SECONDS * fps), 2), []
    while stop - start > 3 * step:
        moved = (
            length(prints[start:stop, :2] - prints[start, :2]) / MAX_DRIFT + np.abs(yaw[start:stop] - yaw[start]) / 2
            > 1
        )
        fixed = _within(kept, start, stop)
        moved[fixed - start] |= length(prints[fixed, :2] - prints[fixed[:1], :2]) > 0.02
        if not moved.any():
            break
        landing = start + int(np.clip(moved.argmax(), 2 * step, stop - start - step))
        stances.append((start, landing - step))
        start = landing
    return [*stances, (start, stop)]


def _with_time_to_step(stances: list[tuple[int, int]], prints: Array, kept: Array, fps: float) -> list[tuple[int, int]]:
    """The stances, shortened where the foot could not get from one print to the next in the time between."""
    edges = np.array(stances, int).reshape(-1, 2)
    places = [np.median(prints[_telling(kept, *stance), :2], axis=0) for stance in stances]
    for n in range(len(edges) - 1):
        seconds = min(0.5 * float(length(places[n + 1] - places[n])) ** 0.5, STEP_SECONDS)
        if (lacking := round(seconds * fps) - (edges[n + 1, 0] - edges[n, 1])) > 0:
            earliest = max([edges[n, 0] + 1, *_within(kept, *edges[n])]) + 1
            latest = min([edges[n + 1, 1] - 2, *_within(kept, *edges[n + 1])])
            early = np.clip(lacking // 2, 0, max(edges[n, 1] - earliest, 0))
            edges[n, 1] -= early
            edges[n + 1, 0] += np.clip(lacking - early, 0, max(latest - edges[n + 1, 0], 0))
    return [(start, stop) for start, stop in edges.tolist()]


def _telling(kept: Array, start: int, stop: int) -> Array:
    """The frames of a stance that decide where its print is."""
    return fixed if len(fixed := _within(kept, start, stop)) else np.arange(start, stop)


def _within(frames: Array, start: int, stop: int) -> Array:
    return frames[(frames >= start) & (frames < stop)]


def _clearance(ankle: Array, planted_frames: Array, fps: float) -> Array:
    """How high the foot has to be: a foot that has left its print, or has not reached the next, may not scuff."""
    if not len(planted_frames):
        return np.zeros(len(ankle))
    after = np.searchsorted(planted_frames, np.arange(len(ankle)))
    nearest = planted_frames[np.clip([after - 1, after], 0, len(planted_frames) - 1)]
    away = length(ankle[nearest][..., :2] - ankle[:, :2]).min(0)
    stepping = spread(planted_frames, np.ones(len(planted_frames)), len(ankle), fps)
    return CLEARANCE * np.tanh(away / CLEARANCE_REACH) * stepping
