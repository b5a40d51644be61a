"""From a Take to the rig's bone channels."""

from dataclasses import dataclass, replace

import numpy as np

from ..core import rotations, skeleton
from ..core.arrays import Array, envelope, length, smooth, smoothstep, spread, spread_smoothly, unit
from ..core.root import Root, direction_of
from ..core.skeleton import JOINT, UP
from ..core.take import Take
from . import trunk
from .feet import Foot, plant
from .figure import Figure, Limb, affine, rotation_part
from .ground import Ground
from .limb import Bend
from .limb_bones import aim_limb, aim_toes
from .parts import pieces
from .pins import MAX_SHIFT, Pin, Pins, lean_toward, limited
from .pose import Basis, Placed, Pose
from .reverse import PELVIS_FROM_HIPS, Snapshots, read_take
from .rig import OBJECT

ROOT_MOTIONS = ("auto", "root", "hips", "object", "in_place")
BLEND_SECONDS = 0.35  # over which the motion meets a kept pose
EASY_STRAIGHTNESS = 0.985  # of the leg's length; straighter than this, a knee pops
MAX_CROUCH = 0.15
SOFT_REACH = 0.02
HAND_LENGTH = 0.17
_ABOVE_HIPS = slice(JOINT["spine"], JOINT["left_thigh"])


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
    def __init__(self, figure: Figure, take: Take, direction: Direction) -> None:
        self._figure, self._direction, self._fps, self._count = figure, direction, direction.fps, len(take)
        self._kept = np.zeros(0, int) if direction.kept is None else direction.kept.frames
        self._pins = Pins(figure, direction.pins, direction.fps)
        self._heights = np.zeros(len(take))
        if direction.ground:
            self._heights = direction.ground.heights(direction.ground.distances)
        self._take = self._meeting_kept(take)
        self._root = Root.under(self._take, direction.fps)
        self._misses: list[tuple[str, float]] = []
        self._joints: dict[str, Array] = {}

    def solve(self) -> Solution:
        figure, take = self._figure, self._take
        self._pose = self._travelling_pose()
        self._pelvis = (
            take.hips + take.world_rotations[:, 0] @ PELVIS_FROM_HIPS + figure.lift(take.hips[:, 2])[:, None] * UP
        )
        self._aim_trunk(take.world_rotations)
        self._arrive()
        standing = self._pelvis
        bends = [self._model_bend(leg) for leg in figure.legs]
        feet = [self._planted_foot(side, bend) for side, bend in enumerate(bends)]
        floor_lift = envelope(trunk.depth_below_floor(figure, self._pose, self._trunk), self._fps / 12)
        self._shift((floor_lift + self._heights)[:, None] * UP)
        self._crouch_to_reach(feet, bends)
        self._lift_knees(feet, bends)
        if self._direction.part:
            self._shift(standing - self._pelvis)
        if self._direction.pins:
            self._go_to_pins(feet, bends)
        for leg, bend, foot in zip(figure.legs, bends, feet, strict=True):
            base = self._base(leg)
            span = foot.ankle - base
            held = np.union1d(np.flatnonzero(foot.planted), self._kept)
            softness = 1 - spread(held, np.ones(len(held)), self._count, self._fps / 8)
            excess = length(span) - _easy_reach(leg, bend)
            excess = np.maximum(excess, 0) * (1 - softness) + _soft_excess(excess) * softness
            drawn_in = unit(span) * excess[:, None] * (leg.joints[2] not in self._pins)
            self._aim(leg, base, leg.shape.reach(span - drawn_in, bend), foot.turn)
            aim_toes(figure, self._pose, leg, foot.toe_turn)
        lower = {
            figure.carrier,
            figure.map.bones["hips"],
            *(bone for leg in figure.legs for bone in figure.rig.lineage(leg.upper)),
        }
        by_piece = {"back": [bone for bone in self._trunk if bone not in lower]}
        for arm in figure.arms:
            before = len(self._pose.keyed)
            self._aim_arm(arm)
            clavicle = figure.map.bones.get(f"{arm.side}_clavicle")
            by_piece[arm.side] = self._pose.keyed[before:] + ([] if clavicle is None else [clavicle])
        bones = self._pose.keyed
        if self._direction.part:
            part, under = self._direction.part
            bones = list(dict.fromkeys(bone for piece in pieces(part) for bone in by_piece[piece]))
            self._pose.follow(
                under.placed(figure, OBJECT), {b: under.placed(figure, b) for b in self._pose.keyed if b not in bones}
            )
        return Solution(self._bases(bones), self._object_matrices(), self._misses, self._joints)

    def _meeting_kept(self, take: Take) -> Take:
        if self._direction.kept is None:
            return take
        kept = read_take(self._figure, self._direction.kept)
        turns = rotations.to_vectors(kept.world_rotations @ rotations.inverse(take.world_rotations[self._kept]))
        # The further the arms and trunk have to go, the longer they get. Legs have their steps to keep.
        eased, above = self._blended(turns), turns[:, _ABOVE_HIPS]
        eased[:, _ABOVE_HIPS] = self._blended(above, BLEND_SECONDS * max(1, 1.5 * length(above).max()))
        shift = self._blended(kept.hips - self._heights[self._kept, None] * UP - take.hips[self._kept])
        return Take(rotations.from_vectors(eased) @ take.world_rotations, take.hips + shift, take.contacts)

    def _blended(self, at_kept: Array, seconds: float = BLEND_SECONDS) -> Array:
        return spread_smoothly(self._kept, at_kept, self._count, seconds * self._fps)

    def _travelling_pose(self) -> Pose:
        """A pose with the object and the bones above the carrier placed: whichever of them takes the travel moves."""
        figure, mode = self._figure, self._direction.root_motion
        root = figure.map.bones.get("root")
        travel = Placed(rotations.about_z(self._root.headings), self._root.positions + self._heights[:, None] * UP)
        placement = figure.placement(figure.rig.world)
        still = Placed(rotation_part(placement), placement[:3, 3])
        moved = Placed(travel.turn @ still.turn, travel.head + travel.turn @ still.head)
        self._placement = self._meeting(OBJECT, moved if mode == "object" else still, mode == "object")
        # In place, the travel goes to an object that is never keyed.
        pose = Pose(figure, Placed(still.turn, still.head + travel.head) if mode == "in_place" else self._placement)
        for bone in figure.rig.lineage(figure.carrier)[:-1]:
            if bone == root and mode in ("auto", "root"):
                pose.aim(
                    bone,
                    *self._meeting(bone, Placed(travel.turn, travel.head + travel.turn @ figure.heads[bone]), True),
                )
            elif bone == root or not (figure.map.control_rig or figure.rig.bones[bone].constraints):
                parent = figure.rig.parents[bone]
                pose.aim(
                    bone,
                    *self._meeting(bone, Placed(pose[parent].turn, pose.carried(parent, figure.heads[bone])), False),
                )
        return pose

    def _meeting(self, bone: int, placed: Placed, travels: bool) -> Placed:
        """The placement, adjusted to be the kept one at kept frames. One that does not travel stays where it is put."""
        if self._direction.kept is None:
            return placed
        turn, head = np.broadcast_to(placed.turn, (self._count, 3, 3)), np.broadcast_to(placed.head, (self._count, 3))
        kept = self._direction.kept.placed(self._figure, bone)
        change = np.hstack(
            [rotations.to_vectors(kept.turn @ rotations.inverse(turn[self._kept])), kept.head - head[self._kept]]
        )
        held = np.column_stack([np.interp(np.arange(self._count), self._kept, column) for column in change.T])
        change = self._blended(change, 1.0) if travels else held
        return Placed(rotations.from_vectors(change[:, :3]) @ turn, head + change[:, 3:])

    def _aim_trunk(self, world_rotations: Array) -> None:
        figure, self._rotations = self._figure, world_rotations
        turns = trunk.turns(figure, world_rotations, rotations.about_z(self._root.headings))
        for arm in figure.arms:
            if (clavicle := figure.map.bones.get(f"{arm.side}_clavicle")) is not None:
                raised = _raised_clavicle(world_rotations, arm)
                turns |= dict.fromkeys(
                    [clavicle, *(b for b in figure.rig.between(clavicle, arm.upper) if b in turns)], raised
                )
        self._trunk, self._carrier_turn = list(turns), turns[figure.carrier]
        for bone, turn in turns.items():
            self._pose.aim(bone, turn)
        self._carrier_head = np.zeros((self._count, 3))
        self._pose.aim(figure.carrier, self._carrier_turn, self._carrier_head)
        self._carrier_head = -np.mean([self._base(leg) for leg in figure.legs], axis=0)
        self._shift(np.zeros(3))

    def _shift(self, offset: Array) -> None:
        self._pelvis = self._pelvis + offset
        self._pose.aim(self._figure.carrier, self._carrier_turn, self._carrier_head + self._pelvis)

    def _base(self, limb: Limb) -> Array:
        """Where the limb starts once it is keyed, which clears any location that its first bone has now."""
        return self._pose.carried(self._figure.rig.parents[limb.upper], limb.points[0])

    def _joint(self, name: str) -> Array:
        bones = self._figure.map
        return self._pose[bones.witness(name)].head if name in bones.bones else self._pelvis

    def _model_bend(self, limb: Limb) -> Bend:
        return limb.model.bend(*(self._rotations[:, JOINT[name]] for name in limb.joints[:2]))

    def _arrive(self) -> None:
        if self._direction.line is not None:  # a wide or tall pelvis sways further from the path than the model's
            nearer = limited(0.3 * (self._direction.line - self._joint("hips")) * [1, 1, 0], 0.015)
            self._shift(nearer - self._blended(nearer[self._kept]))
        if self._direction.arrival:
            frame, point = self._direction.arrival
            miss = (point - self._joint("hips")[frame]) * [1, 1, 0]
            if length(miss) < 0.3:
                self._shift(smoothstep((np.arange(self._count) - frame) / (1.5 * self._fps) + 1)[:, None] * miss)

    def _planted_foot(self, side: int, bend: Bend) -> Foot:
        leg, take = self._figure.legs[side], self._take
        # Between the model's stride, and the one that the rig's own thigh and shin would make.
        ahead = (leg.shape.span(bend) - leg.model.span(bend)) * [1, 1, 0]
        # A short thigh would leave the foot further behind than the leg can reach.
        ahead = (ahead + smooth(ahead, self._fps / 2)) / 2 * (length(leg.shape.upper) > length(leg.model.upper))
        ankle = self._base(leg) + leg.model.span(bend) + ahead - self._blended(ahead[self._kept])
        contact = take.contacts[:, side] * (take.hips[:, 2] > 0.25)
        if len(self._kept) and self._count > 1:  # where the body halts on a kept pose, so do the feet
            halts = self._kept[length(self._root.channels()[self._kept, 1:]) * self._fps / skeleton.FPS < 0.45]
            contact = np.maximum(
                contact,
                spread(
                    halts, ankle[halts, 2] < self._figure.soles[side].ankle_height + 0.02, self._count, self._fps / 4
                ),
            )
        foot = plant(
            ankle,
            take.world_rotations[:, skeleton.FEET[side]],
            contact,
            self._figure.soles[side],
            self._kept,
            self._fps,
        )
        if self._direction.ground:
            foot = self._direction.ground.carry(foot)
        name = leg.joints[2]
        turn = self._pins.turned(name, foot.turn)
        toe_turn = turn @ rotations.inverse(foot.turn) @ foot.toe_turn
        return replace(foot, ankle=foot.ankle + self._pins.offsets(name, foot.ankle), turn=turn, toe_turn=toe_turn)

    def _crouch_to_reach(self, feet: list[Foot], bends: list[Bend]) -> None:
        """Lowers the hips, smoothly, wherever a planted leg would otherwise lock straight."""
        drops = []
        for leg, foot, bend in zip(self._figure.legs, feet, bends, strict=True):
            span = self._base(leg) - foot.ankle
            carries = (smooth(foot.planted * 1.0, self._fps / 24) > 0.2) | (leg.joints[2] in self._pins)
            height = np.sqrt(np.maximum(_easy_reach(leg, bend, self._fps / 8) ** 2 - length(span[:, :2]) ** 2, 0))
            drops.append(np.minimum(_soft_excess(span[:, 2] - height), MAX_CROUCH) * carries)
        drop = envelope(np.maximum(*drops), self._fps / 16)
        self._shift(-(drop - self._blended(drop[self._kept]))[:, None] * UP)

    def _lift_knees(self, feet: list[Foot], bends: list[Bend]) -> None:
        """Raises the hips where a long thigh would put a knee through the floor."""
        legs = zip(self._figure.legs, feet, bends, strict=True)
        knees = [
            (base := self._base(leg)) + leg.shape.reach(f.ankle - base, b).upper * length(leg.shape.upper)
            for leg, f, b in legs
        ]
        depth = skeleton.RADII[JOINT["left_shin"]] + self._heights - np.minimum(*knees)[:, 2]
        if depth.max() > 0:
            lift = envelope(np.maximum(depth, 0), self._fps / 12)
            self._shift((lift - self._blended(lift[self._kept]))[:, None] * UP)

    def _go_to_pins(self, feet: list[Foot], bends: list[Bend]) -> None:
        figure, pins, world_rotations = self._figure, self._pins, self._rotations.copy()
        shoulders = [self._base(arm) for arm in figure.arms]
        lean = lean_toward(self._pelvis, np.mean(shoulders, axis=0), pins.shortfall(shoulders))
        lean = lean_toward(self._pelvis, self._joint("head"), pins.offsets("head", self._joint("head"))) @ lean
        world_rotations[:, _ABOVE_HIPS] = lean[:, None] @ world_rotations[:, _ABOVE_HIPS]
        for name in ("hips", "head"):
            world_rotations[:, JOINT[name]] = pins.turned(name, world_rotations[:, JOINT[name]])
        self._aim_trunk(world_rotations)
        for _ in range(2):
            self._shift(limited(pins.shortfall([self._base(arm) for arm in figure.arms]), MAX_SHIFT / 2))
            self._crouch_to_reach(feet, bends)
        for name in ("head", "hips"):
            offsets = pins.offsets(name, self._joint(name))
            rise = np.minimum(offsets[:, 2], np.maximum(figure.pelvis[2] + self._heights - self._pelvis[:, 2], 0))
            self._shift(limited(np.column_stack([offsets[:, :2], rise]), 3 * MAX_SHIFT))
        self._misses += [(name, miss) for name in ("head", "hips") for miss in pins.misses(name, self._joint(name))]

    def _aim_arm(self, arm: Limb) -> None:
        like, base, name = self._model_bend(arm), self._base(arm), arm.joints[2]
        free = base + arm.shape.span(like)
        wrist = trunk.outside_body(self._figure, free, self._pelvis, self._rotations[:, JOINT["spine"]], self._trunk)
        wrist[:, 2] = np.maximum(wrist[:, 2], self._heights + skeleton.RADII[JOINT[name]])
        wrist = base + unit(wrist - base) * np.minimum(length(wrist - base), _easy_reach(arm, like))[:, None]
        wrist -= self._blended((wrist - free)[self._kept])
        bend = arm.shape.reach(wrist + self._pins.offsets(name, wrist) - base, like)
        hand = self._rotations[:, JOINT[name]] @ (arm.model.lower_frame @ arm.shape.lower_frame.T)
        hand = rotations.between(like.lower, bend.lower) @ hand
        height = (base + arm.shape.span(bend))[:, 2] - self._heights
        hand = _off_the_floor(hand @ unit(arm.shape.lower), height, self._root.headings) @ hand
        self._aim(arm, base, bend, self._pins.turned(name, hand))

    def _aim(self, limb: Limb, base: Array, bend: Bend, end_turn: Array) -> None:
        aim_limb(self._figure, self._pose, limb, base, bend, end_turn)
        first, _, last = limb.joints
        self._joints |= {first: base, last: base + limb.shape.span(bend)}
        self._misses += [(last, miss) for miss in self._pins.misses(last, self._joints[last])]

    def _bases(self, bones: list[int]) -> dict[int, Basis]:
        figure, kept, bases = self._figure, self._direction.kept, {}
        root = figure.map.bones.get("root")
        for bone in bones:
            rotation, location = self._pose.basis(bone)
            units = figure.scale * (figure.root_scale if root in figure.rig.lineage(bone)[:-1] else 1)
            rotation = np.broadcast_to(rotation, (self._count, 3, 3))
            location = np.broadcast_to(location / units, (self._count, 3))
            if kept is not None:  # what little still differs from a kept pose is blended in channel by channel
                left = rotations.inverse(rotation[self._kept]) @ rotation_part(kept.bases[:, bone])
                rotation = rotation @ rotations.from_vectors(self._blended(rotations.to_vectors(left)))
                location = location + self._blended(kept.bases[:, bone, :3, 3] - location[self._kept])
            bases[bone] = Basis(rotation, location)
        return bases

    def _object_matrices(self) -> Array:
        on_stage = np.broadcast_to(affine(*self._placement), (self._count, 4, 4))
        return np.linalg.inv(self._figure.stage_from_world) @ on_stage @ self._figure.stage_from_rest


