import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from blender_motion.core import rotations, wire
from blender_motion.core.errors import MotionError
from blender_motion.core.path import Path
from blender_motion.core.root import Root
from blender_motion.core.shot import Prompt, Shot, Target
from blender_motion.retarget.channels import from_channels, to_channels

vectors = arrays(float, (5, 3), elements=st.floats(-4, 4))


@given(vectors)
def test_rotations_survive_their_other_forms(values):
    matrices = rotations.from_vectors(values)
    assert np.allclose(rotations.from_quaternions(rotations.to_quaternions(matrices)), matrices, atol=1e-7)
    assert np.allclose(rotations.from_vectors(rotations.to_vectors(matrices)), matrices, atol=1e-7)


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_channels_are_exact_and_do_not_jump_through_full_turns(mode):
    matrices = rotations.about_z(np.linspace(0, 20, 400)) @ rotations.from_vectors(np.array([0.4, 0.3, 0.0]))
    channels = to_channels(matrices, mode)
    assert np.allclose(from_channels(channels, mode), matrices, atol=1e-7)
    assert np.abs(np.diff(channels, axis=0)).max() < 0.3


def test_root_channels_integrate_to_the_root():
    t = np.linspace(0, 3, 60)
    root = Root(t, np.column_stack([np.sin(t), t, 0 * t]))
    assert np.allclose(Root.from_channels(root.channels()).positions, root.positions)


def test_a_shaky_hand_adds_little_length():
    line = np.column_stack([np.linspace(0, 5, 500), np.random.default_rng(0).normal(0, 0.01, 500), np.zeros(500)])
    assert Path(line).length == pytest.approx(5, rel=0.02)


@given(
    st.text(min_size=1).map("a{}".format),
    st.integers(-(2**70), 2**70),
    arrays("f4", st.tuples(st.integers(0, 9), st.just(3)), elements=st.floats(-1e3, 1e3, width=32)),
    st.binary(max_size=30).filter(lambda stray: wire.MAGIC not in stray),
)
def test_a_shot_crosses_the_wire_whatever_is_printed_before_it(text, seed, points, stray):
    shot = Shot((Prompt(text, 0, 1.5),), seed, path=points, targets=(Target("head", 3, points),))
    stream = io.BytesIO(stray + wire.encode({"shots": [shot]}))
    (read,) = wire.decode(*wire.read_frame(stream))["shots"]
    assert (read.prompts, read.seed, read.targets[0].joint) == (shot.prompts, seed, "head")
    assert np.array_equal(read.path, points) and np.array_equal(read.targets[0].positions, points)
    assert wire.read_frame(stream) is None


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_frame_is_a_message_an_end_or_a_plain_error(data):
    frame = bytearray(wire.encode({"shots": [Shot((Prompt("walk", 0, 1),), path=np.ones((2, 3)))]}))
    frame[data.draw(st.integers(0, len(frame) - 1))] = data.draw(st.integers(0, 255))
    try:
        parts = wire.read_frame(io.BytesIO(frame[: data.draw(st.sampled_from([len(frame), 12, 40]))]))
        assert parts is None or isinstance(wire.decode(*parts), dict)
    except MotionError as error:
        assert str(error).endswith(".")


def test_an_oversized_message_is_refused_before_it_is_read():
    with pytest.raises(MotionError, match="limit"):
        wire.read_frame(io.BytesIO(wire.MAGIC + b"\xff" * 8))
