"""Baking and exporting."""

from typing import Any

from bpy.types import Context, UILayout

from ..addon.blender.generated import built, is_baked
from .sidebar import SidebarPanel
from .text import hint

MOST_NAMES = 3


class DEADWEIGHT_PT_bake(SidebarPanel):
    bl_label = "Bake and Export"
    bl_order = 6
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        baked = [built(item).baked for item in context.scene.objects if is_baked(item)]
        column = layout.column(align=True)
        column.operator("deadweight.bake", text="Bake Again" if baked else "Bake", icon="ACTION")
        selected: Any = column.operator("deadweight.bake", text="Bake Selected", icon="RESTRICT_SELECT_OFF")
        selected.only_selected = True
        row = column.row(align=True)
        row.enabled = bool(baked)
        for text, only_selected in (("Replace Edited Bakes", False), ("", True)):
            icon: Any = "RESTRICT_SELECT_OFF" if only_selected else "FILE_REFRESH"
            replace: Any = row.operator("deadweight.bake", text=text, icon=icon)
            replace.replace_edited, replace.only_selected = True, only_selected
        column.operator("deadweight.unbake", icon="LOOP_BACK")
        if names := [action.name for action in baked if action]:
            more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
            hint(layout, f"Playing {', '.join(names[:MOST_NAMES])}{more}.")
        column = layout.column(align=True)
        column.operator("deadweight.export_scenario", icon="EXPORT")
        column.operator("deadweight.import_scenario", icon="IMPORT")


CLASSES = (DEADWEIGHT_PT_bake,)
