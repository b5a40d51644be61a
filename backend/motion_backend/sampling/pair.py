"""Two characters: they walk up to each other if they have to, and ComMDM makes the rest.

The pair's space is the first character's. Each take is returned in its own character's space.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array, envelope, length, smooth, smoothstep, spread, unit
from blender_motion.core.errors import MotionError
from blender_motion.core.root import Root, heading_of, wrapped
from blender_motion.core.shot import Fragment, Prompt, Result, Shot
from blender_motion.core.skeleton import FPS
from blender_motion.core.take import Take

from ..data import features
from ..data.pairs import placement
from ..models.commdm import PERSON_GROUPS, PERSON_WIDTH, Pair
from ..models.prior import Control
from .control import fragment_rows
from .double_take import Scene, double_take, lay_out
from .library import Library
from .noise import noise_for
from .pace import WALKING_SPEED
from .posture import mended
from .route import start_of
from .sampler import Sampler, Schedule
from .touches import find_touches

SCHEDULE = Schedule(steps=8, guidance=2.5, root_share=1)  # the second root is not among the first channels
NEAR = 2.0  # metres: no pair in the corpus starts much further apart
HURRYING_SPEED, TURNING_SPEED = 2.6, 2.5  # m/s and rad/s
APPROACH_SHARE = 0.65  # of the first strip, at most
JOIN_FRAMES = 8


@dataclass(frozen=True)
class _Person:
    heading: float  # its own space, in the pair's
    origin: Array
    scale: float
    fragments: tuple[Fragment, ...]

    def to_pair(self, root: Root) -> Root:
        return Root(
            root.headings + self.heading, self.origin + self.scale * root.positions @ rotations.about_z(self.heading).T
        )

    def from_pair(self, root: Root) -> Root:
        return Root(
            root.headings - self.heading, (root.positions - self.origin) @ rotations.about_z(self.heading) / self.scale
        )

    @property
    def lead(self) -> Take | None:
        """The animation that it continues."""
        return next((f.take for f in self.fragments if f.first_frame == 0 and len(f.take) > 1), None)


@dataclass(frozen=True)
class PairDirector:
    library: Library
    generate_alone: Callable[[Sequence[Shot]], list[Result]]
    report: Callable[[float], None]

    @torch.inference_mode()
    def direct(self, shot: Shot) -> Result:
        assert shot.partner
        partner, pair = shot.partner, self.library.pair
        people = (
            _Person(0.0, np.zeros(3), 1.0, shot.fragments),
            _Person(partner.heading, partner.origin, partner.scale, partner.fragments),
        )
        size = (1 + partner.scale) / 2
        stands = [person.to_pair(_first_root(replace(shot, fragments=person.fragments))) for person in people]
        sampler = Sampler(pair, self.library.reader("mdm", pair.text), lambda: self.report(0.5))
        leads = [person.lead for person in people]
        if leads[0] and leads[1] and length(stands[1].positions - stands[0].positions)[0] < NEAR * size:
            count = min(len(leads[0]), len(leads[1]))
            prefix = [lead[:count] for lead in leads if lead]
            starts, approach = stands, 0
            given = pair_rows(
                prefix, [p.to_pair(Root.under(take)) for p, take in zip(people, prefix, strict=True)], size
            )
        else:
            first = min(shot.prompts, key=lambda prompt: prompt.start)
            opening = replace(first, start=0, end=min(first.end - first.start, 3))
            sketch = sample_pair(
                sampler, pair, replace(shot, prompts=(opening,), fragments=()), np.zeros((0, 2, PERSON_WIDTH))
            )
            starts = _meeting(stands, sketch[0, :, features.WIDTH :], size)
            approach = _approach_frames(people, stands, starts, first)
            starts = starts if approach else stands
            given = np.pad(_placements(starts, size), ((0, 0), (0, 0), (features.WIDTH, 0)))
        skipped = approach / FPS
        later = tuple(
            replace(p, start=max(p.start - skipped, 0), end=p.end - skipped) for p in shot.prompts if p.end > skipped
        )
        rows = sample_pair(sampler, pair, replace(shot, prompts=later, fragments=()), given)
        rows = rows[np.arange(shot.frames - approach).clip(max=len(rows) - 1)]
        roots = reconciled_roots(rows, starts, [person.scale for person in people], partner.clearance)
        takes = [mended(features.decode(rows[:, n], person.from_pair(roots[n]))) for n, person in enumerate(people)]
        # At one size, since the model does not know that a tall character's hand is higher than a short one's.
        bodies = [
            features.decode(rows[:, n], Root(root.headings, root.positions / size)).positions
            for n, root in enumerate(roots)
        ]
        touches = tuple(replace(t, start=t.start + approach, stop=t.stop + approach) for t in find_touches(bodies))
        if approach:
            walks = self.generate_alone([_walk_up(shot, n, people[n], takes[n], approach) for n in range(2)])
            takes = [_joined(walk.take, take, approach) for walk, take in zip(walks, takes, strict=True)]
        return Result(takes[0], partner=takes[1], touches=touches)


def sample_pair(sampler: Sampler, pair: Pair, shot: Shot, given: Array) -> Array:
    """(frames, 2, PERSON_WIDTH). `given` are the first rows; of a single row only the placement counts."""
    layout, device = lay_out(shot.prompts, shot.frames, False, pair.prior.config), pair.prior.scaler.mean.device
    values, known = (
        np.zeros((layout.frames, 2, PERSON_WIDTH), np.float32),
        np.zeros((layout.frames, 2, PERSON_GROUPS), bool),
    )
    values[: len(given)] = given
    known[: len(given), :, -1 if len(given) == 1 else slice(None)] = True
    control = Control(
        pair.normalise(torch.from_numpy(values).flatten(1).to(device)), torch.from_numpy(known).flatten(1).to(device)
    )
    noise: Tensor = noise_for(shot, layout.frames, 2 * PERSON_WIDTH).to(device)
    signal = double_take(sampler, [Scene(layout, noise, control)], SCHEDULE)[0]
    return np.asarray(pair.denormalise(signal).cpu().numpy(), float).reshape(-1, 2, PERSON_WIDTH)[: shot.frames]


def pair_rows(takes: list[Take], roots: list[Root], size: float) -> Array:
    return np.concatenate([np.stack([fragment_rows(take) for take in takes], 1), _placements(roots, size)], -1)


def reconciled_roots(rows: Array, starts: list[Root], scales: list[float], clearance: float) -> list[Root]:
    """Both roots from their own velocities, then drawn smoothly to the generated placement and kept apart."""
    # Velocities are the better guide at first, and drift later. The block has hardly seen two people far apart.
    distance = length(starts[1].positions[0] - starts[0].positions[0]) / np.mean(scales)
    roots, easing = [], smoothstep(np.arange(len(rows)) / (2 * FPS)) * smoothstep(NEAR + 1 - distance)
    for n, (start, scale) in enumerate(zip(starts, scales, strict=True)):
        free = Root.from_channels(rows[:, n, features.ROOT] * [1, scale, scale])
        roots.append(free.starting_at(start.headings[0], start.positions[0]))
    seen = rows[..., features.WIDTH :]
    turn = np.arctan2(seen[:, 0, 3] - seen[:, 1, 3], seen[:, 0, 2] + seen[:, 1, 2])
    twist = np.unwrap(wrapped(turn - (roots[1].headings - roots[0].headings)))
    twist = smooth(twist, 6) * easing / 2
    headings = [roots[0].headings - twist, roots[1].headings + twist]
    views = [
        rotations.rotate(rotations.about_z(headings[n]), np.pad(seen[:, n, :2], ((0, 0), (0, 1)))) for n in range(2)
    ]
    apart = roots[1].positions - roots[0].positions
    shift = smooth((views[0] - views[1]) / 2 * np.mean(scales) - apart, 6) * easing[:, None]
    roots = [Root(headings[n], roots[n].positions + sign * shift / 2) for n, sign in enumerate((-1, 1))]

    trunks = []
    for n, (root, scale) in enumerate(zip(roots, scales, strict=True)):
        pose = features.decode(rows[:, n], Root(root.headings, 0 * root.positions))
        trunks.append(root.positions[:, None] + scale * pose.positions[:, : skeleton.JOINT["head"] + 1])
    nearest = length(trunks[0][:, :, None] - trunks[1][:, None]).min((1, 2))
    push = unit(roots[1].positions - roots[0].positions) * envelope(np.maximum(clearance - nearest, 0), 4)[:, None]
    return [Root(roots[n].headings, roots[n].positions + sign * push / 2) for n, sign in enumerate((-1, 1))]


def _first_root(shot: Shot) -> Root:
    heading, position = start_of(shot)
    return Root(np.array([heading]), position[None])


def _placements(roots: list[Root], size: float) -> Array:
    return np.stack([placement(*roots), placement(*roots[::-1])], 1) / [size, size, 1, 1]


def _meeting(stands: list[Root], generated: Array, size: float) -> list[Root]:
    """Where the two start together: midway between where they stand, facing as generated, and no further apart."""
    a, b = stands[0].positions[0], stands[1].positions[0]
    distance = min(float(length(generated[:, :2]).mean()) * size, float(length(b - a)))
    toward = unit(b - a) if length(b - a) > 1e-6 else skeleton.FORWARD
    distance = max(distance, 0.6 * size)
    return [
        Root(
            heading_of(sign * toward[None]) - heading_of(generated[n, :2]),
            ((a + b - sign * toward * distance) / 2)[None],
        )
        for n, sign in enumerate((1, -1))
    ]


def _approach_frames(people: Sequence[_Person], stands: list[Root], starts: list[Root], first: Prompt) -> int:
    way = max(
        float(length(start.positions - stand.positions)[0]) / p.scale
        for p, stand, start in zip(people, stands, starts, strict=True)
    )
    turn = max(
        abs(float(wrapped(start.headings - stand.headings)[0])) for stand, start in zip(stands, starts, strict=True)
    )
    if way < 0.15 and turn < 0.5 and not any(person.fragments for person in people):
        return 0
    allowed = APPROACH_SHARE * (first.end - first.start)
    if way > HURRYING_SPEED * allowed:
        needed = way / WALKING_SPEED / APPROACH_SHARE
        raise MotionError(
            f"The two are too far apart to meet in the first strip. Lengthen it to {needed:.0f} s, or move them nearer."
        )
    return max(round(FPS * (first.start + min(max(way / WALKING_SPEED + 0.2, turn / TURNING_SPEED, 0.6), allowed))), 1)


def _walk_up(shot: Shot, number: int, person: _Person, together: Take, frames: int) -> Shot:
    before = tuple(fragment for fragment in person.fragments if fragment.frames.stop < frames)
    return Shot(
        (Prompt("walk", 0, frames / FPS, number),),
        shot.seed,
        "mdm",
        fragments=(*before, Fragment(frames, together[:JOIN_FRAMES])),
    )


def _joined(walk: Take, together: Take, frames: int) -> Take:
    """The walk, eased into the first pose of what follows it."""
    at = np.array([frames])
    turns = rotations.to_vectors(together.world_rotations[:1] @ rotations.inverse(walk.world_rotations[at]))
    eased = rotations.from_vectors(spread(at, turns, frames, JOIN_FRAMES)) @ walk.world_rotations[:frames]
    hips = walk.hips[:frames] + spread(at, together.hips[:1] - walk.hips[at], frames, JOIN_FRAMES)
    parts = zip(
        (eased, hips, walk.contacts[:frames]), (together.world_rotations, together.hips, together.contacts), strict=True
    )
    return Take(*(np.concatenate(part) for part in parts))
