"""The trained models on one device, each loaded when it is first needed."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn

from blender_motion.core.errors import MotionError
from blender_motion.core.shot import PRIORS, Style

from ..device import sampling_dtype
from ..models.commdm import ComMdm, Pair
from ..models.mdm import Mdm
from ..models.morae.flow import Morae
from ..models.packing import pack_linear_layers
from ..models.prior import Prior
from ..models.store import fingerprint, folder_of, load_model
from ..models.style import StyleAdapter
from ..models.text_encoder import TextEncoder
from ..models.transformer import Text


class Library:
    def __init__(self, device: torch.device, weights: Path | None = None) -> None:
        self.device, self.weights = device, weights
        self.prior = cache(self._for_sampling)
        self.fingerprint = cache(lambda name: fingerprint(folder_of(name, weights)))
        self.encoder = cache(lambda name: TextEncoder(name, device))
        # One at a time, so that a text's embedding never depends on what was encoded with it.
        self._encode = lru_cache(4096)(lambda encoder, text: self.encoder(encoder).encode([text])[0])

    def load(self, name: str) -> Prior:
        """A copy of its own, in full precision."""
        kind: Callable[..., Prior] = Mdm if name == "mdm" else Morae
        return load_model(kind, folder_of(name, self.weights)).to(self.device)

    @cached_property
    def pair(self) -> Pair:
        block = load_model(ComMdm, folder_of("commdm", self.weights)).to(self.device)
        if block.config.prior != self.fingerprint("mdm"):
            raise MotionError(
                "The two-person block was trained on another MDM. Run `motion-backend train --model commdm`."
            )
        pack_linear_layers(block)
        return Pair(self.prior("mdm"), block)

    def encode(self, text: str, prior: str = PRIORS[0]) -> Tensor:
        return self._encode(self.prior(prior).config.text_encoder, text)

    def reader(
        self, prior: str, adapt: Callable[[list[Tensor]], Text] | None = None
    ) -> Callable[[Sequence[str]], Text]:
        def read(texts: Sequence[str]) -> Text:
            rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
            distinct: Text = (adapt or self.prior(prior).text)([self.encode(text, prior) for text in rows])
            return distinct[torch.tensor([rows[text] for text in texts], device=self.device)]

        return read

    def adapter(self, style: Style, prior: str) -> StyleAdapter:
        adapter = StyleAdapter(self.prior(prior).config)
        if style.fingerprint != self.fingerprint(prior) or len(style.values) != sum(
            p.numel() for p in adapter.parameters()
        ):
            raise MotionError(f'The style "{style.name}" was learned on other model weights. Press Relearn beside it.')
        nn.utils.vector_to_parameters(torch.from_numpy(style.values).float(), adapter.parameters())
        return adapter.to(self.device)

    def _for_sampling(self, name: str) -> Prior:
        prior = self.load(name)
        prior.run_in(sampling_dtype(self.device))
        pack_linear_layers(prior)
        return prior
