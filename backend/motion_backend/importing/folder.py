"""Imports a folder. A broken file is named with its cause, and the rest go on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from blender_motion.core.errors import MotionError
from blender_motion.core.skeleton import FPS
from blender_motion.core.take import Take

from ..data.corpus import FILES, Caption, CorpusWriter, Trial
from ..data.wording import mirrored
from . import humanml3d
from .bvh_file import read_bvh
from .captions import Remark, caption_from_name, key_of, read_csv
from .takes import take_of_recording


def import_folder(
    folder: Path, out: Path, caption_sources: Sequence[Path], warn: Callable[[str], None]
) -> CorpusWriter:
    if any((out / name).exists() for name in FILES):
        raise MotionError(f"{out} already holds a corpus. Name a new folder, or delete that one.")
    joint_files = humanml3d.joint_files(folder)
    files = joint_files or _with_suffix(folder, ".bvh")
    if not files:
        raise MotionError(f"{folder} has no BVH files and no new_joints folder. Name the folder that holds the motion.")
    remarks = list(humanml3d.read_remarks(folder)) if joint_files else []
    for source in caption_sources or ([] if joint_files else _with_suffix(folder, ".csv")):
        remarks += humanml3d.read_cmu_remarks(source) if source.is_dir() else read_csv(source)

    names = {path: path.stem if joint_files else path.relative_to(folder).with_suffix("").as_posix() for path in files}
    # A file goes by its path in the folder, or by its bare name.
    by_key = {key_of(path.stem): name for path, name in names.items()} | {key_of(name): name for name in names.values()}
    said = defaultdict(list)
    for remark in remarks:
        said[by_key.get(remark.file) or by_key.get(remark.file.rpartition("/")[2], "")].append(remark)
    if strays := sorted({remark.file for remark in said[""]}):
        warn(f"Warning: captions name files that are not there ({len(strays)}), such as {', '.join(strays[:3])}.")

    writer = CorpusWriter()
    for path, name in tqdm(names.items(), "Importing", leave=False, disable=None):
        try:
            take = humanml3d.read_joints(path) if joint_files else take_of_recording(read_bvh(path))
            own = said[name] or [Remark(name, caption_from_name(path.stem))]
            partner = by_key.get(next((remark.partner for remark in own if remark.partner), ""), "")
            splits = {remark.split for remark in own}
            writer.add(_trial(name, take, own, partner), next((s for s in ("test", "val") if s in splits), "train"))
        except (MotionError, OSError) as error:
            warn(f"Skipped {path.relative_to(folder)}: {str(error).rstrip('.')}.")
    if not writer.trials:
        raise MotionError(f"No file in {folder} could be read, so nothing was written.")
    writer.save(out)
    return writer


def _with_suffix(folder: Path, suffix: str) -> list[Path]:
    """macOS leaves a hidden twin beside each file that it zips."""
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == suffix and path.is_file())


def _trial(name: str, take: Take, remarks: list[Remark], partner: str) -> Trial:
    captions = []
    for remark in remarks:
        start, stop = round(remark.start * FPS), round(min(remark.end * FPS, len(take)))
        if remark.text and start < stop:
            captions.append(Caption(start, stop, remark.text, remark.mirrored_text or mirrored(remark.text.lower())))
    whole = [caption.text for caption in captions if caption.stop - caption.start == len(take)]
    description = next(filter(None, [*(remark.description for remark in remarks), *whole]), "")
    return Trial(name, description, take, tuple(captions), partner)
