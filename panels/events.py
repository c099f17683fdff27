"""The scene's events."""

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..addon import data
from ..addon.interface.events import active_event, stored_events
from ..core.model.declare import title
from .fields import draw_field, draw_group, list_buttons
from .sidebar import SidebarPanel
from .text import hint


class DEADWEIGHT_UL_events(UIList):
    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: UILayout, _group: Any, event: Any, _icon: int, _active: Any, _index: str
    ) -> None:
        row = layout.row(align=True)
        row.label(text=f"{f'{event.time:.3g} s' if event.use_time else event.frame}  {title(event.type)}")
        row.prop(event, "enabled", text="")


class DEADWEIGHT_PT_events(SidebarPanel):
    bl_label = "Events"
    bl_order = 5

    def fill(self, context: Context, layout: UILayout) -> None:
        scene = context.scene
        assert scene is not None
        layout.operator_menu_enum("deadweight.add_event", "type", icon="ADD")
        if not stored_events(scene):
            hint(layout, "Go to a frame, and add a Damage event there.")
            return
        stored = data.scene_data(scene)
        row = layout.row()
        row.template_list("DEADWEIGHT_UL_events", "", stored, "events", stored, "events_index", rows=3)
        list_buttons(row.column(align=True), stored, "events", add=False)
        event = active_event(scene)
        if event is not None and event.type:
            column = layout.column()
            for name in ("type", "target", "frame") if event.has_target else ("type", "frame"):
                draw_field(column, event, name)
            draw_field(column, event, "time", "use_time")
            draw_group(layout, event.details)


CLASSES = (DEADWEIGHT_UL_events, DEADWEIGHT_PT_events)
