"""Reads text files that people saved."""

from pathlib import Path

import charset_normalizer

from blender_motion.core.errors import MotionError


def read_text(path: Path) -> str:
    if (
        text := charset_normalizer.from_path(path, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    ) is None:
        raise MotionError(f"{path.name} is not a text file")
    return str(text)
