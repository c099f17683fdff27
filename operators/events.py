"""Adding, moving, aiming and retiming events."""

from typing import Any

import bpy
from bpy.types import Context, Event
from mathutils import Vector

from ..addon import data
from ..addon.blender.clock import output_frame
from ..addon.data.convert import read_fields, write_fields
from ..addon.editing.event_handles import Handle, Mover, retime
from ..addon.editing.events import event_at, new_event
from ..addon.views import selection, timeline
from ..addon.views.events import first_frame, frame_of
from ..core.errors import InputError
from ..core.model import EVENT_TYPES
from ..core.model.declare import summary, title
from .command import BaseOperator, active_scene, needs_any_owner, needs_object_undo, props
from .modal import DragCommand, mouse_point, mouse_ray

_keys: list[tuple[Any, Any]] = []


def _index() -> Any:
    return props.IntProperty(name="Event", description="Its place in the list, from 0", options={"HIDDEN"})


class DEADWEIGHT_OT_add_event(BaseOperator):
    """Add an event on the current frame, aimed at the active character or prop"""

    bl_idname = "deadweight.add_event"
    bl_label = "Add Event"

    type: props.EnumProperty(
        name="Type",
        description="What happens",
        items=[(name, title(name), summary(event)) for name, event in EVENT_TYPES.items()],
        default="damage",
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return summary(EVENT_TYPES[properties.type]) if properties.is_property_set("type") else ""

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> None:
        scene = active_scene(context)
        new_event(scene, self.type, selection.owner(context) or next(iter(data.owners(scene).values()), None))


class DEADWEIGHT_OT_move_event(DragCommand):
    """Drag to move or aim a hit, a shot or an explosion"""

    bl_idname = "deadweight.move_event"
    bl_label = "Move Event"

    index: _index()
    handle: props.EnumProperty(
        name="Handle",
        description="What is changed",
        items=[
            (Handle.PLACE.value, "Place", "Drag to move it. A hit slides over the body"),
            (Handle.AIM.value, "Aim", "Drag to aim it"),
            (Handle.RADIUS.value, "Radius", "Drag to change how far the explosion reaches"),
        ],
        options={"HIDDEN"},
    )
    location: props.FloatVectorProperty(
        name="Location", description="Where the handle goes, in world space", subtype="XYZ", unit="LENGTH"
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return str(properties.bl_rna.properties["handle"].enum_items[properties.handle].description)

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> None:
        Mover(active_scene(context), self.index).move(Handle(self.handle), Vector(self.location))

    def grab(self, context: Context, event: Event) -> bool:
        scene = active_scene(context)
        self._mover, self._before = Mover(scene, self.index), read_fields(event_at(scene, self.index).details)
        mark = self._mover.mark
        self._depth = self.location = mark.far_end if self.handle == Handle.AIM else mark.position
        data.scene_data(scene).events_index = self.index
        return True

    def follow(self, context: Context, event: Event) -> None:
        on_body = self._mover.on_body(*mouse_ray(context, event)) if self.handle == Handle.PLACE else None
        self.location = on_body or mouse_point(context, event, self._depth)
        self._mover.move(Handle(self.handle), Vector(self.location))

    def put_back(self, context: Context) -> None:
        write_fields(event_at(active_scene(context), self.index).details, self._before)


class DEADWEIGHT_OT_retime_event(BaseOperator):
    """Move the event to this frame. A hit stays on the same spot of the body"""

    bl_idname = "deadweight.retime_event"
    bl_label = "Retime Event"

    index: _index()
    frame: props.IntProperty(name="Frame", description="The frame on which it happens")

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> None:
        retime(active_scene(context), self.index, self.frame)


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
        if pin is None:
            return False
        scene = active_scene(context)
        self._index, self._event = pin.index, event_at(scene, pin.index)
        self._before = self._event.frame, self._event.use_time
        self._first = self._frame = frame_of(scene, self._event)
        self._offset = pin.x - event.mouse_region_x
        data.scene_data(scene).events_index = pin.index
        return True

    def follow(self, context: Context, event: Event) -> None:
        frame = round(timeline.frame_at(context, event.mouse_region_x + self._offset))
        self._frame = self._event.frame = max(frame, first_frame(active_scene(context)))
        context.area.header_text_set(f"{title(self._event.type)}: frame {self._frame}")

    def put_back(self, context: Context) -> None:
        self._event.frame, self._event.use_time = self._before

    def drop(self, context: Context) -> None:
        self.put_back(context)
        if self._frame != self._first:
            retime(active_scene(context), self._index, self._frame)


class DEADWEIGHT_OT_go_to_frame(BaseOperator):
    """Go to the frame on which this happened"""

    bl_idname = "deadweight.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"UNDO", "INTERNAL"}

    frame: props.IntProperty(name="Frame", description="The frame to show")

    def run(self, context: Context) -> None:
        scene = active_scene(context)
        scene.frame_set(output_frame(scene, self.frame))


CLASSES = (
    DEADWEIGHT_OT_add_event,
    DEADWEIGHT_OT_move_event,
    DEADWEIGHT_OT_retime_event,
    DEADWEIGHT_OT_drag_event,
    DEADWEIGHT_OT_go_to_frame,
)


def register() -> None:
    """Add the key binding for dragging pins. A click that misses every pin is passed on to Blender."""
    if keys := bpy.context.window_manager.keyconfigs.addon:
        for name, space in (("Dopesheet", "DOPESHEET_EDITOR"), ("Time Scrub", "EMPTY")):
            keymap = keys.keymaps.new(name, space_type=space)  # type: ignore[arg-type]
            _keys.append((keymap, keymap.keymap_items.new("deadweight.drag_event", "LEFTMOUSE", "PRESS")))


def unregister() -> None:
    while _keys:
        keymap, item = _keys.pop()
        keymap.keymap_items.remove(item)
