"""Entries in Blender's own menus, and the Shoot tool in its toolbar."""

from typing import Any

import bpy
from bpy.types import Menu, WorkSpaceTool

from ..addon.views.viewport import SHOOT_TOOL, view_settings


class DEADWEIGHT_MT_add(Menu):
    """A character to try Deadweight on, or a whole shot"""

    bl_label = "Deadweight"

    def draw(self, context: Any) -> None:
        self.layout.operator("deadweight.add_mannequin", text="Mannequin", icon="OUTLINER_OB_ARMATURE")
        self.layout.operator("deadweight.add_demo", text="Demo Scene", icon="SCENE_DATA")
        self.layout.operator("deadweight.add_floor", text="Floor", icon="MESH_PLANE")


def _add(menu: Any, _context: Any) -> None:
    menu.layout.menu("DEADWEIGHT_MT_add", icon="RIGID_BODY")


def _import(menu: Any, _context: Any) -> None:
    menu.layout.operator("deadweight.import_scenario", text="Deadweight Scenario (.toml, .json)")


def _export(menu: Any, _context: Any) -> None:
    menu.layout.operator("deadweight.export_scenario", text="Deadweight Scenario (.json)")


class ShootTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = SHOOT_TOOL
    bl_label = "Shoot"
    bl_description = "Click a body to hit it there on the current frame, from the view's direction"
    bl_icon = "ops.transform.push_pull"
    bl_cursor = "PAINT_CROSS"
    # This reacts to a click, because a press would block dragging an arrow's handle.
    bl_keymap = (("deadweight.shoot", {"type": "LEFTMOUSE", "value": "CLICK"}, None),)

    @staticmethod
    def draw_settings(context: Any, layout: Any, _tool: Any) -> None:
        layout.prop(view_settings(context), "weapon")


class PoseShootTool(ShootTool):
    bl_context_mode = "POSE"


_ENTRIES = (("VIEW3D_MT_add", _add), ("TOPBAR_MT_file_import", _import), ("TOPBAR_MT_file_export", _export))
_TOOLS: tuple[Any, ...] = () if bpy.app.background else (ShootTool, PoseShootTool)


def register() -> None:
    for menu, entry in _ENTRIES:
        getattr(bpy.types, menu).append(entry)
    for tool in _TOOLS:
        bpy.utils.register_tool(tool, separator=True)


def unregister() -> None:
    for tool in _TOOLS:
        bpy.utils.unregister_tool(tool)
    for menu, entry in _ENTRIES:
        getattr(bpy.types, menu).remove(entry)
