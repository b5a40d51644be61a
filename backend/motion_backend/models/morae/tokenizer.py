"""The compact coupled tokenizer (MoRAE §4.2): motion -> JEPA features -> latent -> features -> motion."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..transformer import Encoder
from .jepa import POSE_WIDTH, Jepa, JepaConfig


@dataclass(frozen=True)
class TokenizerConfig(JepaConfig):
    latent_width: int = 32
    decoder_width: int = 160
    coupled: bool = True  # whether the motion loss reaches the latent


class Decoder(nn.Module):
    """Residual convolutions over time, so that a timeline of any length is decoded whole."""

    def __init__(self, inputs: int, outputs: int, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.dilations = dilations
        self.embed, self.project = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(3 * width, width), nn.SiLU(), nn.Linear(width, width)) for _ in dilations
        )

    def forward(self, x: Tensor, loop: bool = False) -> Tensor:
        x, count = self.embed(x), x.shape[1]
        for block, dilation in zip(self.blocks, self.dilations, strict=True):
            around = torch.arange(-dilation, count + dilation, device=x.device)
            padded = F.layer_norm(x, x.shape[-1:]).index_select(
                1, around % count if loop else around.clamp(0, count - 1)
            )
            x = x + block(torch.cat([padded[:, n * dilation :][:, :count] for n in range(3)], -1))
        decoded: Tensor = self.project(x)
        return decoded.float()


class Tokenizer(nn.Module):
    def __init__(self, config: TokenizerConfig) -> None:
        super().__init__()
        self.config, width = config, config.jepa_width
        self.jepa = Jepa(config).requires_grad_(False)
        self.encoder = nn.Sequential(
            Encoder(width, width, 1, config.jepa_heads), nn.Linear(width, 2 * config.latent_width)
        )
        self.feature_decoder = Decoder(config.latent_width, width, config.decoder_width, (1, 2))
        self.motion_decoder = Decoder(width, POSE_WIDTH, config.decoder_width, (1, 1))

    def posterior(self, jepa_features: Tensor) -> torch.distributions.Normal:
        mean, log_deviation = self.encoder(jepa_features).float().chunk(2, -1)
        # The offset starts training with little noise in the latent.
        return torch.distributions.Normal(mean, (log_deviation - 2.5).clamp(-8, 1).exp(), validate_args=False)

    def decode(self, latent: Tensor, loop: bool = False) -> Tensor:
        """(batch, frames, latent_width) -> (batch, frames, POSE_WIDTH) normalised"""
        pose: Tensor = self.motion_decoder(self.feature_decoder(latent, loop), loop)
        return pose
