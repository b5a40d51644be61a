"""Training batches: clips of one length, with their texts encoded."""

import re
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from blender_motion.core.arrays import Array
from blender_motion.core.errors import MotionError

from ..models.prior import PriorConfig, noise_level

MIN_FRAMES = 24
TEXT_NOISE = 0.25
CONTEXT_ONLY_SHARE = 0.3

Stretch = tuple[float, float]  # of the way from the clean signal to pure noise
WHOLE_WAY = (0.05, 1.0)


class Clips(Protocol):
    @property
    def longest(self) -> int: ...
    def draw(self, count: int, frames: int, rng: np.random.Generator) -> tuple[Array, list[str]]: ...


@dataclass(frozen=True)
class Batches:
    clips: Clips
    batch_frames: int
    device: torch.device
    config: PriorConfig = field(default_factory=PriorConfig)

    def __post_init__(self) -> None:
        if self.clips.longest < MIN_FRAMES:
            raise MotionError("There is no motion of over a second on a level floor to train on. Add longer clips.")

    def draw(self, rng: np.random.Generator) -> tuple[Tensor, list[str]]:
        """(clips, frames, channels) in whole tokens. Short clips are the commonest: a second teaches the most there."""
        step, longest = self.config.frames_per_token, min(self.config.max_frames, self.clips.longest)
        frames = step * int((MIN_FRAMES + (longest - MIN_FRAMES) * rng.random() ** 1.5) / step + 0.1)
        clips, texts = self.clips.draw(max(self.batch_frames // frames, 1), frames, rng)
        return torch.from_numpy(clips).to(self.device), texts


def noised(clean: Tensor, rng: np.random.Generator, stretch: Stretch = WHOLE_WAY) -> tuple[Tensor, Tensor]:
    """The clips at noise levels that are spread evenly over the batch, and those levels."""
    spread = (rng.permutation(len(clean)) + rng.random(len(clean))) / len(clean)
    levels = noise_level(torch.from_numpy(np.interp(spread, (0, 0.95), stretch)).float().to(clean.device))
    return torch.lerp(clean, torch.randn_like(clean), levels[:, None, None]), levels


def blurred(text: str, tokens: Tensor, rng: np.random.Generator) -> Tensor:
    """An encoded text, disturbed so that words which training never uses can stand for those near them."""
    if not text:
        return tokens.float()
    tokens = tokens + TEXT_NOISE * torch.randn(tokens.shape, device=tokens.device)
    if rng.random() < CONTEXT_ONLY_SHARE and not re.search("left|right|clockwise", text):
        tokens[:, tokens.shape[1] // 2 :] = 0
    return tokens
