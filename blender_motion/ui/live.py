"""Live mode: the motion follows the edits. It adds no undo step, and replaces the action that it made last."""

import time
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Object

from ..core.arrays import Array
from ..core.errors import MotionError
from ..core.path import Path
from ..pipeline.changes import State, frames_where_moved, strips_to_sample
from ..pipeline.job import Job
from ..pipeline.request import Request
from ..scene.action import erase
from ..scene.curve import read_curve
from .generating import playing_action, show_landing
from .properties import settings_of
from .session import Task, redraw, session

TICK_SECONDS = 0.04
QUIET_SECONDS = 0.07  # an edit is followed once it has rested this long,
PATIENT_SECONDS = 0.25  # or has gone on for this long


@dataclass
class Live:
    armature_uid: int
    made: set[int] = field(default_factory=set)  # the actions that it may replace
    _seen: State | None = None
    _tried: State | None = None
    _shown: tuple[State, Array | None, Job] | None = None  # with its path's line
    _edited_at: float = 0.0
    _waiting_since: float = 0.0

    def follow(self, armature: Object, now: float) -> None:
        request = replace(settings_of(armature).request(), variations=1, push_to_nla=False)
        state = State.of(request)
        if state != self._seen:
            self._waiting_since = now if self._seen == self._tried else self._waiting_since
            self._seen, self._edited_at = state, now
        due = now > self._edited_at + QUIET_SECONDS or now > self._waiting_since + PATIENT_SECONDS
        # Cancelling at every edit would show nothing during a drag, so a take that is under way gets a moment.
        stale = session.task and session.task.label == "Live" and now > self._waiting_since + 4 * PATIENT_SECONDS
        if state != self._tried and due and (stale or not session.task):
            self._tried = state
            if request.strips:
                self._start(request, state)

    def _start(self, request: Request, state: State) -> None:
        line = None if request.path is None else read_curve(request.path)[0]
        action = playing_action(request.armature)
        if self._shown and action and action.session_uid in self.made:
            request = self._narrowed(request, state, line)
            if all(strip.locked for strip in request.strips):
                return
        job = Job(request)

        def finish() -> None:
            replaced = [playing_action(armature) for armature in job.find()[1]]
            job.finish()
            bpy.data.batch_remove(
                [old for old in replaced if old and old.session_uid in self.made and old.users <= old.use_fake_user]
            )
            self.made |= {new.session_uid for armature in job.find()[1] if (new := playing_action(armature))}
            self._shown = (state, line, job)
            show_landing(job)

        session.start(Task("Live", job.call, finish, changes_scene=True))

    def _narrowed(self, request: Request, state: State, line: Array | None) -> Request:
        assert self._shown
        before, old_line, job = self._shown
        for armature, landing in zip(request.armatures, job.landings, strict=False):
            if (action := playing_action(armature)) and action.session_uid in self.made:
                bones = [track.bone for track in landing.performance.tracks]
                erase(armature, bones, [(before.range[0], state.range[0] - 1), (state.range[1] + 1, before.range[1])])
        moved: list[tuple[int, int]] = []
        if line is not None and old_line is not None and before.path != state.path:
            if (trail := session.trails.get(self.armature_uid)) is None:
                return request
            old, new = (Path(points / job.metres).points * job.metres for points in (old_line, line))
            moved = frames_where_moved(old, new, np.asarray(trail[1]), trail[0], job.metres)
        return replace(request, strips=strips_to_sample(request, before, state, moved))

    def forget(self) -> None:
        """After an undo, what is on the rig may be any earlier take."""
        self._shown = self._tried = None


_live: list[Live] = []


def tick() -> float | None:
    scene = bpy.context.scene
    armature = (
        next((o for o in scene.objects if o.session_uid == _live[0].armature_uid), None) if _live and scene else None
    )
    if armature is None:
        _live.clear()
        return None
    try:
        if not bpy.app.is_job_running("RENDER"):
            _live[0].follow(armature, time.monotonic())
    except MotionError as error:
        session.error, session.notes = str(error), ()
        redraw()
    return TICK_SECONDS


def _switch(armature: Object, on: bool) -> None:
    _live[:] = [Live(armature.session_uid)] * on
    if session.task and session.task.label == "Live":
        session.cancel()
    if on and not bpy.app.timers.is_registered(tick):
        bpy.app.timers.register(tick)


@bpy.app.handlers.persistent
def _undone(*_: object) -> None:
    for live in _live:
        live.forget()


def attach() -> None:
    switch = BoolProperty(
        name="Live",
        description="Generate again whenever the path, a pin or a strip changes",
        get=lambda owner: any(live.armature_uid == owner.session_uid for live in _live),
        set=_switch,
        options=set(),
        override={"LIBRARY_OVERRIDABLE"},
    )
    setattr(Object, "motion_prior_live", switch)
    for handlers in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        handlers.append(_undone)


def detach() -> None:
    _live.clear()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    for handlers in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        handlers.remove(_undone)
    delattr(Object, "motion_prior_live")
