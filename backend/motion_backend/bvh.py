"""Writes a take as BVH, in the form that importers expect by default: Y up, facing +Z, in metres."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from blender_motion.core import skeleton
from blender_motion.core.arrays import Array, unit
from blender_motion.core.take import Take

_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def save_bvh(take: Take, path: Path) -> None:
    local = _Y_UP @ skeleton.to_local(take.world_rotations) @ _Y_UP.T
    angles = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_euler("YXZ").reshape(len(take), -1)
    rows = np.hstack([take.hips @ _Y_UP.T, np.degrees(np.unwrap(angles, axis=0))])
    header = ["HIERARCHY", *_hierarchy(0), "MOTION", f"Frames: {len(take)}", f"Frame Time: {1 / skeleton.FPS:.8f}"]
    with path.open("w", encoding="utf-8") as file:
        np.savetxt(file, rows, "%.4f", header="\n".join(header), comments="")


def _hierarchy(joint: int) -> list[str]:
    name = skeleton.NAMES[joint]
    channels = "3 " if joint else "6 Xposition Yposition Zposition "
    body = [_offset(skeleton.OFFSETS[joint]), f"CHANNELS {channels}Yrotation Xrotation Zrotation"]
    children = [child for child, parent in enumerate(skeleton.PARENTS) if parent == joint]
    body += [line for child in children for line in _hierarchy(child)]
    if not children:
        tip = skeleton.SOLE[1] if joint in skeleton.FEET else 0.16 * unit(skeleton.OFFSETS[joint])
        body += ["End Site", "{", "  " + _offset(tip), "}"]
    return [f"{'JOINT' if joint else 'ROOT'} {name}", "{", *(f"  {line}" for line in body), "}"]


def _offset(offset: Array) -> str:
    return "OFFSET " + " ".join(f"{value:.5f}" for value in _Y_UP @ offset)
