import json

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Euler

from blender_motion import api
from blender_motion.api import Strip
from tests.support import measures, model, rigs, scenes
from tests.support.shared import REAL_RIGS, shared

FRAMES = range(1, 73)


def walk(armature, **options):
    api.generate(armature, [Strip("walk", 1, 72)], **options)
    return measures.joints(armature, FRAMES)


def assert_walks_well(track):
    assert max(model.limb_errors(track, model.take_of("walk", 72)).values()) < 10
    assert measures.foot_slide(track) < 0.02
    assert 2.2 < np.linalg.norm(track["hips"][-1] - track["hips"][0]) / measures.size(track) < 5


def main_joints(names):
    return {
        joint: bone for joint, bone in names.items() if joint.endswith(rigs.LIMB_JOINTS) or joint in ("hips", "head")
    }


@pytest.mark.parametrize(
    "names",
    [
        *map(rigs.names_of, rigs.FAMILIES),
        *(rigs.names_of("mixamo", prefix) for prefix in ("mixamorig1:", "mixamorig_", 'a"b\\c')),
        {joint: name.upper() for joint, name in rigs.names_of("unreal").items()},
        {joint: f"Bone.{n:03}" for n, joint in enumerate(rigs.names_of("vrm"))},
        {
            joint: name.replace("Left", "L!").replace("Right", "Left").replace("L!", "Right")
            for joint, name in rigs.names_of("mixamo").items()
        },
    ],
    ids=lambda names: ascii(names["left_thigh"]),
)
def test_every_family_maps_and_walks_whatever_its_names_say(names):
    armature = rigs.build(names)
    before = armature.data.bones.keys()
    assert main_joints(api.bone_map(armature)) == main_joints(names)
    assert_walks_well(walk(armature))
    assert armature.data.bones.keys() == before


@pytest.mark.parametrize("file", REAL_RIGS)
def test_real_rigs(file):
    armature = scenes.import_rig(shared("rigs", file))
    right = json.loads(shared("rigs", "bones.json").read_text())[file]
    found = api.bone_map(armature)
    assert {
        joint: found.get(joint) for joint in right if joint.endswith(("thigh", "shin", "upper_arm", "forearm"))
    }.items() <= right.items()
    if armature.animation_data:
        armature.animation_data_clear()
    assert_walks_well(walk(armature))


def test_a_real_quadruped_is_refused():
    with pytest.raises(api.MotionError, match="not a humanoid.*leg"):
        api.bone_map(scenes.import_rig(shared("rigs", "Fox.glb")))


def test_a_rig_with_no_arms_is_refused():
    with pytest.raises(api.MotionError, match="not a humanoid.*arm"):
        api.bone_map(rigs.build(without=("clavicle", "upper_arm", "forearm", "hand")))


@pytest.mark.parametrize("without", [("neck", "clavicle"), ("hand", "toe"), ("spine",)])
def test_missing_bones_are_no_obstacle(without):
    assert_walks_well(walk(rigs.build(without=without)))


@settings(max_examples=15)
@given(
    leg=st.floats(0.35, 1.3),
    arm=st.floats(0.4, 0.75),
    heel=st.floats(0, 0.06),
    droop=st.floats(0, 80),
    roll=st.lists(st.floats(-180, 180), min_size=3, max_size=7),
    units=st.sampled_from([0.1, 1, 100]),
    twist=st.sampled_from(["", "chain", "side"]),
    root=st.booleans(),
    turn=st.floats(-3.14, 3.14),
    scale=st.floats(0.01, 10),
    laid_back=st.booleans(),
)
def test_random_rigs(turn, scale, laid_back, **shape):
    bpy.data.batch_remove(bpy.data.objects[:])
    armature = rigs.build(**shape)
    armature.rotation_euler.z, armature.scale, armature.location = turn, (scale,) * 3, (scale, -2 * scale, 3 * scale)
    bpy.context.view_layer.update()
    if laid_back:
        rigs.lay_back(armature)
    before = np.array(armature.matrix_basis), [np.array(bone.matrix_local) for bone in armature.data.bones]
    track = walk(armature)
    assert_walks_well(track)
    ankle = (track["left_foot"][:, 2].min() - 3 * scale) / scale / shape["units"]
    assert ankle == pytest.approx(0.07 + shape["heel"], abs=0.015)
    assert np.array_equal(before[0], armature.matrix_basis)
    assert np.array_equal(before[1], [np.array(bone.matrix_local) for bone in armature.data.bones])


def test_a_parented_and_turned_rig_follows_the_curve_in_the_world(scene):
    scene.unit_settings.scale_length = 0.01
    armature, holder = rigs.build(), scenes.link("Holder", location=(3, 1, 0))
    rigs.lay_back(armature)
    armature.parent, holder.rotation_euler = holder, Euler((0, 0, np.pi))
    track = walk(armature, path=scenes.curve_through(line := scenes.s_curve(3.5)))
    assert measures.distances_to(line, track["hips"]).mean() < 0.03
    assert (track["head"] - track["hips"])[:, 2].min() > 0.5


