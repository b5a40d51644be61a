"""Where the two of a pair stand: as the model is told it, and as it is read back from what the model makes."""

import numpy as np

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array, envelope, length, smooth, smoothstep, unit
from blender_motion.core.root import Root, wrapped
from blender_motion.core.skeleton import FPS
from blender_motion.core.take import Take

from ..data import features
from ..data.pairs import placement
from .control import fragment_rows

NEAR = 2.0  # metres: no pair in the corpus starts much further apart


def pair_rows(takes: list[Take], roots: list[Root], size: float) -> Array:
    return np.concatenate([np.stack([fragment_rows(take) for take in takes], 1), placements(roots, size)], -1)


def reconciled_roots(rows: Array, starts: list[Root], scales: list[float], clearance: float) -> list[Root]:
    """Both roots from their own velocities, then drawn smoothly to the generated placement and kept apart."""
    # Velocities are the better guide at first, and drift later. The block has hardly seen two people far apart.
    distance = length(starts[1].positions[0] - starts[0].positions[0]) / np.mean(scales)
    roots, easing = [], smoothstep(np.arange(len(rows)) / (2 * FPS)) * smoothstep(NEAR + 1 - distance)
    for n, (start, scale) in enumerate(zip(starts, scales, strict=True)):
        free = Root.from_channels(rows[:, n, features.ROOT] * [1, scale, scale])
        roots.append(free.starting_at(start.headings[0], start.positions[0]))
    seen = rows[..., features.WIDTH :]
    turn = np.arctan2(seen[:, 0, 3] - seen[:, 1, 3], seen[:, 0, 2] + seen[:, 1, 2])
    twist = np.unwrap(wrapped(turn - (roots[1].headings - roots[0].headings)))
    twist = smooth(twist, 6) * easing / 2
    headings = [roots[0].headings - twist, roots[1].headings + twist]
    views = [
        rotations.rotate(rotations.about_z(headings[n]), np.pad(seen[:, n, :2], ((0, 0), (0, 1)))) for n in range(2)
    ]
    apart = roots[1].positions - roots[0].positions
    shift = smooth((views[0] - views[1]) / 2 * np.mean(scales) - apart, 6) * easing[:, None]
    roots = [Root(headings[n], roots[n].positions + sign * shift / 2) for n, sign in enumerate((-1, 1))]

    trunks = []
    for n, (root, scale) in enumerate(zip(roots, scales, strict=True)):
        pose = features.decode(rows[:, n], Root(root.headings, 0 * root.positions))
        trunks.append(root.positions[:, None] + scale * pose.positions[:, : skeleton.JOINT["head"] + 1])
    nearest = length(trunks[0][:, :, None] - trunks[1][:, None]).min((1, 2))
    push = unit(roots[1].positions - roots[0].positions) * envelope(np.maximum(clearance - nearest, 0), 4)[:, None]
    return [Root(roots[n].headings, roots[n].positions + sign * push / 2) for n, sign in enumerate((-1, 1))]


def placements(roots: list[Root], size: float) -> Array:
    return np.stack([placement(*roots), placement(*roots[::-1])], 1) / [size, size, 1, 1]
