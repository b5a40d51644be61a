"""Draws progress, errors and notes."""

import textwrap
from typing import Any

from bpy.types import Context, UILayout

from ..client.backend import backend
from ..client.launch import log_path
from .session import session

_CHARACTER_PIXELS = 6.4


def draw_text(layout: UILayout, context: Context, text: str, icon: Any = "NONE") -> None:
    """Labels do not wrap by themselves."""
    assert context.region and context.preferences
    width = (context.region.width / (context.preferences.system.ui_scale or 1) - 80) / _CHARACTER_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for n, line in enumerate(textwrap.wrap(text, max(int(width), 12))):
        column.label(text=line, icon=icon if n == 0 or icon == "NONE" else "BLANK1", translate=False)


def draw_status(layout: UILayout, context: Context) -> None:
    if (task := session.task) and (task.label != "Live" or not backend.device):
        loading = task.changes_scene and not backend.device
        row = layout.row(align=True)
        row.progress(factor=task.work.progress, text="Loading the model" if loading else task.label)
        row.operator("motion_prior.cancel", text="", icon="X")
    if session.error:
        box = layout.box()
        draw_text(box, context, session.error, "ERROR")
        if log_path().exists() and log_path().stat().st_size:
            box.operator("motion_prior.open_log", icon="TEXT")
    for note in session.notes[:5]:
        draw_text(layout.box(), context, note, "INFO")
    if backend.device:
        layout.label(text=f"Runs on: {backend.device}")
