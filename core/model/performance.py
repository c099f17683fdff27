"""Which death a character acts, and the events that direct the acting."""

from dataclasses import dataclass
from typing import ClassVar

from .declare import REQUIRED, Record, Refers, Unit, setting
from .marks import FallDirection

AUTO = "auto"


@dataclass(frozen=True, kw_only=True)
class PerformanceSettings(Record):
    """Acts a death from the library, in place of a passive fall."""

    shorthand: ClassVar[str] = "name"

    enabled: bool = setting(True, "Act each death as a performance", label="Perform", switch=True)
    name: str = setting(
        AUTO,
        "The performance. With auto, it is chosen by the wound, the pose, the room around and the seed",
        label="Death",
        refers=Refers.PERFORMANCE,
    )


@dataclass(frozen=True, kw_only=True)
class Perform(FallDirection):
    """Goes on with another performance from here. Before a fall, it chooses the one that begins it."""

    type: ClassVar[str] = "perform"

    name: str = setting(
        REQUIRED, "The performance", label="Performance", typical="crawl", refers=Refers.PERFORMANCE
    )


@dataclass(frozen=True, kw_only=True)
class ReachFor(FallDirection):
    """Puts a hand, a foot or the head of a dying character on an object, by its own effort."""

    type: ClassVar[str] = "reach"

    hitbox: str = setting(
        REQUIRED, "The body part or bone that reaches", typical="hand.R", refers=Refers.HITBOX
    )
    object: str = setting(REQUIRED, "The object that it is on from this frame", refers=Refers.OBJECT)
    duration: float = setting(0.6, "How long it stays there", min=0, max=30, soft_max=5, unit=Unit.SECONDS)
