import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_the_installed_zip_in_a_real_window(archive, tmp_path):
    if not (blender := os.environ.get("MOTION_PRIOR_BLENDER") or shutil.which("blender")):
        pytest.skip("needs Blender on the PATH or in MOTION_PRIOR_BLENDER")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1500x950x24"] * (
        sys.platform == "linux" and "DISPLAY" not in os.environ
    )
    script = ["--python", Path(__file__).with_name("in_window.py"), "--", archive, sys.executable]
    command = [*screen, blender, "--factory-startup", "--enable-event-simulate", "-p", "0", "0", "1500", "950", *script]
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=400
    )
    assert "ALL DONE" in done.stdout and "Traceback" not in done.stdout, done.stdout
