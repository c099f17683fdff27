"""Baking, and its settings."""

from typing import Any

from bpy.types import UILayout

from ..addon import data
from ..addon.blender.generated import built, is_baked
from ..addon.data.versions import has_data
from ..addon.views.viewport import Context
from ..core.errors import first_few
from .fields import draw_group
from .sidebar import SidebarPanel
from .text import hint

MOST_NAMES = 3


def draw_bake_buttons(row: UILayout, text: str = "Bake") -> None:
    """Draw Bake, and beside it the bake to an NLA strip."""
    split = row.split(factor=0.6, align=True)
    split.operator("deadweight.bake", text=text, icon="ACTION")
    to_strip: Any = split.operator("deadweight.bake_to", text="To NLA", icon="NLA")
    to_strip.nla, to_strip.deform_only = True, False


def draw_back_to_live(row: UILayout, *, only_selected: bool) -> None:
    text = "Back to Live" if only_selected else "All Back to Live"
    button: Any = row.operator("deadweight.unbake", text=text, icon="LOOP_BACK")
    button.only_selected = only_selected


class DEADWEIGHT_PT_bake(SidebarPanel):
    bl_label = "Baking"
    bl_order = 6
    page = "DIRECT"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        baked = [built(item).baked for item in context.scene.objects if is_baked(item)]
        if has_data(context.scene):
            draw_group(layout, data.scene_data(context.scene).bake)
        column = layout.column(align=True)
        draw_bake_buttons(column.row(align=True), "Bake Again" if baked else "Bake")
        selected: Any = column.operator("deadweight.bake", text="Bake Selected", icon="RESTRICT_SELECT_OFF")
        selected.only_selected = True
        row = column.row(align=True)
        row.enabled = bool(baked)
        for text, only_selected in (("Replace Edited Bakes", False), ("", True)):
            icon: Any = "RESTRICT_SELECT_OFF" if only_selected else "FILE_REFRESH"
            replace: Any = row.operator("deadweight.bake", text=text, icon=icon)
            replace.replace_edited, replace.only_selected = True, only_selected
        row = column.row(align=True)
        draw_back_to_live(row, only_selected=True)
        draw_back_to_live(row, only_selected=False)
        if names := [action.name for action in baked if action]:
            hint(layout, f"Playing {first_few(names, MOST_NAMES)}.")


class DEADWEIGHT_PT_control_rigs(SidebarPanel):
    bl_label = "Control Rigs"
    bl_parent_id = "DEADWEIGHT_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        column = layout.column(align=True)
        for text, nla in (("Bake to Deform Bones", False), ("Bake to NLA Strip", True)):
            button: Any = column.operator("deadweight.bake_to", text=text, icon="NLA" if nla else "BONE_DATA")
            button.deform_only, button.nla = not nla, nla
