"""Fixtures for tests that use bpy."""

import bpy
import pytest

import blender_motion
from blender_motion import api
from blender_motion.ui.session import session


@pytest.fixture(autouse=True)
def scene():
    """Empty, at 24 frames a second."""
    blender_motion.register()
    session.cancel()
    bpy.ops.wm.read_homefile(use_empty=True)
    session.error, session.notes = "", ()
    return bpy.context.scene


@pytest.fixture
def mannequin(scene):
    return api.add_mannequin()
