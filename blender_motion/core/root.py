"""The root: a smoothed point on the floor under the hips, with a smoothed heading."""

from dataclasses import dataclass

import numpy as np

from . import rotations
from .arrays import Array, smooth
from .skeleton import FPS, JOINT
from .take import Take

SIGMA_SECONDS = 7 / 24


@dataclass(frozen=True)
class Root:
    headings: Array  # (frames,) radians about Z; zero faces -Y
    positions: Array  # (frames, 3) on the floor

    def __len__(self) -> int:
        return len(self.headings)

    def __getitem__(self, frames: slice | Array) -> "Root":
        return Root(self.headings[frames], self.positions[frames])

    def starting_at(self, heading: float, position: Array) -> "Root":
        """Moved rigidly so that its first frame is the given one."""
        turn = heading - self.headings[0]
        return Root(self.headings + turn, (self.positions - self.positions[0]) @ rotations.about_z(turn).T + position)

    @classmethod
    def under(cls, take: Take, fps: float = FPS) -> "Root":
        trunk = take.world_rotations[:, JOINT["hips"]] + take.world_rotations[:, JOINT["chest"]]
        # The side axis gives the heading of a body that lies or bends; upside down, neither axis is trusted.
        uprightness = trunk[:, 2, 2] / 2
        side = trunk[:, 0, 0] + 1j * trunk[:, 1, 0]
        back = (trunk[:, 1, 1] - 1j * trunk[:, 0, 1]) * np.clip(uprightness, 0, 1)
        facing = smooth((side + back) * np.clip(uprightness + 0.5, 0.001, 1) ** 2, fps / 8)
        headings = smooth(np.unwrap(np.angle(facing)), SIGMA_SECONDS * fps)
        return cls(headings, smooth(take.hips * [1, 1, 0], SIGMA_SECONDS * fps, keep_slope=True))

    @classmethod
    def from_channels(cls, channels: Array) -> "Root":
        """Integrates (frames, 3) root channels from the origin."""
        steps = channels[:-1].astype(float) / FPS
        headings = np.concatenate([[0], np.cumsum(steps[:, 0])])
        moves = rotations.rotate(rotations.about_z(headings[:-1]), np.pad(steps[:, 1:], ((0, 0), (0, 1))))
        return cls(headings, np.concatenate([np.zeros((1, 3)), np.cumsum(moves, axis=0)]))

    def channels(self) -> Array:
        """(frames, 3) turn rate, and velocity in its own X and Y, from each frame to the next."""
        moves = rotations.rotate(rotations.about_z(-self.headings[:-1]), np.diff(self.positions, axis=0))
        steps = np.column_stack([np.diff(self.headings), moves[:, :2]])
        return np.concatenate([steps, steps[-1:]]) * FPS


def heading_of(directions: Array) -> Array:
    return np.asarray(np.arctan2(directions[..., 0], -directions[..., 1]))


def direction_of(headings: Array | float) -> Array:
    return np.stack([np.sin(headings), -np.cos(headings), np.zeros_like(headings)], -1)


def wrapped(angles: Array | float) -> Array:
    """The same angles, within half a turn of zero."""
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)
