"""What a batch varies between its clips."""

from dataclasses import dataclass

from .declare import FrameRange, Range, Record, Refers, Unit, setting
from .ragdoll import Preset

MOST_CLIPS = 9999


@dataclass(frozen=True, kw_only=True)
class Vary(Record):
    """Ranges and choices for the hit of each clip in a batch."""

    count: int = setting(16, "How many clips to make", min=1, max=MOST_CLIPS, soft_max=128)
    impulse: Range | None = setting(
        None, "Lowest and highest strength of the hit", typical=(30.0, 140.0), min=0, unit=Unit.IMPULSE
    )
    hitbox: tuple[str, ...] = setting((), "The parts or bones to choose from", refers=Refers.HITBOX)
    heading: Range | None = setting(
        None,
        "Lowest and highest rotation of the hit's direction about Z",
        typical=(0.0, 360.0),
        unit=Unit.DEGREES,
    )
    elevation: Range | None = setting(
        None,
        "Lowest and highest angle at which the hit travels upwards",
        typical=(-20.0, 20.0),
        min=-90,
        max=90,
        unit=Unit.DEGREES,
    )
    frame: FrameRange | None = setting(None, "First and last frame for the hit", typical=(10, 40))
    preset: tuple[Preset, ...] = setting((), "The muscle presets to choose from")
    target: str = setting("", "The character to make clips of. When empty, the first to fall", advanced=True)
