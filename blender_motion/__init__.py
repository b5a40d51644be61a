"""Motion Prior: prompts and a drawn path become keys on any humanoid rig.

The backend imports `core` from this package, so bpy is imported only when registering.
"""


def register() -> None:
    from . import ui

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
