"""Adding a grab or a reach with the mouse."""

from typing import Any

from bpy.types import Event, Object, Scene
from mathutils import Vector

from ..addon import data
from ..addon.editing import grabs
from ..addon.views import selection
from ..core.errors import InputError, suggest
from ..core.names import matching_name
from .command import Context, needs_any_owner, props
from .picking import PickCommand


def _text(name: str, description: str, default: str = "") -> Any:
    return props.StringProperty(name=name, description=description, default=default, options={"SKIP_SAVE"})


def _location(description: str) -> Any:
    return props.FloatVectorProperty(
        name="Location", description=description, subtype="XYZ", unit="LENGTH", options={"SKIP_SAVE"}
    )


class _PartCommand(PickCommand):
    """Takes one click on a part of a body, and a second on what that is to be on."""

    prompts: tuple[str, str]
    _part: grabs.Picked | None = None

    obstacle = staticmethod(needs_any_owner)

    def prompt(self) -> str:
        return self.prompts[1].format(self._part.part) if self._part else self.prompts[0]

    def pick(self: Any, context: Context, event: Event, origin: Vector, direction: Vector) -> bool:
        ray = context.scene, context.evaluated_depsgraph_get(), origin, direction
        if (part := self._part) is None:
            self._part = grabs.part_under(*ray)
            return False
        found = grabs.space_under(origin, direction, part) if event.ctrl else grabs.holder_under(*ray, part)
        self.target, self.hitbox, self.location = part.object, part.part, found.position
        self.take(found)
        return True

    def take(self, found: grabs.Picked) -> None:
        raise NotImplementedError

    def point(self: Any) -> Vector | None:
        return Vector(self.location) if self.properties.is_property_set("location") else None


class DEADWEIGHT_OT_add_grab(_PartCommand):
    """From this frame on, hold a part of a fallen body. Click the part, and then what holds it"""

    bl_idname = "deadweight.add_grab"
    bl_label = "Add Grab"
    prompts = (
        "Click the part of the body that is held",
        "Click what holds the {}. Empty space, or Ctrl and a click, adds an empty",
    )

    target: _text("Character", "The armature that is held. When empty, the active character")
    hitbox: _text("Part", "The body part or bone that is held", "hand.R")
    holder: _text("Held By", "The object or armature that holds it. When empty, a new empty does")
    bone: _text("Bone", "The body part or bone that holds it, if the holder is a character")
    location: _location("Where a new empty goes, in world space. When not set, at the part")

    def take(self, found: grabs.Picked) -> None:
        self.holder, self.bone = found.object, found.part

    def run(self, context: Context) -> str:
        scene = context.scene
        character = _character(context, self.target)
        wanted = _named(scene, self.holder) if self.holder else self.point()
        holder = grabs.add_grab(scene, context.view_layer, character, self.hitbox, wanted, self.bone)
        return (
            f"{holder.name} holds the {self.hitbox}{'' if self.holder else '. Animate it to move the body'}"
        )


class DEADWEIGHT_OT_add_reach(_PartCommand):
    """Put a hand, a foot or the head on something on this frame. Click the limb, and then the spot"""

    bl_idname = "deadweight.add_reach"
    bl_label = "Reach"
    prompts = ("Click the arm, leg or head that reaches", "Click the spot that it reaches for")

    target: _text("Character", "The armature that reaches. When empty, the active character")
    hitbox: _text("Part", "The hand, the foot or the head", "hand.R")
    object: _text("Object", "What it reaches for. With a location, what that spot moves with")
    location: _location("The spot that it reaches for, in world space")

    def take(self, found: grabs.Picked) -> None:
        self.object = found.object

    def run(self, context: Context) -> str:
        scene, view_layer = context.scene, context.view_layer
        item = _named(scene, self.object) if self.object else None
        character = _character(context, self.target)
        item = grabs.add_reach(scene, view_layer, character, self.hitbox, item, self.point())
        return f"{character.name} reaches for {item.name}"


def _character(context: Context, name: str) -> Object:
    character = _named(context.scene, name) if name else selection.character(context)
    if character is None or character.type != "ARMATURE" or not data.is_owner(character):
        raise InputError("Only a character that is set up can be grabbed, or reach. Select or name one.")
    return character


def _named(scene: Scene, name: str) -> Object:
    names = scene.objects.keys()
    if (found := scene.objects.get(matching_name(name, names))) is None:
        raise InputError(f"There is no object {name!r} in this scene. {suggest(name, names)}")
    return found
