"""Muon, in a precision that suits the hardware. `torch.optim.Muon` insists on bfloat16, which many CPUs emulate."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update to each matrix is made nearly orthogonal."""

    def __init__(self, matrices: ParamsT, lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix)).lerp_(matrix.grad, 0.07)
                update = matrix.grad.lerp(momentum, 0.93)
                tall = matrix.shape[0] > matrix.shape[1]
                by_shape[tuple(sorted(matrix.shape))].append((matrix.T, update.T) if tall else (matrix, update))
            for shape, pairs in by_shape.items():
                updates = orthogonalise(torch.stack([update for _, update in pairs]).to(self._dtype))
                for (matrix, _), update in zip(pairs, updates, strict=True):
                    # This scale gives the update the size of Adam's, so that both share one learning rate.
                    matrix.mul_(1 - group["lr"] * group["weight_decay"])
                    matrix.sub_(update, alpha=group["lr"] * 0.2 * shape[1] ** 0.5)


def orthogonalise(wide: Tensor) -> Tensor:
    """Newton-Schulz steps that bring the singular values of (batch, rows <= columns) matrices near one."""
    x = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in ((8.2, -23.2, 16.9), (4.05, -2.9, 0.53), (3.85, -2.8, 0.53), (2.9, -2.1, 0.44)):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
