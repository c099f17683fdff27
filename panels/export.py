"""Exports: scenario files, clips, variations and ragdolls for games, and values for drivers."""

from typing import Any

import bpy
from bpy.types import Menu, Scene, UILayout

from ..addon import data
from ..addon.effects import values
from ..addon.playback import listening
from ..addon.views import selection
from ..addon.views.made_clips import made_clips
from ..addon.views.viewport import Context, view_settings
from .fields import draw_group, labelled, settings_of
from .sidebar import SidebarPanel
from .text import hint

MENU_ROWS = 20


def _draw_settings(layout: UILayout, scene: Scene, name: str) -> None:
    if data.has_owners(scene):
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
        if data.has_owners(context.scene):
            settings = data.scene_data(context.scene).clip_set
            labelled(layout, "Start Action").prop_search(settings, "action", bpy.data, "actions", text="")
            draw_group(layout, settings, settings_of(settings, but=["action"]))


class DEADWEIGHT_PT_variations(_ExportPanel):
    bl_label = "Variations"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.batch", icon="DUPLICATE")
        _draw_player(context, layout)
        _draw_settings(layout, context.scene, "vary")


class DEADWEIGHT_PT_ragdoll_export(_ExportPanel):
    bl_label = "Game Ragdolls"

    def fill(self, context: Any, layout: UILayout) -> None:
        layout.operator("deadweight.export_ragdolls", icon="EXPORT")
        if data.has_owners(context.scene):
            export = data.scene_data(context.scene).export
            draw_group(layout, export, settings_of(export, only=["source"]))


class DEADWEIGHT_PT_values(_ExportPanel):
    bl_label = "Values and Snapshot"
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
