"""Measures of sets of embeddings, and of takes before any clean-up."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist

from blender_motion.core import skeleton
from blender_motion.core.arrays import Array, length
from blender_motion.core.skeleton import FPS
from blender_motion.core.take import Take

POOL = 32


def r_precision(motions: Array, texts: Array, top: int, rng: np.random.Generator) -> float:
    """How often a motion's own caption is among the `top` nearest, in pools of 32."""
    hits = []
    for _ in range(20):
        for pool in np.array_split(rng.permutation(len(motions)), max(len(motions) // POOL, 1)):
            distances = cdist(motions[pool], texts[pool])
            hits += list((distances < distances.diagonal()[:, None]).sum(1) < top)
    return float(np.mean(hits))


def fid(a: Array, b: Array) -> float:
    first, second = np.cov(a.T), np.cov(b.T)
    shared = np.sqrt(np.abs(np.linalg.eigvals(first @ second))).sum()
    return float(np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second) - 2 * shared)


def diversity(motions: Array) -> float:
    return float(pdist(motions).mean())


def foot_skate(takes: Sequence[Take]) -> float:
    """The mean level speed in m/s of the stiller foot's heel or ball, while one is within 3 cm of the floor."""
    speeds = []
    for take in takes:
        soles = skeleton.sole_positions(take.world_rotations, take.positions).reshape(len(take), 4, 3)
        down = np.maximum(soles[1:, :, 2], soles[:-1, :, 2]) < 0.03
        speeds.append(np.where(down, length(np.diff(soles[..., :2], axis=0)) * FPS, np.inf).min(1)[down.any(1)])
    return float(np.concatenate(speeds).mean())


def off_floor(take: Take) -> bool:
    """Whether the body floats or sinks: for three quarters of the take it is over 5 cm above or below the floor."""
    low, high = np.percentile(skeleton.lowest_height(take.world_rotations, take.positions), [25, 75])
    return bool(low > 0.05 or high < -0.05)


def nearest_clip_distances(queries: Sequence[Array], library: Sequence[Array], frames: int = 2 * FPS) -> Array:
    """For each query's middle: the root-mean-square joint distance to the nearest stretch of the library, in metres.

    Every array is (frames, joints, 3) relative to the root.
    """
    asked = np.stack([query[(len(query) - frames) // 2 :][:frames:4].ravel() for query in queries]).astype(np.float32)
    best = np.full(len(asked), np.inf)
    for trial in (trial for trial in library if len(trial) >= frames):
        stretches = trial.astype(np.float32)[np.arange(len(trial) - frames + 1)[:, None] + np.arange(0, frames, 4)]
        stretches = stretches.reshape(len(stretches), -1)
        best = np.minimum(best, (np.square(stretches).sum(1) - 2 * asked @ stretches.T).min(1))
    return np.sqrt(np.maximum(best + np.square(asked).sum(1), 0) / (asked.shape[1] / 3))
