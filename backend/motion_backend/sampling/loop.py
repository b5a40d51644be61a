"""Makes one period of motion repeatable by curves that can only add the same travel each time."""

import numpy as np

from blender_motion.core import rotations
from blender_motion.core.arrays import Array, length
from blender_motion.core.root import Root, heading_of, wrapped

STILL_METRES = 0.3
SNAP_RADIANS = 0.35


def closed_root(channels: Array) -> Root:
    """From (period + 1, 3) root channels. It ends facing as it began; drift and a slight slant are taken out."""
    root = Root.from_channels(channels)
    share = np.linspace(0, 1, len(root))
    turn_rates = Root(root.headings - wrapped(root.headings[-1]) * share, root.positions).channels()[:, :1]
    root = Root.from_channels(np.hstack([turn_rates, channels[:, 1:]]))
    travel = root.positions[-1]
    if length(travel) < STILL_METRES:
        return Root(root.headings, root.positions - travel * share[:, None])
    slant = float((heading_of(travel) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    slant *= abs(slant) < SNAP_RADIANS
    return Root(root.headings - slant, root.positions @ rotations.about_z(-slant).T)
