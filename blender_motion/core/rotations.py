"""Rotations as (..., 3, 3) matrices acting on column vectors. Angles are radians; quaternions are w, x, y, z."""

import numpy as np

from .arrays import Array, dot, length, unit


def inverse(rotations: Array) -> Array:
    return np.swapaxes(rotations, -1, -2)


def rotate(rotations: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", rotations, vectors)


def from_quaternions(quaternions: Array) -> Array:
    w, x, y, z = np.moveaxis(unit(quaternions), -1, 0)
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return np.stack(entries, -1).reshape(*w.shape, 3, 3)


def to_quaternions(rotations: Array) -> Array:
    """The quaternions with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Every row is the quaternion times one of its own components; the largest is the best conditioned.
    rows = np.stack(
        [
            *(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
            *(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
            *(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
            *(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
        ],
        -1,
    ).reshape(*xx.shape, 4, 4)
    best = np.diagonal(rows, axis1=-2, axis2=-1).argmax(-1)
    quaternions = unit(np.take_along_axis(rows, best[..., None, None], -2)[..., 0, :])
    return np.where(quaternions[..., :1] < 0, -quaternions, quaternions)


def from_vectors(vectors: Array) -> Array:
    """From rotation vectors: the axis times the angle."""
    half = length(vectors)[..., None] / 2
    return from_quaternions(np.concatenate([np.cos(half), np.sin(half) * unit(vectors)], -1))


def to_vectors(rotations: Array) -> Array:
    quaternions = to_quaternions(rotations)
    angles = 2 * np.arctan2(length(quaternions[..., 1:]), quaternions[..., 0])
    return unit(quaternions[..., 1:]) * angles[..., None]


def about_z(angles: Array | float) -> Array:
    return from_vectors(np.asarray(angles)[..., None] * np.array([0.0, 0.0, 1.0]))


def from_axes(x: Array, toward_y: Array) -> Array:
    """The rotation whose first column lies along `x` and whose second is nearest to `toward_y`."""
    x, toward_y = np.broadcast_arrays(unit(x), toward_y)
    y = unit(toward_y - dot(x, toward_y)[..., None] * x)
    return np.stack([x, y, np.cross(x, y)], -1)


def between(source: Array, target: Array) -> Array:
    """The shortest rotation from one direction to another."""
    source, target = np.broadcast_arrays(unit(source), unit(target))
    w = 1 + dot(source, target)[..., None]
    any_normal = np.cross(source, np.eye(3)[np.abs(source).argmin(-1)])
    return from_quaternions(np.concatenate([w, np.where(w < 1e-10, any_normal, np.cross(source, target))], -1))


def slerp(a: Array, b: Array, weights: Array | float) -> Array:
    return a @ from_vectors(to_vectors(inverse(a) @ b) * np.asarray(weights)[..., None])
