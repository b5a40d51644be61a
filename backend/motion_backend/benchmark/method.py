"""What both benchmarks share: the baseline, inputs that no cache has seen, and how a time is taken."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from blender_motion.core.arrays import Array

SECONDS = (2, 10, 100, 600)
_GAITS = ("walks", "strolls", "jogs", "marches", "sneaks", "limps")
_MEETINGS = ("shake hands", "talk", "dance together", "argue")

T = TypeVar("T")


def fresh_text(pair: bool = False) -> str:
    action = f"two people {random.choice(_MEETINGS)}" if pair else f"a person {random.choice(_GAITS)}"
    return f"{action} in scene {random.randrange(10**4)}"


def winding_path(seconds: float) -> Array:
    """(points, 3) about as long as a walk of that time."""
    y = np.linspace(0, 1.1 * seconds, int(10 * seconds) + 2)
    return np.column_stack([np.sin(y * random.uniform(0.4, 0.7)), -y, 0 * y])


def median_seconds(
    prepare: Callable[[str, float], T], work: Callable[[T], object], feature: str, seconds: float
) -> float:
    times = []
    for _ in range(11 if seconds <= 10 else 3 if seconds <= 100 else 1):
        prepared = prepare(feature, seconds)
        started = time.perf_counter()
        work(prepared)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def baseline_seconds(device: str) -> float:
    """In a process of its own, so that it leaves no memory and no threads behind."""
    return float(subprocess.check_output([sys.executable, "-m", f"{__package__}.baseline", device]))


def row(name: str, cells: Sequence[float | str], header: bool = False) -> str:
    """Of a Markdown table. Seconds are shown as milliseconds."""
    line = " | ".join(["", name, *(c if isinstance(c, str) else f"{1000 * c:.0f}" for c in cells), ""]).strip()
    return line + ("\n" + "| --- " * (len(cells) + 1) + "|") * header
