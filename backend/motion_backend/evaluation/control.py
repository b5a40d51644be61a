"""PriorMDM's comparison of control by inpainting, by fine-tuning and by DiffusionBlending, before any IK."""

from dataclasses import replace
from itertools import product

import numpy as np
import torch

from blender_motion.core.shot import Prompt, Shot
from blender_motion.core.skeleton import JOINT

from ..data import features
from ..models.prior import Control
from ..sampling.blending import Blend, Condition, blend
from ..sampling.control import position_group
from ..sampling.noise import noise_for
from ..sampling.sampler import Sampler, Timeline, Window
from ..training.losses import joint_positions
from .setting import Setting
from .table import Table

_ROOT, _WRIST = (features.ROOT_GROUP,), (position_group("left_hand"),)
# What is given, and how the network is shown it. Inpainting shows it nothing and only overwrites the channels.
_METHODS: dict[str, tuple[tuple[int, ...], Blend]] = {
    "root, inpainting": (_ROOT, (Condition(groups=()),)),
    "root, fine-tuned": (_ROOT, (Condition(),)),
    "root and wrist, inpainting": (_ROOT + _WRIST, (Condition(groups=()),)),
    "root and wrist, blended": (_ROOT + _WRIST, blend((Condition(groups=_ROOT),), (Condition(groups=_WRIST),), 0.5)),
    "root and wrist, fine-tuned": (_ROOT + _WRIST, (Condition(),)),
}


def control(setting: Setting) -> Table:
    table, library = Table("Control"), setting.generator.library
    real = [torch.from_numpy(features.encode(example.take)).to(library.device) for example in setting.examples]
    for name, seed, method in product(setting.priors, setting.seeds, _METHODS):
        prior, (groups, shown), timelines = library.prior(name), _METHODS[method], []
        for n, (example, rows) in enumerate(zip(setting.examples, real, strict=True)):
            known = (
                torch.from_numpy(np.isin(np.arange(features.GROUPS), groups)).to(library.device).expand(len(rows), -1)
            )
            window = Window(0, np.ones(len(rows)), tuple(replace(condition, text=example.text) for condition in shown))
            shot = Shot((Prompt(example.text, 0, 1, n),), seed * len(real) + n)
            noise = noise_for(shot, len(rows), prior.channels)[0]
            timelines.append(Timeline([window], noise.to(library.device), Control(prior.scaler.normalise(rows), known)))
        takes, misses = [], []
        signals = Sampler(prior, library.reader(name)).sample(timelines, setting.generator.schedule)
        for signal, rows in zip(signals, real, strict=True):
            made = prior.scaler.denormalise(prior.decode(signal[None])[0])
            made[:, features.ROOT] = rows[:, features.ROOT]
            misses.append(
                float((joint_positions(made) - joint_positions(rows))[:, JOINT["left_hand"]].norm(dim=-1).mean())
            )
            takes.append(features.decode(made.cpu().numpy()))
        scores = setting.scores(takes, seed)[0]
        wrist = {"Wrist error cm": 100 * float(np.mean(misses))} if _WRIST[0] in groups else {}
        table.add(f"{name}, {method}", {key: scores[key] for key in ("R@3", "FID", "Skate cm/s")} | wrist)
    return table
