"""How long and how hard to train."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The run ends when its minutes or its steps are used up."""

    minutes: float = math.inf
    steps: float = math.inf
    batch_frames: int = 6144
    batches: int = 1  # in each step of each process
    learning_rate: float = 2e-3
    seed: int = 0
    checkpoint_seconds: float = 120
    full_precision: bool = False

    def share_used(self, steps: int, seconds: float) -> float:
        return min(max(steps / self.steps, seconds / (60 * self.minutes)), 1.0)