def _soft_excess(values: Array) -> Array:
    """The part above zero, with the corner rounded: a knee would show it."""
    return np.where(values > SOFT_REACH, values, np.maximum(values + SOFT_REACH, 0) ** 2 / (4 * SOFT_REACH))


def _easy_reach(limb: Limb, like: Bend, sigma_frames: float = 0) -> Array:
    """How long the limb may get: nearly straight, or as straight as the model has it."""
    return np.maximum(EASY_STRAIGHTNESS * limb.shape.length, smooth(length(limb.shape.span(like)), sigma_frames))


def _off_the_floor(along: Array, wrist_height: Array, headings: Array) -> Array:
    """(frames, 3, 3) what bends a hand that points `along` up, and forward, until its fingers clear the floor."""
    lowest = -np.clip((wrist_height - skeleton.RADII[skeleton.HANDS[0]]) / HAND_LENGTH, 0, 1)
    rise = np.maximum(along[:, 2], lowest)
    level = unit(along * [1, 1, 0] + direction_of(headings) * (rise - along[:, 2])[:, None])
    return rotations.between(along, level * np.sqrt(np.maximum(1 - rise**2, 0))[:, None] + rise[:, None] * UP)


def _raised_clavicle(world_rotations: Array, arm: Limb) -> Array:
    """The model has no clavicles. A real one lifts once the arm nears the horizontal."""
    chest = world_rotations[:, JOINT["chest"]]
    along = rotations.rotate(rotations.inverse(chest), world_rotations[:, JOINT[arm.joints[0]]] @ unit(arm.model.upper))
    angle = 0.5 * smoothstep((along[:, 2] + 0.3) / 1.3) * (1 if arm.side == "left" else -1)
    return chest @ rotations.from_vectors(angle[:, None] * skeleton.FORWARD)
