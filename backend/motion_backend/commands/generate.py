"""Writes BVH for prompts from the command line, or for a list of shots."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from blender_motion.core.errors import MotionError
from blender_motion.core.path import polyline_length
from blender_motion.core.shot import MAX_SPEED, Prompt, Shot

from ..importing.text import read_text

SHEET_ROWS = 50
SHOTS_AT_ONCE = 256
_FIELDS = ("name", "prompts", "seconds", "seed", "prior", "loop", "path")


def run(options: Namespace) -> None:
    if bool(options.prompts) == bool(options.shots):
        raise MotionError("Give either prompts or --shots.")
    usual = {name: getattr(options, name) for name in ("prompts", "seconds", "seed", "prior", "loop")}
    shots = _listed(options.shots, options.out, usual) if options.shots else {options.out: _shot(usual)}
    for path, suffix in (*((path, ".bvh") for path in shots), *([(options.sheet, ".png")] if options.sheet else [])):
        if path.suffix.lower() != suffix:
            raise MotionError(f"{path} would be written as {suffix[1:].upper()}. Give it a name that ends in {suffix}.")
        path.parent.mkdir(parents=True, exist_ok=True)

    from ..bvh import save_bvh
    from ..contact_sheet import save_contact_sheet
    from ..sampling.generator import Generator

    generator, rows = Generator.on(options.device, options.weights), list[Any]()
    for start in range(0, len(shots), SHOTS_AT_ONCE):
        some = list(shots.items())[start : start + SHOTS_AT_ONCE]
        for (path, shot), result in zip(some, generator.generate([shot for _, shot in some]), strict=True):
            take = result.take[: max(shot.frames - 1, 1)]
            save_bvh(take, path)
            rows += [(prompt.text, result.take[prompt.frames]) for prompt in shot.prompts[: SHEET_ROWS - len(rows)]]
            for note in result.notes:
                print(note, file=sys.stderr)
            print(f"Wrote {len(take)} frames to {path}, made on: {generator.device_name}")
    if options.sheet:
        save_contact_sheet(rows, options.sheet)


def _shot(fields: dict[str, Any]) -> Shot:
    texts = [fields["prompts"]] if isinstance(fields["prompts"], str) else fields["prompts"]
    if not all(isinstance(text, str) for text in texts) or not isinstance(fields["loop"], bool):
        raise MotionError("A prompt is not text, or loop is not true or false.")
    edges = np.cumsum([0, *np.broadcast_to(np.array(fields["seconds"], float), len(texts))]).tolist()
    path = (
        np.pad(np.array(fields["path"], float).reshape(len(fields["path"]), 2), ((0, 0), (0, 1)))
        if "path" in fields
        else None
    )
    if path is not None and not 0 < polyline_length(path) <= MAX_SPEED * edges[-1]:
        raise MotionError(f"The path has no length, or needs over {MAX_SPEED:g} m/s.")
    prompts = tuple(Prompt(text, edges[n], edges[n + 1], seed=n) for n, text in enumerate(texts))
    return Shot(prompts, int(fields["seed"]), fields["prior"], path, loop=fields["loop"])


def _listed(path: Path, folder: Path, usual: dict[str, Any]) -> dict[Path, Shot]:
    try:
        entries = json.loads(read_text(path))
    except ValueError as error:
        raise MotionError(f"{path} is not JSON ({error}). Correct it.") from error
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise MotionError(f'{path} is no list of shots. Write it as [{{"name": "a", "prompts": ["walk"]}}].')
    shots: dict[Path, Shot] = {}
    taken = set()
    for number, entry in enumerate(entries, 1):
        name = str(entry.get("name", f"{number:04}"))
        try:
            if unknown := entry.keys() - _FIELDS:
                raise MotionError(f"There is no field {unknown.pop()!r}. The fields are {', '.join(_FIELDS)}.")
            if not name or set(name) & set('/\\:*?"<>|\0') or name.casefold() in taken:
                raise MotionError(f"{name!r} is used twice, or cannot be a file's name.")
            taken.add(name.casefold())
            shots[folder / f"{name}.bvh"] = _shot(usual | {"seed": usual["seed"] + number - 1} | entry)
        except (MotionError, ValueError, TypeError, OverflowError) as error:
            raise MotionError(f"Shot {number} of {path}: {error}") from error
    return shots
