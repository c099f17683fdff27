"""Scenario files, clips for games, and batches of variations."""

from typing import Any

import bpy
from bpy.types import Context, Menu, Scene, UILayout

from ..addon import data
from ..addon.views.made_clips import made_clips
from ..addon.views.viewport import view_settings
from .fields import draw_group, labelled, settings_of
from .sidebar import SidebarPanel

MENU_ROWS = 20


def _has_settings(scene: Scene) -> bool:
    """Even reading a scene's settings would store them in a file that does not use Deadweight."""
    return any(map(data.is_owner, scene.objects))


def _draw_settings(layout: UILayout, scene: Scene, name: str) -> None:
    if _has_settings(scene):
        draw_group(layout, getattr(data.scene_data(scene), name))


class DEADWEIGHT_MT_made_clips(Menu):
    """Choose a clip to play on the character. One that is flagged has a warning sign"""

    bl_label = "Clips"

    def draw(self, context: Any) -> None:
        clips = made_clips(context.scene)
        flow = self.layout.column_flow(columns=len(clips) // MENU_ROWS + 1)
        for index, clip in enumerate(clips):
            icon: Any = "ERROR" if clip.flags else "PLAY"
            button: Any = flow.operator("deadweight.play_clip", text=clip.label, icon=icon, translate=False)
            button.index = index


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


def _draw_player(context: Any, layout: UILayout) -> None:
    """For the clips that were made last."""
    clips, row = made_clips(context.scene), layout.row(align=True)
    index = min(view_settings(context).clip_index, len(clips) - 1)
    row.enabled = bool(clips)
    play: Any = row.operator("deadweight.play_clip", text="", icon="PLAY")
    play.index = max(index, 0)
    row.menu(
        "DEADWEIGHT_MT_made_clips", text=clips[index].label if clips else "No Clips Yet", translate=False
    )


class DEADWEIGHT_PT_clip_set(_ExportPanel):
    bl_label = "Clip Set"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.clip_set", icon="ASSET_MANAGER")
        _draw_player(context, layout)
        if _has_settings(context.scene):
            settings = data.scene_data(context.scene).clip_set
            labelled(layout, "Start Action").prop_search(settings, "action", bpy.data, "actions", text="")
            draw_group(layout, settings, settings_of(settings, but=["action"]))


class DEADWEIGHT_PT_variations(_ExportPanel):
    bl_label = "Variations"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.batch", icon="DUPLICATE")
        _draw_player(context, layout)
        _draw_settings(layout, context.scene, "vary")
