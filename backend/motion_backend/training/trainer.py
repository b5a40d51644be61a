"""The training loop: a time budget, an averaged copy of the weights, and checkpoints to resume from."""

import copy
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from tqdm import tqdm

from ..device import training_dtype
from ..models.store import save_tensors
from .muon import Muon

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 100
DECAY_SHARE = 0.6  # of the budget, over which the learning rate falls to nothing

Objective = Callable[[np.random.Generator], dict[str, Tensor]]


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0


class Trainer:
    """Takes up the checkpoint in `folder`, if there is one."""

    def __init__(self, model: nn.Module, folder: Path, learning_rate: float, seed: int) -> None:
        self.model, self.average = model.train(), copy.deepcopy(model).eval()
        self.progress = Progress()
        self._path, self._learning_rate, self._seed = folder / "checkpoint.safetensors", learning_rate, seed
        self._device = next(model.parameters()).device
        self._dtype = training_dtype(self._device)
        matrices = [p for p in model.parameters() if p.ndim == 2 and min(p.shape) > 32]
        others = [p for p in model.parameters() if not (p.ndim == 2 and min(p.shape) > 32)]
        self._optimisers = [
            Muon(matrices, learning_rate, weight_decay=0.1, dtype=self._dtype),
            torch.optim.AdamW(others, learning_rate, betas=(0.9, 0.99), weight_decay=0),
        ]
        if self._path.exists():
            self._resume()

    def run(self, objective: Objective, budget_seconds: float, on_checkpoint: Callable[[], None]) -> None:
        """Trains until the run, resumed or not, has used its budget."""
        layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s{postfix}"
        with tqdm(desc="Training", total=budget_seconds, initial=min(self.progress.seconds, budget_seconds), bar_format=layout, mininterval=1) as bar:
            saved_at, recent = self.progress.seconds, None
            while self.progress.seconds < budget_seconds:
                started = time.monotonic()
                loss = self._step(objective, 1 - self.progress.seconds / budget_seconds)
                self.progress.seconds += time.monotonic() - started
                recent = loss if recent is None else 0.98 * recent + 0.02 * loss
                bar.set_postfix_str(f"step {self.progress.steps}, loss {recent:.4f}", refresh=False)
                bar.update(min(self.progress.seconds, budget_seconds) - bar.n)
                if self.progress.seconds >= min(saved_at + CHECKPOINT_SECONDS, budget_seconds):
                    self._save()
                    on_checkpoint()
                    saved_at = self.progress.seconds

    def _step(self, objective: Objective, share_left: float) -> float:
        steps = self.progress.steps
        rate = self._learning_rate * min(1, (steps + 1) / WARM_UP_STEPS) * min(1, share_left / DECAY_SHARE)
        with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
            loss = torch.stack(list(objective(np.random.default_rng([self._seed, steps])).values())).sum()
        self.model.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, error_if_nonfinite=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        with torch.no_grad():
            for mean, now in zip(self.average.parameters(), self.model.parameters(), strict=True):
                mean.lerp_(now, max(0.004, 10 / (steps + 10)))
        self.progress.steps += 1
        return loss.item()

    def _save(self) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in self.model.state_dict().items()}
        tensors |= {f"average/{name}": tensor for name, tensor in self.average.state_dict().items()}
        for index, optimiser in enumerate(self._optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{index}/{parameter}/{name}": tensor for name, tensor in state.items()}
        save_tensors(tensors, self._path, {"progress": json.dumps(asdict(self.progress))})

    def _resume(self) -> None:
        with safe_open(self._path, "pt") as checkpoint:
            self.progress = Progress(**json.loads(checkpoint.metadata()["progress"]))
        tensors = load_file(self._path)

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): t.clone() for name, t in tensors.items() if name.startswith(prefix)}

        self.model.load_state_dict(under("model/"))
        self.average.load_state_dict(under("average/"))
        for index, optimiser in enumerate(self._optimisers):
            count = len(optimiser.param_groups[0]["params"])
            state = {parameter: under(f"optimiser{index}/{parameter}/") for parameter in range(count)}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
