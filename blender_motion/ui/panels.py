"""The sidebar of the 3D View."""

from typing import Any, cast

import bpy
from bpy.types import Context, Curve, Object, Panel, Scene, UI_UL_list, UILayout, UIList

from ..client.launch import backend_command
from ..core.errors import MotionError
from ..pipeline import styles
from ..scene.playback import scene_fps
from .generating import playing_action
from .operator import current_settings
from .preferences import draw_set_up
from .properties import Settings
from .session import character, session, warm_up
from .status import draw_status, draw_text
from .timeline import shows_strips


def _is_set_up() -> bool:
    try:
        return backend_command() is not None
    except MotionError:
        return True  # Generate will name the fault


class MOTION_PRIOR_UL_strips(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: Any,
        owner: Any,
        name: Any,
        index: Any,
        flag: Any,
    ) -> None:
        split = layout.split(factor=0.6)
        split.label(text=item.prompt, translate=False)
        row = split.row()
        row.label(text=f"{item.start}-{item.end}")
        row.prop(item, "locked", text="", icon="LOCKED" if item.locked else "UNLOCKED", emboss=False)

    def filter_items(self, context: Context, data: Any, property: str) -> Any:
        starts = list(enumerate(strip.start for strip in data.strips))
        return [], UI_UL_list.sort_items_helper(starts, lambda pair: pair[1])


class _Sidebar(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Motion Prior"


class MOTION_PRIOR_PT_main(_Sidebar):
    bl_label = "Motion Prior"

    def draw(self, context: Context) -> None:
        layout = self.layout
        assert layout and context.scene
        if not _is_set_up():
            draw_set_up(layout)
            draw_status(layout, context)
            return
        warm_up()
        row = layout.row(align=True)
        row.prop(context.window_manager, "motion_prior_armature", text="", icon="ARMATURE_DATA", placeholder="Armature")
        if not (armature := character(context)):
            draw_text(layout, context, "Select your character's armature, or add one to try.")
            layout.operator("motion_prior.add_mannequin", icon="OUTLINER_OB_ARMATURE")
            return
        row.operator("motion_prior.add_mannequin", text="", icon="ADD")
        if armature.library:
            draw_text(
                layout, context, "This armature is linked. Use Object > Library Override > Make to animate it.", "ERROR"
            )
            return
        settings = current_settings(context)
        _draw_strips(layout, settings)
        if settings.strips and context.screen and not any(shows_strips(context, area) for area in context.screen.areas):
            layout.operator("motion_prior.show_strips", icon="TIME")
        if settings.body_part == "all" and not settings.partner:
            _draw_path(layout, settings, context.scene)
        if settings.partner or sum(owner.type == "ARMATURE" for owner in context.scene.objects) > 1:
            layout.prop(settings, "partner", text="", icon="COMMUNITY", placeholder="Partner")
        layout.prop(settings, "seed")
        row = layout.split(factor=0.72, align=True)
        row.scale_y, row.enabled = 1.5, bool(settings.strips) and not (session.task and session.task.lengthy)
        row.operator("motion_prior.generate", icon="PLAY")
        row.prop(armature, "motion_prior_live", toggle=True)
        if settings.variations:
            row = layout.row(align=True)
            for n, variation in enumerate(settings.variations):
                row.operator(
                    "motion_prior.play_variation", text=str(n + 1), depress=variation.action == playing_action(armature)
                ).index = n
            layout.operator("motion_prior.keep_variation", icon="CHECKMARK")
        draw_status(layout, context)


def _draw_strips(layout: UILayout, settings: Settings) -> None:
    if len(settings.strips) > 1:
        layout.template_list("MOTION_PRIOR_UL_strips", "", settings, "strips", settings, "active_strip", rows=3)
    column = layout.column(align=True)
    if strip := settings.selected_strip():
        column.prop(strip, "prompt", text="", placeholder="What the character does")
        row = column.row(align=True)
        row.prop(strip, "start")
        row.prop(strip, "end")
    elif not settings.strips:
        column.prop(settings, "first_prompt", text="", placeholder="What the character does")
    row = column.row(align=True)
    row.operator("motion_prior.add_strip", icon="ADD")
    buttons: dict[str, Any] = {"paste_script": "PASTEDOWN"}
    if strip:
        buttons |= {
            "duplicate_strip": "DUPLICATE",
            "split_strip": "SPLIT_VERTICAL",
            "redo_strip": "FILE_REFRESH",
            "delete_strip": "TRASH",
        }
    for name, icon in buttons.items():
        row.operator(f"motion_prior.{name}", text="", icon=icon)


def _draw_path(layout: UILayout, settings: Settings, scene: Scene) -> None:
    column = layout.column(align=True)
    row = column.row(align=True)
    row.prop(settings, "path", text="", icon="CURVE_DATA", placeholder="Path")
    row.operator("motion_prior.draw_path", text="" if settings.path else "Draw", icon="GREASEPENCIL")
    if settings.path and settings.strips and isinstance(curve := settings.path.data, Curve):
        scale = cast(Object, settings.path).matrix_world.median_scale
        distance = scale * max((spline.calc_length() for spline in curve.splines), default=0)
        seconds = (max(s.end for s in settings.strips) - min(s.start for s in settings.strips) + 1) / scene_fps(scene)
        column.label(
            text=f"{_in_units(scene, distance)} in {seconds:.1f} s needs {_in_units(scene, distance / seconds)}/s"
        )
        column.operator("motion_prior.fit_to_path")


def _in_units(scene: Scene, distance: float) -> str:
    units: Any = scene.unit_settings
    return bpy.utils.units.to_string(units.system, "LENGTH", distance * units.scale_length, precision=2)


class _Section(_Sidebar):
    bl_parent_id, bl_options = "MOTION_PRIOR_PT_main", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool((armature := character(context)) and not armature.library and _is_set_up())

    def draw(self, context: Context) -> None:
        assert self.layout
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, current_settings(context))

    def fill(self, layout: UILayout, settings: Settings) -> None:
        raise NotImplementedError


