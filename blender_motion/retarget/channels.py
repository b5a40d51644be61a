"""Rotations as the values of a rotation mode's channels, with no jump from one frame to the next."""

import numpy as np

from ..core import rotations
from ..core.arrays import Array, dot, length, unit
from ..core.root import wrapped

PROPERTIES = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def rotation_property(mode: str) -> str:
    return PROPERTIES.get(mode, "rotation_euler")


def to_channels(matrices: Array, mode: str, previous: Array | None = None) -> Array:
    """(frames, 3 or 4). `previous` are the channels' values just before, to carry on from."""
    if previous is not None:
        matrices = np.concatenate([from_channels(previous[None], mode), matrices])
    if mode in PROPERTIES:
        values = rotations.to_quaternions(matrices)
        if previous is not None:
            values[0] = _as_quaternions(previous[None], mode)[0]
        values[1:] *= np.cumprod(np.where(dot(values[1:], values[:-1]) < 0, -1, 1))[:, None]
        if mode == "AXIS_ANGLE":
            sine = length(values[:, 1:])
            axes = np.where(sine[:, None] > 1e-9, unit(values[:, 1:]), [0, 1, 0])
            values = np.column_stack([2 * np.arctan2(sine, values[:, 0]), axes])
    else:
        values = _eulers(matrices, mode, previous)
    return values if previous is None else values[1:]


def from_channels(values: Array, mode: str) -> Array:
    if mode in PROPERTIES:
        return rotations.from_quaternions(_as_quaternions(values, mode))
    first, second, third = (rotations.from_vectors(values * np.eye(3)["XYZ".index(axis)]) for axis in mode)
    return third @ second @ first


def _as_quaternions(values: Array, mode: str) -> Array:
    if mode == "QUATERNION":
        return values
    return np.hstack([np.cos(values[:, :1] / 2), np.sin(values[:, :1] / 2) * unit(values[:, 1:])])


def _eulers(m: Array, order: str, first: Array | None) -> Array:
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    angles = np.zeros((len(m), 3))
    angles[:, i] = np.arctan2(sign * m[:, k, j], m[:, k, k])
    angles[:, j] = np.arctan2(-sign * m[:, k, i], np.hypot(m[:, i, i], m[:, j, i]))
    # Taken from what the first angle leaves, which stays exact in gimbal lock.
    rest = m @ rotations.from_vectors(-angles * np.eye(3)[i])
    angles[:, k] = np.arctan2(-sign * rest[:, i, j], rest[:, j, j])
    if first is not None:
        angles[0] = first
    # Every rotation has a second set of angles. Change over wherever that is the nearer to the frame before.
    other = angles + np.pi
    other[:, j] = np.pi - angles[:, j]
    changes = np.abs(wrapped(other[1:] - angles[:-1])).sum(1) < np.abs(wrapped(angles[1:] - angles[:-1])).sum(1)
    angles[1:] = np.where(np.cumsum(changes)[:, None] % 2, other[1:], angles[1:])
    return np.unwrap(angles, axis=0)
