"""What a release stored has to open whole in every later one. The samples are never written again."""

from pathlib import Path

import bpy
import pytest

from blender_motion import api
from blender_motion.api import Pin, Strip
from blender_motion.pipeline import styles
from blender_motion.ui.mapping import PRESETS
from blender_motion.ui.session import session
from tests.support import rigs

SAMPLES = Path(__file__).parent.parent / "samples"


@pytest.fixture
def saved_rig(scene):
    with bpy.data.libraries.load(str(SAMPLES / "format1.blend")) as (_, wanted):
        wanted.objects = ["Rig"]
    scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def test_settings_in_a_blend(saved_rig):
    request = saved_rig.motion_prior.request()
    assert request.strips == [
        Strip("walk", 1, 48, 0, 1.5, "sad", 0.25),
        Strip("wave 👋", 49, 96, 1, blend_weight=pytest.approx(0.4), style="mine", style_weight=0.5),
    ]
    assert request.pins == [Pin("left_hand", bpy.data.objects["Handle"], 80, 90, rotation=True)]
    assert (request.path.name, request.seed, request.prior, request.root_motion) == ("Path", 7, "morae", "hips")
    assert (request.keep_poses, request.bones) == ([1], {"left_toe": ""})


def test_the_recipe_in_an_action(saved_rig):
    bpy.ops.motion_prior.restore_recipe()
    assert (saved_rig.motion_prior.strips[0].prompt, saved_rig.motion_prior.seed) == ("bow", 5)


def test_settings_from_a_newer_version_are_refused(saved_rig):
    saved_rig.motion_prior.format = 99
    assert bpy.ops.motion_prior.generate() == {"CANCELLED"} and "newer" in session.error


def test_a_recipe_from_a_newer_version_is_refused(saved_rig):
    saved_rig.animation_data.action["motion_prior"] = '{"format": 99}'
    assert bpy.ops.motion_prior.restore_recipe() == {"CANCELLED"} and "newer" in session.error
    assert len(saved_rig.motion_prior.strips) == 2


def test_a_preset():
    armature = rigs.build()
    PRESETS.write("sample", (SAMPLES / "format1.json").read_bytes())
    bpy.ops.motion_prior.load_mapping(preset="sample")
    PRESETS.path("sample").unlink()
    assert armature.motion_prior.corrected_bones() == {"left_toe": ""}


def test_a_style_of_older_weights(mannequin):
    styles.SHELF.write("sample", (SAMPLES / "format1.npz").read_bytes())
    style = styles.load("sample")
    assert [(example.text, len(example.take)) for example in style.examples] == [("limp", 24)]
    assert style.adapter("morae").values.tolist() == [0, 1, 2]
    api.relearn_style("sample", steps=1)
    assert api.generate(mannequin, [Strip("walk", 1, 24, style="sample")])
    styles.SHELF.path("sample").unlink()
