"""The floor under a path that rises and falls. It is level across the path, and at z = 0 where the path starts."""

from dataclasses import dataclass, replace

from ..core import rotations
from ..core.arrays import Array, dot
from ..core.path import Path
from ..core.skeleton import UP
from .feet import Foot


@dataclass(frozen=True)
class Ground:
    path: Path
    distances: Array  # (frames,) how far along it the body is

    def heights(self, distances: Array) -> Array:
        return self.path.at(distances)[:, 2] - self.path.points[0, 2]

    def carry(self, foot: Foot) -> Foot:
        """A foot that was planted on a level floor, raised and tilted to this one."""
        distances = self.distances
        for _ in range(4):
            along = self.path.tangents_at(distances)
            distances = distances + dot((foot.ankle - self.path.at(distances))[:, :2], along[:, :2]).clip(-1, 1)
        tilt = rotations.between(UP, UP - along * [1, 1, 0] * along[:, 2:])
        ankle = foot.ankle + self.heights(distances)[:, None] * UP
        return replace(foot, ankle=ankle, turn=tilt @ foot.turn, toe_turn=tilt @ foot.toe_turn)
