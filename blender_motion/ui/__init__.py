"""Properties, panels, operators and overlays."""

import bpy

from ..client.backend import backend
from . import (
    directing,
    generating,
    learning,
    live,
    mapping,
    panels,
    preferences,
    properties,
    sections,
    session,
    strips,
    timeline,
    viewport,
)

_MODULES = (properties, preferences, generating, strips, timeline, directing, mapping, learning, panels, sections)
_CLASSES = [kind for module in _MODULES for kind in module.CLASSES]
_HOOKED = (properties, session, live, timeline, viewport)


def register() -> None:
    if _CLASSES[0].is_registered:
        return
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    for module in _HOOKED:
        module.attach()


def unregister() -> None:
    if not _CLASSES[0].is_registered:
        return
    for module in reversed(_HOOKED):
        module.detach()
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
    backend.stop()
