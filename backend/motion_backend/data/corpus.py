"""Reads a corpus folder, whose format is in docs/training.md."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from blender_motion.core import rotations, skeleton
from blender_motion.core.errors import MotionError
from blender_motion.core.take import Take

FILES = ("motions.npz", "trials.jsonl", "captions.jsonl")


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
        hips = np.cumsum(motions["root_steps"], -1, dtype="i2").T / 2000
    captions = defaultdict(list)
    for row in _rows(folder / "captions.jsonl"):
        captions[row["trial"]].append(Caption(row["start"], row["end"], row["text"], row["mirrored_text"]))
    trials = []
    for row in _rows(folder / "trials.jsonl"):
        if row["split"] == split:
            frames = slice(row["first"], row["first"] + row["frames"])
            world_rotations = skeleton.to_world(rotations.from_vectors(vectors[frames] / 1000))
            take = Take(world_rotations, hips[frames], np.zeros((row["frames"], 2)))
            trials.append(Trial(row["trial"], row["description"].strip(), take, tuple(captions[row["trial"]]), row.get("partner") or ""))
    return trials


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]
