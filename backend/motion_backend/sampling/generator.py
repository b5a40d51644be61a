"""From Shots to Results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from blender_motion.core import skeleton
from blender_motion.core.arrays import Array
from blender_motion.core.errors import MotionError
from blender_motion.core.path import polyline_length
from blender_motion.core.root import Root
from blender_motion.core.shot import PRIORS, Prompt, Result, Shot, Traits, normal_prompt

from ..data import features
from ..device import choose_device, describe
from ..models.prior import Prior
from .advice import Advisor
from .control import aimed_off, blending_pins, control_for
from .double_take import SECOND_TAKE, Scene, double_take
from .joins import eased
from .layout import lay_out
from .library import Library
from .loop import closed_root
from .noise import noise_for
from .pace import TRAVEL_SPEED
from .pair import PairDirector
from .posture import mended, settled
from .route import Planner, Route, needs_route, start_of
from .sampler import Sampler, Schedule

SKETCH_STEPS = 3  # for the take from which only pace, facing and rhythm are read
FRAMES_AT_ONCE = 16_384  # short shots are batched up to this many

Report = Callable[[float], None]  # is told the share that is done, and may raise to cancel


class Generator:
    def __init__(self, device: torch.device, weights: Path | None = None) -> None:
        self.library, self.device_name = Library(device, weights), describe(device)
        self.advisor = Advisor(self.library)
        self.schedule, self.both_takes, self.eases_joins = Schedule(), True, True

    @classmethod
    def on(cls, device_name: str, weights: Path | None = None) -> "Generator":
        return cls(choose_device(device_name), weights)

    def warm_up(self) -> None:
        """Does all that only a first shot would have to."""
        self.generate([Shot((Prompt("walk", 0, 2), Prompt("run", 2, 4, speed=3)), prior=prior) for prior in PRIORS])

    def generate(self, shots: Sequence[Shot], report: Report = lambda share: None) -> list[Result]:
        results: dict[int, Result] = {}
        for group in _groups(shots):

            def report_group(share: float, done: int = len(results), count: int = len(group)) -> None:
                report((done + share * count) / len(shots))

            if shots[group[0]].partner:
                director = PairDirector(self.library, partial(self._together, report=report_group), report_group)
                made = [director.direct(shots[group[0]])]
            else:
                made = self._together([shots[n] for n in group], report_group)
            results |= {
                n: replace(result, notes=self.advisor.notes(shots[n])) for n, result in zip(group, made, strict=True)
            }
        return [results[n] for n in range(len(shots))]

    def traits(self, texts: Sequence[str], report: Report = lambda share: None) -> list[Traits]:
        """The length is that of the nearest action in training; the speed is measured on a take."""
        results = self.generate([Shot((Prompt(text, 0, 4),)) for text in texts], report)
        speeds = [polyline_length(result.take.hips[:: skeleton.FPS]) / 4 for result in results]
        return [
            Traits(
                self.advisor.nearest_action(normal_prompt(text)).seconds, speed if speed > 1.5 * TRAVEL_SPEED else 0.0
            )
            for text, speed in zip(texts, speeds, strict=True)
        ]

    @torch.inference_mode()
    def _together(self, shots: Sequence[Shot], report: Report) -> list[Result]:
        """For shots of one character each, on the same prior and styles."""
        name, library = shots[0].prior, self.library
        prior, routed = library.prior(name), [n for n, shot in enumerate(shots) if needs_route(shot)]
        pinned = [n for n, shot in enumerate(shots) if shot.targets]
        steps = SKETCH_STEPS * bool(routed) + self.schedule.steps * (1 + bool(pinned)) + SECOND_TAKE.steps
        steps_done = 0

        def on_step() -> None:
            nonlocal steps_done
            steps_done += 1

        styles = {style.name: library.adapter(style, name) for style in shots[0].styles}
        if unknown := {prompt.style for shot in shots for prompt in shot.prompts} - {"", *styles}:
            raise MotionError(
                f'The shot does not carry the style "{unknown.pop()}". Learn it, or clear the strip\'s style.'
            )
        sampler = Sampler(prior, library.reader(name), lambda: report(steps_done / steps), on_step, styles)
        scenes, routes = [_scene(shot, prior) for shot in shots], {}
        sketches = sampler.sample([scenes[n].first_take for n in routed], replace(self.schedule, steps=SKETCH_STEPS))
        for n, sketch in zip(routed, sketches, strict=True):
            shot = shots[n]
            channels = sketch[:, features.ROOT] * prior.scaler.scale[features.ROOT] + prior.scaler.mean[features.ROOT]
            routes[n] = Planner(shot, Root.from_channels(_rows(channels, shot))).plan()
            layout = lay_out(routes[n].prompts, shot.frames - shot.loop, shot.loop, prior.config)
            control = control_for(shot, routes[n], layout.frames, prior.scaler)
            scenes[n] = Scene(blending_pins(layout, shot), scenes[n].noise, control)
        for n, trial in zip(pinned, sampler.sample([scenes[n].first_take for n in pinned], self.schedule), strict=True):
            aimed = aimed_off(shots[n], _result(shots[n], prior, trial, routes[n]).take)
            scenes[n] = replace(scenes[n], control=control_for(aimed, routes[n], scenes[n].layout.frames, prior.scaler))
        signals = double_take(sampler, scenes, self.schedule, self.both_takes)
        joins = [scene.layout.handshakes * self.eases_joins for scene in scenes]
        return [_result(shot, prior, signals[n], routes.get(n), joins[n]) for n, shot in enumerate(shots)]


def _groups(shots: Sequence[Shot]) -> Iterator[list[int]]:
    """The numbers of shots that can share their batches."""
    filling: dict[str, list[int]] = {}
    for n, shot in enumerate(shots):
        group = [] if shot.partner or shot.styles else filling.pop(shot.prior, [])
        group.append(n)
        if shot.partner or shot.styles or sum(shots[member].frames for member in group) > FRAMES_AT_ONCE:
            yield group
        else:
            filling[shot.prior] = group
    yield from filling.values()


def _scene(shot: Shot, prior: Prior) -> Scene:
    layout = lay_out(shot.prompts, shot.frames - shot.loop, shot.loop, prior.config)
    noise = noise_for(shot, layout.frames, prior.channels).to(prior.scaler.mean.device)
    noise[0] *= 1 if needs_route(shot) else prior.temperature  # on a route, more noise makes a walk stumble
    return Scene(layout, noise, control_for(shot, None, layout.frames, prior.scaler))


def _result(
    shot: Shot, prior: Prior, signal: Tensor, route: Route | None, joins: Sequence[tuple[int, int]] = ()
) -> Result:
    rows = _rows(prior.scaler.denormalise(prior.decode(signal[None], shot.loop)[0]), shot)
    rows = eased(rows, joins)
    if route:
        root = route.root
    else:
        free = closed_root(rows[:, features.ROOT]) if shot.loop else Root.from_channels(rows[:, features.ROOT])
        heading, position = start_of(shot)
        root = free.starting_at(heading + free.headings[0], position)
    take = features.decode(rows, root)
    if not (shot.targets or shot.fragments):  # which may hold the body off the floor
        take = settled(take, shot.loop)
    return Result(mended(take, shot.loop), route.path_distances if route else None)


def _rows(values: Tensor, shot: Shot) -> Array:
    """The shot's frames: without padding, and in a loop with the first again at the end."""
    return np.asarray(values.cpu().numpy()[np.arange(shot.frames) % len(values)], float)
