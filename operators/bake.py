"""Baking, and returning to the live set-up."""

from bpy.types import Context

from ..addon.bake import is_baked, unbake
from ..addon.interface.steps import Steps, bake_in_steps
from .command import Command, active_scene, needs_any_owner, needs_object_undo, props
from .modal import LongCommand


class DEADWEIGHT_OT_bake(LongCommand):
    """Write every fall to a new action that plays without the add-on. The source actions are untouched"""

    bl_idname = "deadweight.bake"
    bl_label = "Bake"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def steps(self, context: Context) -> Steps:
        return bake_in_steps(active_scene(context), stoppable=self.is_stoppable)


class DEADWEIGHT_OT_bake_to(LongCommand):
    """Bake every fall to the deform bones alone, or to an NLA strip above your animation"""

    bl_idname = "deadweight.bake_to"
    bl_label = "Bake To"

    deform_only: props.BoolProperty(
        name="Deform Bones", description="Key the bones that the skin needs, and free them from the controls"
    )
    nla: props.BoolProperty(
        name="NLA Strip", description="Lay the bake above your animation, ready for another layer of keys"
    )

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def steps(self, context: Context) -> Steps:
        scene = active_scene(context)
        return bake_in_steps(scene, stoppable=self.is_stoppable, deform_only=self.deform_only, nla=self.nla)


class DEADWEIGHT_OT_unbake(Command):
    """Give every baked object its own action back, and play the live set-up. The bakes stay in the file"""

    bl_idname = "deadweight.unbake"
    bl_label = "Back to Live"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if any(map(is_baked, context.scene.objects)) else "Nothing is baked"

    def run(self, context: Context) -> None:
        unbake(active_scene(context))


CLASSES = (DEADWEIGHT_OT_bake, DEADWEIGHT_OT_bake_to, DEADWEIGHT_OT_unbake)
