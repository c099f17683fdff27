"""Adding events."""

from typing import Any

from bpy.types import Context

from ..addon import data
from ..addon.interface import selection
from ..addon.interface.events import new_event
from ..core.model import EVENT_TYPES
from ..core.model.declare import summary, title
from .command import Command, active_scene, needs_object_undo, props


def needs_any_owner(context: Context) -> str:
    if not any(map(data.is_owner, context.scene.objects)):
        return "Set up a character first"
    return needs_object_undo(context)


class DEADWEIGHT_OT_add_event(Command):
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


CLASSES = (DEADWEIGHT_OT_add_event,)
