"""What a character does between the hit and lying still, and what moving things do to it."""

from typing import ClassVar

from .declare import Record, Refers, Unit, setting


class Stagger(Record):
    """Takes steps along the hit before falling. A survivor takes steps and recovers."""

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(True, "Take steps along the hit", label="Stagger", switch=True)
    steps: int = setting(
        3,
        "The most steps before a dying body falls. A performance takes more to reach a mark",
        min=0,
        max=20,
        soft_max=8,
    )
    speed_from_feet: bool = setting(
        False, "For a cycle that runs on the spot: fall with the speed that the planted feet imply"
    )
    stumble_speed: float = setting(
        0.6,
        "A survivor takes steps when a hit's impulse divided by its mass is above this",
        min=0,
        soft_max=5,
        unit=Unit.METRES_PER_SECOND,
        advanced=True,
    )
    knockdown_speed: float = setting(
        2.2,
        "A survivor is knocked down when a hit's impulse divided by its mass is above this",
        min=0,
        soft_max=10,
        unit=Unit.METRES_PER_SECOND,
        advanced=True,
    )
    finds_way_back: bool = setting(
        True, "After its steps, a survivor goes back to where its animation has it", advanced=True
    )
    knockdown_time: float = setting(
        2.5, "How long such a knockdown lasts", min=0, soft_max=10, unit=Unit.SECONDS, advanced=True
    )


class Clutch(Record):
    """Curls the trunk, puts a free hand on the wound and looks at it."""

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(True, "Reach for the wound", label="Clutch", switch=True)
    curl: float = setting(1.0, "Scales how far the trunk curls over the wound", min=0, soft_max=2)


class Brace(Record):
    """Puts the hands out against the ground or an obstacle, and protects the head.

    Flails in a long flight.
    """

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(True, "Break the fall with the hands", label="Brace", switch=True)
    strength: float = setting(1.0, "Scales how much weight the arms take", min=0, soft_max=2)


class Writhe(Record):
    """Curls and rolls on the ground, more and more weakly."""

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(True, "Keep moving on the ground", label="Writhe", switch=True)
    duration: float = setting(
        3.0, "How long it moves on the ground", min=0, max=120, soft_max=10, unit=Unit.SECONDS
    )


class Behavior(Record):
    """What a character does as it falls. Each behavior is off unless it is written."""

    dying_time: float | None = setting(
        None,
        "About how long it takes from the hit until the body is on the ground. When not set, the behaviors "
        "and the preset decide",
        typical=2.0,
        min=0,
        max=30,
        soft_max=6,
        unit=Unit.SECONDS,
    )
    stagger: Stagger = setting(Stagger(enabled=False), "Steps along the hit")
    clutch: Clutch = setting(Clutch(enabled=False), "A hand goes to the wound")
    brace: Brace = setting(Brace(enabled=False), "The hands break the fall")
    writhe: Writhe = setting(Writhe(enabled=False), "Movement on the ground")
    head_hit_drops: bool = setting(
        True,
        "Without a performance, a fatal hit to the head drops the body at once, with no behaviors",
        advanced=True,
    )

    @property
    def is_active(self) -> bool:
        """False for a passive fall."""
        parts = (self.stagger, self.clutch, self.brace, self.writhe)
        return self.dying_time is not None or any(part.enabled for part in parts)


USUAL_BEHAVIOR = Behavior(stagger=Stagger(), brace=Brace())
"""What Set Up Character gives a new character, besides a performance, which clutches where that suits it."""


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
