"""What a batch varies between its clips."""

from dataclasses import dataclass

from .declare import Range, Record, Refers, Unit, setting


@dataclass(frozen=True, kw_only=True)
class Vary(Record):
    """Ranges and choices for the hit of each clip in a batch."""

    impulse: Range | None = setting(
        None, "Lowest and highest strength of the hit", typical=(30.0, 140.0), min=0, unit=Unit.IMPULSE
    )
    hitbox: tuple[str, ...] = setting((), "The parts or bones to choose from", refers=Refers.HITBOX)
    heading: Range | None = setting(
        None, "Lowest and highest turn of the hit about Z", typical=(0.0, 360.0), unit=Unit.DEGREES
    )
