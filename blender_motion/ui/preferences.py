"""Where the backend runs, and its one-click set-up."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context, Operator, UILayout

from ..client.backend import backend
from ..client.install import Installation
from ..client.launch import PACKAGE, log_path, private_environment
from ..client.torch_build import torch_build
from ..core.errors import MotionError
from .operator import Outcome
from .session import Task, session
from .status import draw_status


class Preferences(AddonPreferences):
    bl_idname = PACKAGE

    device: EnumProperty(
        name="Device",
        description="Where the models run",
        items=[
            ("auto", "Automatic", "An NVIDIA GPU, else an Apple GPU, else the CPU"),
            ("cuda", "NVIDIA GPU", "CUDA"),
            ("mps", "Apple GPU", "Metal"),
            ("cpu", "CPU", "Leaves the GPU to Blender"),
        ],
    )
    python: StringProperty(
        name="Python", description="Optional: a Python that has the backend installed", subtype="FILE_PATH"
    )
    command: StringProperty(
        name="Command", description="Optional: starts a backend, such as: ssh gpu-box motion-backend serve"
    )

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for name in ("device", "python", "command"):
            self.layout.prop(self, name)
        draw_set_up(self.layout)
        draw_status(self.layout, context)


def draw_set_up(layout: UILayout) -> None:
    if private_environment() is None:
        layout.label(text="In a checkout, run: python build.py setup")
    elif not session.task:
        layout.operator(
            MOTION_PRIOR_OT_set_up.bl_idname, text=f"Set Up (downloads {torch_build().download})", icon="IMPORT"
        )
        if not bpy.app.online_access:
            layout.label(text="Needs Allow Online Access", icon="INTERNET_OFFLINE")


class MOTION_PRIOR_OT_set_up(Operator):
    bl_idname, bl_label = "motion_prior.set_up", "Set Up"
    bl_description = "Download PyTorch and the text encoder into a private folder. After that everything works offline"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return session.task is None

    def execute(self, context: Context) -> Outcome:
        try:
            backend.stop()
            installation = Installation()
        except MotionError as error:
            session.error = str(error)
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}

        def finish() -> None:
            installation.result()
            session.warmed = False

        session.start(Task("Setting up", installation, finish, lengthy=True))
        return {"FINISHED"}


class MOTION_PRIOR_OT_open_log(Operator):
    bl_idname, bl_label = "motion_prior.open_log", "Open Log"
    bl_description = "Open what the backend printed"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return log_path().exists()

    def execute(self, context: Context) -> Outcome:
        bpy.ops.wm.path_open(filepath=str(log_path()))
        return {"FINISHED"}


CLASSES = (Preferences, MOTION_PRIOR_OT_set_up, MOTION_PRIOR_OT_open_log)
