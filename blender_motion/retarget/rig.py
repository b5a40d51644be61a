"""An armature as plain data. Bones are referred to by index, and positions are in the armature's space."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.arrays import Array, length

OBJECT = -1  # stands for the armature object where a bone's index is expected


@dataclass(frozen=True)
class Constraint:
    kind: str  # Blender's name for the type
    target: int
    influence: float = 1.0
    local: bool = False
    head_tail: float = 0.0
    pole: int | None = None


@dataclass(frozen=True)
class Bone:
    name: str
    parent: int
    rest: Array  # (4, 4)
    length: float
    basis: Array = field(default_factory=lambda: np.eye(4))  # its pose, which holds unless we key it
    deforms: bool = True
    connected: bool = False
    inherits_rotation: bool = True
    local_location: bool = True
    animated: bool = False
    constraints: tuple[Constraint, ...] = ()


@dataclass(frozen=True)
class Rig:
    name: str
    bones: tuple[Bone, ...]
    world: Array = field(default_factory=lambda: np.eye(4))
    skin_points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # a sample of the meshes at rest
    skin_bones: Array = field(default_factory=lambda: np.zeros(0, int))  # the bone that moves each point most

    @cached_property
    def index(self) -> dict[str, int]:
        return {bone.name: index for index, bone in enumerate(self.bones)}

    @cached_property
    def heads(self) -> Array:
        return np.array([bone.rest[:3, 3] for bone in self.bones])

    @cached_property
    def tails(self) -> Array:
        return self.heads + np.array([bone.rest[:3, 1] * bone.length for bone in self.bones])

    @cached_property
    def parents(self) -> list[int]:
        """What carries each bone: its parent, or else the target of a constraint that acts as one."""
        return [
            next((c.target for c in bone.constraints if c.kind in ("ARMATURE", "CHILD_OF")), OBJECT)
            if bone.parent == OBJECT
            else bone.parent
            for bone in self.bones
        ]

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.bones]
        for bone, parent in enumerate(self.parents):
            if parent != OBJECT:
                children[parent].append(bone)
        return children

    def lineage(self, bone: int) -> list[int]:
        """From the topmost ancestor down to the bone itself."""
        line = [bone]
        while (parent := self.parents[line[-1]]) != OBJECT and parent not in line:
            line.append(parent)
        return line[::-1]

    def between(self, ancestor: int, bone: int) -> list[int]:
        """The bones strictly between the two, downward. None if they are not related so."""
        line = self.lineage(bone)
        return line[line.index(ancestor) + 1 : -1] if ancestor in line else []

    def limb_points(self, upper: int, lower: int, end: int | None) -> Array:
        """(3, 3) a limb's joints. With no end bone, the last is among the lower bone's children, or at its tail."""
        first, middle = self.heads[upper], self.heads[lower]
        if end is not None:
            return np.array([first, middle, self.heads[end]])
        # A tail is often an importer's guess, of any length.
        for points in (self.heads[self.children[lower]], self.tails[[lower]]):
            if len(beyond := points[length(points - middle) > 0.5 * length(middle - first)]):
                return np.array([first, middle, beyond.mean(0)])
        return np.array([first, middle, 2 * middle - first])

    def common_ancestor(self, *bones: int) -> int | None:
        shared = [level[0] for level in zip(*map(self.lineage, bones), strict=False) if len(set(level)) == 1]
        return shared[-1] if shared else None

    def descendants(self, bone: int) -> list[int]:
        found = [bone]
        for member in found:
            found += [child for child in self.children[member] if child != bone]
        return found[1:]
