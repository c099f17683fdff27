"""Baking, and returning to the live set-up."""

from bpy.types import Context

from ..addon.bake import bake, is_baked, unbake
from ..core.errors import InputError
from .command import Command, active_scene, needs_object_undo
from .events import needs_any_owner


class DEADWEIGHT_OT_bake(Command):
    """Write every fall to a new action that plays without the add-on. The source actions are untouched"""

    bl_idname = "deadweight.bake"
    bl_label = "Bake"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> str:
        actions = bake(active_scene(context))
        if not actions:
            raise InputError("Nobody falls or flinches in the frame range. Add a hit first.")
        return f"Baked {', '.join(action.name for action in actions.values())}"


class DEADWEIGHT_OT_unbake(Command):
    """Give every baked object its own action back, and play the live set-up. The bakes stay in the file"""

    bl_idname = "deadweight.unbake"
    bl_label = "Back to Live"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if any(map(is_baked, context.scene.objects)) else "Nothing is baked"

    def run(self, context: Context) -> None:
        unbake(active_scene(context))


CLASSES = (DEADWEIGHT_OT_bake, DEADWEIGHT_OT_unbake)
