"""Tells the user when a prompt will not be understood. It never changes what is generated."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from blender_motion.core.shot import PRIORS, Shot, normal_prompt

from ..data.labels import Action, actions
from ..data.pairs import Interaction, interactions
from ..models.text_encoder import MAX_TOKENS
from .library import Library

FAMILIAR = 0.5  # cosine similarity to the nearest command that training used
FAMILIAR_PAIR = 0.7
PIECES_A_WORD = 1.7  # the encoder's vocabulary cuts English words into fewer pieces than this

Known = TypeVar("Known", Action, Interaction)


class Advisor:
    def __init__(self, library: Library) -> None:
        self._library, self._meanings = library, cache(self._encode_all)

    def notes(self, shot: Shot) -> tuple[str, ...]:
        prompts = [prompt for prompt in shot.prompts if not prompt.style]  # a style may know words of its own
        texts = dict.fromkeys(normal_prompt(text) for prompt in prompts for text in (prompt.text, prompt.blend_text))
        return tuple(note for text in texts if text and (note := self._note(text, bool(shot.partner))))

    def nearest_action(self, text: str) -> Action:
        return self._ranked(text, actions())[0][1]

    def _note(self, text: str, pair: bool) -> str | None:
        tokens = len(self._library.encode(text))
        shown = text if len(text) <= 40 else text[:39] + "…"
        if tokens >= MAX_TOKENS:
            return f'"{shown}" is too long, and only its start was read. Use one strip for each action.'
        ranked: Sequence[tuple[float, Action | Interaction]] = (
            self._ranked(text, interactions()) if pair else self._ranked(text, actions())
        )
        if not any(letter.isascii() and letter.isalpha() for letter in text):
            fault = "is not English, which is all that the model reads"
        elif ranked[0][0] >= (FAMILIAR_PAIR if pair else FAMILIAR):
            return None
        elif (tokens - 2) / len(text.split()) > PIECES_A_WORD or not text.isascii():
            fault = "is not understood, and may not be English, which is all that the model reads"
        else:
            fault = f"is far from what the model has learned{' for two characters' * pair}"
        nearest = list(dict.fromkeys(f'"{known.name}"' for _, known in ranked))[:3]
        return f'"{shown}" {fault}. The nearest that it knows: {", ".join(nearest)}.'

    def _ranked(self, text: str, known: tuple[Known, ...]) -> list[tuple[float, Known]]:
        owners, meanings = self._meanings(isinstance(known[0], Interaction))
        likeness, nearest = (meanings @ _meaning(self._library.encode(text))).topk(24)
        return [(value, known[owners[n]]) for value, n in zip(likeness.tolist(), nearest.tolist(), strict=True)]

    def _encode_all(self, pair: bool) -> tuple[list[int], Tensor]:
        said = [i.wordings for i in interactions()] if pair else [action.commands for action in actions()]
        pairs = sorted({(len(text), text.lstrip("="), n) for n, texts in enumerate(said) for text in texts})
        encoder = self._library.encoder(self._library.prior(PRIORS[0]).config.text_encoder)
        encoded = [
            row
            for n in range(0, len(pairs), 128)
            for row in encoder.encode([text for _, text, _ in pairs[n : n + 128]])
        ]
        return [owner for _, _, owner in pairs], torch.stack([_meaning(tokens) for tokens in encoded])


def _meaning(tokens: Tensor) -> Tensor:
    return F.normalize(tokens[:, : tokens.shape[1] // 2].mean(0), dim=0)
