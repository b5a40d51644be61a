"""The lane of strips at the foot of the Timeline and the Dope Sheet. Events outside a strip pass through."""

from typing import Any

import blf
import bpy
import gpu
from bpy.props import EnumProperty
from bpy.types import Area, Context, Event, Menu, Operator, SpaceDopeSheetEditor
from gpu_extras.batch import batch_for_shader

from .operator import CharacterOperator, Outcome, current_settings
from .properties import COLOURS, StripSettings, settings_of
from .session import character, redraw

LANE_HEIGHT, EDGE_WIDTH, SNAP_WIDTH = 22, 7, 8  # pixels at a UI scale of one
_SCROLLBAR, _MARKERS = 15, 42

_hooks: list[Any] = []


def _scale(context: Context) -> float:
    assert context.preferences
    return context.preferences.system.ui_scale


def strip_box(context: Context, strip: StripSettings) -> tuple[float, float, float, float]:
    """Left, bottom, right and top in the region's pixels. A frame is as wide as the way to the next."""
    assert context.region and context.region.view2d and context.scene
    markers = len(context.scene.timeline_markers) and getattr(context.space_data, "show_markers", False)
    bottom = (_MARKERS if markers else _SCROLLBAR) * _scale(context)
    left, right = (
        context.region.view2d.view_to_region(frame, 0, clip=False)[0] for frame in (strip.start, strip.end + 1)
    )
    return left, bottom, max(right, left + 3), bottom + LANE_HEIGHT * _scale(context)


def shows_strips(context: Context, area: Area | None) -> bool:
    if area is None or area.type != "DOPESHEET_EDITOR":
        return False
    height = max(region.height for region in area.regions if region.type == "WINDOW")
    roomy = height > (_SCROLLBAR + LANE_HEIGHT + 20) * _scale(context)
    return roomy and getattr(area.spaces.active, "mode", "") in ("TIMELINE", "DOPESHEET", "ACTION")


def _draw() -> None:
    context = bpy.context
    if not (armature := character(context)) or not shows_strips(context, context.area) or not context.region:
        return
    settings, shader, scale = settings_of(armature), gpu.shader.from_builtin("UNIFORM_COLOR"), _scale(context)

    def fill(left: float, bottom: float, right: float, top: float, colour: tuple[float, ...]) -> None:
        gpu.state.blend_set("ALPHA")
        shader.bind()
        shader.uniform_float("color", colour)
        batch_for_shader(
            shader, "TRI_STRIP", {"pos": [(left, bottom), (right, bottom), (left, top), (right, top)]}
        ).draw(shader)

    for index, strip in sorted(enumerate(settings.strips), key=lambda pair: pair[0] == settings.active_strip):
        left, bottom, right, top = strip_box(context, strip)
        if right < 0 or left > context.region.width:
            continue
        colour = (0.35, 0.35, 0.35) if strip.locked else COLOURS[strip.colour % len(COLOURS)]
        fill(left, bottom, right - 1, top, (*colour, 0.8))
        if index == settings.active_strip:
            for side in (
                (left, bottom, right, bottom + 1),
                (left, top - 1, right, top),
                (left, bottom, left + 2, top),
                (right - 2, bottom, right, top),
            ):
                fill(*side, (1, 1, 1, 0.9))
        blf.size(0, 11 * scale)
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, max(left, 0) + 6 * scale, bottom + 7 * scale, 0)
        blf.enable(0, blf.CLIPPING)
        blf.clipping(0, left, bottom - 4, right - 4, top + 4)
        blf.draw(0, strip.prompt + " (locked)" * strip.locked)
        blf.disable(0, blf.CLIPPING)
    gpu.state.blend_set("NONE")


class MOTION_PRIOR_MT_strip(Menu):
    bl_label = "Strip"

    def draw(self, context: Context) -> None:
        assert self.layout
        self.layout.operator_context = "INVOKE_DEFAULT"
        for name in ("edit_prompt", "redo_strip", "split_strip", "duplicate_strip", "delete_strip"):
            self.layout.operator(f"motion_prior.{name}")
        self.layout.prop(current_settings(context).selected_strip(), "locked")


