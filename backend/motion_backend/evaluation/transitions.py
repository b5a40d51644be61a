"""DoubleTake's ablation: the joins of the first take alone against those of both takes."""

from itertools import product

import numpy as np

from blender_motion.core.shot import Prompt, Shot
from blender_motion.core.skeleton import FPS

from . import metrics
from .setting import Setting
from .table import Table

SECONDS, STRIPS = 4, 8
_STAGES = {"first take": (False, False), "both takes": (True, False), "both takes, eased": (True, True)}


def transitions(setting: Setting) -> Table:
    table, generator, examples = Table("Transitions"), setting.generator, setting.examples
    real = setting.evaluator.embed_takes(
        [example.take[len(example.take) // 2 - FPS :][: 2 * FPS] for example in examples]
    )
    rows = [examples[start : start + STRIPS] for start in range(0, min(len(examples), 24 * STRIPS) - 1, STRIPS)]
    for prior, seed, stage in product(setting.priors, setting.seeds, _STAGES):
        shots = [
            Shot(
                tuple(Prompt(e.text, n * SECONDS, (n + 1) * SECONDS, n) for n, e in enumerate(row)),
                seed * len(rows) + number,
                prior,
            )
            for number, row in enumerate(rows)
        ]
        generator.both_takes, generator.eases_joins = _STAGES[stage]
        joins, peaks = [], []
        for shot, result in zip(shots, generator.generate(shots), strict=True):
            for frame in (prompt.frames.start for prompt in shot.prompts[1:]):
                joins.append(result.take[frame - FPS : frame + FPS])
                peaks.append(joins[-1][FPS // 2 : -FPS // 2].jerks().max())
        figures = {
            "FID": metrics.fid(setting.evaluator.embed_takes(joins), real),
            "Peak jerk m/s³": float(np.mean(peaks)),
        }
        table.add(f"{prior}, {stage}", figures | {"Skate cm/s": 100 * metrics.foot_skate(joins)})
    return table
