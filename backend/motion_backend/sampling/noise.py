"""The noise that a shot's seeds stand for."""

import numpy as np
import torch
from torch import Tensor

from blender_motion.core.arrays import Array
from blender_motion.core.shot import Shot


def noise_for(shot: Shot, frames: int, channels: int) -> Tensor:
    """(2, frames, channels) for the two takes. Each prompt's frames depend on its own seed, whatever the device."""

    def draw(count: int, *seeds: int) -> Array:
        rng = np.random.default_rng([seed % 2**64 for seed in (shot.seed, *seeds)])
        return rng.standard_normal((count, 2, channels), np.float32)

    noise = draw(frames)
    for prompt in shot.prompts:
        noise[prompt.frames] = draw(len(noise[prompt.frames]), 1, prompt.seed)
    return torch.from_numpy(noise).transpose(0, 1)
