"""Scripting. Every call blocks and works in background mode; docs/scripting.md is the reference."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import bpy
from bpy.types import Action, Object

from .core.errors import MotionError
from .pipeline.job import Job
from .pipeline.request import Pin, Request, Strip
from .retarget.mapping import map_bones
from .scene import mannequin
from .scene.armature import read_rig, require_armature
from .ui.properties import settings_of

__all__ = ["MotionError", "Pin", "Strip", "add_mannequin", "bone_map", "generate", "generate_variations"]

_log = logging.getLogger("motion_prior")


def generate(armature: Object, strips: Sequence[Strip], **options: Any) -> Action:
    """Keys the strips on the armature as a new action, which then plays. `options` are the fields of `Request`."""
    return generate_variations(armature, strips, 1, **options)[0]


def generate_variations(armature: Object, strips: Sequence[Strip], count: int, **options: Any) -> list[Action]:
    """One action for each of `count` consecutive seeds. The first plays."""
    keywords = [field.name for field in fields(Request)][2:-1]
    if unknown := [name for name in options if name not in keywords]:
        raise MotionError(f"There is no option {unknown[0]!r}. The options are {', '.join(keywords)}.")
    options.setdefault("bones", settings_of(require_armature(armature)).corrected_bones())
    job = Job(Request(armature, strips, variations=count, **options))
    try:
        actions = job.finish()
    finally:
        job.call.cancel()
    for note in job.notes:
        _log.warning(note)
    assert bpy.context.view_layer
    bpy.context.view_layer.update()
    return actions


def bone_map(armature: Object, bones: Mapping[str, str] | None = None) -> dict[str, str]:
    """Joint name -> bone name, with the panel's corrections or else with `bones`. Joints that it lacks are left out."""
    corrections = settings_of(require_armature(armature)).corrected_bones() if bones is None else bones
    assert bpy.context.view_layer
    bpy.context.view_layer.update()
    rig = read_rig(armature)
    return map_bones(rig, corrections).names(rig)


def add_mannequin() -> Object:
    """Adds a skinned character at the 3D cursor, and returns its armature."""
    return mannequin.add_mannequin(bpy.context)
