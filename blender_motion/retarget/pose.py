"""Poses a rig for all frames at once, as Blender would for one: parents, and the constraints that control rigs use."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..core import rotations
from ..core.arrays import Array
from ..core.rotations import inverse, rotate
from .figure import Figure, rotation_part
from .rig import OBJECT, Constraint

_COPIES_ROTATION = ("COPY_TRANSFORMS", "COPY_ROTATION")
_COPIES_LOCATION = ("COPY_TRANSFORMS", "COPY_LOCATION")


class Placed(NamedTuple):
    """A bone on the stage. Either array has frames first, or no such axis while it is the same in all."""

    turn: Array  # the rotation from its rest orientation
    head: Array


class Basis(NamedTuple):
    """A bone's own channels."""

    rotation: Array
    location: Array  # in stage units


class Pose:
    def __init__(self, figure: Figure, placement: Placed) -> None:
        """`placement` is the armature object's."""
        self._figure, self._bones = figure, figure.rig.bones
        self._placement, self._held = placement, rotation_part(np.array([bone.basis for bone in self._bones]))
        self._goals: dict[int, tuple[Array, Array | None]] = {}
        self._placed: dict[int, Placed] = {}
        self._asking: list[int] = []  # the bones being worked out, innermost last
        self._askers: dict[int, set[int]] = defaultdict(set)

    def aim(self, bone: int, turn: Array, head: Array | None = None) -> None:
        """Keys the bone so that it turns so, and goes to `head` if given. A bone that copies a control keys that."""
        self._goals[bone] = (turn, head)
        self._forget(bone)
        for constraint in self._bones[bone].constraints:
            leads = constraint.kind in _COPIES_ROTATION and constraint.influence == 1 and not constraint.local
            if leads and constraint.target not in self._goals:
                self.aim(constraint.target, turn, head if constraint.kind in _COPIES_LOCATION else None)

    def follow(self, placement: Placed, bones: dict[int, Placed]) -> None:
        """Puts the object and these bones back where existing animation has them."""
        self._placement = placement
        self._goals |= bones
        self._placed.clear()

    @property
    def keyed(self) -> list[int]:
        return list(self._goals)

    def __getitem__(self, bone: int) -> Placed:
        if bone == OBJECT:
            return self._placement
        if self._asking:
            self._askers[bone].add(self._asking[-1])
        if bone not in self._placed:
            # Stands in while the bone is worked out, which ends any cycle among constraints.
            self._placed[bone] = Placed(np.eye(3), self._figure.heads[bone])
            self._asking.append(bone)
            self._placed[bone] = self._evaluate(bone)
            self._asking.pop()
        return self._placed[bone]

    def _forget(self, bone: int) -> None:
        """Drops the bone's placement, and every one that was worked out from it."""
        self._placed.pop(bone, None)
        for asker in self._askers.pop(bone, ()):
            self._forget(asker)

    def carried(self, by: int, point: Array) -> Array:
        """Where a point of the rest pose goes when it moves with a bone."""
        turn, head = self[by]
        return head + turn @ (point - (0 if by == OBJECT else self._figure.heads[by]))

    def basis(self, bone: int) -> Basis:
        if self._asking:
            self._askers[bone].add(self._asking[-1])
        if bone not in self._goals:
            return Basis(self._held[bone], self._bones[bone].basis[:3, 3] * self._figure.scale)
        rest, (turn, head) = self._figure.rest_rotations[bone], self._goals[bone]
        origin, axes = self._origin(bone)
        location = np.zeros(3) if head is None else rotate(inverse(axes), head - origin.head)
        return Basis(rest.T @ inverse(origin.turn) @ turn @ rest, location)

    def _origin(self, bone: int) -> tuple[Placed, Array]:
        """The bone with its channels cleared, and the axes along which its location moves it."""
        data, rests = self._bones[bone], self._figure.rest_rotations
        parent = self._figure.rig.parents[bone]
        carried = self[parent].turn
        if data.local_location:
            axes = carried @ rests[bone]
        else:
            axes = carried @ (rotation_part(self._figure.stage_from_rest) if data.parent == OBJECT else rests[parent])
        turn = carried if data.inherits_rotation else self._placement.turn
        return Placed(turn, self.carried(parent, self._figure.heads[bone])), axes

    def _evaluate(self, bone: int) -> Placed:
        data, rest = self._bones[bone], self._figure.rest_rotations[bone]
        origin, axes = self._origin(bone)
        if bone in self._goals:
            turn, head = self._goals[bone]
            return Placed(turn, origin.head if head is None else head)
        rotation, location = self.basis(bone)
        for constraint in data.constraints:
            if constraint.local and constraint.kind in _COPIES_ROTATION:
                rotation = rotations.slerp(rotation, self.basis(constraint.target).rotation, constraint.influence)
        placed = Placed(origin.turn @ (rest @ rotation @ rest.T), origin.head + axes @ location * (not data.connected))
        for constraint in data.constraints:
            if not constraint.local:
                turn, head = self._constrained(bone, placed, constraint)
                if constraint.influence < 1:
                    turn = rotations.slerp(placed.turn, turn, constraint.influence)
                placed = Placed(turn, placed.head + (head - placed.head) * constraint.influence)
        return placed

    def _constrained(self, bone: int, placed: Placed, constraint: Constraint) -> Placed:
        figure, target, (turn, head) = self._figure, constraint.target, placed
        if constraint.kind not in (*_COPIES_ROTATION, *_COPIES_LOCATION, "DAMPED_TRACK", "STRETCH_TO"):
            return placed
        along = figure.heads[target] + (figure.tails[target] - figure.heads[target]) * constraint.head_tail
        point = self.carried(target, along)
        if constraint.kind in ("DAMPED_TRACK", "STRETCH_TO"):
            turn = rotations.between(turn @ figure.rest_rotations[bone][:, 1], point - head) @ turn
        if constraint.kind in _COPIES_ROTATION:
            turn = self[target].turn @ (figure.rest_rotations[target] @ figure.rest_rotations[bone].T)
        return Placed(turn, point if constraint.kind in _COPIES_LOCATION else head)
