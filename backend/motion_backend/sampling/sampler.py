"""The one sampler: denoises a timeline that overlapping windows cover, each under its own conditions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from blender_motion.core.arrays import Array

from ..data import features
from ..models.mdm import Control, Mdm, noise_level
from ..models.transformer import Text
from .blending import Blend, Condition, guided

BATCH_FRAMES = 8192  # bounds the memory, whatever the shot's length


@dataclass(frozen=True)
class Window:
    start: int  # frames before 0 or past the end wrap round, which is how a loop closes
    weights: Array  # (frames,) its say in each frame, relative to the other windows there
    conditions: Blend


@dataclass(frozen=True)
class Hold:
    """Soft inpainting: each prediction is pulled toward `values` by `mask`."""

    values: Tensor
    mask: Tensor  # broadcasts to (frames, WIDTH)


@dataclass(frozen=True)
class Schedule:
    steps: int = 6
    guidance: float = 2.5
    unguided_below: float = 0.6  # the noise level under which the text no longer changes the action
    start: float = 1.0  # the share of the way to pure noise

    def levels(self) -> list[float]:
        return noise_level(torch.linspace(self.start, 0, self.steps + 1)).tolist()


@dataclass(frozen=True)
class _Batch:
    index: Tensor  # (rows, frames) into the timeline
    frames: Tensor  # (rows,)
    weights: Tensor  # (rows, frames, 1)
    shown: Tensor  # (rows, 1, GROUPS)
    text: Text


@dataclass(frozen=True)
class Sampler:
    model: Mdm
    read: Callable[[Sequence[str]], Text]
    on_batch: Callable[[], None] = lambda: None  # may raise, to cancel
    on_step: Callable[[], None] = lambda: None

    @torch.no_grad()
    def sample(self, windows: list[Window], noise: Tensor, control: Control, schedule: Schedule, hold: Hold | None = None) -> Tensor:
        """Deterministic steps from (frames, WIDTH) noise to normalised features. `control` has no batch axis."""
        levels = schedule.levels()
        motion = torch.lerp(hold.values, noise, levels[0]) if hold else noise
        batches: dict[float, list[_Batch]] = {}
        for level, next_level in pairwise(levels):
            scale = schedule.guidance if level >= schedule.unguided_below else 1.0
            if scale not in batches:
                batches[scale] = list(self._batches(windows, scale, len(noise)))
            clean = self._predict(motion, level, batches[scale], control)
            clean = control.impose(torch.lerp(clean, hold.values, hold.mask) if hold else clean)
            motion = torch.lerp(clean, motion, next_level / level)
            self.on_step()
        return motion

    def _predict(self, motion: Tensor, level: float, batches: list[_Batch], control: Control) -> Tensor:
        """Where windows overlap they get one shared value, at every step: DoubleTake's handshake."""
        total, weight = torch.zeros_like(motion), torch.zeros_like(motion[:, :1])
        for batch in batches:
            self.on_batch()
            given = Control(control.values[batch.index], control.known[batch.index] & batch.shown)
            levels = torch.full((len(batch.index),), level, device=motion.device)
            clean = self.model(motion[batch.index], levels, batch.text, given, batch.frames) * batch.weights
            # index_add_ sums in no fixed order on CUDA, and a seed has to give the same keys.
            total.index_put_((batch.index,), clean, accumulate=True)
            weight.index_put_((batch.index,), batch.weights, accumulate=True)
        return total / weight.clamp(min=1e-6)

    def _batches(self, windows: list[Window], scale: float, timeline_frames: int) -> Iterator[_Batch]:
        rows = [(window, condition) for window in windows for condition in guided(window.conditions, scale)]
        rows.sort(key=lambda row: -len(row[0].weights))
        while rows:
            count = max(BATCH_FRAMES // len(rows[0][0].weights), 1)
            yield self._batch(rows[:count], timeline_frames)
            rows = rows[count:]

    def _batch(self, rows: list[tuple[Window, Condition]], timeline_frames: int) -> _Batch:
        frames = np.array([len(window.weights) for window, _ in rows])
        index = (np.array([[window.start] for window, _ in rows]) + np.arange(frames[0])) % timeline_frames
        weights = np.zeros((*index.shape, 1), np.float32)
        shown = np.zeros((len(rows), 1, features.GROUPS), bool)
        for row, (window, condition) in enumerate(rows):
            weights[row, : frames[row], 0] = window.weights * condition.weight
            shown[row, 0, slice(None) if condition.groups is None else list(condition.groups)] = True
        on_device = [torch.from_numpy(array).to(self.model.mean.device) for array in (index, frames, weights, shown)]
        return _Batch(on_device[0], on_device[1], on_device[2], on_device[3], self.read([c.text for _, c in rows]))
