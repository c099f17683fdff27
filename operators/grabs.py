"""Adding a grab or a reach with the mouse."""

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
        character = _character(context, self.target)
        place = Vector(self.location) if self.properties.is_property_set("location") else None
        wanted = _named(scene, self.holder) if self.holder else place
        holder = grabs.add_grab(scene, active_view_layer(context), character, self.hitbox, wanted, self.bone)
        return (
            f"{holder.name} holds the {self.hitbox}{'' if self.holder else '. Animate it to move the body'}"
        )


class DEADWEIGHT_OT_add_reach(PickCommand):
    """Put a hand, a foot or the head on something on this frame. Click the limb, and then the spot"""

    bl_idname = "deadweight.add_reach"
    bl_label = "Reach"

    target: _text("Character", "The armature that reaches. When empty, the active character")
    hitbox: _text("Part", "The hand, the foot or the head", "hand.R")
    object: _text("Object", "What it reaches for. With a location, what that spot moves with")
    location: props.FloatVectorProperty(
        name="Location",
        description="The spot that it reaches for, in world space",
        subtype="XYZ",
        unit="LENGTH",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def invoke(self, context: Any, event: Any) -> Status:
        self._limb: grabs.Picked | None = None
        return super().invoke(context, event)

    def prompt(self) -> str:
        return (
            "Click the spot that it reaches for" if self._limb else "Click the arm, leg or head that reaches"
        )

    def pick(self, context: Context, event: Event, origin: Vector, direction: Vector) -> bool:
        ray = active_scene(context), context.evaluated_depsgraph_get(), origin, direction
        if self._limb is None:
            self._limb = grabs.part_under(*ray)
            return False
        found = grabs.holder_under(*ray, self._limb)
        self.target, self.hitbox, self.object = self._limb.object, self._limb.part, found.object
        self.location = found.position
        return True

    def run(self, context: Context) -> str:
        scene = active_scene(context)
        point = Vector(self.location) if self.properties.is_property_set("location") else None
        item = _named(scene, self.object) if self.object else None
        character = _character(context, self.target)
        item = grabs.add_reach(scene, active_view_layer(context), character, self.hitbox, item, point)
        return f"{character.name} reaches for {item.name}"


def _character(context: Context, name: str) -> Object:
    character = _named(active_scene(context), name) if name else selection.character(context)
    if character is None or character.type != "ARMATURE" or not data.is_owner(character):
        raise InputError("Only a character that is set up can be grabbed, or reach. Select or name one.")
    return character


def _named(scene: Scene, name: str) -> Object:
    names = scene.objects.keys()
    if (found := scene.objects.get(matching_name(name, names))) is None:
        raise InputError(f"There is no object {name!r} in this scene. {suggest(name, names)}")
    return found


CLASSES = (DEADWEIGHT_OT_add_grab, DEADWEIGHT_OT_add_reach)
