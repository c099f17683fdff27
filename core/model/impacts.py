"""How moving things and other bodies hurt and upset a character."""

from typing import ClassVar

from .declare import Record, Refers, Unit, setting


class Impacts(Record):
    """A moving rigid body or character that strikes this one becomes a hit."""

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(
        True, "Be hurt and upset by moving rigid bodies and other characters", label="Impacts", switch=True
    )
    damage: float = setting(
        100.0,
        "The damage from something far heavier at 10 m/s. It follows the energy of the impact",
        min=0,
        soft_max=500,
    )
    least_speed: float = setting(
        1.0, "A slower touch does nothing", positive=True, soft_max=5, unit=Unit.METRES_PER_SECOND
    )
    ignore: tuple[str, ...] = setting(
        (), "Objects and characters that never strike it", refers=Refers.OBJECT, advanced=True
    )
