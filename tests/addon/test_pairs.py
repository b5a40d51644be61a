import bpy
import numpy as np
import pytest

from blender_motion import api
from blender_motion.api import Strip
from blender_motion.core.arrays import runs
from tests.support import measures, rigs, scenes

HANDSHAKE = "two people walk up to each other and shake hands"


@pytest.fixture
def partner():
    """Shorter than the mannequin, in centimetres, 3 m away and facing it."""
    armature = rigs.build(rigs.names_of("mixamo"), leg=0.68, arm=0.46, droop=45)
    rigs.lay_back(armature)
    armature.location.y, armature.rotation_euler.z = -3, np.pi
    return armature


def tracks(armatures, last):
    return [measures.joints(armature, range(1, last + 1)) for armature in armatures]


def seconds_together(a, b):
    return (
        max(
            (stop - start for start, stop in runs(np.linalg.norm(a["right_hand"] - b["right_hand"], axis=1) < 0.12)),
            default=0,
        )
        / 24
    )


def test_they_walk_up_and_shake_hands(mannequin, partner):
    held = []
    for seed in range(4):
        api.generate(mannequin, [Strip(HANDSHAKE, 1, 144)], partner=partner, seed=seed)
        a, b = tracks([mannequin, partner], 144)
        held.append(seconds_together(a, b))
        assert np.linalg.norm(a["hips"][0, :2]) < 0.15 and np.linalg.norm(b["hips"][0, :2] - (0, -3)) < 0.15
        assert np.linalg.norm((a["hips"] - b["hips"])[:, :2], axis=1).min() > 0.3
        assert max(measures.foot_slide(a), measures.foot_slide(b)) < 0.03
    assert sum(seconds >= 0.5 for seconds in held) >= 3


def test_from_six_metres_and_facing_away_through_a_chain_of_strips(mannequin, partner):
    partner.location, partner.rotation_euler.z = (6, 0, 0), 1
    api.generate(mannequin, [Strip("shake hands", 1, 168), Strip("talk", 169, 264)], partner=partner)
    a, b = tracks([mannequin, partner], 264)
    assert seconds_together(a, b) >= 0.5
    assert np.linalg.norm(a["hips"][-1] - b["hips"][-1]) < 2
    for track in (a, b):
        assert np.linalg.norm(np.diff(track["hips"], 2, axis=0), axis=1).max() < 0.04


def test_they_continue_their_present_animation(mannequin, partner):
    api.generate(mannequin, [Strip("talk", 1, 96)], partner=partner)
    before = tracks([mannequin, partner], 96)
    api.generate(mannequin, [Strip("dance together", 97, 192)], partner=partner)
    for old, new in zip(before, tracks([mannequin, partner], 192), strict=True):
        assert np.allclose(new["head"][:96], old["head"], atol=1e-4)
        assert np.linalg.norm(np.diff(new["head"][90:104], 2, axis=0), axis=1).max() < 0.04


def test_an_unknown_interaction_is_warned_about(mannequin, partner, caplog):
    api.generate(mannequin, [Strip("hug and kiss", 1, 120)], partner=partner)
    assert "for two characters" in caplog.text


def test_what_a_pair_cannot_do_is_refused(mannequin, partner):
    strips = [Strip("shake hands", 1, 48)]
    with pytest.raises(api.MotionError, match="its own partner"):
        api.generate(mannequin, strips, partner=mannequin)
    with pytest.raises(api.MotionError, match="with a path"):
        api.generate(mannequin, strips, partner=partner, path=scenes.curve_through(scenes.s_curve(2)))
    partner.location.y = -40
    with pytest.raises(api.MotionError, match="too far apart"):
        api.generate(mannequin, strips, partner=partner)
    assert not bpy.data.actions
