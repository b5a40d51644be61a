"""Times the backend alone, from a Shot to its Result, and the `generate` command from a cold start."""

import random
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from dataclasses import replace

import numpy as np

from blender_motion.core.shot import PRIORS, Fragment, Partner, Prompt, Shot, Target

from ..benchmark.memory import PeakMemory
from ..benchmark.method import baseline_seconds, fresh_text, median_seconds, row, winding_path
from ..sampling.generator import Generator

FEATURES = ("one strip", "many strips", "path", "pins", "redo", "pair", f"path, {PRIORS[1]}")


def run(options: Namespace) -> None:
    generator = Generator.on(options.device, options.weights)
    generator.warm_up()
    lead = generator.generate([Shot((Prompt("walk", 0, 1),))])[0].take[:8]

    def shot_for(feature: str, seconds: float) -> Shot:
        edges = np.linspace(0, seconds, 2 if feature == "one strip" else max(round(seconds / 5), 2) + 1).tolist()
        prompts = tuple(Prompt(fresh_text(feature == "pair"), edges[n], edges[n + 1], n) for n in range(len(edges) - 1))
        shot = Shot(prompts, random.getrandbits(32), PRIORS[feature == FEATURES[-1]])
        if feature == "pins":
            return replace(
                shot, targets=(Target("right_hand", shot.frames // 2, np.tile([0, -1.2, 1.1], (shot.frames // 4, 1))),)
            )
        if feature == "redo":
            return replace(shot, fragments=(Fragment(0, lead), Fragment(shot.frames, lead, anchored=False)))
        if feature == "pair":
            return replace(shot, partner=Partner(np.pi, np.array([0, -1.5, 0])))
        return replace(shot, path=winding_path(seconds)) if "path" in feature else shot

    print(f"On {generator.device_name}. Baseline: {1000 * baseline_seconds(options.device):.0f} ms\n")
    print(row("Shot to Result, ms", [f"{seconds:g} s" for seconds in options.seconds], header=True))
    with PeakMemory() as peak:
        for feature in FEATURES:
            times = [
                median_seconds(shot_for, lambda shot: generator.generate([shot]), feature, s) for s in options.seconds
            ]
            print(row(feature, times), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for seconds in options.seconds:
            arguments = ["--seconds", str(seconds), "--device", options.device, "--out", f"{folder}/a.bvh"]
            started = time.perf_counter()
            subprocess.check_output(
                [sys.executable, "-m", "motion_backend", "generate", fresh_text(), *arguments], stderr=subprocess.STDOUT
            )
            times.append(time.perf_counter() - started)
    print(f"{row('`generate` command, cold', times)}\n\nPeak memory: {peak.megabytes} MB")
