"""ComMDM's prefix completion on the test pairs: one second is given and three are generated."""

import numpy as np

from blender_motion.core.arrays import Array, length
from blender_motion.core.errors import MotionError
from blender_motion.core.root import Root
from blender_motion.core.shot import Prompt, Shot
from blender_motion.core.skeleton import FPS

from ..data import features
from ..data.pairs import recordings
from ..models.commdm import Pair
from ..sampling.pair import sample_pair
from ..sampling.pair_roots import reconciled_roots
from ..sampling.sampler import Sampler
from .setting import Setting
from .table import Table

PREFIX, FRAMES = FPS, 4 * FPS


def pairs(setting: Setting) -> Table:
    table, library = Table("Pairs, error in m"), setting.generator.library
    clips = [
        rows[start : start + FRAMES]
        for _, rows in recordings(setting.trials("test"))
        for start in range(0, len(rows) - FRAMES + 1, FRAMES)
    ]
    if not clips:
        raise MotionError("The test split has no pair of four seconds or more. Leave pairs out with --only.")
    for name, pair in (("with the block", library.pair), ("without", Pair(library.prior("mdm"), None))):
        sampler = Sampler(pair, lambda texts, pair=pair: library.reader("mdm", pair.text)([""] * len(texts)))  # type: ignore[misc]
        for seed in setting.seeds:
            errors = []
            for n, real in enumerate(clips):
                rows = sample_pair(
                    sampler, pair, Shot((Prompt("unread", 0, (FRAMES - 1) / FPS, n),), seed), real[:PREFIX]
                )
                rows[:PREFIX] = real[:PREFIX]
                errors.append(
                    _errors(_world(rows[PREFIX - 1 :], pair.block is not None), _world(real[PREFIX - 1 :], True))
                )
            table.add(name, {key: float(np.mean([error[key] for error in errors])) for key in errors[0]})
    table.notes.append(f"{len(clips)} stretches of four seconds, with no text.")
    return table


def _world(rows: Array, placed: bool) -> Array:
    """(2, frames, 17, 3). Without placements each person follows their own velocities."""
    x, y, cosine, sine = rows[0, 0, features.WIDTH :]
    starts = [Root(np.zeros(1), np.zeros((1, 3))), Root(np.array([np.arctan2(sine, cosine)]), np.array([[x, y, 0]]))]
    free = [
        Root.from_channels(rows[:, n, features.ROOT]).starting_at(s.headings[0], s.positions[0])
        for n, s in enumerate(starts)
    ]
    roots = reconciled_roots(rows, starts, [1, 1], 0) if placed else free
    return np.stack([features.decode(rows[:, n], root).positions for n, root in enumerate(roots)])


def _errors(made: Array, real: Array) -> dict[str, float]:
    miss = made - real
    root, joints = length(miss[:, :, 0]).mean(0), length(miss - miss[:, :, :1]).mean((0, 2))
    series = {"Root": root, "Joints": joints, "Relative position": length(miss[0, :, 0] - miss[1, :, 0])}
    return {
        f"{name} {second} s": float(values[second * FPS]) for name, values in series.items() for second in (1, 2, 3)
    }
