"""Scenario files, clips for games, and batches of variations."""

from typing import Any

import bpy
from bpy.types import Context, Scene, UILayout

from ..addon import data
from .fields import draw_group, labelled, settings_of
from .sidebar import SidebarPanel


def _has_settings(scene: Scene) -> bool:
    """Even reading a scene's settings would store them in a file that does not use Deadweight."""
    return any(map(data.is_owner, scene.objects))


def _draw_settings(layout: UILayout, scene: Scene, name: str) -> None:
    if _has_settings(scene):
        draw_group(layout, getattr(data.scene_data(scene), name))


class DEADWEIGHT_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_order = 8
    page = "GAME"

    def fill(self, context: Context, layout: UILayout) -> None:
        column = layout.column(align=True)
        column.operator("deadweight.export_scenario", icon="EXPORT")
        column.operator("deadweight.import_scenario", icon="IMPORT")


class _ExportPanel(SidebarPanel):
    bl_parent_id = "DEADWEIGHT_PT_export"
    bl_options = {"DEFAULT_CLOSED"}


class DEADWEIGHT_PT_clips(_ExportPanel):
    bl_label = "Clips"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.export_clips", icon="EXPORT")
        _draw_settings(layout, context.scene, "export")


class DEADWEIGHT_PT_clip_set(_ExportPanel):
    bl_label = "Clip Set"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.clip_set", icon="ASSET_MANAGER")
        if _has_settings(context.scene):
            settings = data.scene_data(context.scene).clip_set
            labelled(layout, "Start Action").prop_search(settings, "action", bpy.data, "actions", text="")
            draw_group(layout, settings, settings_of(settings, but=["action"]))


class DEADWEIGHT_PT_variations(_ExportPanel):
    bl_label = "Variations"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.batch", icon="DUPLICATE")
        _draw_settings(layout, context.scene, "vary")


CLASSES = (DEADWEIGHT_PT_export, DEADWEIGHT_PT_clips, DEADWEIGHT_PT_clip_set, DEADWEIGHT_PT_variations)
