"""Trains the MDM prior on a corpus."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from blender_motion.core.arrays import Array
from blender_motion.core.errors import MotionError

from ..data import features
from ..data.cleaning import clean
from ..data.corpus import read_corpus
from ..data.dataset import Dataset
from ..models.mdm import Control, Mdm, MdmConfig, noise_level
from ..models.store import load_model, save_model
from .losses import mdm_losses
from .masks import draw_mask
from .text_cache import encoded_texts
from .trainer import Progress, Trainer

TEXT_DROPOUT = 0.08  # for classifier-free guidance
MIN_FRAMES = 24


@dataclass(frozen=True)
class Recipe:
    minutes: float
    start_from: Path | None = None
    text_encoder: str = MdmConfig.text_encoder
    batch_frames: int = 6144
    learning_rate: float = 2e-3
    seed: int = 0


def train_mdm(corpus: Path, folder: Path, recipe: Recipe, device: torch.device) -> Progress:
    """Trains, or resumes the run in `folder`, and keeps a usable model there throughout."""
    trials = clean(read_corpus(corpus, "train"))
    if not any(len(trial.take) > 2 * MIN_FRAMES for trial in trials):
        raise MotionError(f"{corpus} has no training trial of over two seconds on a level floor. Add longer ones.")
    dataset = Dataset(trials)
    folder.mkdir(parents=True, exist_ok=True)
    earlier = folder if (folder / "config.json").exists() else recipe.start_from
    model = load_model(earlier) if earlier else None
    encoder_name = model.config.text_encoder if model else recipe.text_encoder
    encoded = encoded_texts(dataset.texts(), encoder_name, folder / "texts.safetensors", device)
    torch.manual_seed(recipe.seed)
    model = (model or _new_model(MdmConfig(encoder_name, encoded[""].shape[-1]), dataset.features)).to(device)
    step = model.config.frames_per_token
    longest = min(model.config.max_frames, int(max(map(len, dataset.features)) / 1.1))

    def objective(rng: np.random.Generator) -> dict[str, Tensor]:
        # Short clips are the commonest: a second of motion teaches the most there.
        frames = step * round((MIN_FRAMES + (longest - MIN_FRAMES) * rng.random() ** 1.5) / step - 0.4)
        clips, texts = dataset.draw(max(recipe.batch_frames // frames, 1), frames, rng)
        motion = model.normalise(torch.from_numpy(clips).to(device))
        control = Control(motion, torch.from_numpy(np.stack([draw_mask(frames, rng) for _ in clips])).to(device))
        text = model.text([encoded["" if rng.random() < TEXT_DROPOUT else text] for text in texts])
        spread = (rng.permutation(len(clips)) + rng.random(len(clips))) / len(clips)
        levels = noise_level(torch.from_numpy(np.minimum(0.05 + spread, 1)).float().to(device))
        noise = torch.randn(motion.shape, generator=torch.Generator().manual_seed(int(rng.integers(2**62))))
        noised = torch.lerp(motion, noise.to(device), levels[:, None, None])
        return mdm_losses(model, model(noised, levels, text, control), motion)

    trainer = Trainer(model, folder, recipe.learning_rate, recipe.seed)
    trainer.run(objective, recipe.minutes * 60, lambda: save_model(trainer.average, folder))
    return trainer.progress


def _new_model(config: MdmConfig, trial_features: list[Array]) -> Mdm:
    """A model whose normalisation is its own mirror image, with one scale for each group of channels."""
    rows = np.concatenate([trial[::3] for trial in trial_features])
    rows = np.concatenate([rows, features.mirror(rows)]).astype(float)
    variances = np.bincount(features.GROUP_OF_CHANNEL, rows.var(0)) / features.GROUP_SIZES
    scale = np.sqrt(variances)[features.GROUP_OF_CHANNEL]
    scale[features.ROOT] = rows[:, features.ROOT].std(0)
    model = Mdm(config)
    # Rounded as they will be stored.
    model.mean.copy_(torch.from_numpy(rows.mean(0)).half())
    model.scale.copy_(torch.from_numpy(np.maximum(scale, 0.05)).half())
    return model
