"""Motion Prior: prompts and a drawn path become keys on any humanoid rig.

The backend imports `core` from this package, so bpy is imported only when registering.
"""

import gc


def register() -> None:
    # A collection in the middle of these imports walks all of bpy's classes, and takes a third of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        from . import ui

        ui.register()
    finally:
        if collecting:
            gc.enable()


def unregister() -> None:
    from . import ui

    ui.unregister()
