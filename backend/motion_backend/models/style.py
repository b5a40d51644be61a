"""A style: a small residual adapter after each layer of a frozen prior."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .prior import PriorConfig

RANK = 24


class StyleAdapter(nn.Module):
    def __init__(self, config: PriorConfig) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Linear(config.width, RANK) for _ in range(config.layers))
        self.up = nn.ModuleList(nn.Linear(RANK, config.width) for _ in range(config.layers))
        for parameter in self.up.parameters():
            nn.init.zeros_(parameter)

    def forward(self, layer: int, x: Tensor) -> Tensor:
        change: Tensor = self.up[layer](F.silu(self.down[layer](F.layer_norm(x.to(torch.float32), x.shape[-1:]))))
        return x + change.to(x.dtype)
