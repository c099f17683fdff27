"""Events that hold a part of a fallen body to an object or to another character, and that let go."""

from .declare import REQUIRED, Refers, Unit, setting
from .events import OwnerEvent


class Grab(OwnerEvent, type="grab"):
    """Holds a part of a fallen character to an object, or to another character's bone."""

    hitbox: str = setting(
        REQUIRED, "The body part or bone that is held", typical="hand.R", refers=Refers.HITBOX
    )
    object: str = setting(
        REQUIRED, "The object or character that holds it", label="Held By", refers=Refers.OBJECT
    )
    bone: str = setting("", "The body part or bone that holds it, if the holder is a character")
    blend: float | None = setting(
        None,
        "How long the part takes to be drawn to the holder. When not set, it depends on the distance",
        typical=0.5,
        min=0,
        soft_max=5,
        unit=Unit.SECONDS,
    )
    slide: float = setting(
        0.0,
        "How fast the hold slips down an animated holder, until it is near the ground",
        min=0,
        soft_max=2,
        unit=Unit.METRES_PER_SECOND,
    )


class ReleaseGrab(OwnerEvent, type="release"):
    """Lets go of a part that is held by a grab."""

    hitbox: str = setting(
        "", "The body part or bone that is let go. When empty, every part is", refers=Refers.HITBOX
    )


class Drop(OwnerEvent, type="drop"):
    """Makes a character let go of an object, which leaves with the hand's speed and spin."""

    object: str = setting(REQUIRED, "The held object", refers=Refers.OBJECT)
