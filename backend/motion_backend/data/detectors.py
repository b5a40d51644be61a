"""Finds when an action happens. Sided detectors look for the left; the mirror supplies the right."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from blender_motion.core.arrays import Array, length, runs, smooth
from blender_motion.core.skeleton import FPS

from .body import Body


class Event(NamedTuple):
    """The half-open frames that a clip must contain to show the action."""

    start: int
    stop: int


def _near(flags: Array, seconds: float) -> Array:
    return ndimage.maximum_filter1d(flags, 2 * int(seconds * FPS) + 1, axis=0)


def _straight(b: Body) -> Array:
    return np.abs(smooth(b.turn, 6)) < 0.45


def _walks(b: Body, slowest: float = 0.6, fastest: float = 2.1) -> Array:
    ahead = (b.forward > slowest) & (b.forward < fastest) & (np.abs(b.leftward) < 0.4 * b.forward)
    return b.walking & b.standing & b.arms_down & ahead


def _stays(b: Body) -> Array:
    return b.speed < 0.3


def _waves(b: Body) -> Array:
    """(frames, 2) whether each hand is raised and keeps moving."""
    forearms = b.hands - b.elbows
    raised = (smooth(b.hand_lift, 2) > -0.05) & (smooth(forearms[..., 2], 3) > 0.1)
    swing = smooth(length(forearms - smooth(forearms, 4)), 4)
    return raised & (swing > 0.022) & (b.standing & _stays(b))[:, None]


def _claps(b: Body) -> Array:
    gap = length(b.hands[:, 0] - b.hands[:, 1])
    meetings = np.bincount(signal.find_peaks(-gap, -0.2, prominence=0.06, wlen=13)[0], minlength=len(gap))
    return (ndimage.convolve1d(meetings, np.ones(FPS + 1), mode="constant") >= 2) & b.standing & _stays(b)


def _spins(b: Body) -> Array:
    """Half a turn is not a spin."""
    turning = (b.turn > 1.5) & (b.speed < 0.7) & b.standing
    for start, stop in runs(turning):
        turning[start:stop] = b.heading[stop - 1] - b.heading[start] > 4.2
    return turning


def _hops(b: Body) -> Array:
    return _near(b.clearance > 0.03, 0.4) & ~_near(b.planted[:, 1], 0.3) & (b.uprightness > 0.7)


def _crawls(b: Body) -> Array:
    hands_down = b.hands[..., 2].min(1) < 0.2
    return hands_down & (b.uprightness < 0.5) & (b.height > 0.25) & (b.height < 0.7) & (b.forward > 0.1)


def _leaps(b: Body) -> Array:
    return (b.clearance > 0.07) & (b.height > 0.9) & (b.uprightness > 0.6)


# Actions that go on, as a flag per frame.
STATES: dict[str, Callable[[Body], Array]] = {
    "any": lambda b: np.ones(len(b.speed), bool),
    "busy": lambda b: _near(b.activity > 0.12, 0.5) & ~_near(b.arms_down & b.standing & (b.activity < 0.25), 0.1),
    "handiwork": lambda b: ~(b.arms_down & b.standing) & (b.speed < 0.5),
    "lively": lambda b: smooth(b.activity, 6) > 0.35,
    "travels": lambda b: (b.forward > 0.2) & (np.abs(b.turn) < 1.0),
    "travels_back": lambda b: (b.forward < -0.2) & (np.abs(b.turn) < 1.0),
    "stays": lambda b: (b.speed < 0.25) & (b.height > 0.6),
    "idle": lambda b: b.standing & b.arms_down & (b.activity < 0.11) & b.planted.all(1),
    "walk": lambda b: _walks(b, 0.85, 1.6) & _straight(b),
    "walk_slowly": lambda b: _walks(b, 0.3, 0.8) & _straight(b),
    "walk_fast": lambda b: b.walking & b.standing & (b.forward > 1.45) & _straight(b),
    "walk_winding": lambda b: _walks(b),
    "walk_left_arc": lambda b: _walks(b, 0.5) & (b.turn > 0.35),
    "walk_back": lambda b: b.walking & b.standing & (b.forward < -0.35 - np.abs(b.leftward)) & _straight(b),
    "walk_left": lambda b: b.standing & (b.leftward > 0.25 + 1.5 * np.abs(b.forward)) & _straight(b),
    "crouch_walk": lambda b: b.walking & (b.height < 0.68) & (b.forward > 0.3) & (b.hands[..., 2].min(1) > 0.25),
    "run": lambda b: b.running & (b.forward > 2.3) & _straight(b),
    "jog": lambda b: b.running & (b.forward < 3.0) & _straight(b),
    "sprint": lambda b: b.running & (b.forward > 3.4) & _straight(b),
    "run_winding": lambda b: b.running,
    "run_left_arc": lambda b: b.running & (b.turn > 0.45),
    "jog_in_place": lambda b: (b.speed < 0.4) & b.stepping & b.standing & (smooth(b.planted.all(1) * 1.0, 5) < 0.1),
    "crawl": _crawls,
    "skip": lambda b: (b.forward > 0.6) & _near(b.flight_share > 0.2, 0.4) & (np.abs(b.turn) < 1.2),
    "hop_left": _hops,
    "jumping": lambda b: _near(_leaps(b), 0.55) & (b.speed < 0.4),
    "jumping_jacks": lambda b: _near((b.hand_lift > 0.25).all(1), 0.7) & _near(b.clearance > 0.03, 0.4) & _stays(b),
    "seated": lambda b: b.seated & (b.uprightness > 0.6),
    "on_ground": lambda b: (b.height < 0.22) & (b.uprightness > 0.6),
    "lying": lambda b: b.lying & (b.activity < 0.2),
    "kneeling": lambda b: (b.knees[..., 2].min(1) < 0.13) & (b.height > 0.27) & (b.uprightness > 0.7) & _stays(b),
    "squatting": lambda b: b.squatting,
    "wave_left": lambda b: _waves(b)[:, 0] & (b.hand_lift[:, 1] < -0.15),
    "wave_both": lambda b: _waves(b).all(1),
    "clap": _claps,
    "arms_out": lambda b: (b.hands[:, 0, 0] > 0.5) & (b.hands[:, 1, 0] < -0.5) & b.standing & _stays(b),
    "on_left_leg": lambda b: b.planted[:, 0] & (b.feet[:, 1, 2] > 0.2) & _stays(b) & (b.height > 0.7),
    "spin_left": _spins,
}


def _events(flags: Array, before: float, after: float, longest: float = 3.0) -> list[Event]:
    return [
        Event(max(0, start - int(before * FPS)), min(len(flags), stop + int(after * FPS)))
        for start, stop in runs(flags)
        if 2 <= stop - start <= longest * FPS and start > 0 and stop < len(flags)
    ]


def _changes(first: Array, then: Array, longest: float) -> list[Event]:
    """Where one state gives way to another that lasts."""
    events = []
    for start, stop in runs(then):
        earlier = np.flatnonzero(first[:start])
        if (
            stop - start >= 6
            and len(earlier)
            and start - earlier[-1] < longest * FPS
            and not then[earlier[-1] : start].any()
        ):
            events.append(Event(max(0, int(earlier[-1]) - 8), min(stop, start + 12)))
    return events


def _jumps(b: Body, fits: Callable[[float, float, float], bool]) -> list[Event]:
    """Jumps whose leftward and forward speed, and turn, fit."""
    events = _events(_leaps(b), 0.55, 0.45, longest=0.9)
    frames = [slice(*event) for event in events]
    return [
        event
        for event, f in zip(events, frames, strict=True)
        if b.feet[f, :, 2].max() < 1.1 and fits(b.leftward[f].mean(), b.forward[f].mean(), b.turn[f].sum() / FPS)
    ]


def _turns(b: Body, least: float, most: float) -> list[Event]:
    events = _events((b.turn > 0.3) & b.standing & b.arms_down, 0.2, 0.2, longest=4)
    return [
        e
        for e in events
        if least < b.heading[e.stop - 1] - b.heading[e.start] < most and b.speed[slice(*e)].mean() < 0.3
    ]


def _at_rest(b: Body) -> Array:
    """The pause in which a walker turns back is no stop."""
    return b.standing & b.arms_down & (b.speed < 0.12) & ~_near(np.abs(b.turn) > 0.5, 0.4)


def _unturned(b: Body, events: list[Event]) -> list[Event]:
    return [event for event in events if np.ptp(b.heading[slice(*event)]) < 0.7]


def _kicks(b: Body, height: float) -> list[Event]:
    thrust = b.feet[:, 0, :2] - b.joints[:, 0, :2]
    fast = _near(length(np.gradient(b.feet[:, 0], axis=0)) * FPS > 2.5, 0.2)
    out = (b.feet[:, 0, 2] > height) & (length(thrust) > height) & (thrust[:, 1] > -0.1) & (b.feet[:, 1, 2] < 0.25)
    return _events(out & fast & (b.uprightness > 0.4) & (b.height > 0.6), 0.55, 0.55, longest=0.8)


def _punches(b: Body) -> list[Event]:
    reach = (b.hands - b.shoulders)[:, 0]
    out = (length(reach[:, :2]) > 0.41) & (reach[:, 1] > 0.25) & (np.abs(reach[:, 2]) < 0.25)
    return _events(out & _near(b.hand_speed[:, 0] > 1.6, 0.15) & (b.speed < 0.8), 0.35, 0.35, longest=0.7)


def _throws(b: Body) -> list[Event]:
    wound_up = _near(b.hand_lift[:, 0] > 0.08, 0.2)
    return _events(wound_up & (np.gradient(b.hands[:, 0, 1]) * FPS > 2.2), 0.9, 0.6)


def _reaches(b: Body, arm: Array) -> list[Event]:
    return _changes(b.arms_down & b.standing, arm & (b.hand_lift[:, 1] < -0.3) & _stays(b) & b.standing, 1.5)


def _erect(b: Body) -> Array:
    return b.standing & (b.height > 0.77)


# Actions that happen once.
EVENTS: dict[str, Callable[[Body], list[Event]]] = {
    "jump": lambda b: _jumps(b, lambda left, ahead, turn: np.hypot(left, ahead) < 0.3 and abs(turn) < 0.6),
    "jump_forward": lambda b: _jumps(b, lambda left, ahead, turn: 0.35 + abs(left) < ahead < 1.6 and abs(turn) < 0.6),
    "jump_left": lambda b: _jumps(b, lambda left, ahead, turn: left > 0.25 + abs(ahead) and abs(turn) < 0.6),
    "jump_turning": lambda b: _jumps(b, lambda left, ahead, turn: abs(turn) > 2 and ahead < 1),
    "jump_running": lambda b: _jumps(b, lambda left, ahead, turn: ahead > 1.8),
    "turn_left": lambda b: _turns(b, 1.15, 2.0),
    "turn_around": lambda b: _turns(b, 2.6, 3.7),
    "start_walking": lambda b: _unturned(b, _changes(_at_rest(b), _walks(b, 0.7), 2)),
    "stop_walking": lambda b: _unturned(b, _changes(_walks(b, 0.8), _at_rest(b), 2)),
    "stop_running": lambda b: _changes(b.running, b.speed < 0.3, 2),
    "step_left": lambda b: _events(
        (b.leftward > 0.2 + 2 * np.abs(b.forward)) & _straight(b) & b.standing, 0.4, 0.4, 1.6
    ),
    "kick_left": lambda b: _kicks(b, 0.45),
    "kick_ball_left": lambda b: _kicks(b, 0.3),
    "punch_left": _punches,
    "throw_left": _throws,
    "raise_left": lambda b: _reaches(b, b.hand_lift[:, 0] > 0.28),
    "reach_left": lambda b: _reaches(b, ((b.hands - b.shoulders)[:, 0, 1] > 0.4) & (b.hand_speed[:, 0] < 0.8)),
    "raise_both": lambda b: _changes(b.arms_down, (b.hand_lift > 0.28).all(1) & b.standing & b.planted.all(1), 2),
    "sit_down": lambda b: _changes(_erect(b), b.seated, 2.5),
    "stand_up": lambda b: _changes(b.seated, _erect(b), 2.5),
    "crouch_down": lambda b: _changes(_erect(b), b.squatting, 2),
    "squat": lambda b: _events(b.squatting & (b.uprightness > 0.65), 0.8, 0.8, longest=1.5),
    "lunge": lambda b: _events((np.abs(np.diff(b.feet[..., 1])[:, 0]) > 0.65) & (b.height < 0.65), 0.9, 0.8),
    "lie_down": lambda b: _changes(b.height > 0.65, b.lying, 7),
    "fall": lambda b: _changes((b.uprightness > 0.75) & (b.height > 0.68), b.lying, 2.2),
    "get_up": lambda b: _changes(b.lying, (b.height > 0.66) & (b.uprightness > 0.7), 8),
    "kneel_down": lambda b: _changes(_erect(b), STATES["kneeling"](b), 3),
    "rise_from_knees": lambda b: _changes(STATES["kneeling"](b), _erect(b), 3),
    "pick_up": lambda b: _events((b.hands[..., 2].min(1) < 0.35) & (b.height > 0.35) & (b.speed < 0.5), 1.0, 1.0, 2.5),
    "bend": lambda b: _events((b.spine[:, 1] > 0.6) & (b.height > 0.68) & _stays(b), 0.8, 0.8),
    "cartwheel": lambda b: _events((b.uprightness < -0.5) & (b.hands[..., 2].min(1) < 0.25), 1.0, 0.9, longest=1.2),
    "flip": lambda b: _events(b.uprightness < -0.3, 0.9, 0.8, longest=0.8),
    "roll": lambda b: _events((b.uprightness < 0) & (b.height < 0.7), 0.8, 1.0, longest=1.5),
}
