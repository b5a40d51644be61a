import bpy
import numpy as np
import pytest

from blender_motion import api, ui
from blender_motion.ui.mapping import PRESETS
from blender_motion.ui.session import session
from tests.support import measures, rigs, scenes
from tests.support.model import settle

ops = bpy.ops.motion_prior


@pytest.fixture
def settings(mannequin):
    mannequin.motion_prior.first_prompt = "walk"
    return mannequin.motion_prior


def ranges(settings):
    return [(strip.start, strip.end) for strip in settings.strips]


def generate():
    ops.generate()
    settle()
    assert not session.error


def test_strips_are_added_split_duplicated_and_deleted(scene, settings):
    ops.add_strip(prompt="jump")
    assert ranges(settings) == [(1, 96), (97, 192)]
    scene.frame_set(120)
    ops.split_strip()
    ops.duplicate_strip()
    assert ranges(settings) == [(1, 96), (97, 119), (120, 192), (193, 265)]
    ops.delete_strip()
    assert [strip.prompt for strip in settings.strips] == ["walk", "jump", "jump"]


def test_a_pasted_script_becomes_a_row_at_natural_lengths(settings):
    ops.paste_script(text="\ufeff1. jump\r\n\r\n- get up from the floor \r\n")
    settle()
    (_, _), (start, jump_end), (next_start, end) = ranges(settings)
    assert [strip.prompt for strip in settings.strips][1:] == ["jump", "get up from the floor"]
    assert (start, next_start) == (97, jump_end + 1) and jump_end - start < end - next_start


def test_fit_strips_to_path_changes_only_those_that_travel(settings):
    ops.add_strip(prompt="wave")
    settings.path = scenes.curve_through(scenes.s_curve(15))
    ops.fit_to_path()
    settle()
    walk, wave = (end - start + 1 for start, end in ranges(settings))
    assert 0.9 < 15 / (walk / 24) < 1.7 and wave == 96


def test_generate_is_one_undo_step_for_both_characters(settings):
    settings.partner = rigs.build()
    settings.partner.location.y, settings.strips[0].prompt = -2, "talk"
    bpy.context.view_layer.objects.active = settings.id_data
    bpy.ops.ed.undo_push(message="Before")
    generate()
    assert len(bpy.data.actions) == 2
    bpy.ops.ed.undo()
    assert not bpy.data.actions
    bpy.ops.ed.redo()
    assert all(bpy.data.objects[name].animation_data.action for name in ("Mannequin", "Rig"))


def test_redo_strip_keeps_the_one_before(mannequin, settings):
    ops.add_strip(prompt="dance")
    generate()
    before = measures.joints(mannequin, range(1, 193))["left_hand"]
    ops.redo_strip()
    settle()
    change = np.abs(measures.joints(mannequin, range(1, 193))["left_hand"] - before).max(1)
    assert change[:96].max() < 1e-4 < 0.1 < change[96:].max()


def test_one_variation_is_kept_and_remembers_what_made_it(mannequin, settings):
    settings.variation_count, settings.seed = 3, 10
    generate()
    ops.play_variation(index=2)
    ops.keep_variation()
    assert bpy.data.actions[:] == [mannequin.animation_data.action] and settings.seed == 12
    settings.strips[0].prompt, settings.seed = "run", 0
    ops.restore_recipe()
    assert (settings.strips[0].prompt, settings.seed) == ("walk", 12)


@pytest.mark.parametrize("upset", ["cancel", "undo", "delete", "load", "rename"])
def test_whatever_happens_mid_job_leaves_no_keys_and_no_stuck_job(mannequin, settings, upset):
    bpy.ops.ed.undo_push(message="One")
    bpy.ops.ed.undo_push(message="Two")
    ops.generate()
    {
        "cancel": ops.cancel,
        "undo": bpy.ops.ed.undo,
        "delete": lambda: bpy.data.objects.remove(mannequin),
        "load": lambda: bpy.ops.wm.read_homefile(use_empty=True),
        "rename": lambda: setattr(mannequin.data.bones["hips"], "name", "other"),
    }[upset]()
    settle()
    assert not bpy.data.actions and session.task is None
    assert bool(session.error) == (upset in ("delete", "rename"))
    assert api.generate(api.add_mannequin(), [api.Strip("walk", 1, 9)])


def test_saving_mid_job_does_not_disturb_it(mannequin, settings, tmp_path):
    ops.generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "año 动画.blend"))
    settle()
    assert mannequin.animation_data.action.name == "walk"


def test_a_mapping_is_corrected_saved_and_loaded_on_another_rig(settings):
    ops.find_bones()
    settings.bones["left_toe"].bone = ""
    ops.save_mapping(preset="../no toe: 趾")
    assert PRESETS.names() == ["../no toe: 趾"]
    assert ops.save_mapping(preset="../no toe: 趾") == {"CANCELLED"}
    other = api.add_mannequin()
    ops.load_mapping(preset="../no toe: 趾")
    assert "left_toe" not in api.bone_map(other) and "right_toe" in api.bone_map(other)
    PRESETS.path("../no toe: 趾").unlink()


def test_every_control_has_a_tooltip():
    hidden = {"rna_type", "name", "format", "colour", "found", "action"}
    for kind in ui._CLASSES:
        if issubclass(kind, bpy.types.Operator):
            assert kind.bl_description, kind
        elif issubclass(kind, bpy.types.PropertyGroup):
            bare = [p.identifier for p in kind.bl_rna.properties if not p.description and p.type != "COLLECTION"]
            assert set(bare) <= hidden, kind
