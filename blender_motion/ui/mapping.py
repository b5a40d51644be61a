"""Operators to see and correct the bone mapping, and to keep it as a preset."""

import json
from typing import cast

from bpy.props import StringProperty
from bpy.types import Context, Event, Menu, Object

from ..core.errors import MotionError
from ..pipeline.user_files import Shelf
from ..retarget.mapping import JOINTS, map_bones
from ..scene.armature import read_rig
from .operator import CharacterOperator, Outcome
from .properties import FORMAT, Settings
from .session import session

PRESET_FORMAT = 1
PRESETS = Shelf("preset", "bones", ".json")


def _list_joints(settings: Settings) -> str:
    """Fills the list with the automatic mapping. Returns why there is none, if there is none."""
    rig = read_rig(cast(Object, settings.id_data))
    try:
        bone_map = map_bones(rig)
        names, reason = bone_map.names(rig), ""
        how = "its shape" if bone_map.source == "shape" else f"its names: {bone_map.source}"
        session.error, session.notes = "", (f"Mapped by {how}.",)
    except MotionError as error:
        names, reason = {}, str(error)
    settings.bones.clear()
    settings.format = FORMAT
    for joint in JOINTS:
        entry = settings.bones.add()
        entry.name, entry.bone, entry.found = joint, names.get(joint, ""), names.get(joint, "")
    return reason


class MOTION_PRIOR_OT_find_bones(CharacterOperator):
    bl_idname, bl_label = "motion_prior.find_bones", "Find Bones"
    bl_description = "Show the automatic mapping, to check or correct it. This discards earlier corrections"

    def run(self, context: Context, settings: Settings) -> None:
        session.error = _list_joints(settings)


class MOTION_PRIOR_OT_save_mapping(CharacterOperator):
    bl_idname, bl_label = "motion_prior.save_mapping", "Save Preset"
    bl_description = "Save this mapping for other rigs with the same bone names"
    bl_options, bl_property = {"INTERNAL"}, "preset"

    preset: StringProperty(name="Name", description="The preset's name")

    def invoke(self, context: Context, event: Event) -> Outcome:
        assert context.window_manager
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context, settings: Settings) -> None:
        if not settings.bones:
            _list_joints(settings)
        preset = {"format": PRESET_FORMAT, "bones": {entry.name: entry.bone for entry in settings.bones}}
        PRESETS.require_unused(self.preset)
        PRESETS.write(self.preset, json.dumps(preset, indent=1, ensure_ascii=False).encode())


class MOTION_PRIOR_OT_load_mapping(CharacterOperator):
    bl_idname, bl_label = "motion_prior.load_mapping", "Load Preset"
    bl_description = "Use this mapping"

    preset: StringProperty()

    def run(self, context: Context, settings: Settings) -> None:
        path = PRESETS.path(self.preset)
        try:
            preset = json.loads(path.read_bytes())
            newer = preset["format"] > PRESET_FORMAT
            bones = {str(joint): str(bone or "") for joint, bone in preset["bones"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise MotionError(f"{path} is not a mapping preset ({error}). Save it again.") from error
        if newer:
            raise MotionError(f'"{self.preset}" was saved by a newer Motion Prior. Update the add-on.')
        map_bones(read_rig(cast(Object, settings.id_data)), bones)
        _list_joints(settings)
        session.notes = ()
        for entry in settings.bones:
            entry.bone = bones.get(entry.name, entry.bone)


class MOTION_PRIOR_MT_mappings(Menu):
    bl_label = "Presets"
    bl_description = "Saved bone mappings"

    def draw(self, context: Context) -> None:
        assert self.layout
        for name in PRESETS.names():
            self.layout.operator(MOTION_PRIOR_OT_load_mapping.bl_idname, text=name, translate=False).preset = name
        self.layout.separator()
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator(MOTION_PRIOR_OT_save_mapping.bl_idname, icon="ADD")


CLASSES = (
    MOTION_PRIOR_OT_find_bones,
    MOTION_PRIOR_OT_save_mapping,
    MOTION_PRIOR_OT_load_mapping,
    MOTION_PRIOR_MT_mappings,
)