class MOTION_PRIOR_OT_touch_strip(CharacterOperator):
    bl_idname, bl_label = "motion_prior.touch_strip", "Move Strip"
    bl_description = "Drag a strip or one of its edges"

    gesture: EnumProperty(items=[(name, name.title(), "") for name in ("DRAG", "EDIT", "MENU", "DELETE")])

    def invoke(self, context: Context, event: Event) -> Outcome:
        settings, x, y = current_settings(context), event.mouse_region_x, event.mouse_region_y
        boxes = [strip_box(context, strip) for strip in settings.strips] if shows_strips(context, context.area) else []
        hits = [n for n, (left, bottom, right, top) in enumerate(boxes) if left <= x < right and bottom <= y <= top]
        if not hits:
            return {"PASS_THROUGH"}
        settings.active_strip = settings.active_strip if settings.active_strip in hits else hits[-1]
        redraw()
        if self.gesture == "MENU":
            bpy.ops.wm.call_menu(name=MOTION_PRIOR_MT_strip.__name__)
        elif self.gesture != "DRAG":
            operators = getattr(bpy.ops, "motion_prior")
            (operators.edit_prompt if self.gesture == "EDIT" else operators.delete_strip)("INVOKE_DEFAULT", True)
        else:
            strip, (left, _, right, _) = settings.strips[settings.active_strip], boxes[settings.active_strip]
            edge = min(EDGE_WIDTH * _scale(context), (right - left) / 3)
            self._moves = (x < right - edge, x > left + edge)  # its start, its end
            self._before, self._x = (strip.start, strip.end), x
            assert context.window_manager
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: Context, event: Event) -> Outcome:
        strip = current_settings(context).selected_strip()
        assert strip
        if event.type in ("ESC", "RIGHTMOUSE"):
            strip.set_range(*self._before)
        elif event.type == "MOUSEMOVE":
            strip.set_range(*self._dragged(context, event))
        redraw()
        if event.type in ("ESC", "RIGHTMOUSE") or (event.type == "LEFTMOUSE" and event.value == "RELEASE"):
            return {"CANCELLED"} if (strip.start, strip.end) == self._before else {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _dragged(self, context: Context, event: Event) -> tuple[int, int]:
        """Edges snap to those of other strips, unless Ctrl is held."""
        assert context.region and context.region.view2d
        settings, (start, end), to_view = current_settings(context), self._before, context.region.view2d.region_to_view
        frames_per_pixel = (to_view(100, 0)[0] - to_view(0, 0)[0]) / 100
        shift = round((event.mouse_region_x - self._x) * frames_per_pixel)
        others = [
            edge for n, s in enumerate(settings.strips) if n != settings.active_strip for edge in (s.start, s.end + 1)
        ]
        misses = [
            other - edge - shift
            for edge, moves in zip((start, end + 1), self._moves, strict=True)
            if moves
            for other in others
        ]
        if (
            shift
            and misses
            and not event.ctrl
            and abs(miss := min(misses, key=abs)) <= SNAP_WIDTH * _scale(context) * frames_per_pixel
        ):
            shift += miss
        if all(self._moves):
            return start + shift, end + shift
        return (min(start + shift, end), end) if self._moves[0] else (start, max(end + shift, start))


class MOTION_PRIOR_OT_show_strips(Operator):
    bl_idname, bl_label = "motion_prior.show_strips", "Show Strips in Timeline"
    bl_description = "Put a Timeline under this view that is high enough to show the strips"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.area and context.screen and not context.screen.show_fullscreen)

    def execute(self, context: Context) -> Outcome:
        """Scripts cannot resize an area, so a low Timeline is replaced."""
        screen, view = context.screen, context.area
        assert screen and view
        low = [a for a in screen.areas if a.ui_type == "TIMELINE" and (a.x, a.width) == (view.x, view.width)]
        bpy.ops.screen.area_split(
            direction="HORIZONTAL", factor=min((90 if low else 150) * _scale(context) / view.height, 0.4)
        )
        screen.areas[-1].ui_type = "TIMELINE"
        for area in low:
            with context.temp_override(area=area):
                bpy.ops.screen.area_close()
        return {"FINISHED"}


CLASSES = (MOTION_PRIOR_MT_strip, MOTION_PRIOR_OT_touch_strip, MOTION_PRIOR_OT_show_strips)
_GESTURES: tuple[tuple[Any, Any, str], ...] = (
    ("LEFTMOUSE", "DOUBLE_CLICK", "EDIT"),
    ("LEFTMOUSE", "PRESS", "DRAG"),
    ("RIGHTMOUSE", "PRESS", "MENU"),
    ("X", "PRESS", "DELETE"),
    ("DEL", "PRESS", "DELETE"),
)


def attach() -> None:
    handle = SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL")
    _hooks.append(lambda: SpaceDopeSheetEditor.draw_handler_remove(handle, "WINDOW"))
    assert bpy.context.window_manager
    if configuration := bpy.context.window_manager.keyconfigs.addon:
        keymap = configuration.keymaps.new("Dopesheet", space_type="DOPESHEET_EDITOR")
        for key, value, gesture in _GESTURES:
            item = keymap.keymap_items.new(MOTION_PRIOR_OT_touch_strip.bl_idname, key, value)
            setattr(item.properties, "gesture", gesture)
            _hooks.append(lambda item=item: keymap.keymap_items.remove(item))


def detach() -> None:
    while _hooks:
        _hooks.pop()()
