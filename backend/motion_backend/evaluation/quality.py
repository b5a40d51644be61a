"""Text to motion: the usual scores beside real motion's, a memorisation check, and the behaviour suite."""

from collections import Counter
from itertools import product

import numpy as np

from blender_motion.core.skeleton import FPS

from ..contact_sheet import save_contact_sheet
from ..data.body import Body
from ..data.cleaning import clean
from . import metrics
from .behaviours import BEHAVIOURS
from .setting import Setting
from .table import Table

SHEET_ROWS = 13
_PLAIN = ("Sentence", "Command")


def quality(setting: Setting) -> Table:
    table, examples = Table("Text to motion"), setting.examples
    training = [
        Body(take).joints for trial in clean(setting.trials("train")) for take in (trial.take, trial.take.mirrored())
    ]
    for name in ("real", *setting.priors):
        embeddings = []
        for seed in setting.seeds[: 1 if name == "real" else None]:
            prompts = [(example.text, (len(example.take) - 1) / FPS) for example in examples]
            takes = [example.take for example in examples] if name == "real" else setting.takes(prompts, name, seed)
            scores, motions = setting.scores(takes, seed)
            nearest = 100 * metrics.nearest_clip_distances([Body(take).joints for take in takes], training)
            floating = 100 * float(np.mean([metrics.off_floor(take) for take in takes]))
            table.add(
                name,
                scores
                | {"Off floor %": floating, "Nearest clip cm": float(np.median(nearest)), "Closest cm": nearest.min()},
            )
            embeddings.append(motions)
        if len(embeddings) > 1:
            table.add(
                name, {"Multimodality": float(np.mean([metrics.diversity(same) for same in np.stack(embeddings, 1)]))}
            )
    return table


def behaviours(setting: Setting) -> Table:
    table = Table(f"Behaviours passed, % of {len(BEHAVIOURS)}")
    for prior in setting.priors:
        failures: Counter[str] = Counter()
        for seed, wording in product(setting.seeds, BEHAVIOURS[0].wordings(0)):
            texts = [behaviour.wordings(seed)[wording] for behaviour in BEHAVIOURS]
            takes = setting.takes([(text, b.seconds) for text, b in zip(texts, BEHAVIOURS, strict=True)], prior, seed)
            passed = [bool(behaviour.check(Body(take))) for behaviour, take in zip(BEHAVIOURS, takes, strict=True)]
            table.add(prior, {wording: 100 * float(np.mean(passed))})
            failures.update(text for text, good in zip(texts, passed, strict=True) if not good and wording in _PLAIN)
            rows = [
                (text + " [failed]" * (not good), take) for text, good, take in zip(texts, passed, takes, strict=True)
            ]
            for page in range(0, len(rows), SHEET_ROWS) if (seed, wording) == (setting.seeds[0], "Command") else ():
                save_contact_sheet(
                    rows[page : page + SHEET_ROWS], setting.out / f"{prior}_{page // SHEET_ROWS + 1}.png"
                )
        mostly = [f'"{text}"' for text, count in failures.items() if count > len(setting.seeds) / 2]
        table.notes.append(f"{prior} mostly fails: {', '.join(mostly) or 'nothing'}.")
    return table
