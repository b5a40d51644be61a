"""Rotations as (..., 3, 3) matrices acting on column vectors. Angles are radians; quaternions are w, x, y, z."""

import numpy as np

from .arrays import Array, cross, dot, length, unit


def inverse(rotations: Array) -> Array:
    return np.swapaxes(rotations, -1, -2)


def rotate(rotations: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", rotations, vectors)


def _quadratic_form() -> Array:
    """(16, 9): a rotation's entries are linear in the products of its quaternion's components."""
    form, axes = np.zeros((4, 4, 3, 3)), np.eye(3)
    form[0, 0] = axes
    form[1:, 1:] = 2 * np.einsum("ai,bj->abij", axes, axes) - np.einsum("ab,ij->abij", axes, axes)
    form[0, 1:] = form[1:, 0] = np.cross(axes, axes[:, None])
    return ((form + form.swapaxes(0, 1)) / 2).reshape(16, 9)


_FORM = _quadratic_form()


def from_quaternions(quaternions: Array) -> Array:
    q, shape = unit(quaternions), quaternions.shape[:-1]
    return ((q[..., :, None] * q[..., None, :]).reshape(*shape, 16) @ _FORM).reshape(*shape, 3, 3)


def to_quaternions(rotations: Array) -> Array:
    """The quaternions with w >= 0."""
    shape = rotations.shape[:-2]
    # Every row is the quaternion times one of its own components; the largest is the best conditioned.
    rows = (rotations.reshape(*shape, 9) @ _FORM.T).reshape(*shape, 4, 4) + np.eye(4)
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
    matrices, cosine, sine = np.zeros((*np.shape(angles), 3, 3)), np.cos(angles), np.sin(angles)
    matrices[..., 0, 0], matrices[..., 0, 1], matrices[..., 1, 0], matrices[..., 1, 1] = cosine, -sine, sine, cosine
    matrices[..., 2, 2] = 1
    return matrices


def from_axes(x: Array, toward_y: Array) -> Array:
    """The rotation whose first column lies along `x` and whose second is nearest to `toward_y`."""
    x = unit(x)
    y = unit(toward_y - dot(x, toward_y)[..., None] * x)
    return np.stack([np.broadcast_to(x, y.shape), y, cross(x, y)], -1)


def between(source: Array, target: Array) -> Array:
    """The shortest rotation from one direction to another."""
    source, target = np.broadcast_arrays(unit(source), unit(target))
    w = 1 + dot(source, target)[..., None]
    any_normal = cross(source, np.eye(3)[np.abs(source).argmin(-1)])
    return from_quaternions(np.concatenate([w, np.where(w < 1e-10, any_normal, cross(source, target))], -1))


def slerp(a: Array, b: Array, weights: Array | float) -> Array:
    return a @ from_vectors(to_vectors(inverse(a) @ b) * np.asarray(weights)[..., None])
