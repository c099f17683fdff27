"""Selecting, dragging and deleting the events' pins in the Timeline."""

from typing import Any

import bpy
from bpy.types import Event

from ..addon import data
from ..addon.data.events import first_frame, frame_of
from ..addon.editing.event_handles import retime
from ..addon.editing.events import event_at
from ..addon.editing.markers import removing_markers
from ..addon.views import timeline
from ..core.errors import InputError
from ..core.model.declare import title
from .command import BaseOperator, Context, Status, needs_object_undo
from .modal import DragCommand


class DEADWEIGHT_OT_drag_event(DragCommand):
    """Drag an event's pin along the Timeline to retime it"""

    bl_idname = "deadweight.drag_event"
    bl_label = "Retime Event"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if timeline.is_shown(context) else "Drag a pin in the Timeline"

    def run(self, context: Context) -> None:
        raise InputError("This works only with the mouse. Use Retime Event in a script.")

    def grab(self, context: Context, event: Event) -> bool:
        pin = timeline.pin_at(context, event.mouse_region_x, event.mouse_region_y)
        scene = context.scene
        if pin:  # As when a key is clicked, so that no later Delete can take keys by surprise.
            bpy.ops.action.select_all(action="DESELECT")
        timeline.select_pin(scene, pin.index if pin else None)
        if pin:
            data.scene_data(scene).events_index = pin.index
        if pin is None or timeline.is_on_playhead(context, event.mouse_region_x, event.mouse_region_y):
            return False
        self._index, self._event = pin.index, event_at(scene, pin.index)
        self._before = self._event.frame, self._event.use_time
        self._first = self._frame = frame_of(scene, self._event)
        self._offset = pin.x - event.mouse_region_x
        return True

    def follow(self, context: Context, event: Event) -> None:
        frame = round(timeline.frame_at(context, event.mouse_region_x + self._offset))
        self._frame = self._event.frame = max(frame, first_frame(context.scene))
        context.area.header_text_set(f"{title(self._event.type)}: frame {self._frame}")

    def put_back(self, context: Context) -> None:
        self._event.frame, self._event.use_time = self._before

    def drop(self, context: Context) -> None:
        self.put_back(context)
        if self._frame != self._first:
            retime(context.scene, self._index, self._frame)


class DEADWEIGHT_OT_delete_pin(BaseOperator):
    """Delete the event whose pin is selected in the Timeline"""

    bl_idname = "deadweight.delete_pin"
    bl_label = "Delete Event"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        is_selected = timeline.is_shown(context) and timeline.selected_pin(context.scene) is not None
        return needs_object_undo(context) if is_selected else "Click a pin in the Timeline"

    def invoke(self, context: Any, event: Any) -> Status:
        if timeline.has_selected_keys_since():
            timeline.select_pin(context.scene, None)
            return {"PASS_THROUGH"}
        return self.execute(context)

    def run(self, context: Context) -> str:
        scene = context.scene
        stored = data.scene_data(scene)
        event = event_at(scene, stored.events_index)
        message = f"Deleted the {title(event.type)} on frame {frame_of(scene, event)}"
        with removing_markers(scene):
            data.remove_event(scene, stored.events_index)
        timeline.select_pin(scene, None)
        return message


# In a low Timeline the pins reach onto the ruler, the markers and the scroll bar, which have keymaps of their
# own. What misses the pins is passed on to Blender.
KEYMAPS = {"Dopesheet": "DOPESHEET_EDITOR", "Time Scrub": "EMPTY", "Markers": "EMPTY", "View2D": "EMPTY"}
DELETE_KEYS = ("DEL", "X", "BACK_SPACE")
_BOUND = {"LEFTMOUSE": "deadweight.drag_event"} | dict.fromkeys(DELETE_KEYS, "deadweight.delete_pin")
KEYS: list[Any] = [(*keymap, name, key, {}) for keymap in KEYMAPS.items() for key, name in _BOUND.items()]
