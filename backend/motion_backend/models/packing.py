"""Lays a frozen model's weights out once for the CPU's kernels, as torch.compile would, but with no compiler."""

from functools import partial

import torch
from torch import Tensor, nn

_USUAL_ROWS = 64


def pack_linear_layers(model: nn.Module) -> None:
    """On x86 this makes small float32 products up to three times as fast. They then take no gradient."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return
    for layer in model.modules():
        if isinstance(layer, nn.Linear) and layer.weight.is_cpu:
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
            setattr(layer, "forward", partial(_linear, weight, layer.bias))


def _linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
