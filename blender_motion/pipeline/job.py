"""One generation, from reading the scene to keys on the rig. Only its start and its finish run on Blender's thread."""

import json
from dataclasses import asdict, replace

import bpy
from bpy.types import Action, Object, Scene

from ..client.backend import backend
from ..core.errors import MotionError
from ..core.wire import Message
from ..scene.action import assign, push_to_nla, write_action
from ..scene.armature import require_animatable
from .landing import Landing, land
from .plan import make_plan
from .request import Request

RECIPE_KEY = "motion_prior"  # the custom property in which an action remembers what made it
RECIPE_FORMAT = 1


class Job:
    def __init__(self, request: Request) -> None:
        scene, view_layer = bpy.context.scene, bpy.context.view_layer
        assert scene and view_layer
        view_layer.update()
        plan = self._plan = make_plan(scene, request)
        # Undo and file loads invalidate references to Blender's data, but not these numbers.
        self._scene_uid, self.armature_uid = scene.session_uid, request.armature.session_uid
        self._recipe, self._push_to_nla = _recipe(request), request.push_to_nla
        shots = [replace(plan.shot, seed=plan.shot.seed + n) for n in range(request.variations)]

        def landings(reply: Message) -> list[Landing]:
            return [land(plan, result) for result in reply["results"]]

        self.call = backend.call({"shots": shots}, landings)
        self.landings: list[Landing] = []

    def finish(self) -> list[Action]:
        """Waits for the takes, writes an action for each and plays the first."""
        self.landings = self.call.result()
        scene, armature = self.find()
        require_animatable(armature)
        written = [write_action(scene, armature, landing.performance) for landing in self.landings]
        for n, (action, _) in enumerate(written):
            action[RECIPE_KEY] = json.dumps(self._recipe | {"seed": self._plan.shot.seed + n})
            action.use_fake_user = len(written) > 1
        assign(armature, *written[0])
        data, clock = armature.animation_data, self._plan.clock
        assert data
        # Over NLA strips, an action that held its ends would hide them on every frame.
        data.action_extrapolation = "NOTHING" if self._plan.surroundings.in_nla else "HOLD"
        if self._push_to_nla:
            push_to_nla(armature, clock.first, clock.last)
        return [action for action, _ in written]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.landings[0].notes if self.landings else ()

    def find(self) -> tuple[Scene, Object]:
        for scene in bpy.data.scenes:
            for owner in scene.objects if scene.session_uid == self._scene_uid else ():
                if owner.session_uid == self.armature_uid:
                    return scene, owner
        raise MotionError(f"{self._plan.figure.rig.name} is no longer in the scene, so nothing was keyed.")


def _recipe(request: Request) -> dict[str, object]:
    settings = ("prior", "loop", "body_part", "root_motion", "reduce_keys")
    return {
        "format": RECIPE_FORMAT,
        "strips": [json.loads(json.dumps(asdict(strip), default=float)) for strip in request.strips],
        "pins": [{"joint": p.joint, "target": p.target.name, "start": int(p.start), "end": int(p.end), "rotation": bool(p.rotation)} for p in request.pins],
        "keep_poses": [int(frame) for frame in request.keep_poses],
        "path": request.path.name if request.path else None,
        "facing": request.facing.name if request.facing else None,
    } | {name: getattr(request, name) for name in settings}
