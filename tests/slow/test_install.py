import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

ONE_CLICK = """
import importlib, sys, time, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
api, ui = (importlib.import_module(f"bl_ext.user_default.motion_prior.{name}") for name in ("api", "ui.session"))
ops, system = bpy.ops.motion_prior, bpy.context.preferences.system

def settle():
    while ui.poll():
        time.sleep(0.1)

rig = api.add_mannequin()
rig.motion_prior.first_prompt = "walk"
assert ops.generate() == {"CANCELLED"} and "Press Set Up" in ui.session.error
system.use_online_access = False
assert ops.set_up() == {"CANCELLED"} and "Online Access" in ui.session.error
system.use_online_access = True
ops.set_up()
time.sleep(1)
ops.cancel()
ops.set_up()
settle()
assert not ui.session.error, ui.session.error
system.use_online_access = False
ops.generate()
settle()
assert rig.animation_data.action.name == "walk", ui.session.error
"""


def test_one_click_sets_up_and_then_all_works_offline(archive, tmp_path, pytestconfig):
    home = tmp_path / "año 动画"
    home.mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(home), "HF_HOME": str(home / "hub")}
    subprocess.run([sys.executable, "-c", ONE_CLICK, archive], cwd=tmp_path, env=environment, check=True, timeout=1800)

    # That environment has no bpy. The backend also goes into it from git, and runs outside the checkout.
    python = next(path for path in home.glob("**/environment/*/python*") if path.stem == "python")
    source = f"git+{pytestconfig.rootpath.as_uri()}"
    subprocess.run([python, "-m", "pip", "install", "-q", "--force-reinstall", "--no-deps", source], check=True)
    subprocess.run(
        [python.with_name("motion-backend"), "generate", "jump", "--out", "a.bvh"],
        cwd=tmp_path,
        env=environment,
        check=True,
    )
    assert "Frames: 96" in (tmp_path / "a.bvh").read_text()
