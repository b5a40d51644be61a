"""Runs inside a real Blender window: installs the zip, then works with the mouse and the keyboard as a user would."""

import os
import sys
import time
import traceback

import bpy

ARCHIVE, PYTHON = sys.argv[sys.argv.index("--") + 1 :][:2]
PACKAGE = "bl_ext.user_default.motion_prior"
window = bpy.context.window_manager.windows[0]


def region(area_type, region_type="WINDOW"):
    area = next(area for area in window.screen.areas if area.type == area_type)
    return area, next(region for region in area.regions if region.type == region_type)


def inside(area_type):
    area, main = region(area_type)
    return bpy.context.temp_override(window=window, area=area, region=main)


def send(kind, value, at, **keys):
    window.event_simulate(kind, value, x=round(at[0]), y=round(at[1]), **keys)
    yield


def press(kind, at, **keys):
    yield from send("MOUSEMOVE", "NOTHING", at)
    yield from send(kind, "PRESS", at, **keys)
    yield from send(kind, "RELEASE", at)


def drag(*points):
    yield from send("MOUSEMOVE", "NOTHING", points[0])
    yield from send("LEFTMOUSE", "PRESS", points[0])
    for point in points[1:]:
        yield from send("MOUSEMOVE", "NOTHING", point)
    yield from send("LEFTMOUSE", "RELEASE", points[-1])


def lane(frame, height=26):
    _, main = region("DOPESHEET_EDITOR")
    return main.x + main.view2d.view_to_region(frame, 0, clip=False)[0], main.y + height


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield


def rig():
    return bpy.data.objects["Mannequin"]


def ranges():
    return [(strip.start, strip.end) for strip in rig().motion_prior.strips]


def action():
    return rig().animation_data and rig().animation_data.action


def work():
    bpy.ops.extensions.package_install_files(filepath=ARCHIVE, repo="user_default", enable_on_install=True)
    bpy.context.preferences.addons[PACKAGE].preferences.python = PYTHON
    session, ops = sys.modules[f"{PACKAGE}.ui.session"].session, bpy.ops.motion_prior
    bpy.data.batch_remove(bpy.data.objects[:])
    view, main = region("VIEW_3D")
    view.spaces.active.show_region_ui = True
    middle = (main.x + main.width / 2, main.y + main.height / 2)
    yield from press("ESC", middle)
    region("VIEW_3D", "UI")[1].active_panel_category = "Motion Prior"
    with inside("VIEW_3D"):
        ops.add_mannequin()
        rig().motion_prior.first_prompt = "walk"
        ops.add_strip("EXEC_DEFAULT", True, prompt="wave")
        ops.show_strips()
    yield
    yield

    yield from drag(lane(140), lane(150), lane(170))
    assert ranges() == [(1, 96), (127, 222)], f"dragging gave {ranges()}"
    yield from drag(lane(96.5), lane(110), lane(126))
    assert ranges() == [(1, 126), (127, 222)], f"trimming, with a snap, gave {ranges()}"
    yield from press("Z", middle, ctrl=True)
    assert ranges()[0] == (1, 96), "a trim is one undo step"
    yield from press("Z", middle, ctrl=True, shift=True)
    yield from press("LEFTMOUSE", lane(60, region("DOPESHEET_EDITOR")[1].height - 8))
    assert abs(bpy.context.scene.frame_current - 60) <= 1, "scrubbing still works"

    yield from press("LEFTMOUSE", lane(170))
    with inside("DOPESHEET_EDITOR"):  # simulated clicks are never double
        ops.edit_prompt("INVOKE_DEFAULT", True)
    yield
    for letter in "jog":
        yield from send(letter.upper(), "PRESS", lane(170), unicode=letter)
    yield from press("RET", lane(170))
    yield from press("RET", lane(170))
    assert rig().motion_prior.strips[1].prompt == "jog", rig().motion_prior.strips[1].prompt

    with inside("VIEW_3D"):
        ops.draw_path("INVOKE_DEFAULT", True)
    yield from drag(*((middle[0] + x, middle[1] - 60 + (x / 70) ** 3) for x in range(-380, 260, 40)))
    assert rig().motion_prior.path, session.error
    with inside("VIEW_3D"):
        ops.generate()
    yield from until(lambda: not session.task)
    assert action().name == "walk > jog", session.error
    yield from press("Z", middle, ctrl=True)
    assert not action() and rig().motion_prior.path, "Generate is one undo step"
    yield from press("Z", middle, ctrl=True, shift=True)
    assert action()

    rig().motion_prior_live = True
    yield from until(lambda: len(bpy.data.actions) == 2)
    yield from drag(lane(222.5), lane(230), lane(240.5))
    yield from until(lambda: action().frame_range[1] == ranges()[1][1] > 222)
    assert len(bpy.data.actions) == 2 and not session.error
    print("ALL DONE", flush=True)


def step():
    try:
        next(steps)
        return 0.1
    except StopIteration:
        if "stay" not in sys.argv:
            bpy.ops.wm.quit_blender()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    return None


steps = work()
bpy.app.timers.register(step, first_interval=1, persistent=True)
