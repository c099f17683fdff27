"""Attribute values for drivers, and the snapshot."""

from typing import Any

from bpy.types import UILayout

from ..addon import data
from ..addon.effects import values
from ..addon.playback import listening
from ..addon.views import selection
from .sidebar import SidebarPanel
from .text import hint


class DEADWEIGHT_PT_values(SidebarPanel):
    bl_label = "Values and Snapshot"
    bl_parent_id = "DEADWEIGHT_PT_export"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 9

    def fill(self, context: Any, layout: UILayout) -> None:
        if owner := selection.owner(context):
            layout.prop(data.owner_data(owner).feedback, "keyed_values")
            if holder := values.holders(context.scene).get(owner):
                column = layout.column(align=True)
                for label in values.labels(holder):
                    column.prop(holder, values.path(label), text=label)
                hint(
                    layout, "Right-click a value, choose Copy as New Driver, and paste it where it is needed."
                )
        layout.operator("deadweight.bake_values", icon="GRAPH")
        layout.operator("deadweight.write_snapshot", icon="EXPORT")
        if failure := listening.failure(context.scene):
            hint(layout, failure)
