"""What a batch varies between its clips."""

from .clip_set import MOST_DRAWS, HitSide
from .declare import Choice, FrameRange, Range, Record, Refers, Unit, setting
from .ragdoll import Preset

MOST_CLIPS = 9999


class BehaviorName(Choice):
    STAGGER = "stagger", "Takes steps along the hit"
    CLUTCH = "clutch", "Reaches for the wound"
    BRACE = "brace", "Breaks the fall with the hands"
    WRITHE = "writhe", "Keeps moving on the ground"


class Vary(Record):
    """Ranges and choices for the hit of each clip in a batch."""

    count: int = setting(16, "How many clips to make", min=1, max=MOST_CLIPS, soft_max=128)
    impulse: Range | None = setting(
        None, "Lowest and highest strength of the hit", typical=(30.0, 140.0), min=0, unit=Unit.IMPULSE
    )
    hitbox: tuple[str, ...] = setting((), "The parts or bones to choose from", refers=Refers.HITBOX)
    direction: tuple[HitSide, ...] = setting(
        (), "The sides of the character that the hits come from, each in turn. A heading is added to these"
    )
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
    behavior: tuple[BehaviorName, ...] = setting(
        (),
        "The behaviors that each clip turns on or off by chance. The others stay as the character has them",
    )
    steps: FrameRange | None = setting(
        None, "Fewest and most steps of a stagger", typical=(1, 4), min=0, max=20
    )
    dying_time: Range | None = setting(
        None,
        "Shortest and longest time from the hit until the body is on the ground",
        typical=(1.0, 3.0),
        min=0,
        max=30,
        unit=Unit.SECONDS,
    )
    draws: int = setting(
        1, "How many times a flagged clip is tried in all, before the best is kept", min=1, max=MOST_DRAWS
    )
    target: str = setting("", "The character to make clips of. When empty, the first to fall", advanced=True)
