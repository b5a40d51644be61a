"""From a Take to the rig's bone channels."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, envelope, length, smoothstep
from ..core.root import Root
from ..core.skeleton import ABOVE_HIPS, JOINT, UP
from ..core.take import Take
from . import trunk
from .arms import posed_arm
from .figure import Figure, Limb, affine
from .ground import Ground
from .kept import Kept
from .legs import Legs
from .limb import Bend
from .limb_bones import aim_limb, aim_toes
from .parts import pieces
from .pins import MAX_SHIFT, Pin, Pins, lean_toward, limited
from .pose import Basis
from .reverse import Snapshots
from .rig import OBJECT
from .torso import Torso
from .travel import travel


@dataclass(frozen=True)
class Direction:
    """What the motion has to respect on the rig. Frames count from the take's first."""

    fps: float
    root_motion: str = "auto"
    kept: Snapshots | None = None
    pins: tuple[Pin, ...] = ()
    ground: Ground | None = None
    arrival: tuple[int, Array] | None = None  # a frame, and the point that the hips are over then
    line: Array | None = None  # (frames, 3) the points of the path that the hips should be over
    part: tuple[str, Snapshots] | None = None  # the only part to key, and every frame of the rig under it


@dataclass(frozen=True)
class Solution:
    bases: dict[int, Basis]  # by bone, every array with frames first, and locations in the bone's own units
    object_matrices: Array  # (frames, 4, 4) in the world
    misses: list[tuple[str, float]]  # for each pin, its joint and how far it is missed at worst, on the stage
    joints: dict[str, Array]  # (frames, 3) the first and the last of each limb, on the stage


def solve(figure: Figure, take: Take, direction: Direction) -> Solution:
    """`take` is on the stage, with one frame for each of the scene's."""
    return _Solver(figure, take, direction).solve()


