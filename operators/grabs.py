"""Adding a grab with the mouse."""

from typing import Any

from bpy.types import Context, Event, Object, Scene
from mathutils import Vector

from ..addon import data
from ..addon.editing import grabs
from ..addon.views import selection
from ..core.errors import InputError, suggest
from ..core.names import matching_name
from .command import Status, active_scene, active_view_layer, needs_any_owner, props
from .picking import PickCommand


def _text(name: str, description: str, default: str = "") -> Any:
    return props.StringProperty(name=name, description=description, default=default, options={"SKIP_SAVE"})


class DEADWEIGHT_OT_add_grab(PickCommand):
    """From this frame on, hold a part of a fallen body. Click the part, and then what holds it"""

    bl_idname = "deadweight.add_grab"
    bl_label = "Add Grab"

    target: _text("Character", "The armature that is held. When empty, the active character")
    hitbox: _text("Part", "The body part or bone that is held", "hand.R")
    holder: _text("Held By", "The object or armature that holds it. When empty, a new empty does")
    bone: _text("Bone", "The body part or bone that holds it, if the holder is a character")
    location: props.FloatVectorProperty(
        name="Location",
        description="Where a new empty goes, in world space. When not set, at the part",
        subtype="XYZ",
        unit="LENGTH",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def invoke(self, context: Any, event: Any) -> Status:
        self._held: grabs.Picked | None = None
        return super().invoke(context, event)

    def prompt(self) -> str:
        if self._held is None:
            return "Click the part of the body that is held"
        return f"Click what holds the {self._held.part}. Empty space, or Ctrl and a click, adds an empty"

    def pick(self, context: Context, event: Event, origin: Vector, direction: Vector) -> bool:
        ray = active_scene(context), context.evaluated_depsgraph_get(), origin, direction
        held = self._held
        if held is None:
            self._held = grabs.part_under(*ray)
            return False
        found = grabs.space_under(origin, direction, held) if event.ctrl else grabs.holder_under(*ray, held)
        self.target, self.hitbox = held.object, held.part
        self.holder, self.bone, self.location = found.object, found.part, found.position
        return True

    def run(self, context: Context) -> str:
        scene = active_scene(context)
        character = _named(scene, self.target) if self.target else selection.character(context)
        if character is None or character.type != "ARMATURE" or not data.is_owner(character):
            raise InputError("Only a character that is set up can be grabbed. Select or name one.")
        place = Vector(self.location) if self.properties.is_property_set("location") else None
        wanted = _named(scene, self.holder) if self.holder else place
        holder = grabs.add_grab(scene, active_view_layer(context), character, self.hitbox, wanted, self.bone)
        return (
            f"{holder.name} holds the {self.hitbox}{'' if self.holder else '. Animate it to move the body'}"
        )


def _named(scene: Scene, name: str) -> Object:
    names = scene.objects.keys()
    if (found := scene.objects.get(matching_name(name, names))) is None:
        raise InputError(f"There is no object {name!r} in this scene. {suggest(name, names)}")
    return found


CLASSES = (DEADWEIGHT_OT_add_grab,)
