"""Real rigs and real motion, where they are at hand."""

import os
from pathlib import Path

import pytest

REAL_RIGS = [
    "quaternius_ue.glb",
    "rocketbox_biped.fbx",
    "kaykit_mage.glb",
    "RobotExpressive.glb",
    "CesiumMan.glb",
    "RiggedFigure.glb",
    "makehuman.bvh",
]


def shared(*parts):
    """A file among the optional test data that MOTION_PRIOR_SHARED points to."""
    path = Path(os.environ.get("MOTION_PRIOR_SHARED", ""), *parts)
    if "MOTION_PRIOR_SHARED" not in os.environ or not path.exists():
        pytest.skip("needs the data that MOTION_PRIOR_SHARED points to")
    return path