class _Solver:
    """From the ground up: the travel, the torso, the feet and what they ask of the torso, and then the limbs."""

    def __init__(self, figure: Figure, take: Take, direction: Direction) -> None:
        self._figure, self._direction, self._count = figure, direction, len(take)
        self._kept = Kept(figure, direction.kept, len(take), direction.fps)
        self._pins = Pins(figure, direction.pins, direction.fps)
        heights = direction.ground.heights(direction.ground.distances) if direction.ground else np.zeros(len(take))
        self._take = self._kept.take(take, heights)
        root = Root.under(self._take, direction.fps)
        self._pose, self._placement = travel(figure, root, heights, direction.root_motion, self._kept)
        self._torso = Torso(figure, self._pose, self._take, root, heights)
        self._misses: list[tuple[str, float]] = []
        self._joints: dict[str, Array] = {}

    def solve(self) -> Solution:
        figure, direction, torso = self._figure, self._direction, self._torso
        self._arrive()
        standing = torso.pelvis
        legs = Legs(torso, self._take, direction.ground, self._kept, self._pins, direction.fps)
        floor_lift = envelope(trunk.depth_below_floor(figure, self._pose, torso.bones), direction.fps / 12)
        torso.shift((floor_lift + torso.floor_heights)[:, None] * UP)
        legs.crouch_to_reach()
        legs.lift_knees()
        if direction.part:
            torso.shift(standing - torso.pelvis)
        if direction.pins:
            self._go_to_pins(legs)
        for leg, bend in legs.bent():
            self._aim(leg.limb, bend, leg.foot.turn)
            aim_toes(figure, self._pose, leg.limb, leg.foot.toe_turn)
        arm_bones = {}
        for arm in figure.arms:
            before = len(self._pose.keyed)
            self._aim(arm, *posed_arm(torso, arm, self._kept, self._pins))
            clavicle = figure.map.bones.get(f"{arm.side}_clavicle")
            arm_bones[arm.side] = self._pose.keyed[before:] + ([] if clavicle is None else [clavicle])
        bones = self._only(*direction.part, arm_bones) if direction.part else self._pose.keyed
        return Solution(
            {bone: self._basis(bone) for bone in bones}, self._object_matrices(), self._misses, self._joints
        )

    def _arrive(self) -> None:
        direction, torso = self._direction, self._torso
        if direction.line is not None:  # a wide or tall pelvis sways further from the path than the model's
            torso.shift(self._kept.sparing(limited(0.3 * (direction.line - torso.joint("hips")) * [1, 1, 0], 0.015)))
        if direction.arrival:
            frame, point = direction.arrival
            miss = (point - torso.joint("hips")[frame]) * [1, 1, 0]
            if length(miss) < 0.3:
                torso.shift(smoothstep((np.arange(self._count) - frame) / (1.5 * direction.fps) + 1)[:, None] * miss)

    def _go_to_pins(self, legs: Legs) -> None:
        figure, pins, torso = self._figure, self._pins, self._torso
        shoulders, world_rotations = [torso.base(arm) for arm in figure.arms], torso.world_rotations.copy()
        lean = lean_toward(torso.pelvis, np.mean(shoulders, axis=0), pins.shortfall(shoulders))
        lean = lean_toward(torso.pelvis, torso.joint("head"), pins.offsets("head", torso.joint("head"))) @ lean
        world_rotations[:, ABOVE_HIPS] = lean[:, None] @ world_rotations[:, ABOVE_HIPS]
        for name in ("hips", "head"):
            world_rotations[:, JOINT[name]] = pins.turned(name, world_rotations[:, JOINT[name]])
        torso.aim(world_rotations)
        for _ in range(2):
            torso.shift(limited(pins.shortfall([torso.base(arm) for arm in figure.arms]), MAX_SHIFT / 2))
            legs.crouch_to_reach()
        for name in ("head", "hips"):
            offsets = pins.offsets(name, torso.joint(name))
            rise = np.minimum(offsets[:, 2], np.maximum(figure.pelvis[2] + torso.floor_heights - torso.pelvis[:, 2], 0))
            torso.shift(limited(np.column_stack([offsets[:, :2], rise]), 3 * MAX_SHIFT))
        self._misses += [(name, miss) for name in ("head", "hips") for miss in pins.misses(name, torso.joint(name))]

    def _aim(self, limb: Limb, bend: Bend, end_turn: Array) -> None:
        base, (first, _, last) = self._torso.base(limb), limb.joints
        aim_limb(self._figure, self._pose, limb, base, bend, end_turn)
        self._joints |= {first: base, last: base + limb.shape.span(bend)}
        self._misses += [(last, miss) for miss in self._pins.misses(last, self._joints[last])]

    def _only(self, part: str, under: Snapshots, arm_bones: dict[str, list[int]]) -> list[int]:
        """The part's bones. All others are put back where the animation under it has them."""
        figure = self._figure
        lower = {figure.carrier, figure.map.bones["hips"]}.union(
            *(figure.rig.lineage(leg.upper) for leg in figure.legs)
        )
        by_piece = arm_bones | {"back": [bone for bone in self._torso.bones if bone not in lower]}
        bones = list(dict.fromkeys(bone for piece in pieces(part) for bone in by_piece[piece]))
        others = {bone: under.placed(figure, bone) for bone in self._pose.keyed if bone not in bones}
        self._pose.follow(under.placed(figure, OBJECT), others)
        return bones

    def _basis(self, bone: int) -> Basis:
        figure, (rotation, location) = self._figure, self._pose.basis(bone)
        under_root = figure.map.bones.get("root") in figure.rig.lineage(bone)[:-1]
        location = location / (figure.scale * (figure.root_scale if under_root else 1))
        every_frame = Basis(np.broadcast_to(rotation, (self._count, 3, 3)), np.broadcast_to(location, (self._count, 3)))
        return self._kept.basis(bone, every_frame)

    def _object_matrices(self) -> Array:
        on_stage = np.broadcast_to(affine(*self._placement), (self._count, 4, 4))
        return np.linalg.inv(self._figure.stage_from_world) @ on_stage @ self._figure.stage_from_rest
