"""The user's curve on the stage, and the part of it that one generation covers."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, length
from ..core.errors import MotionError
from ..core.path import Path, polyline_length
from ..core.shot import MAX_SPEED
from ..retarget.figure import Figure, transformed
from ..retarget.reverse import Snapshots, read_take
from .clock import Clock

JOINS_PATH = 0.15  # metres: animation that is further from the path's end is not joined to it


@dataclass(frozen=True)
class Course:
    path: Path
    points: Array  # of the part to cover
    offset: float = 0.0  # how far along the path that part starts

    @classmethod
    def along(cls, world_points: Array, figure: Figure, seconds: float) -> "Course":
        points = transformed(figure.stage_from_world, world_points)
        speed = polyline_length(points) / seconds
        # A shaky line is longer than the route along it, but not three times as long.
        if speed < 3 * MAX_SPEED:
            path = Path(points)
            speed = path.length / seconds
        if speed > MAX_SPEED:
            raise MotionError(
                f"The path needs {speed * figure.metres:.1f} units a second, which is {speed:.0f} m/s for a human, "
                f"and the limit is {MAX_SPEED:g}. Lengthen the strips (Fit Strips to Path), or shorten the path."
            )
        return cls(path, points)

    def meeting(self, figure: Figure, clock: Clock, kept: Snapshots, start: int, end: int) -> tuple["Course", Clock]:
        """Less what locked strips from `start` to `end` have covered; and the clock less any lead that is off it."""
        path, cut = self.path, [0.0, self.path.length]
        sides = (
            (clock.lead_in, 0, clock.first - 1, start < clock.first),
            (clock.lead_out, -1, clock.last + 1, end > clock.last),
        )
        for lead, side, nearest_frame, locked_beyond in sides:
            if lead:
                outermost, nearest = read_take(
                    figure, kept[np.array([side, np.searchsorted(kept.frames, nearest_frame)])]
                ).hips
                if locked_beyond:
                    expected = path.length * (kept.frames[side] - start) / max(end - start, 1)
                    cut[side] = path.nearest(outermost, cut[0], expected)
                elif length((nearest - path.points[side])[:2]) > JOINS_PATH:
                    clock = replace(clock, lead_out=0) if side else replace(clock, lead_in=0)
        points = self.points if cut == [0, path.length] else path.at(np.linspace(cut[0], cut[1], len(path.points)))
        return Course(path, points, cut[0]), clock