class MOTION_PRIOR_PT_strip(_Section):
    bl_label = "Active Strip"

    def fill(self, layout: UILayout, settings: Settings) -> None:
        if strip := settings.selected_strip():
            speed = [] if settings.partner else ["use_speed", *["speed"] * strip.use_speed]
            for name in ["seed", *speed, "blend_prompt", *["blend_weight"] * bool(strip.blend_prompt)]:
                layout.prop(strip, name)
            if not settings.partner and (strip.style or styles.SHELF.names()):
                row = layout.row(align=True)
                row.prop(strip, "style")
                if strip.style:
                    row.operator("motion_prior.relearn", text="", icon="FILE_REFRESH")
                    layout.prop(strip, "style_weight")


class MOTION_PRIOR_PT_direct(_Section):
    bl_label = "Pins and Poses"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not current_settings(context).partner

    def fill(self, layout: UILayout, settings: Settings) -> None:
        layout.prop(settings, "facing")
        layout.use_property_split = False
        for n, pin in enumerate(settings.pins):
            column = layout.box().column(align=True)
            _removable(column, pin, "joint", "pins", n)
            column.prop(pin, "target", text="")
            row = column.row(align=True)
            row.prop(pin, "start")
            row.prop(pin, "end")
            column.prop(pin, "rotation")
        layout.operator("motion_prior.add_pin", icon="PINNED")
        for n, pose in enumerate(settings.kept_poses):
            _removable(layout, pose, "frame", "kept_poses", n)
        layout.operator("motion_prior.keep_pose", icon="KEYFRAME")


def _removable(layout: UILayout, item: Any, name: str, collection: str, index: int) -> None:
    row = layout.row(align=True)
    row.prop(item, name, text="Keep Frame" if name == "frame" else "")
    remove = row.operator("motion_prior.remove_item", text="", icon="X")
    remove.collection, remove.index = collection, index


class MOTION_PRIOR_PT_output(_Section):
    bl_label = "Output"

    def fill(self, layout: UILayout, settings: Settings) -> None:
        shown = ["prior", "body_part", *["root_motion", "loop"] * (settings.body_part == "all"), "variation_count"]
        single = bool(settings.partner) or settings.variation_count == 1
        for name in [*(["root_motion"] if settings.partner else shown), "reduce_keys", *["push_to_nla"] * single]:
            layout.prop(settings, name)
        layout.operator("motion_prior.restore_recipe", icon="RECOVER_LAST")


class MOTION_PRIOR_PT_learn(_Section):
    bl_label = "Learn a Style"

    def fill(self, layout: UILayout, settings: Settings) -> None:
        layout.use_property_split = False
        for n, example in enumerate(settings.examples):
            column = layout.column(align=True)
            _removable(column, example, "action", "examples", n)
            column.prop(example, "prompt", text="", placeholder="What it shows")
        layout.operator("motion_prior.add_example", icon="ADD")
        if settings.examples:
            layout.prop(settings, "style_name", text="", placeholder="The style's name")
            layout.operator("motion_prior.learn")


class MOTION_PRIOR_PT_bones(_Section):
    bl_label = "Bones"

    def fill(self, layout: UILayout, settings: Settings) -> None:
        row = layout.row(align=True)
        row.operator("motion_prior.find_bones", icon="VIEWZOOM")
        row.menu("MOTION_PRIOR_MT_mappings")
        column = layout.column(align=True)
        for entry in settings.bones:
            column.prop_search(
                entry, "bone", cast(Object, settings.id_data).data, "bones", text=entry.name.replace("_", " ").title()
            )


CLASSES = (
    MOTION_PRIOR_UL_strips,
    MOTION_PRIOR_PT_main,
    MOTION_PRIOR_PT_strip,
    MOTION_PRIOR_PT_direct,
    MOTION_PRIOR_PT_output,
    MOTION_PRIOR_PT_learn,
    MOTION_PRIOR_PT_bones,
)
