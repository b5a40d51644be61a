"""Reads and writes a corpus folder, whose format is in docs/training.md."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array
from blender_motion.core.errors import MotionError
from blender_motion.core.take import Take

FILES = ("motions.npz", "trials.jsonl", "captions.jsonl")
_UNITS_A_METRE, _UNITS_A_RADIAN = 2000, 1000


@dataclass(frozen=True)
class Caption:
    start: int
    stop: int
    text: str
    mirrored_text: str


@dataclass(frozen=True)
class Trial:
    """One unbroken recording."""

    name: str
    description: str
    take: Take
    captions: tuple[Caption, ...]
    partner: str = ""  # the other person's trial, on the same floor and clock
    first: int = 0  # where in the recording this part starts

    @property
    def subject(self) -> str:
        return self.name.partition("_")[0]

    def cut(self, start: int, stop: int) -> "Trial":
        """A part, with the captions that lie mostly inside it."""
        captions = tuple(
            Caption(max(c.start, start) - start, min(c.stop, stop) - start, c.text, c.mirrored_text)
            for c in self.captions
            if min(c.stop, stop) - max(c.start, start) > 0.8 * (c.stop - c.start)
        )
        return Trial(self.name, self.description, self.take[start:stop], captions, self.partner, self.first + start)


def read_corpus(folder: Path, split: str) -> list[Trial]:
    """The split's trials as recorded, with no contacts marked."""
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise MotionError(f"{folder} is not a corpus: it lacks {', '.join(missing)}. See docs/training.md.")
    with np.load(folder / "motions.npz") as motions:
        vectors = np.moveaxis(np.cumsum(motions["rotation_steps"], -1, dtype="i2"), -1, 0)
        hips = np.cumsum(motions["root_steps"], -1, dtype=motions["root_steps"].dtype).T / _UNITS_A_METRE
    captions = defaultdict(list)
    for row in _rows(folder / "captions.jsonl"):
        captions[row["trial"]].append(Caption(row["start"], row["end"], row["text"], row["mirrored_text"]))
    trials = []
    for row in _rows(folder / "trials.jsonl"):
        if row["split"] == split:
            frames = slice(row["first"], row["first"] + row["frames"])
            world_rotations = skeleton.to_world(rotations.from_vectors(vectors[frames] / _UNITS_A_RADIAN))
            take = Take(world_rotations, hips[frames], np.zeros((row["frames"], 2)))
            trials.append(
                Trial(
                    row["trial"],
                    row["description"].strip(),
                    take,
                    tuple(captions[row["trial"]]),
                    row.get("partner") or "",
                )
            )
    return trials


class CorpusWriter:
    def __init__(self) -> None:
        self.trials: list[dict[str, Any]] = []
        self.captions: list[dict[str, Any]] = []
        self._vectors: list[Array] = []
        self._hips: list[Array] = []

    def add(self, trial: Trial, split: str) -> None:
        first = self.trials[-1]["first"] + self.trials[-1]["frames"] if self.trials else 0
        place = {"trial": trial.name, "split": split, "first": first, "frames": len(trial.take)}
        self.trials.append(place | {"partner": trial.partner or None, "description": trial.description})
        for c in trial.captions:
            self.captions.append(
                {"trial": trial.name, "start": c.start, "end": c.stop, "text": c.text, "mirrored_text": c.mirrored_text}
            )
        vectors = rotations.to_vectors(skeleton.to_local(trial.take.world_rotations))
        self._vectors.append(np.round(vectors * _UNITS_A_RADIAN).astype("i2"))
        self._hips.append(np.round(trial.take.hips * _UNITS_A_METRE).astype("i4"))

    def save(self, folder: Path) -> None:
        def steps(parts: list[Array]) -> Array:
            values = np.moveaxis(np.concatenate(parts), 0, -1)
            return np.diff(values, prepend=0).astype(values.dtype)

        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / "motions.npz", rotation_steps=steps(self._vectors), root_steps=steps(self._hips))
        for name, rows in (("trials.jsonl", self.trials), ("captions.jsonl", self.captions)):
            (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]
