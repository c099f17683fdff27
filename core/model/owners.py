"""Characters and props: whatever owns attributes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .attributes import HEALTH, Attribute
from .declare import REQUIRED, Record, Refers, Unit, Vector, setting
from .health import Health
from .ragdoll import Hitbox, Ragdoll
from .respawn import Respawn


@dataclass(frozen=True, kw_only=True)
class Owner(Record):
    """What characters and props share."""

    name: str = setting(REQUIRED, "The name that events and reports use. It also seeds the owner's chance")
    file: Path | None = setting(None, "A glb, gltf, vrm, fbx, bvh or blend file to import", stored=False)
    object: str = setting("", "An object in the scene file", refers=Refers.OBJECT, stored=False)
    location: Vector = setting((0.0, 0.0, 0.0), "Moves it as a whole", unit=Unit.METRES, stored=False)
    rotation: Vector = setting(
        (0.0, 0.0, 0.0), "Turns it as a whole about the origin", unit=Unit.DEGREES, stored=False
    )
    scale: float = setting(1.0, "Scales it as a whole about the origin", positive=True, stored=False)
    attributes: Mapping[str, Attribute] = setting(
        {HEALTH: Attribute()}, "Values by name. Health is there unless it is redefined"
    )
    health: Health = setting(Health(), "How it takes damage and dies")
    respawn: Respawn = setting(Respawn(enabled=False), "A new life after each death")

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.file and self.object:
            yield "object", "cannot be used with file. Keep the one that says where it comes from."


@dataclass(frozen=True, kw_only=True)
class Character(Owner):
    """An armature that can be hit and fall. With neither file nor object, the built-in mannequin."""

    armature: str = setting("", "Which armature to use, in a file with several", stored=False)
    action: str = setting("", "The action to play", refers=Refers.ACTION, stored=False)
    loop: bool = setting(False, "Repeat the action for the whole shot", stored=False)
    action_start: float | None = setting(
        None, "The frame on which the action begins. When not set, its own first frame", stored=False
    )
    action_speed: float = setting(1.0, "How fast the action plays", positive=True, stored=False)
    hitboxes: Mapping[str, Hitbox] = setting(
        {}, "By body part or bone name: a multiplier, or a table of settings", stored=False
    )
    ragdoll: Ragdoll = setting(Ragdoll(), "How the body falls")


@dataclass(frozen=True, kw_only=True)
class Prop(Owner):
    """An object without an armature that has attributes and health."""
