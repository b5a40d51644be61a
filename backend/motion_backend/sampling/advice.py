"""Tells the user when a prompt will not be understood. It never changes what is generated."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from blender_motion.core.shot import Prompt, normal_prompt

from ..data.labels import Action, actions
from ..models.text_encoder import MAX_TOKENS, TextEncoder

FAMILIAR = 0.5  # cosine similarity to the nearest command that training used


class Advisor:
    def __init__(self, encoder: TextEncoder, encode: Callable[[str], Tensor]) -> None:
        self._encoder, self._encode = encoder, encode

    def notes(self, prompts: tuple[Prompt, ...]) -> tuple[str, ...]:
        texts = dict.fromkeys(normal_prompt(text) for prompt in prompts for text in (prompt.text, prompt.blend_text))
        return tuple(note for text in texts if text and (note := self._note(text)))

    def nearest_action(self, text: str) -> Action:
        owners, known = self._known
        return owners[int((known @ _meaning(self._encode(text))).argmax())]

    def _note(self, text: str) -> str | None:
        tokens = self._encode(text)
        shown = text if len(text) <= 40 else text[:39] + "…"
        if len(tokens) >= MAX_TOKENS:
            return f'"{shown}" is too long, and only its start was read. Use one strip for each action.'
        owners, known = self._known
        likeness, nearest = (known @ _meaning(tokens)).topk(12)
        if likeness[0] >= FAMILIAR:
            return None
        suggestions = ", ".join(f'"{name}"' for name in list(dict.fromkeys(owners[i].name for i in nearest.tolist()))[:3])
        return f'"{shown}" is far from what the model has learned, which is English only. The nearest: {suggestions}.'

    @cached_property
    def _known(self) -> tuple[list[Action], Tensor]:
        pairs = [(action, command.lstrip("=")) for action in actions() for command in set(action.commands)]
        pairs.sort(key=lambda pair: (len(pair[1]), pair[1]))
        texts = [command for _, command in pairs]
        encoded = [row for start in range(0, len(texts), 128) for row in self._encoder.encode(texts[start : start + 128])]
        return [action for action, _ in pairs], torch.stack([_meaning(tokens) for tokens in encoded])


def _meaning(tokens: Tensor) -> Tensor:
    return F.normalize(tokens[:, : tokens.shape[1] // 2].mean(0), dim=0)
