"""Between the scene's frames and the take's."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.skeleton import FPS


@dataclass(frozen=True)
class Clock:
    """Scene frames `first` to `last` are keyed. The take also covers the leads on either side."""

    fps: float
    first: int
    last: int
    lead_in: int = 0
    lead_out: int = 0

    @property
    def origin(self) -> int:
        return self.first - self.lead_in

    @property
    def count(self) -> int:
        return self.last + self.lead_out - self.origin + 1

    def seconds(self, scene_frame: float) -> float:
        return (scene_frame - self.origin) / self.fps

    def model_frames(self, rows: Array) -> tuple[int, Array]:
        """For consecutive rows of the take: the first model frame that they cover, and each one's place among them."""
        start, stop = (round(row * FPS / self.fps) for row in (rows[0], rows[-1]))
        return start, np.arange(start, stop + 1) * self.fps / FPS - rows[0]
