"""Tagging bones as hitboxes."""

from bpy.types import Context

from ..addon.interface import selection
from ..addon.rig.hitboxes import tag_automatically, tag_bones
from .command import Command, active_armature, counted, needs_armature


def _needs_bones(context: Context) -> str:
    if reason := needs_armature(context):
        return reason
    armature = active_armature(context)
    return (
        "" if armature.mode == "POSE" and selection.selected_bones(armature) else "Select bones in Pose Mode"
    )


class DEADWEIGHT_OT_tag_automatically(Command):
    """Find the body's parts in the skeleton, and make those bones, and no others, hitboxes"""

    bl_idname = "deadweight.tag_automatically"
    bl_label = "Find Hitboxes"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_armature(context)

    def run(self, context: Context) -> str:
        return f"Found {counted(len(tag_automatically(active_armature(context))), 'hitbox', 'hitboxes')}"


class DEADWEIGHT_OT_tag_bones(Command):
    """Make the selected bones hitboxes"""

    bl_idname = "deadweight.tag_bones"
    bl_label = "Tag Selected Bones"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return _needs_bones(context)

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        tag_bones(armature, selection.selected_bones(armature))


class DEADWEIGHT_OT_untag_bones(Command):
    """Make the selected bones no longer hitboxes"""

    bl_idname = "deadweight.untag_bones"
    bl_label = "Untag Selected Bones"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return _needs_bones(context)

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        tag_bones(armature, selection.selected_bones(armature), tagged=False)


CLASSES = (DEADWEIGHT_OT_tag_automatically, DEADWEIGHT_OT_tag_bones, DEADWEIGHT_OT_untag_bones)
