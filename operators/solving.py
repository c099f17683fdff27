"""Stops and resumes the solving of falls in the background."""

from ..addon.playback import session
from ..addon.playback.catching_up import give_up
from ..addon.playback.session import invalidate
from .command import BaseOperator, Context


class _WhileOutdated(BaseOperator):
    bl_options = {"INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return "" if session(context.scene).is_outdated else "The falls are up to date"


class DEADWEIGHT_OT_cancel_solving(_WhileOutdated):
    """Stop solving. The outdated fall stays on screen until the next edit, save, bake or render"""

    bl_idname = "deadweight.cancel_solving"
    bl_label = "Cancel Solving"

    def run(self, context: Context) -> None:
        give_up(context.scene)


class DEADWEIGHT_OT_solve(_WhileOutdated):
    """Solve the outdated falls"""

    bl_idname = "deadweight.solve"
    bl_label = "Solve"

    def run(self, context: Context) -> None:
        invalidate()
