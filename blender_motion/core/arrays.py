"""Array types, and operations along the time axis, which always comes first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def length(vectors: Array) -> Array:
    """(..., n) -> (...)"""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    """Scale to length one. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def cross(a: Array, b: Array) -> Array:
    """As np.cross, which spends most of its time on checks."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def smoothstep(x: Array) -> Array:
    x = np.clip(x, 0.0, 1.0)
    return x * x * (3 - 2 * x)


def smooth(values: Array, sigma_frames: float, keep_slope: bool = False) -> Array:
    """Gaussian filter. With `keep_slope` both ends stay in place and a straight line is unchanged."""
    radius = int(3 * sigma_frames + 0.5)
    if radius == 0 or len(values) < 2:
        return values
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma_frames) ** 2)
    widths = [(radius, radius)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd" if keep_slope else "even")
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(kernel), axis=0)
    return windows @ (kernel / kernel.sum())


def sample(values: Array, frames: Array) -> Array:
    """Linear interpolation at fractional frames, holding the ends."""
    frames = np.clip(frames, 0, len(values) - 1)
    before = frames.astype(int)
    after = np.minimum(before + 1, len(values) - 1)
    weight = (frames - before).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - weight) + values[after] * weight


def runs(flags: Array) -> list[tuple[int, int]]:
    """The half-open (start, stop) of each stretch of true flags."""
    edges = np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def spread(frames: Array, values: Array, count: int, fade_frames: float) -> Array:
    """(count, ...) corrections that equal `values` at the sorted `frames` and ease to nothing away from them."""
    if not len(frames):
        return np.zeros((count, *values.shape[1:]))
    times = np.arange(count)
    before = np.maximum(np.searchsorted(frames, times, "right") - 1, 0)
    after = np.minimum(np.searchsorted(frames, times), len(frames) - 1)
    gap = frames[after] - frames[before]
    reach = np.where(gap > 0, np.minimum(gap, fade_frames), fade_frames)
    shape = (-1, *[1] * (values.ndim - 1))
    from_before = smoothstep(1 - np.abs(times - frames[before]) / reach).reshape(shape)
    from_after = (smoothstep(1 - np.abs(times - frames[after]) / reach) * (gap > 0)).reshape(shape)
    return values[before] * from_before + values[after] * from_after


def spread_smoothly(frames: Array, values: Array, count: int, fade_frames: float) -> Array:
    """As `spread`, but a run of frames is left at the rate that it has, so that the corrected motion has no kink."""
    result, known = spread(frames, values, count, fade_frames), np.zeros(count, bool)
    known[frames] = True
    for start, stop in runs(~known):
        reach = min(fade_frames / 2, stop - start)
        away = np.arange(1, int(reach) + 1)
        for edge, outward in ((start - 1, 1), (stop, -1)):
            if 0 <= edge - outward < count and known[edge - outward]:
                rate = result[edge] - result[edge - outward]
                result[edge + outward * away] += np.multiply.outer(away * (1 - away / (reach + 1)) ** 2, rate)
    return result


def envelope(values: Array, sigma_frames: float) -> Array:
    """A smooth curve that is nowhere below `values`."""
    radius = int(3 * sigma_frames + 0.5)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, radius, "edge"), 2 * radius + 1)
    return smooth(windows.max(-1), sigma_frames)
