"""Shows on the ground where each strip fell in the latest take."""

from collections.abc import Sequence
from typing import Any, cast

import bpy
import gpu
from bpy.types import SpaceView3D
from gpu_extras.batch import batch_for_shader

from .items import COLOURS
from .properties import settings_of
from .session import character, session

_handles: list[Any] = []


def draw_line(points: Sequence[Sequence[float]], colour: Sequence[float]) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", cast(Any, gpu.state.viewport_get())[2:])
    shader.uniform_float("lineWidth", 5)
    shader.uniform_float("color", (*colour, 1))
    batch_for_shader(shader, "LINE_STRIP", {"pos": points}).draw(shader)


def _draw() -> None:
    armature, space = character(bpy.context), bpy.context.space_data
    if (
        armature
        and armature.session_uid in session.trails
        and isinstance(space, SpaceView3D)
        and space.overlay.show_overlays
    ):
        first, trail = session.trails[armature.session_uid]
        for strip in settings_of(armature).strips:
            if len(points := trail[max(strip.start - first, 0) : max(strip.end - first + 2, 0)]) > 1:
                draw_line(points.tolist(), COLOURS[strip.colour % len(COLOURS)])


def attach() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def detach() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
