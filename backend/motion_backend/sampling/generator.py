"""From a Shot to a Result, with the models loaded once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from blender_motion.core import skeleton
from blender_motion.core.arrays import Array, envelope
from blender_motion.core.path import polyline_length
from blender_motion.core.root import Root
from blender_motion.core.shot import Prompt, Result, Shot, Traits, normal_prompt
from blender_motion.core.take import Take

from ..data import features
from ..device import describe
from ..models.store import SHIPPED, load_model
from ..models.text_encoder import TextEncoder
from ..models.transformer import Text
from .advice import Advisor
from .control import control_for
from .double_take import SECOND_TAKE, lay_out, second_take
from .loop import closed_root
from .pace import TRAVEL_SPEED
from .route import Planner, needs_route, start_of
from .sampler import Sampler, Schedule

SKETCH_STEPS = 3  # for the take from which only pace and facing are read

Report = Callable[[float], None]  # is told the share that is done, and may raise to cancel


class Generator:
    def __init__(self, device: torch.device, weights: Path | None = None, schedule: Schedule | None = None) -> None:
        self.device, self.schedule = device, schedule or Schedule()
        self.device_name = describe(device)
        self.model = load_model(weights or SHIPPED / "mdm").to(device)
        encoder = TextEncoder(self.model.config.text_encoder, device)
        # One at a time, so that a text's embedding never depends on what was encoded with it.
        self._encode = lru_cache(4096)(lambda text: encoder.encode([text])[0])
        self.advisor = Advisor(encoder, self._encode)

    def read(self, texts: Sequence[str]) -> Text:
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        read: Text = self.model.text([self._encode(text) for text in distinct])
        return read[torch.tensor([distinct[text] for text in texts], device=self.device)]

    def generate(self, shot: Shot, report: Report = lambda share: None, both_takes: bool = True) -> Result:
        layout = lay_out(shot.prompts, shot.frames - shot.loop, shot.loop, self.model.config)
        routed, steps_done = needs_route(shot), 0
        steps = SKETCH_STEPS * routed + self.schedule.steps + SECOND_TAKE.steps * bool(layout.handshakes)

        def on_step() -> None:
            nonlocal steps_done
            steps_done += 1

        sampler = Sampler(self.model, self.read, lambda: report(steps_done / steps), on_step)
        noise, fresh_noise = self._noise(shot, layout.frames)
        control, route = control_for(shot, None, layout.frames, self.model), None
        if routed:
            sketch = sampler.sample(layout.windows, noise, control, replace(self.schedule, steps=SKETCH_STEPS))
            route = Planner(shot, Root.from_channels(self._rows(sketch, shot)[:, features.ROOT])).plan()
            control = control_for(shot, route.root, layout.frames, self.model)
        motion = sampler.sample(layout.windows, noise, control, self.schedule)
        if both_takes:
            motion = second_take(sampler, layout, motion, fresh_noise, control)
        rows = self._rows(motion, shot)
        if route:
            root = route.root
        else:
            free = closed_root(rows[:, features.ROOT]) if shot.loop else Root.from_channels(rows[:, features.ROOT])
            heading, position = start_of(shot)
            root = free.starting_at(heading + free.headings[0], position)
        take = _above_floor(features.decode(rows, root), shot)
        return Result(take, route.path_distances if route else None, self.advisor.notes(shot.prompts))

    def traits(self, text: str) -> Traits:
        """The length is that of the nearest action in training; the speed is measured on a take."""
        hips = self.generate(Shot((Prompt(text, 0, 4),))).take.hips
        speed = polyline_length(hips[:: skeleton.FPS]) / 4
        return Traits(self.advisor.nearest_action(normal_prompt(text)).seconds, speed if speed > 1.5 * TRAVEL_SPEED else 0.0)

    def _rows(self, motion: Tensor, shot: Shot) -> Array:
        """The shot's frames as features: without padding, and in a loop with the first again at the end."""
        return self.model.denormalise(motion).cpu().numpy()[np.arange(shot.frames) % len(motion)].astype(float)

    def _noise(self, shot: Shot, frames: int) -> Tensor:
        """(2, frames, WIDTH) for the two takes. Each prompt's frames depend on its own seed, whatever the device."""

        def draw(count: int, *seeds: int) -> Array:
            rng = np.random.default_rng([seed % 2**64 for seed in (shot.seed, *seeds)])
            return rng.standard_normal((count, 2, features.WIDTH), np.float32)

        noise = draw(frames)
        for prompt in shot.prompts:
            noise[prompt.frames] = draw(len(noise[prompt.frames]), 1, prompt.seed)
        return torch.from_numpy(noise).transpose(0, 1).to(self.device)


def _above_floor(take: Take, shot: Shot) -> Take:
    """Lifts a trunk that lies in the floor. Limbs are left to the IK on the rig."""
    trunk = slice(0, skeleton.JOINT["head"] + 1)
    depth = np.maximum(skeleton.RADII[trunk] - take.positions[:, trunk, 2], 0).max(1)
    lift = np.full(len(take), depth.max()) if shot.loop else envelope(depth, 2)
    return replace(take, hips=take.hips + lift[:, None] * skeleton.UP)