@pytest.mark.parametrize("roll", [45, 180])
def test_bone_roll_does_not_change_the_deformation(scene, roll):
    def deformations(armature):
        api.generate(armature, [Strip("wave", 1, 48)])
        scene.frame_set(30)
        return np.array([bone.matrix @ bone.bone.matrix_local.inverted() for bone in armature.pose.bones])

    assert np.allclose(
        deformations(rigs.build(twist="side")), deformations(rigs.build(twist="side", roll=roll)), atol=1e-3
    )


@pytest.mark.parametrize("twist", ["chain", "side"])
def test_limbs_with_twist_bones_bend_only_at_elbow_and_knee(twist):
    armature, names = rigs.build(twist=twist), rigs.names_of("blender")
    api.generate(armature, [Strip("dance", 1, 72)])
    for upper, lower in model.SEGMENTS[:3]:
        start, middle, end = measures.heads(armature, [names[upper], f"{upper}_twist", names[lower]], FRAMES).swapaxes(
            0, 1
        )
        assert measures.angle(middle - start, end - middle).max() < 0.5


def test_rotation_modes_are_kept_and_never_flip(scene):
    plain, mixed = rigs.build(), rigs.build()
    modes = [("QUATERNION", "ZXY", "AXIS_ANGLE")[(n + 1) % 3] for n in range(len(mixed.pose.bones))]
    for bone, mode in zip(mixed.pose.bones, modes, strict=True):
        bone.rotation_mode = mode
    for armature in (plain, mixed):
        api.generate(armature, [Strip("spin around", 1, 120)])
    assert [bone.rotation_mode for bone in mixed.pose.bones] == modes
    for frame in range(1, 120):
        scene.frame_set(frame, subframe=0.5)
        assert (plain.pose.bones["hand.L"].head - mixed.pose.bones["hand.L"].head).length < 0.02


def test_live_ik_is_keyed_on_its_targets():
    names = rigs.names_of("mmd")
    armature = rigs.build(names)
    rigs.add_leg_ik(armature, names)
    assert_walks_well(walk(armature))
    assert ('pose.bones["left IK"].location', 0) in measures.keys(armature.animation_data.action)


def test_rigify_in_ik_and_in_fk_is_keyed_on_controls_only():
    armature = rigs.rigify()
    for fk in (0.0, 1.0):
        switches = [armature.pose.bones[f"{limb}_parent.{side}"] for limb in ("thigh", "upper_arm") for side in "LR"]
        for switch in switches:
            switch["IK_FK"] = fk
        armature.update_tag()
        assert_walks_well(walk(armature))
        assert [switch["IK_FK"] for switch in switches] == [fk] * 4
        keyed = {path.split('"')[1] for path, _ in measures.keys(armature.animation_data.action)}
        assert not [name for name in keyed if name.startswith(("DEF", "ORG", "MCH"))]


@pytest.mark.parametrize("mode", ["root", "hips", "object", "in_place"])
def test_travel_and_bounce_are_applied_once_wherever_they_go(mode):
    usual, armature = walk(rigs.build()), rigs.build(root=True)
    track = walk(armature, root_motion=mode)
    root = measures.heads(armature, ["root"], FRAMES)[:, 0]
    assert np.allclose(track["hips"][:, 2], usual["hips"][:, 2], atol=1e-3) and np.abs(root[:, 2]).max() < 1e-4
    if mode == "in_place":
        assert np.abs(track["hips"][:, :2]).max() < 0.15
    else:
        assert np.allclose(track["left_foot"], usual["left_foot"], atol=1e-3)
    assert (np.linalg.norm(root[-1]) > 2) == (mode in ("root", "object"))
    assert (armature.location.length > 2) == (mode == "object")


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_an_export_plays_the_same_motion(scene, mannequin, tmp_path, suffix):
    scene.frame_end, path = 72, tmp_path / f"walk{suffix}"
    names, before = api.bone_map(mannequin), walk(mannequin)
    if suffix == ".glb":
        bpy.ops.export_scene.gltf(filepath=str(path))
    else:  # by default this exporter drops keys, which moves a foot by some millimetres
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = scenes.import_rig(path)
    first = round(armature.animation_data.action.frame_range[0])
    after = measures.joints(armature, range(first, first + 72), names)
    assert max(np.abs(after[joint] - before[joint]).max() for joint in names) < 0.0001


@pytest.mark.parametrize("prompt", ["lie down", "crawl"])
def test_the_body_stays_above_the_floor(scene, mannequin, prompt):
    api.generate(mannequin, [Strip(prompt, 1, 120)])
    lowest = []
    for frame in range(1, 121, 6):
        scene.frame_set(frame)
        lowest.append(
            min(
                v.co.z for v in mannequin.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
            )
        )
    assert min(lowest) > -0.06 and np.median(lowest) < 0.03


def test_a_correction_overrides_the_mapping_and_a_wrong_one_is_named(mannequin):
    assert "left_toe" not in api.bone_map(mannequin, {"left_toe": ""})
    with pytest.raises(api.MotionError, match='no bone "nope"'):
        api.bone_map(mannequin, {"head": "nope"})
