"""Reads a BVH file as a rig and its poses.

The readers on PyPI refuse joints with six channels, or take a file that was cut short for a whole one.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from blender_motion.core import rotations
from blender_motion.core.arrays import Array, length
from blender_motion.core.errors import MotionError
from blender_motion.retarget.figure import affine
from blender_motion.retarget.rig import OBJECT, Bone, Rig

from .text import read_text

_HEADER = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)
_STATEMENT = re.compile(r"\b(ROOT|JOINT|End Site|OFFSET|CHANNELS)\b([^\r\n{}]*)|[{}]", re.IGNORECASE)


@dataclass(frozen=True)
class Recording:
    rig: Rig
    matrices: Array  # (frames, bones, 4, 4) in the file's own axes and units
    fps: float


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)
    end: Array | None = None


def read_bvh(path: Path) -> Recording:
    text = read_text(path)
    if not (header := _HEADER.search(text)):
        raise MotionError("it has no MOTION section with Frames and Frame Time")
    try:
        joints = _hierarchy(text[: header.start()])
        values, frame_seconds = np.array(text[header.end() :].split(), float), float(header[2])
    except (ValueError, IndexError) as error:
        raise MotionError(f"it is not valid BVH ({error})") from error
    frames, width = int(header[1]), sum(len(joint.channels) for joint in joints)
    if not width or len(values) != frames * width:
        raise MotionError(f"it announces {frames} frames of {width} values, but holds {len(values)} values")
    if frames < 2 or not np.isfinite(values).all() or not 1e-3 <= frame_seconds <= 1:
        raise MotionError("it needs two frames or more, finite values, and a frame time of 0.001 to 1 s")
    rig = Rig(path.name, _bones(joints))
    axes = np.array([bone.rest for bone in rig.bones]) * [1, 1, 1, 0] + np.diag([0, 0, 0, 1])
    fps = 1 / frame_seconds
    return Recording(
        rig,
        _posed(joints, values.reshape(frames, width)) @ axes,
        round(fps) if abs(fps / round(fps) - 1) < 5e-4 else fps,
    )


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    inside, in_end_site = [OBJECT], False
    for statement in _STATEMENT.finditer(text):
        word, rest = (statement[1] or statement[0]).upper(), (statement[2] or "").strip()
        if word in ("ROOT", "JOINT"):
            joints.append(_Joint(rest, inside[-1]))
            inside.append(len(joints) - 1)
        elif word == "OFFSET":
            setattr(joints[inside[-1]], "end" if in_end_site else "offset", np.array(rest.split(), float).reshape(3))
        elif word == "CHANNELS":
            joints[inside[-1]].channels = rest.lower().split()[1:]
        elif word == "}" and not in_end_site:
            inside.pop()
        in_end_site = word == "END SITE" or (in_end_site and word != "}")
    if inside != [OBJECT]:
        raise ValueError("its braces do not match")
    if odd := [
        name for joint in joints for name in joint.channels if not re.fullmatch("[xyz](position|rotation|scale)", name)
    ]:
        raise ValueError(f"there is no channel {odd[0]}")
    return joints


def _bones(joints: list[_Joint]) -> tuple[Bone, ...]:
    bones: list[Bone] = []
    for number, joint in enumerate(joints):
        head = joint.offset + (0 if joint.parent == OBJECT else bones[joint.parent].rest[:3, 3])
        onward = [child.offset for child in joints if child.parent == number] + [joint.end] * (joint.end is not None)
        along = np.mean(np.array(onward or [joint.offset]), axis=0)
        axes = rotations.between(np.array([0.0, 1, 0]), along) if along.any() else np.eye(3)
        bones.append(Bone(joint.name, joint.parent, affine(axes, head), float(length(along))))
    return tuple(bones)


def _posed(joints: list[_Joint], values: Array) -> Array:
    """(frames, joints, 4, 4). Position channels stand in the offset's place, as Blender reads them."""
    columns, matrices = iter(values.T), list[Array]()
    for joint in joints:
        turn, offset = np.eye(3), np.tile(joint.offset, (len(values), 1))
        for channel, column in zip(joint.channels, columns, strict=False):
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                offset[:, axis] = column
            elif channel.endswith("rotation"):
                turn = turn @ rotations.from_vectors(np.radians(column)[:, None] * np.eye(3)[axis])
        local = affine(turn, offset)
        matrices.append(local if joint.parent == OBJECT else matrices[joint.parent] @ local)
    return np.stack(matrices, 1)
