"""Exports the ragdolls themselves for a game."""

from typing import Any

from bpy.types import UILayout

from ..addon import data
from .fields import draw_group, settings_of
from .sidebar import SidebarPanel


class DEADWEIGHT_PT_ragdoll_export(SidebarPanel):
    bl_label = "Game Ragdolls"
    bl_parent_id = "DEADWEIGHT_PT_export"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.export_ragdolls", icon="EXPORT")
        # Even reading a scene's settings would store them in a file that does not use Deadweight.
        if any(map(data.is_owner, context.scene.objects)):
            export = data.scene_data(context.scene).export
            draw_group(layout, export, settings_of(export, only=["source"]))
