"""The top of the tab: its three pages and the status line. Its height never changes."""

from typing import Any

from bpy.types import UILayout

from ..addon.playback import session
from ..addon.playback.background import background
from ..addon.views import selection
from ..addon.views.status import messages, status_line
from ..addon.views.viewport import Context, view_settings
from .sidebar import SidebarPanel
from .text import paragraph

MOST_MESSAGES = 6


class DEADWEIGHT_PT_status(SidebarPanel):
    bl_label = ""
    # A panel with no header would move the whole tab in front of Blender's own.
    bl_options = {"HEADER_LAYOUT_EXPAND"}

    def draw_header(self, context: Any) -> None:
        self.layout.row().prop(view_settings(context), "page", expand=True)

    def fill(self, context: Any, layout: UILayout) -> None:
        line, state = status_line(context.scene, selection.owner(context)), session(context.scene)
        row = layout.split(factor=0.7, align=True)
        words = row.row(align=True)
        words.alert = line.is_trouble
        if state.is_outdated and not line.is_trouble:
            words.progress(text=line.text, factor=background.share())
        elif messages(context.scene):
            words.popover("DEADWEIGHT_PT_messages", text=line.text, icon="ERROR")
        else:
            words.label(text=line.text, icon="ERROR" if line.is_trouble else "INFO")
        if line.operator:
            row.operator(line.operator, text=line.button)
        elif line.button:
            button: Any = row.operator("wm.call_panel", text=line.button)
            button.name = "DEADWEIGHT_PT_messages"


class DEADWEIGHT_PT_messages(SidebarPanel):
    """The errors and warnings, in full"""

    bl_label = "Messages"
    bl_order = 99  # As the last panel, it moves no other when it appears.
    bl_ui_units_x = 14

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(messages(context.scene))

    def fill(self, context: Context, layout: UILayout) -> None:
        found = messages(context.scene)
        for message in found[:MOST_MESSAGES]:
            paragraph(layout, message, "ERROR", alert=bool(session(context.scene).error))
        if len(found) > MOST_MESSAGES:
            layout.label(text=f"And {len(found) - MOST_MESSAGES} more", icon="BLANK1")
