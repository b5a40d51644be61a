import bpy
import numpy as np
import pytest

from blender_motion import api
from blender_motion.api import Strip
from tests.support import measures, rigs, scenes


def wag(armature):
    tail = armature.pose.bones["tail"]
    for frame, x in ((1, 0), (40, 0.5)):
        tail.rotation_quaternion.x = x
        tail.keyframe_insert("rotation_quaternion", frame=frame)
    return armature.animation_data.action


@pytest.mark.parametrize("in_nla", [False, True])
def test_other_bones_keep_moving_and_the_old_action_survives_saving(scene, tmp_path, in_nla):
    armature = rigs.build()
    old = wag(armature)
    name = old.name
    if in_nla:
        armature.animation_data.nla_tracks.new().strips.new("wag", 1, old)
        armature.animation_data.action = None
    api.generate(armature, [Strip("walk", 1, 48)])
    scene.frame_set(1)
    scene.frame_set(40)
    assert armature.pose.bones["tail"].rotation_quaternion.x == pytest.approx(0.5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert len(measures.keys(bpy.data.actions[name])) == 4


def test_another_slot_of_a_shared_action_is_untouched():
    armature, prop = rigs.build(), scenes.link("Prop")
    shared = wag(armature)
    prop.animation_data_create().action = shared
    prop.keyframe_insert("location", frame=1)
    action = api.generate(armature, [Strip("walk", 1, 48)])
    assert prop.animation_data.action == shared and len(shared.slots) == 2
    assert armature.animation_data.action_slot == action.slots[0] and len(action.slots) == 1


def test_a_link_is_refused_and_an_override_gets_a_local_action(mannequin, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "lib.blend"), {mannequin})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "lib.blend"), link=True) as (_, wanted):
        wanted.objects = ["Mannequin"]
    bpy.context.scene.collection.objects.link(linked := wanted.objects[0])
    with pytest.raises(api.MotionError, match="library override"):
        api.generate(linked, [Strip("walk", 1, 48)])
    override = linked.override_create(remap_local_usages=True)
    assert api.generate(override, [Strip("walk", 1, 48)]).library is None
    assert np.ptp(measures.joints(override, [1, 48])["hips"][:, 1]) > 1


def test_it_continues_from_the_keys_before(mannequin):
    api.generate(mannequin, [Strip("walk", 1, 60)], path=scenes.curve_through([(0, 0, 0), (3, 0, 0)]))
    before = measures.joints(mannequin, range(1, 61))
    api.generate(mannequin, [Strip("walk", 61, 120)])
    track = measures.joints(mannequin, range(1, 121))
    assert np.allclose(track["left_hand"][:60], before["left_hand"], atol=1e-4)
    assert track["hips"][-1, 0] > 5
    jerk = measures.jerk(track)
    assert jerk[54:64].max() < 1.5 * np.delete(jerk, np.s_[54:64]).max()


@pytest.mark.parametrize("on_path", [False, True])
def test_redoing_one_strip_leaves_the_others(mannequin, on_path):
    strips = [Strip("walk", 1, 72), Strip("walk", 73, 144), Strip("walk", 145, 216)]
    path = scenes.curve_through(line := scenes.s_curve(10)) if on_path else None
    api.generate(mannequin, strips, path=path)
    before = np.stack(list(measures.joints(mannequin, range(1, 217)).values()), 1)
    locked = [Strip("walk", 1, 72, locked=True), Strip("limp", 73, 144), Strip("walk", 145, 216, locked=True)]
    api.generate(mannequin, locked, path=path)
    track = measures.joints(mannequin, range(1, 217))
    after = np.stack(list(track.values()), 1)
    assert np.allclose(after[:72], before[:72], atol=1e-4) and np.abs(after - before)[72:144].max() > 0.05
    if on_path:
        assert np.allclose(after[144:], before[144:], atol=1e-4)
        assert measures.distances_to(line, track["hips"]).mean() < 0.04
    else:
        shapes = [np.linalg.norm(poses[144:] - poses[144, 0], axis=-1) for poses in (before, after)]
        assert np.allclose(*shapes, atol=1e-3)
    jerk = measures.jerk(track)
    assert max(jerk[66:76].max(), jerk[138:148].max()) < 2 * np.delete(jerk, np.r_[66:76, 138:148]).max()


def test_the_upper_body_waves_over_a_walk(mannequin):
    api.generate(mannequin, [Strip("walk", 1, 144)])
    before = measures.joints(mannequin, range(1, 145))
    api.generate(mannequin, [Strip("wave right hand", 40, 120)], body_part="upper")
    after = measures.joints(mannequin, range(1, 145))
    assert np.allclose(after["left_foot"], before["left_foot"], atol=1e-4)
    assert np.allclose(after["right_hand"][:39], before["right_hand"][:39], atol=1e-4)
    assert (after["right_hand"] - after["right_upper_arm"])[55:110, 2].max() > 0


@pytest.mark.parametrize("prompt", ["walk", "run", "idle"])
@pytest.mark.parametrize("root_motion", ["auto", "in_place"])
def test_a_loop_cycles_without_a_seam(mannequin, prompt, root_motion):
    api.generate(mannequin, [Strip(prompt, 1, 56)], loop=True, root_motion=root_motion)
    track = measures.joints(mannequin, range(1, 170))
    poses = np.stack(list(track.values()), 1)
    travel = track["hips"][56] - track["hips"][0]
    assert np.allclose(poses[112:168], poses[:56] + 2 * travel, atol=1e-3)
    assert (np.linalg.norm(travel) > 1.5) == (prompt != "idle" and root_motion == "auto")
    jerk = measures.jerk(track)
    assert jerk[52:58].max() < 1.5 * jerk[2:52].max()


def test_a_shot_of_mixed_strips_with_a_gap_and_an_overlap(mannequin):
    strips = [Strip("run", 1, 72), Strip("crawl", 73, 168), Strip("sit down", 200, 300), Strip("walk", 281, 400)]
    api.generate(mannequin, strips)
    track = measures.joints(mannequin, range(1, 401))
    speed = np.linalg.norm(np.diff(track["hips"][:, :2], axis=0), axis=1) * 24
    assert speed[10:50].mean() > 1.8 and track["head"][110:150, 2].mean() < 0.9
    assert track["hips"][230:285, 2].min() < 0.7 and speed[340:].mean() > 0.6
    assert np.linalg.norm(np.diff(np.stack(list(track.values()), 1), 2, axis=0), axis=-1).max() < 0.2
