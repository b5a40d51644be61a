"""The base of the operators that work on the current character."""

from typing import TYPE_CHECKING, ClassVar

from bpy.types import Context, Operator

from ..core.errors import MotionError
from .properties import Settings, settings_of
from .session import character, redraw, session

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

    Outcome = set[OperatorReturnItems]
else:
    Outcome = set


class CharacterOperator(Operator):
    bl_options = {"UNDO", "INTERNAL"}
    needs_strip: ClassVar[bool] = False

    @classmethod
    def poll(cls, context: Context) -> bool:
        if (armature := character(context)) is None:
            cls.poll_message_set("Select an armature, or press Add Mannequin")
            return False
        return not cls.needs_strip or settings_of(armature).selected_strip() is not None

    def execute(self, context: Context) -> Outcome:
        try:
            self.run(context, current_settings(context))
        except MotionError as error:
            session.error, session.notes = str(error), ()
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
        finally:
            redraw()
        return {"FINISHED"}

    def run(self, context: Context, settings: Settings) -> None:
        raise NotImplementedError


def current_settings(context: Context) -> Settings:
    armature = character(context)
    assert armature
    return settings_of(armature)
