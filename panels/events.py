"""The scene's events, the log of what they did, and the settings of the whole shot."""

from bisect import bisect_left
from typing import Any

from bpy.types import Menu, Scene, UILayout

from ..addon import data
from ..addon.blender.clock import current_frame
from ..addon.data.events import active_event, frame_of, is_hit, stored_events
from ..addon.playback import session
from ..addon.views.log_text import story
from ..addon.views.viewport import Context
from ..core.model import EVENT_TYPES, Event
from ..core.model.declare import Refers, declared, title
from .fields import draw_field, draw_group, draw_setting, list_buttons, settings_of
from .sidebar import SearchedList, SidebarPanel
from .text import hint, paragraph, room, text_width

LOG_ENTRIES = 10
LIST_MARGINS = 85  # px: the buttons, the check box and the scroll bar
HITS, DIRECTING, LIFE, ATTRIBUTES, STATES = GROUPS = (
    "Hits",
    "Directing",
    "Life",
    "Attributes",
    "Activities and States",
)
_BY_TYPE = {
    "fall": HITS,
    "stop_drain": ATTRIBUTES,
    **dict.fromkeys(("heal", "respawn", "revive", "invincible", "active"), LIFE),
}
_BY_SUBJECT = {
    Refers.ATTRIBUTE: ATTRIBUTES,
    Refers.MODIFIER: ATTRIBUTES,
    Refers.ACTIVITY: STATES,
    Refers.STATE: STATES,
}


class DEADWEIGHT_UL_events(SearchedList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: UILayout, _group: Any, event: Any, _icon: int, _active: Any, _index: str
    ) -> None:
        row = layout.row(align=True)
        row.active = event.enabled
        row.alert = bool(event.type) and event.has_target and not data.is_owner(event.target)
        text = f"{frame_of(context.scene, event)}  {title(event.type)}"
        if event.type and event.has_target and event.target:
            longer = f"{text}: {event.target.name}"
            text = longer if text_width(longer) < room() - LIST_MARGINS else text
        row.label(text=text, translate=False)
        row.prop(event, "enabled", text="")

    def words(self, item: Any) -> str | None:
        return f"{title(item.type)} {item.target.name if item.target else ''}"


class DEADWEIGHT_MT_add_event(Menu):
    """Add an event on the current frame, aimed at the active character or prop"""

    bl_label = "Add Event"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row()
        for group, kinds in grouped_events().items():
            column = row.column()
            column.label(text=group)
            column.separator()
            for kind in kinds:
                column.operator("deadweight.add_event", text=title(kind)).type = kind


class DEADWEIGHT_PT_events(SidebarPanel):
    bl_label = "Events"
    bl_order = 3
    page = "DIRECT"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        scene = context.scene
        layout.menu("DEADWEIGHT_MT_add_event", icon="ADD")
        if not stored_events(scene):
            ready = data.has_owners(scene)
            hint(
                layout, "Go to a frame, then shoot or add an event." if ready else "Set up a character first."
            )
            return
        stored = data.scene_data(scene)
        row = layout.row()
        row.template_list("DEADWEIGHT_UL_events", "", stored, "events", stored, "events_index", rows=4)
        list_buttons(row.column(align=True), stored, "events", add=False)
        event = active_event(scene)
        if event is not None and event.type:
            _draw_event(layout, scene, event)


def _draw_event(layout: UILayout, scene: Scene, event: data.EventData) -> None:
    column = layout.column()
    draw_field(column, event, "type")
    if event.has_target:
        draw_field(column, event, "target")
    row = draw_field(column, *((scene, "deadweight_event_frame") if is_hit(event.type) else (event, "frame")))
    row.active = not event.use_time
    now: Any = row.operator("deadweight.retime_event", text="", icon="TIME")
    now.index, now.frame = data.scene_data(scene).events_index, current_frame(scene)
    draw_setting(column, event, settings_of(event, ["time"])[0])
    draw_group(layout, event.details)


class DEADWEIGHT_PT_log(SidebarPanel):
    bl_label = "Log"
    bl_parent_id = "DEADWEIGHT_PT_events"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        scene = context.scene
        state = session(scene)
        entries = story(state.plan.history) if state.plan else ()
        if not entries:
            empty = "Nothing happens yet. Each hit will be explained here."
            hint(layout, "Fix the error under Messages first." if state.error else empty)
            return
        # Show the entries near the current frame, including every entry on that frame.
        now, after = (
            bisect_left(entries, current_frame(scene) + step, key=lambda e: e.frame) for step in (0, 1)
        )
        first = max(0, min(now - LOG_ENTRIES // 2, len(entries) - LOG_ENTRIES))
        last = max(first + LOG_ENTRIES, after)
        if first:
            _go_to(layout, f"{first} earlier", entries[first - 1].frame, "TRIA_UP")
        heading = None
        column = layout.column()
        for entry in entries[first:last]:
            if heading != (heading := (entry.frame, entry.target)):
                column = layout.column()
                _go_to(
                    column,
                    f"{entry.frame}  {entry.target}",
                    entry.frame,
                    on=entry.frame == current_frame(scene),
                )
            paragraph(column, entry.text)
        if last < len(entries):
            _go_to(layout, f"{len(entries) - last} later", entries[last].frame, "TRIA_DOWN")


def _go_to(layout: UILayout, text: str, frame: int, icon: Any = "TIME", *, on: bool = False) -> None:
    row = layout.row()
    row.alignment = "LEFT"
    button: Any = row.operator("deadweight.go_to_frame", text=text, icon=icon, depress=on, translate=False)
    button.frame = frame


class DEADWEIGHT_PT_scene(SidebarPanel):
    bl_label = "Scene"
    bl_parent_id = "DEADWEIGHT_PT_events"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        if data.has_owners(context.scene):
            draw_group(layout, data.scene_data(context.scene))
        else:
            hint(layout, "Set up a character first.")


def group_of(event: type[Event]) -> str:
    """An event that neither hits nor names a part of the game's rules is taken to direct the body."""
    if event.type in _BY_TYPE:
        return _BY_TYPE[event.type]
    if is_hit(event.type):
        return HITS
    return next(
        (_BY_SUBJECT[each.refers] for each in declared(event) if each.refers in _BY_SUBJECT), DIRECTING
    )


def grouped_events() -> dict[str, list[str]]:
    """Return the types of event in each group."""
    return {
        group: [name for name, event in EVENT_TYPES.items() if group_of(event) == group] for group in GROUPS
    }
