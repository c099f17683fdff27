"""The ragdoll and how it falls."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ..addon import data
from ..addon.rig.mounts import bodies_are_shown
from ..addon.rig.ragdoll import has_ragdoll
from .fields import draw_group, settings_of
from .sidebar import OwnerPanel
from .text import hint


class DEADWEIGHT_PT_ragdoll(OwnerPanel):
    bl_label = "Ragdoll"
    bl_order = 3
    page = "RIG"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        if owner.type != "ARMATURE":
            hint(layout, "A prop has no ragdoll. Make it an active rigid body, and hits push it.")
            return
        column = layout.column(align=True)
        row = column.row(align=True)
        text = "Update Ragdoll" if has_ragdoll(owner) else "Generate Ragdoll"
        row.operator("deadweight.generate_ragdoll", text=text, icon="RIGID_BODY")
        row.operator("deadweight.remove_ragdoll", text="", icon="X")
        shown = bodies_are_shown(context.view_layer, owner)  # type: ignore[arg-type]
        column.operator("deadweight.toggle_bodies", icon="HIDE_OFF" if shown else "HIDE_ON", depress=shown)
        reset: Any = column.operator("deadweight.generate_ragdoll", text="Reset Edits", icon="LOOP_BACK")
        reset.reset = True
        column.operator("deadweight.add_floor", icon="MESH_PLANE")
        if not has_ragdoll(owner):
            hint(layout, "Without a ragdoll it cannot fall. Tag hitboxes, then generate one.")
        draw_group(layout, data.owner_data(owner).ragdoll)


class DEADWEIGHT_PT_behavior(OwnerPanel):
    bl_label = "Behavior"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        if owner.type == "ARMATURE":
            stored = data.owner_data(owner)
            draw_group(layout, stored.performance, settings_of(stored.performance, ["enabled", "name"]))
            draw_group(layout, stored.behavior)
        else:
            hint(layout, "Only characters have behaviors.")


class DEADWEIGHT_PT_muscles(OwnerPanel):
    bl_label = "Muscles"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        if owner.type == "ARMATURE":
            layout.use_property_decorate = True
            draw_group(layout, data.owner_data(owner).muscles)
        else:
            hint(layout, "Only characters have muscles.")


CLASSES = (DEADWEIGHT_PT_ragdoll, DEADWEIGHT_PT_behavior, DEADWEIGHT_PT_muscles)
