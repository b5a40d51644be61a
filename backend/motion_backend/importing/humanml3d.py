"""HumanML3D and KIT-ML as HumanML3D's authors distribute them: new_joints, texts and a list for each split."""

import csv
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from blender_motion.core.errors import MotionError
from blender_motion.core.take import Take

from .captions import SPLITS, Remark, key_of
from .takes import take_of_joints
from .text import read_text

_SIDED = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")
_JOINTS = ("spine", "neck", "head", *(f"{side}_{joint}" for side in ("left", "right") for joint in _SIDED))
# By the number of joints: the frame rate, and the index of each of _JOINTS.
_SKELETONS = {
    22: (20.0, (6, 12, 15, 16, 18, 20, 1, 4, 7, 10, 17, 19, 21, 2, 5, 8, 11)),
    21: (12.5, (2, 3, 4, 8, 9, 10, 16, 17, 18, 20, 5, 6, 7, 11, 12, 13, 15)),
}


def joint_files(folder: Path) -> list[Path]:
    """Without the mirrored copies, since training mirrors by itself."""
    return sorted(path for path in folder.glob("new_joints/*.npy") if not path.name.startswith(("M", ".")))


def read_joints(path: Path) -> Take:
    try:
        positions = np.load(path).astype(float)
    except (ValueError, EOFError) as error:
        raise MotionError(f"it is not a NumPy array ({error})") from error
    if positions.ndim != 3 or positions.shape[1:] not in ((22, 3), (21, 3)) or len(positions) < 2:
        raise MotionError(f"its shape is {positions.shape}, and not two frames or more of 22 or 21 joints")
    if not np.isfinite(positions).all():
        raise MotionError("it has a value that is not a number")
    fps, indices = _SKELETONS[positions.shape[1]]
    z_up = positions[..., [0, 2, 1]] * [1, -1, 1]
    return take_of_joints({name: z_up[:, index] for name, index in zip(_JOINTS, indices, strict=True)}, fps)


def read_remarks(folder: Path) -> Iterator[Remark]:
    lists = [(split, folder / f"{split}.txt") for split in SPLITS]
    splits = {name: split for split, path in lists if path.exists() for name in read_text(path).split()}
    for path in sorted(folder.glob("texts/[!M.]*.txt")):
        twin = path.with_name(f"M{path.name}")
        mirrored = read_text(twin).splitlines() if twin.exists() else []
        for number, line in enumerate(read_text(path).splitlines()):
            if line.count("#") >= 3:
                text, _, *span = line.rsplit("#", 3)
                start, end = np.nan_to_num(np.genfromtxt(span))
                other = mirrored[number].rsplit("#", 3)[0] if number < len(mirrored) else ""
                yield Remark(
                    key_of(path.stem),
                    text,
                    start,
                    end or math.inf,
                    split=splits.get(path.stem, ""),
                    mirrored_text=other,
                )


def read_cmu_remarks(folder: Path) -> Iterator[Remark]:
    """HumanML3D's captions, on the CMU trials that its index.csv cuts their clips from."""
    if not (folder / "index.csv").exists() or not (folder / "texts").is_dir():
        raise MotionError(
            f"{folder} lacks HumanML3D's index.csv or its texts folder. Put both there, or name a CSV file."
        )
    rows = csv.DictReader(read_text(folder / "index.csv").splitlines())
    clips = {key_of(Path(row["new_name"]).stem): row for row in rows if "/CMU/" in row["source_path"]}
    for remark in read_remarks(folder):
        if clip := clips.get(remark.file):
            first, last = (int(clip[name]) / _SKELETONS[22][0] for name in ("start_frame", "end_frame"))
            trial = PurePosixPath(clip["source_path"]).stem.removesuffix("_poses")
            yield replace(remark, file=key_of(trial), start=first + remark.start, end=min(first + remark.end, last))
