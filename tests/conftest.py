import os
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Read when bpy is imported. It keeps presets and styles out of the developer's own Blender.
_resources = tempfile.TemporaryDirectory(prefix="motion-prior-")
os.environ["BLENDER_USER_RESOURCES"] = _resources.name


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Once Rigify has been enabled, the bpy module hangs at exit."""
    if "bpy" in sys.modules:
        _resources.cleanup()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(getattr(config, "exit_status", 1))
