"""Adding, moving, aiming and retiming events."""

from typing import Any

from bpy.types import Event
from mathutils import Vector

from ..addon import data
from ..addon.blender.clock import output_frame
from ..addon.data.convert import read_fields, write_fields
from ..addon.editing.event_handles import Handle, Mover, retime
from ..addon.editing.events import event_at, new_event
from ..addon.playback import keep_current
from ..addon.views import selection
from ..core.model import EVENT_TYPES
from ..core.model.declare import summary, title
from .command import BaseOperator, Context, needs_any_owner, props
from .modal import DragCommand, mouse_point, mouse_ray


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

    obstacle = staticmethod(needs_any_owner)

    def run(self, context: Context) -> None:
        scene = context.scene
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

    obstacle = staticmethod(needs_any_owner)

    def run(self, context: Context) -> None:
        Mover(context.scene, self.index).move(Handle(self.handle), Vector(self.location))

    def grab(self, context: Context, event: Event) -> bool:
        scene = context.scene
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
        write_fields(event_at(context.scene, self.index).details, self._before)


class DEADWEIGHT_OT_retime_event(BaseOperator):
    """Move the event to this frame. A hit stays on the same spot of the body"""

    bl_idname = "deadweight.retime_event"
    bl_label = "Retime Event"

    index: _index()
    frame: props.IntProperty(name="Frame", description="The frame on which it happens")

    obstacle = staticmethod(needs_any_owner)

    def run(self, context: Context) -> None:
        if not self.options.is_invoke:
            keep_current(context.scene)
        retime(context.scene, self.index, self.frame)


class DEADWEIGHT_OT_go_to_frame(BaseOperator):
    """Go to the frame on which this happened"""

    bl_idname = "deadweight.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"UNDO", "INTERNAL"}

    frame: props.IntProperty(name="Frame", description="The frame to show")

    def run(self, context: Context) -> None:
        scene = context.scene
        scene.frame_set(output_frame(scene, self.frame))
