"""Which bones are hitboxes, and the settings of each."""

from bpy.types import Context, UILayout

from ..addon import data
from ..addon.interface import selection
from .fields import draw_group
from .sidebar import SidebarPanel
from .text import hint


class DEADWEIGHT_PT_hitboxes(SidebarPanel):
    bl_label = "Hitboxes"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        armature = selection.armature(context)
        if armature is None:
            hint(layout, "Select a rigged character, or its mesh.")
            return
        column = layout.column(align=True)
        column.operator("deadweight.tag_automatically", icon="VIEWZOOM")
        column.operator("deadweight.tag_bones", icon="ADD")
        column.operator("deadweight.untag_bones", icon="REMOVE")
        bone = selection.active_bone(context, armature)
        if bone is not None and data.is_hitbox(bone):
            layout.label(text=bone.name, icon="BONE_DATA", translate=False)
            draw_group(layout, data.hitbox_data(bone))
        else:
            hint(layout, "Select a tagged bone in Pose Mode to edit its hitbox.")


CLASSES = (DEADWEIGHT_PT_hitboxes,)
