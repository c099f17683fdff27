"""Settings of a ragdoll and of its hitboxes."""

from dataclasses import dataclass
from typing import ClassVar

from .declare import Choice, Record, Unit, setting


class Shape(Choice):
    HULL = "hull", "The convex hull of the skin around the bone"
    CAPSULE = "capsule", "A capsule fitted to the skin"
    BOX = "box", "A box fitted to the skin"
    SPHERE = "sphere", "A sphere fitted to the skin"


@dataclass(frozen=True, kw_only=True)
class Hitbox(Record):
    """A bone that can be hit, and that becomes one body of the ragdoll."""

    shorthand: ClassVar[str] = "multiplier"

    multiplier: float = setting(1.0, "Scales the damage of a directed hit on this part", min=0, soft_max=10)
    part: str = setting("", "The body part that this bone is, such as head or thigh.L")
    shape: Shape = setting(Shape.HULL, "The collision shape")


@dataclass(frozen=True, kw_only=True)
class Ragdoll(Record):
    """How the body falls."""

    mass: float | None = setting(
        None,
        "Mass of the whole body. When not set, it follows from the body's volume",
        typical=75.0,
        positive=True,
        soft_max=1000,
        unit=Unit.KILOGRAMS,
    )
    start_delay: float = setting(
        0.0, "How long the animation goes on after death", min=0, soft_max=10, unit=Unit.SECONDS
    )
