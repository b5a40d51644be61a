"""A curve on the ground, measured by level distance from its start."""

import numpy as np

from .arrays import Array, length, sample, smooth, unit
from .root import heading_of

SPACING = 0.02  # metres between samples
JITTER = 0.07  # wiggles of about this size are a shaky hand, not a route


def polyline_length(points: Array) -> float:
    return float(length(np.diff(points[:, :2], axis=0)).sum())


class Path:
    def __init__(self, points: Array) -> None:
        """(points, 3), at the model's scale."""
        # Jitter adds length, so it is smoothed twice: the second time over true distances.
        for _ in range(2):
            points = _evenly_spaced(smooth(_evenly_spaced(points), JITTER / SPACING / 2**0.5, keep_slope=True))
        self.points = points
        self.length = polyline_length(points)
        self._tangents = np.gradient(smooth(points, JITTER / SPACING, keep_slope=True), axis=0)
        self._tangents /= np.maximum(length(self._tangents[:, :2]), 1e-9)[:, None]
        self._headings = np.unwrap(heading_of(self._tangents))

    def at(self, distances: Array) -> Array:
        """(n, 3). Past either end the path goes straight on."""
        beyond = distances - np.clip(distances, 0, self.length)
        return self._sample(self.points, distances) + self.tangents_at(distances) * beyond[:, None]

    def tangents_at(self, distances: Array) -> Array:
        """(n, 3) the change in position for each level metre."""
        return self._sample(self._tangents, distances)

    def headings_at(self, distances: Array) -> Array:
        return self._sample(self._headings, distances)

    def nearest(self, point: Array, after: float = 0.0, expected: float | None = None) -> float:
        """The distance at which the path passes `point`. Of two passes, the one nearer to `expected` wins."""
        distances = np.linspace(0, self.length, len(self.points))
        gaps = length(self.points[:, :2] - point[:2]) + 0.02 * np.abs(
            distances - (after if expected is None else expected)
        )
        return float(distances[np.where(distances >= min(after, self.length), gaps, np.inf).argmin()])

    def _sample(self, values: Array, distances: Array) -> Array:
        return sample(values, distances / max(self.length, 1e-9) * (len(values) - 1))


def bridge(start: Array, start_direction: Array, end: Array, end_direction: Array) -> Path:
    """A smooth way from one place to another that leaves and arrives in roughly the given directions."""
    chord = end - start
    handle = min(float(length(chord)) / 3, 1.0)
    leave, arrive = (
        unit(unit(direction) + 1.05 * unit(chord)) * handle for direction in (start_direction, end_direction)
    )
    t = np.linspace(0, 1, 64)[:, None]
    return Path((1 - t) ** 3 * start + 3 * t * (1 - t) * ((1 - t) * (start + leave) + t * (end - arrive)) + t**3 * end)


def _evenly_spaced(points: Array) -> Array:
    along = np.concatenate([[0], np.cumsum(length(np.diff(points[:, :2], axis=0)))])
    wanted = np.linspace(0, along[-1], max(int(along[-1] / SPACING), 2) + 1)
    return np.column_stack([np.interp(wanted, along, column) for column in points.T])
