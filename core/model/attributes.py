"""Named values such as health, a shield or stamina."""

from collections.abc import Iterator
from typing import ClassVar

from .declare import Choice, Record, Refers, Unit, setting

HEALTH = "Health"


class Auto(Choice):
    NONE = "none", "The value changes only when it is written"
    INCREASE = "increase", "The value moves towards its maximum"
    DECREASE = "decrease", "The value moves towards its minimum"


class ReactionType(Choice):
    NONE = "none", "Nothing happens"
    STAGGER = "stagger", "The character staggers in the direction of the hit"
    KNOCKDOWN = "knockdown", "The character falls as a ragdoll"
    ACTIVITY = "activity", "The character or prop starts an activity"


class Reaction(Record):
    """What a living character or prop does each time an attribute is emptied."""

    shorthand: ClassVar[str] = "type"

    type: ReactionType = setting(ReactionType.NONE, "What happens", label="Reaction")
    duration: float = setting(2.0, "How long a knockdown lasts", min=0, unit=Unit.SECONDS)
    activity: str = setting("", "The activity to start", refers=Refers.ACTIVITY)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.type is ReactionType.ACTIVITY and not self.activity:
            yield "activity", "is empty. Name the activity to start, or choose another reaction."


class Attribute(Record):
    """A value that stays within a range, and can refill or run down by itself."""

    min: float = setting(0.0, "The lowest value")
    max: float = setting(100.0, "The highest value")
    value: float | None = setting(
        None, "The starting value. When not set, the maximum", label="Start Value", typical=100.0
    )
    auto: Auto = setting(Auto.NONE, "Which way the value moves by itself", label="Auto Update")
    delay: float = setting(
        0.0, "How long the update waits after the start and after each write", min=0, unit=Unit.SECONDS
    )
    rate: float | None = setting(
        None, "Change per second of a continuous update", typical=10.0, min=0, unit=Unit.PER_SECOND
    )
    interval: float | None = setting(
        None, "Time between the steps of a stepped update", typical=1.0, min=0, unit=Unit.SECONDS
    )
    amount: float | None = setting(None, "Size of each step of a stepped update", typical=10.0, min=0)
    update_when_inactive: bool = setting(
        False, "Keep updating while the character or prop is inactive", advanced=True
    )
    depleted_tag: str = setting(
        "", "A tag that the character or prop has while this value is at its minimum", advanced=True
    )
    depleted_result: str = setting(
        "", "A word to add to the logged results of the hit that empties this attribute", advanced=True
    )
    reaction: Reaction = setting(Reaction(), "What happens each time it is emptied", advanced=True)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.min > self.max:
            yield "min", f"{self.min:g} is above max ({self.max:g}). Swap them, or raise max."
        if self.auto is Auto.NONE:
            return
        stepped = (self.interval, self.amount)
        if self.rate is not None and stepped != (None, None):
            yield "auto", "has two forms. Keep either rate, or interval and amount."
        elif self.rate is None and None in stepped:
            yield "auto", "needs a speed. Give either rate, or both interval and amount."
