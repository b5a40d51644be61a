"""Prints the seconds that sampling takes with a network of MDM's published size: 50 steps, with guidance."""

import sys
import time

import torch
from torch import nn

from ..device import choose_device


@torch.inference_mode()
def sampling_seconds(device: torch.device, steps: int = 50) -> float:
    layer = nn.TransformerEncoderLayer(512, 4, 1024, activation="gelu", batch_first=True)
    network, tokens = nn.TransformerEncoder(layer, 8).eval().to(device), torch.randn(1, 197, 512, device=device)
    network(tokens.expand(2, -1, -1)).sum().item()
    started = time.perf_counter()
    for _ in range(steps):
        unguided, guided = network(tokens.expand(2, -1, -1))
        tokens = torch.lerp(tokens, unguided + 2.5 * (guided - unguided), 0.1)
    tokens.sum().item()  # waits for a GPU
    return time.perf_counter() - started


if __name__ == "__main__":
    print(sorted(sampling_seconds(choose_device(sys.argv[1])) for _ in range(3))[1])
