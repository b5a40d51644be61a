"""Operators that make takes and choose among them."""

import json
import math
from dataclasses import replace
from typing import cast

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Action, Context, Object, Operator

from ..core.errors import MotionError
from ..pipeline.job import RECIPE_FORMAT, RECIPE_KEY, Job
from ..pipeline.request import Request
from ..scene.action import assign
from ..scene.mannequin import add_mannequin
from .operator import CharacterOperator, Outcome
from .properties import FORMAT, Settings, settings_of
from .session import Task, character, redraw, session


def start_job(settings: Settings, request: Request) -> None:
    if settings.format > FORMAT:
        raise MotionError("These strips were saved by a newer Motion Prior. Update the add-on.")
    job = Job(request)

    def finish() -> None:
        actions = job.finish()
        show_landing(job)
        variations = settings_of(job.find()[1][0]).variations
        variations.clear()
        for action in actions if len(actions) > 1 else ():
            variations.add().action = action

    session.start(Task("Generating", job.call, finish, changes_scene=True, undo_step="Generate Motion"))


def show_landing(job: Job) -> None:
    """Its notes go to the panel. Its trail goes to the viewport, within what is left of the one before."""
    landing, uid = job.landings[0], job.find()[1][0].session_uid
    first, trail = landing.performance.first_frame, landing.trail
    old_first, old = session.trails.get(uid, (first, trail))
    if old_first <= first <= old_first + len(old):
        trail = np.concatenate([old[: first - old_first], trail, old[first - old_first + len(trail) :]])
        first = old_first
    session.notes, session.trails[uid] = landing.notes, (first, trail)


def playing_action(armature: Object) -> Action | None:
    return armature.animation_data.action if armature.animation_data else None


class MOTION_PRIOR_OT_generate(CharacterOperator):
    bl_idname, bl_label = "motion_prior.generate", "Generate"
    bl_description = "Key the unlocked strips on the armature as a new action. The present action is kept"
    bl_options = set()  # the undo step is pushed when the keys land

    def run(self, context: Context, settings: Settings) -> None:
        start_job(settings, settings.request())


class MOTION_PRIOR_OT_redo_strip(CharacterOperator):
    bl_idname, bl_label = "motion_prior.redo_strip", "Redo Strip"
    bl_description = "Make another take of the active strip alone, and blend it into the animation around it"
    bl_options, needs_strip = {"INTERNAL"}, True

    def run(self, context: Context, settings: Settings) -> None:
        seed = max(strip.seed for strip in settings.strips) + 1
        # A pair cannot be steered back into what follows, so that is made again too.
        last_kept = settings.strips[settings.active_strip].start if settings.partner else math.inf
        strips = [replace(s.as_strip(), locked=s.locked or s.start <= last_kept) for s in settings.strips]
        strips[settings.active_strip] = replace(strips[settings.active_strip], locked=False, seed=seed)
        start_job(settings, settings.request(strips))
        settings.strips[settings.active_strip].seed = seed


class MOTION_PRIOR_OT_cancel(Operator):
    bl_idname, bl_label = "motion_prior.cancel", "Cancel"
    bl_description = "Stop, and change nothing"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> Outcome:
        session.cancel()
        redraw()
        return {"FINISHED"}


class MOTION_PRIOR_OT_add_mannequin(Operator):
    bl_idname, bl_label = "motion_prior.add_mannequin", "Add Mannequin"
    bl_description = "Add a skinned character at the 3D cursor"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> Outcome:
        add_mannequin(context)
        return {"FINISHED"}


class MOTION_PRIOR_OT_play_variation(CharacterOperator):
    bl_idname, bl_label = "motion_prior.play_variation", "Play Variation"
    bl_description = "Put this take on the armature"

    index: IntProperty()

    def run(self, context: Context, settings: Settings) -> None:
        if not (action := settings.variations[self.index].action) or not action.slots:
            raise MotionError("That variation has been deleted. Choose another.")
        assign(cast(Object, settings.id_data), action, action.slots[0])


class MOTION_PRIOR_OT_keep_variation(CharacterOperator):
    bl_idname, bl_label = "motion_prior.keep_variation", "Keep"
    bl_description = "Keep the variation that is playing, and delete the others that nothing uses"

    def run(self, context: Context, settings: Settings) -> None:
        actions = [entry.action for entry in settings.variations]
        playing = playing_action(cast(Object, settings.id_data))
        if playing not in actions:
            raise MotionError("No variation is playing. Press the number of the one to keep.")
        settings.variations.clear()
        for action in actions:
            if action and action != playing and action.users <= action.use_fake_user:
                bpy.data.actions.remove(action)
        assert playing
        settings.seed = json.loads(playing[RECIPE_KEY])["seed"]


class MOTION_PRIOR_OT_restore_recipe(CharacterOperator):
    bl_idname, bl_label = "motion_prior.restore_recipe", "Restore from Action"
    bl_description = "Replace the strips and settings with those that made the playing action"

    @classmethod
    def poll(cls, context: Context) -> bool:
        armature = character(context)
        return bool(armature and (action := playing_action(armature)) and action.get(RECIPE_KEY))

    def run(self, context: Context, settings: Settings) -> None:
        action = playing_action(cast(Object, settings.id_data))
        assert action
        recipe, find = json.loads(action[RECIPE_KEY]), bpy.data.objects.get
        if recipe["format"] > RECIPE_FORMAT:
            raise MotionError("This action was made by a newer Motion Prior. Update the add-on.")
        for collection in (settings.strips, settings.pins, settings.kept_poses):
            collection.clear()
        for saved in sorted(recipe["strips"], key=lambda saved: (saved["start"], saved["end"])):
            strip = settings.add_strip(saved["prompt"], int(saved["start"]), int(saved["end"]))
            strip.seed = strip.seed if saved["seed"] is None else int(saved["seed"]) % 2**31
            strip.use_speed, strip.speed = saved["speed"] is not None, saved["speed"] or 0
            for name in ("blend_prompt", "blend_weight", "locked", "style", "style_weight"):
                setattr(strip, name, saved[name])
        for saved in recipe["pins"]:
            pin = settings.pins.add()
            pin.joint, pin.target, pin.rotation = saved["joint"], find(saved["target"]), saved["rotation"]
            pin.start, pin.end = saved["start"], saved["end"]
        for frame in recipe["keep_poses"]:
            settings.kept_poses.add().frame = frame
        settings.seed = recipe["seed"] % 2**31
        for name in ("path", "facing", "partner"):
            setattr(settings, name, find(recipe[name] or ""))
        for name in ("prior", "loop", "body_part", "root_motion", "reduce_keys"):
            setattr(settings, name, recipe[name])


CLASSES = (
    MOTION_PRIOR_OT_generate,
    MOTION_PRIOR_OT_redo_strip,
    MOTION_PRIOR_OT_cancel,
    MOTION_PRIOR_OT_add_mannequin,
    MOTION_PRIOR_OT_play_variation,
    MOTION_PRIOR_OT_keep_variation,
    MOTION_PRIOR_OT_restore_recipe,
)
