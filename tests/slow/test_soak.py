import random
import time

import bpy
import psutil
import pytest

from blender_motion import api
from blender_motion.client.backend import backend
from blender_motion.ui.session import session
from tests.support import measures
from tests.support.model import settle

pytestmark = pytest.mark.slow


def test_fifty_kills_at_random_moments(mannequin):
    rng, outcomes = random.Random(0), set()
    mannequin.motion_prior.add_strip("walk", 1, 960)
    for number in range(50):
        if number % 2:  # otherwise it is killed while it starts
            backend.call({}, len).result()
        bpy.data.batch_remove(bpy.data.actions[:])
        bpy.ops.motion_prior.generate()
        time.sleep(rng.uniform(0, 0.4 if number % 2 else 3))
        psutil.Process(backend.process.pid).kill()
        settle()
        assert len(bpy.data.actions) == (not session.error)
        for action in bpy.data.actions:
            assert {len(keys) for keys in measures.keys(action).values()} == {960}
        outcomes.add("killed" in session.error)
        while backend.process.alive:
            time.sleep(0.01)
    assert True in outcomes and api.generate(mannequin, [api.Strip("walk", 1, 24)])
    assert [child.pid for child in psutil.Process().children()] == [backend.process.pid]


def test_two_hundred_generations_with_flat_memory(mannequin):
    rng, megabytes = random.Random(0), []
    for number in range(200):
        end = rng.randrange(48, 240)
        action = api.generate(
            mannequin, [api.Strip(f"walk {number}", 1, end), api.Strip("wave", end + 1, 300)], seed=number
        )
        bpy.data.actions.remove(action)
        megabytes.append([psutil.Process(pid).memory_info().rss >> 20 for pid in (None, backend.process.pid)])
    assert all(last - settled < 40 for settled, last in zip(megabytes[99], megabytes[-1], strict=True)), megabytes[::20]
