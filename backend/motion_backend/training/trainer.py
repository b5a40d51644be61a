"""The training loop: a budget, an averaged copy of the weights, checkpoints, and any number of processes."""

import copy
import json
import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from ..device import fast_dtype
from ..models.store import save_tensors
from .muon import Muon
from .recipe import Recipe

WARM_UP_STEPS = 100
DECAY_SHARE = 0.6  # of the budget, over which the learning rate falls to nothing

Objective = Callable[[np.random.Generator], dict[str, Tensor]]  # draws a batch and returns its weighted losses
M = TypeVar("M", bound=nn.Module)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0


def join_processes(device: torch.device) -> torch.device:
    """Under torchrun, joins the other processes and returns this one's device."""
    if "RANK" in os.environ and not distributed.is_initialized():
        if device.type == "cuda":
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    return device


class _Loss(nn.Module):
    """DistributedDataParallel has to see the whole forward pass."""

    def __init__(self, model: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.model, self._objective = model, objective

    def forward(self, rng: np.random.Generator) -> Tensor:
        return torch.stack([term.float() for term in self._objective(rng).values()]).sum()


class Trainer(Generic[M]):
    """Trains the parameters that require a gradient. It takes up the checkpoint, if that file exists."""

    def __init__(self, model: M, recipe: Recipe, checkpoint: Path | None = None) -> None:
        self.model, self.average = model.train(), copy.deepcopy(model).eval().requires_grad_(False)
        self.progress, self._recipe, self._path = Progress(), recipe, checkpoint
        pairs = zip(model.parameters(), self.average.parameters(), strict=True)
        self._trained = {parameter: mean for parameter, mean in pairs if parameter.requires_grad}
        self._device = next(model.parameters()).device
        self._dtype = torch.float32 if recipe.full_precision else fast_dtype(self._device)
        groups = [[p for p in self._trained if (p.ndim == 2 and min(p.shape) > 32) == large] for large in (True, False)]
        self._optimisers = [
            Muon([{"params": groups[0]}], recipe.learning_rate, weight_decay=0.1, dtype=self._dtype),
            torch.optim.AdamW(groups[1], recipe.learning_rate, betas=(0.9, 0.99), weight_decay=0),
        ]
        joined = distributed.is_available() and distributed.is_initialized()
        self._rank, self._processes = (distributed.get_rank(), distributed.get_world_size()) if joined else (0, 1)
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)

    @property
    def share_done(self) -> float:
        return self._recipe.share_used(self.progress.steps, self.progress.seconds)

    def run(
        self, objective: Objective, on_checkpoint: Callable[[], None], on_step: Callable[[float], None] | None = None
    ) -> None:
        """Trains until the run, resumed or not, has used its budget. `on_step` takes the progress bar's place."""
        loss: nn.Module = _Loss(self.model, objective)
        loss = DistributedDataParallel(loss, find_unused_parameters=True) if self._processes > 1 else loss
        layout, silent = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}", bool(on_step or self._rank)
        with tqdm(
            None, "Training", 1, initial=self.share_done, bar_format=layout, mininterval=1, miniters=0, disable=silent
        ) as bar:
            saved_at, recent = self.progress.seconds, None
            while self.share_done < 1:
                value = self._step(loss)
                recent = value if recent is None else 0.98 * recent + 0.02 * value
                bar.set_postfix_str(f"step {self.progress.steps}, loss {recent:.4f}", refresh=False)
                bar.update(self.share_done - bar.n)
                if on_step:
                    on_step(self.share_done)
                due = self.share_done == 1 or self.progress.seconds >= saved_at + self._recipe.checkpoint_seconds
                if due and self._rank == 0:
                    on_checkpoint()
                    self._save()
                    saved_at = self.progress.seconds

    def _step(self, loss: nn.Module) -> float:
        started, steps, recipe = time.monotonic(), self.progress.steps, self._recipe
        rate = recipe.learning_rate * min(1, (steps + 1) / WARM_UP_STEPS) * min(1, (1 - self.share_done) / DECAY_SHARE)
        self.model.zero_grad()
        # A batch depends on its number alone, so two processes with one each do what one does with two.
        numbers = range(self._rank * recipe.batches, (self._rank + 1) * recipe.batches)
        for number in numbers:
            rng = np.random.default_rng([recipe.seed, steps, number])
            torch.manual_seed(rng.integers(2**62))
            with (
                loss.no_sync() if isinstance(loss, DistributedDataParallel) and number != numbers[-1] else nullcontext()
            ):
                with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
                    value = loss(rng)
                (value / recipe.batches).backward()
        nn.utils.clip_grad_norm_(self._trained, 1.0, error_if_nonfinite=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        with torch.no_grad():
            for now, mean in self._trained.items():
                mean.lerp_(now, max(0.004, 10 / (steps + 10)))
        seconds = torch.tensor(time.monotonic() - started, device=self._device)
        if self._processes > 1:  # one clock, so that all agree on the learning rate and on the end
            distributed.broadcast(seconds, 0)
        self.progress = Progress(steps + 1, self.progress.seconds + seconds.item())
        return float(value.item())

    def _save(self) -> None:
        if self._path is None:
            return
        tensors = {f"model/{name}": tensor for name, tensor in self.model.state_dict().items()}
        tensors |= {f"average/{name}": tensor for name, tensor in self.average.state_dict().items()}
        for index, optimiser in enumerate(self._optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{index}/{parameter}/{name}": tensor for name, tensor in state.items()}
        save_tensors(tensors, self._path, {"progress": json.dumps(asdict(self.progress))})

    def _resume(self, path: Path) -> None:
        with safe_open(path, "pt") as checkpoint:
            self.progress = Progress(**json.loads(checkpoint.metadata()["progress"]))
        tensors = load_file(path)

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): t.clone() for name, t in tensors.items() if name.startswith(prefix)}

        self.model.load_state_dict(under("model/"))
        self.average.load_state_dict(under("average/"))
        for index, optimiser in enumerate(self._optimisers):
            count = len(optimiser.param_groups[0]["params"])
            state = {parameter: under(f"optimiser{index}/{parameter}/") for parameter in range(count)}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
