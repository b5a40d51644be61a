"""Styles on disk. Each keeps the motion that it was learned from, so that it can be learned again on newer weights."""

import io
import json
import zipfile
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import MotionError
from ..core.shot import Example, Style
from ..core.take import Take
from .user_files import Shelf

FORMAT = 1
SHELF = Shelf("style", "styles", ".npz")
_PARTS = ("world_rotations", "hips", "contacts")


@dataclass(frozen=True)
class StoredStyle:
    name: str
    examples: tuple[Example, ...]
    adapters: tuple[Style, ...]  # each named after its prior

    def adapter(self, prior: str) -> Style:
        for adapter in self.adapters:
            if adapter.name == prior:
                return replace(adapter, name=self.name)
        raise MotionError(f'The style "{self.name}" was not learned for {prior}. Press Relearn beside it.')


def save(style: StoredStyle) -> None:
    about = {
        "format": FORMAT,
        "texts": [e.text for e in style.examples],
        "priors": {a.name: a.fingerprint for a in style.adapters},
    }
    arrays = {f"adapter/{adapter.name}": adapter.values for adapter in style.adapters}
    arrays |= {
        f"{part}/{n}": getattr(example.take, part) for n, example in enumerate(style.examples) for part in _PARTS
    }
    file = io.BytesIO()
    np.savez(file, about=json.dumps(about), **{key: values.astype("<f4") for key, values in arrays.items()})
    SHELF.write(style.name, file.getvalue())


def load(name: str) -> StoredStyle:
    if not (path := SHELF.path(name)).exists():
        raise MotionError(f'There is no style "{name}". Learn it, or copy its file into {SHELF.folder}.')
    try:
        with np.load(path, allow_pickle=False) as file:
            about = json.loads(str(file["about"]))
            if about["format"] > FORMAT:
                raise MotionError(f'The style "{name}" was saved by a newer Motion Prior. Update the add-on.')
            examples = [
                Example(text, Take(*(file[f"{part}/{n}"] for part in _PARTS))) for n, text in enumerate(about["texts"])
            ]
            adapters = [
                Style(prior, fingerprint, file[f"adapter/{prior}"]) for prior, fingerprint in about["priors"].items()
            ]
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise MotionError(f"{path} is damaged ({error}). Delete it, and learn the style again.") from error
    return StoredStyle(name, tuple(examples), tuple(adapters))
