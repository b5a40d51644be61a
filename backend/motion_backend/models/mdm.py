"""The MDM prior: predicts the clean motion features from noised ones, a prompt and any known channels."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..data import features
from .transformer import Text, TextAdapter, Transformer


@dataclass(frozen=True)
class MdmConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    text_width: int = 768
    width: int = 256
    layers: int = 5
    heads: int = 4
    frames_per_token: int = 4
    max_frames: int = 192


@dataclass(frozen=True)
class Control:
    """Channels whose values are given. They take no noise."""

    values: Tensor  # (batch, frames, WIDTH) normalised
    known: Tensor  # (batch, frames, GROUPS) bool

    def __getitem__(self, rows: Tensor) -> "Control":
        return Control(self.values[rows], self.known[rows])

    def impose(self, motion: Tensor) -> Tensor:
        return torch.where(self.known[..., features.GROUP_OF_CHANNEL], self.values, motion)


def noise_level(progress: Tensor) -> Tensor:
    """Maps an even spread over 0..1 to one that dwells on high noise, where the action is decided."""
    return 3 * progress / (1 + 2 * progress)


class Mdm(nn.Module):
    """Works on normalised features, noised as (1 - level) * clean + level * noise."""

    mean: Tensor
    scale: Tensor

    def __init__(self, config: MdmConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(features.WIDTH))
        self.register_buffer("scale", torch.ones(features.WIDTH))
        self.text = TextAdapter(config.text_width, config.width)
        inputs, outputs = (config.frames_per_token * n for n in (2 * features.WIDTH + features.GROUPS, features.WIDTH))
        self.transformer = Transformer(inputs, outputs, config.width, config.layers, config.heads)

    def normalise(self, motion: Tensor) -> Tensor:
        return (motion - self.mean) / self.scale

    def denormalise(self, motion: Tensor) -> Tensor:
        return motion * self.scale + self.mean

    def forward(self, noised: Tensor, levels: Tensor, text: Text, control: Control, frames: Tensor | None = None) -> Tensor:
        """(batch, frames, WIDTH) in whole tokens -> the same. `frames` gives each row's length where they differ."""
        batch, count, _ = noised.shape
        step = self.config.frames_per_token
        rows = torch.cat([control.impose(noised), control.impose(torch.zeros_like(noised)), control.known], -1)
        present = None if frames is None else torch.arange(0, count, step, device=frames.device) < frames[:, None]
        clean = self.transformer(rows.view(batch, count // step, -1), levels, text, present).view_as(noised)
        before = torch.cat([clean[:, :1], clean[:, :-1]], 1)
        after = torch.cat([clean[:, 1:], clean[:, -1:]], 1)
        if frames is not None:
            last = F.one_hot(frames - 1, count).bool()[..., None]
            after = torch.where(last, clean, after)
        # Smoothing over three frames hides the seams between tokens.
        return (0.5 * clean + 0.25 * (before + after)).float()
