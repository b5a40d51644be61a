"""ComMDM (PriorMDM §3.2): one slim block through which two copies of the frozen MDM prior see each other.

The paper's block also generates where the two start. Ours generates that placement for every frame, and the first
frame's is the start: from velocities alone, hands that should meet would miss by the drift of both roots.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..data import features
from ..data.pairs import PLACEMENT_WIDTH
from .prior import Control, Prior, present_tokens, without_seams
from .transformer import Adapter, Block, Text, rotary_for

# A pair's signal is (..., 2 * PERSON_WIDTH): each person's features, then where they see the other.
PERSON_WIDTH, PERSON_GROUPS = features.WIDTH + PLACEMENT_WIDTH, features.GROUPS + 1
PLACEMENT_SCALE = 0.5
_GROUP_OF_CHANNEL = [*features.GROUP_OF_CHANNEL, *[features.GROUPS] * PLACEMENT_WIDTH]


@dataclass(frozen=True)
class ComMdmConfig:
    prior: str = ""  # the fingerprint of the MDM that it was trained on
    text_width: int = 768
    width: int = 256
    heads: int = 4
    frames_per_token: int = 4


class ComMdm(nn.Module):
    def __init__(self, config: ComMdmConfig) -> None:
        super().__init__()
        self.config, width, step = config, config.width, config.frames_per_token
        self.sentence = nn.Linear(config.text_width, width)
        self.aggregate = nn.Linear(2 * width + step * (2 * PLACEMENT_WIDTH + 2) + 1, width)
        self.block = Block(width, config.heads)
        self.correct, self.place = nn.Linear(width, width), nn.Linear(width, step * PLACEMENT_WIDTH)
        for parameter in (*self.correct.parameters(), *self.place.parameters()):
            nn.init.zeros_(parameter)

    def forward(
        self, activations: Tensor, placements: Tensor, sentence: Tensor, present: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Rows come in pairs, and each gets its correction and its placement from the same weights, roles swapped."""
        own = F.layer_norm(activations.float(), activations.shape[-1:])
        x = self.aggregate(torch.cat([own, swapped(own), placements], -1)) + sentence[:, None]
        rotary = rotary_for(x.shape[1], self.config.width // self.config.heads, x.device)
        x = self.block(x, rotary, None if present is None else ~present[:, None, None])
        x = F.layer_norm(x, x.shape[-1:])
        return self.correct(x) * activations.float().std(-1, keepdim=True), self.place(x)


@dataclass(frozen=True)
class Pair:
    """Denoises both people as one signal. Without a block they are two strangers, which is the paper's baseline."""

    prior: Prior
    block: ComMdm | None

    def text(self, encoded: Sequence[Tensor]) -> Text:
        """The prior's, with the block's own reading of the sentence beside its pooled vector."""
        text: Text = self.prior.text(encoded)
        means = torch.stack([tokens.float().mean(0) for tokens in encoded])
        sentence = self.block.sentence(means) if self.block else text.pooled
        return Text(torch.cat([text.pooled.float(), sentence.float()], -1), text.words, text.present)

    def normalise(self, rows: Tensor) -> Tensor:
        return (rows - self._both(self.prior.scaler.mean, 0)) / self._both(self.prior.scaler.scale, PLACEMENT_SCALE)

    def denormalise(self, signal: Tensor) -> Tensor:
        return signal * self._both(self.prior.scaler.scale, PLACEMENT_SCALE) + self._both(self.prior.scaler.mean, 0)

    @staticmethod
    def _both(for_features: Tensor, for_placement: float) -> Tensor:
        return F.pad(for_features, (0, PLACEMENT_WIDTH), value=for_placement).repeat(2)

    def impose(self, signal: Tensor, control: Control) -> Tensor:
        known = control.known.unflatten(-1, (2, -1))[..., _GROUP_OF_CHANNEL].flatten(-2)
        return torch.where(known, control.values, signal)

    def __call__(
        self,
        noised: Tensor,
        levels: Tensor,
        text: Text,
        control: Control,
        frames: Tensor | None = None,
        adapter: Adapter | None = None,
    ) -> Tensor:
        (batch, count, _), step = noised.shape, self.prior.config.frames_per_token
        signal, values, known = (people(t) for t in (self.impose(noised, control), control.values, control.known))
        twice = torch.arange(batch, device=noised.device).repeat_interleave(2)
        levels, text, frames = levels[twice], text[twice], None if frames is None else frames[twice]
        pooled, sentence = text.pooled.chunk(2, -1)
        seen = torch.cat([signal[..., features.WIDTH :], known[..., -1:]], -1)
        seen = torch.cat([seen, swapped(seen)], -1).view(2 * batch, count // step, -1)
        seen = torch.cat([seen, levels[:, None, None].expand(-1, count // step, 1)], -1)
        placements = torch.zeros_like(signal[..., features.WIDTH :])

        def communicate(layer: int, x: Tensor) -> Tensor:
            nonlocal placements
            if not self.block or layer < self.prior.config.layers - 1:
                return x
            correction, placed = self.block(x, seen, sentence, present_tokens(frames, count, step))
            placements = without_seams(placed.view_as(placements), frames)
            return x + correction

        own = Control(values[..., : features.WIDTH], known[..., :-1])
        prompt = Text(pooled.to(text.words.dtype), text.words, text.present)
        motion = self.prior(signal[..., : features.WIDTH], levels, prompt, own, frames, communicate)
        return torch.cat([motion, placements], -1).unflatten(0, (batch, 2)).transpose(1, 2).flatten(2)


def people(pairs: Tensor) -> Tensor:
    """(batch, frames, 2 * n) -> (2 * batch, frames, n)"""
    return pairs.unflatten(-1, (2, -1)).transpose(1, 2).flatten(0, 1)


def swapped(rows: Tensor) -> Tensor:
    return rows.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
