"""Eases the joins that both takes leave abrupt. Between very different postures, the model changes in a few frames."""

from collections.abc import Sequence

import numpy as np

from blender_motion.core.arrays import Array, smooth, smoothstep

from ..data import features

SIGMAS_FRAMES = (0.8, 1.3, 2.0, 3.0, 4.0)
MARGIN_FRAMES, AROUND_FRAMES = 6, 60


def eased(rows: Array, handshakes: Sequence[tuple[int, int]]) -> Array:
    """The (frames, WIDTH) motion, with each join smoothed just until it is no rougher than what lies beside it."""
    rows = rows.copy()
    for start, stop in handshakes:
        first, last = max(start - AROUND_FRAMES, 0), min(stop + AROUND_FRAMES, len(rows))
        if start < 2 * MARGIN_FRAMES or stop > len(rows) - 2 * MARGIN_FRAMES:
            continue
        frames, original = np.arange(first, last), rows[first:last].copy()
        outside = np.maximum(start - frames, frames - stop)
        near, weights = outside[1:-2] < MARGIN_FRAMES, smoothstep(1.4 - outside / (1.5 * MARGIN_FRAMES))[:, None]
        jerks = features.decode(original).jerks()
        allowed = jerks[~near].max()
        for sigma in SIGMAS_FRAMES:
            if jerks[near].max() <= allowed:
                break
            rows[first:last] = original + weights * (smooth(original, sigma) - original)
            jerks = features.decode(rows[first:last]).jerks()
    return rows
