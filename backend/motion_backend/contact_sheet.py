"""Draws takes as rows of stick figures, for judging motion by eye."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from blender_motion.core import rotations, skeleton
from blender_motion.core.arrays import Array
from blender_motion.core.take import Take

_CELL = (104, 150)
_PIXELS_PER_METRE = 64
_OVERSAMPLING = 2
_COLOURS = {"left": "#1f6fd0", "right": "#d8452b"}


def save_contact_sheet(rows: list[tuple[str, Take]], path: Path, columns: int = 12) -> None:
    """One row a take: evenly spaced poses, left limbs blue and right red, then the hips' path from above."""
    width, height = (_OVERSAMPLING * side for side in _CELL)
    sheet = Image.new("RGB", (width * (columns + 1), height * len(rows)), "white")
    draw = ImageDraw.Draw(sheet)
    for row, (title, take) in enumerate(rows):
        floor = height * (row + 0.92)
        draw.line([0, floor, width * columns, floor], "#bbbbbb", _OVERSAMPLING)
        side = take.world_rotations[0, 0, :, 0]
        view = rotations.about_z(0.95 - np.arctan2(side[1], side[0]))
        for column, frame in enumerate(np.linspace(0, len(take) - 1, columns).round().astype(int)):
            _draw_pose(draw, take[frame : frame + 1], view, np.array([width * (column + 0.5), floor]))
        path_xy = (take.hips - take.hips[0])[:, :2] * [1, -1]
        path_xy = (path_xy - path_xy.mean(0)) / max(2.0, np.ptp(path_xy, axis=0).max()) * 0.8 * width
        draw.line((path_xy + np.array([width * (columns + 0.5), height * (row + 0.55)])).ravel().tolist(), "black", 3)
        travel = np.linalg.norm(take.hips[-1, :2] - take.hips[0, :2])
        label = f"{title}  ({len(take) / skeleton.FPS:.1f} s, {travel:.1f} m)"
        draw.text((6, height * row + 2), label, "black", font_size=13 * _OVERSAMPLING)
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.reduce(_OVERSAMPLING).save(path, "PNG")


def _draw_pose(draw: ImageDraw.ImageDraw, pose: Take, view: Array, origin: Array) -> None:
    def pixels(point: Array) -> list[float]:
        seen = view @ (point - pose.hips[0] * [1, 1, 0])
        return list(origin + seen[[0, 2]] * [1, -1] * _PIXELS_PER_METRE * _OVERSAMPLING)

    positions, turned = pose.positions[0], pose.world_rotations[0]
    bones = [(joint, positions[parent], positions[joint]) for joint, parent in enumerate(skeleton.PARENTS) if joint]
    bones += [(foot, positions[foot], positions[foot] + turned[foot] @ skeleton.SOLE[1]) for foot in skeleton.FEET]
    for joint, start, end in bones:
        colour = _COLOURS.get(skeleton.NAMES[joint].partition("_")[0], "#333333")
        draw.line(pixels(start) + pixels(end), colour, 3 * _OVERSAMPLING)
    head = skeleton.JOINT["head"]
    x, y = pixels(positions[head] + turned[head] @ (0.07 * skeleton.UP))
    draw.circle((x, y), 0.085 * _PIXELS_PER_METRE * _OVERSAMPLING, "#333333")
