"""Setting up characters and props, and removing their set-up."""

from bpy.types import Object

from ..addon import data
from ..addon.blender.generated import is_baked, role
from ..addon.editing.setup import remove_set_up, set_up
from ..addon.editing.sharing import copy_settings
from ..addon.editing.steps import Steps
from ..addon.views import selection
from .command import BaseOperator, Context, active_owner, needs_armature, needs_editable, needs_owner
from .modal import LongCommand


class DEADWEIGHT_OT_set_up(LongCommand):
    """Give the selected characters health, hitboxes and a ragdoll, and add a floor if there is none"""

    bl_idname = "deadweight.set_up"
    bl_label = "Set Up Character"
    obstacle = staticmethod(needs_armature)

    def steps(self, context: Context) -> Steps:
        armatures = selection.armatures(context)
        yield from set_up(context.scene, context.view_layer, armatures)
        return f"Set up {', '.join(item.name for item in armatures)}"


class DEADWEIGHT_OT_make_owner(BaseOperator):
    """Give the active object attributes and health, and nothing else"""

    bl_idname = "deadweight.make_owner"
    bl_label = "Add Health"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        item = selection.subject(context)
        if data.is_owner(item):
            return "It has health already"
        return needs_editable(None if role(item) else item, "Select an armature, or an object to be a prop")

    def run(self, context: Context) -> None:
        item = selection.subject(context)
        assert item is not None
        data.make_owner(item)


class DEADWEIGHT_OT_remove_set_up(BaseOperator):
    """Remove the ragdoll, hitboxes, attributes and events of the active character or prop"""

    bl_idname = "deadweight.remove_set_up"
    bl_label = "Remove Set-Up"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := needs_owner(context):
            return reason
        return "It plays a bake. Press Back to Live first" if is_baked(active_owner(context)) else ""

    def run(self, context: Context) -> None:
        remove_set_up(context.scene, active_owner(context))


class DEADWEIGHT_OT_copy_to_selected(LongCommand):
    """Copy the active object's Deadweight settings, with its hitboxes, to the other selected ones"""

    bl_idname = "deadweight.copy_to_selected"
    bl_label = "Copy to Selected"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_owner(context) or (
            "" if _others(context) else "Select other characters or props as well"
        )

    def steps(self, context: Context) -> Steps:
        source = active_owner(context)
        return copy_settings(context.scene, context.view_layer, source, _others(context))


def _others(context: Context) -> list[Object]:
    source = selection.owner(context)
    return [
        item
        for item in selection.selected_subjects(context)
        if item != source and (item.type == "ARMATURE" or data.is_owner(item))
    ]
