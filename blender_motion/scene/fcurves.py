"""Replaces a range of one F-curve, in bulk, and leaves the rest of it playing as it did."""

from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve

from ..core.arrays import Array
from .arrays import gather

# Values of Blender's enums, as foreach_get and foreach_set see them.
_CONSTANT, _BEZIER = 0, 2
_FREE, _AUTO, _ALIGNED, _AUTO_CLAMPED = 0, 1, 3, 4
_VECTORS = ("co", "handle_left", "handle_right")
_NEW_KEY = {
    "interpolation": _BEZIER,
    "handle_left_type": _AUTO_CLAMPED,
    "handle_right_type": _AUTO_CLAMPED,
    "easing": 0,
    "type": 0,
}
_EASING = {"back": 1.70158, "amplitude": 0.8, "period": 4.1}


@dataclass(frozen=True)
class Keys:
    frames: Array
    values: Array
    slopes: Array | None = None  # without them the handles are automatic

    def columns(self) -> dict[str, Array]:
        co = np.column_stack([self.frames, self.values]).astype(np.float32)
        if self.slopes is None:
            return {"co": co}
        thirds = np.pad(np.diff(self.frames) / 3, 1, "edge") if len(co) > 1 else np.ones(2)
        tangents = np.column_stack([np.ones(len(co)), self.slopes])
        aligned = np.full((len(co), 1), _ALIGNED, np.int32)
        handles = {"handle_left": co - tangents * thirds[:-1, None], "handle_right": co + tangents * thirds[1:, None]}
        return {"co": co, "handle_left_type": aligned, "handle_right_type": aligned} | {
            n: h.astype(np.float32) for n, h in handles.items()
        }


def fill(curve: FCurve, keys: Keys) -> None:
    """For an empty curve."""
    _write(curve, keys.columns())


def splice(curve: FCurve, keys: Keys) -> None:
    """Puts the keys in place of those within their range."""
    points, new = curve.keyframe_points, keys.columns()
    old = _read(curve)
    before, after = old["co"][:, 0] < keys.frames[0] - 1e-3, old["co"][:, 0] > keys.frames[-1] + 1e-3
    defaults = _NEW_KEY | _EASING
    for name, column in old.items():
        if name not in new:
            new[name] = new["co"] if name in _VECTORS else np.full((len(keys.frames), 1), defaults[name], column.dtype)
    # What follows may write the same rotation with other numbers, and must not be interpolated toward.
    if after.any() and "rotation" in curve.data_path and abs(old["co"][after][0, 1] - keys.values[-1]) > 0.7:
        new["interpolation"][-1] = _CONSTANT
    points.clear()
    _write(curve, {name: np.concatenate([column[before], new[name], column[after]]) for name, column in old.items()})


def erase(curve: FCurve, ranges: list[tuple[int, int]]) -> None:
    old = _read(curve)
    stays = np.all([(old["co"][:, 0] < first) | (old["co"][:, 0] > last) for first, last in ranges], axis=0)
    curve.keyframe_points.clear()
    _write(curve, {name: column[stays] for name, column in old.items()})


def pin_down(curve: FCurve, frame: int) -> None:
    """Makes sure of a key at the frame, without changing the curve, so that keys beyond it can be replaced."""
    points, value = curve.keyframe_points, curve.evaluate(frame)
    frames = gather(points, "co", 2)[:, 0]
    at = int(np.searchsorted(frames, frame - 1e-3))
    # Automatic handles would follow the new keys beside them.
    for index in range(max(at - 1, 0), min(at + 1, len(points))):
        points[index].handle_left_type = points[index].handle_right_type = "FREE"
    if at == len(frames) or frames[at] > frame + 1e-3:
        interpolation = points[at - 1].interpolation if 0 < at < len(frames) else "LINEAR"
        if at == len(frames):
            points[at - 1].interpolation = "LINEAR"
        key = points.insert(frame, value)
        key.interpolation, key.handle_left_type, key.handle_right_type = interpolation, "FREE", "FREE"


def bake(curve: FCurve, first: int, last: int) -> None:
    """Turns what the curve's modifiers do over these frames into keys."""
    frames = np.arange(first, last + 1)
    values = evaluate(curve, frames)
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.keyframe_points.clear()
    fill(curve, Keys(frames, values))


def evaluate(curve: FCurve, frames: Array) -> Array:
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def _read(curve: FCurve) -> dict[str, Array]:
    points = curve.keyframe_points
    columns = {name: gather(points, name, 2) for name in _VECTORS} | {name: gather(points, name) for name in _EASING}
    return columns | {name: gather(points, name, dtype=np.int32) for name in _NEW_KEY}


def _write(curve: FCurve, columns: dict[str, Array]) -> None:
    curve.keyframe_points.add(len(columns["co"]))
    for name, column in columns.items():
        curve.keyframe_points.foreach_set(name, column.ravel())
    curve.update()
