"""One generation, from reading the scene to keys on the rig. Only its start and its finish run on Blender's thread."""

import json
from dataclasses import asdict, replace

import bpy
from bpy.types import Action, ActionSlot, Object, Scene

from ..client.backend import backend
from ..core.errors import MotionError
from ..core.wire import Message
from ..scene.action import assign, push_to_nla, write_action
from ..scene.armature import require_animatable
from .landing import Landing, land
from .plan import make_plans
from .request import Request

RECIPE_KEY = "motion_prior"  # the custom property in which an action remembers what made it
RECIPE_FORMAT = 1


class Job:
    def __init__(self, request: Request) -> None:
        scene, view_layer = bpy.context.scene, bpy.context.view_layer
        assert scene and view_layer
        view_layer.update()
        plans = self._plans = make_plans(scene, request)
        # Undo and file loads invalidate references to Blender's data, but not these numbers.
        self._scene_uid, self._uids = scene.session_uid, [armature.session_uid for armature in request.armatures]
        self._recipe, self._push_to_nla = _recipe(request), request.push_to_nla
        shots = [replace(plans[0].shot, seed=plans[0].shot.seed + n) for n in range(request.variations)]

        def landings(reply: Message) -> list[list[Landing]]:
            return [land(plans, result) for result in reply["results"]]

        self.call = backend.call({"shots": shots}, landings)

    def finish(self) -> list[Action]:
        """Waits for the takes, writes them, and plays the first. Returns the armature's action for each variation."""
        variations, (scene, armatures) = self.call.result(), self.find()
        for armature in armatures:
            require_animatable(armature)
        written: list[tuple[Action, ActionSlot]] = []
        try:
            for n, landings in enumerate(variations):
                for armature, landing in zip(armatures, landings, strict=True):
                    written.append(write_action(scene, armature, landing.performance))
                    written[-1][0].use_fake_user = len(variations) > 1
                written[-len(armatures)][0][RECIPE_KEY] = json.dumps(
                    self._recipe | {"seed": self._plans[0].shot.seed + n}
                )
        except BaseException:
            bpy.data.batch_remove([action for action, _ in written])
            raise
        for armature, plan, (action, slot) in zip(armatures, self._plans, written, strict=False):
            assign(armature, action, slot)
            assert armature.animation_data
            # Over NLA strips, an action that held its ends would hide them on every frame.
            armature.animation_data.action_extrapolation = "NOTHING" if plan.surroundings.in_nla else "HOLD"
            if self._push_to_nla:
                push_to_nla(armature, plan.clock.first, plan.clock.last)
        return [action for action, _ in written[:: len(armatures)]]

    @property
    def landings(self) -> list[Landing]:
        """The first variation's, for each character."""
        return self.call.result()[0]

    @property
    def metres(self) -> float:
        """World units in a metre of the model's."""
        return self._plans[0].figure.metres

    def find(self) -> tuple[Scene, list[Object]]:
        scene = next((scene for scene in bpy.data.scenes if scene.session_uid == self._scene_uid), None)
        present = {owner.session_uid: owner for owner in scene.objects} if scene else {}
        for uid, plan in zip(self._uids, self._plans, strict=True):
            if uid not in present:
                raise MotionError(f"{plan.figure.rig.name} is no longer in the scene, so nothing was keyed.")
        assert scene
        return scene, [present[uid] for uid in self._uids]


def _recipe(request: Request) -> dict[str, object]:
    recipe: dict[str, object] = {
        "format": RECIPE_FORMAT,
        "strips": [json.loads(json.dumps(asdict(strip), default=float)) for strip in request.strips],
        "pins": [
            {
                "joint": p.joint,
                "target": p.target.name,
                "start": int(p.start),
                "end": int(p.end),
                "rotation": bool(p.rotation),
            }
            for p in request.pins
        ],
        "keep_poses": [int(frame) for frame in request.keep_poses],
    }
    recipe |= {name: getattr(getattr(request, name), "name", None) for name in ("path", "facing", "partner")}
    return recipe | {
        name: getattr(request, name) for name in ("prior", "loop", "body_part", "root_motion", "reduce_keys")
    }
