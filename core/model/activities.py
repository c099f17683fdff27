"""Modifiers and activities: named ways to spend and gain attributes."""

from collections.abc import Iterator, Mapping

from .attributes import HEALTH
from .declare import REQUIRED, Choice, Record, Refers, Unit, setting
from .events import OwnerEvent
from .states import DEATH


class Modifier(Record):
    """Changes an attribute once, or repeatedly in place of its automatic update."""

    attribute: str = setting(REQUIRED, "The attribute to change", typical=HEALTH, refers=Refers.ATTRIBUTE)
    amount: float = setting(REQUIRED, "A gain, or a cost when negative", typical=-5.0)
    interval: float | None = setting(
        None,
        "Repeat this often. When not set, it applies once",
        typical=1.0,
        positive=True,
        unit=Unit.SECONDS,
    )
    delay: float = setting(
        0.0, "How long a repeating modifier waits before it starts", min=0, unit=Unit.SECONDS
    )
    duration: float | None = setting(
        None,
        "How long a repeating modifier stays on. When not set, until it is turned off",
        typical=5.0,
        min=0,
        unit=Unit.SECONDS,
    )
    stop_at_min: bool = setting(False, "Turn off when the attribute reaches its minimum")


class OnEmpty(Choice):
    CONTINUE = "continue", "The activity continues although the attribute is empty"
    COMPLETE = "complete", "The activity ends, and is logged as completed"
    ABORT = "abort", "The activity ends, and is logged as aborted"


class Activity(Record):
    """Something that a character or prop does if it can, such as a dodge, a sprint or a raised guard."""

    costs: Mapping[str, float] = setting(
        {},
        "Amounts to pay at the start. All must be affordable. A negative cost adds to the attribute",
        typical=10.0,
        refers=Refers.ATTRIBUTE,
    )
    gates: Mapping[str, float] = setting(
        {},
        "Values that attributes must have for it to start. Nothing is spent",
        typical=10.0,
        refers=Refers.ATTRIBUTE,
    )
    blocked_by: tuple[str, ...] = setting((), "Tags that keep it from starting")
    fallback: str = setting("", "The activity to try when this one is refused", refers=Refers.ACTIVITY)
    action: str = setting("", "The action to play", refers=Refers.ACTION)
    duration: float = setting(0.0, "How long it lasts", min=0, soft_max=10, unit=Unit.SECONDS)
    hold: bool = setting(False, "Last until it is stopped, whatever the duration")
    tags: tuple[str, ...] = setting(
        (), "Tags that the character or prop has while the activity runs", advanced=True
    )
    drains: Mapping[str, float] = setting(
        {},
        "How much each attribute loses per second while the activity runs",
        typical=10.0,
        min=0,
        unit=Unit.PER_SECOND,
        refers=Refers.ATTRIBUTE,
    )
    guard: str = setting(
        "", "An attribute that is spent to absorb hits while the activity runs", refers=Refers.ATTRIBUTE
    )
    guard_cost: float = setting(
        1.0, "How much of the guard attribute each point of damage costs", positive=True
    )
    on_empty: OnEmpty = setting(OnEmpty.ABORT, "What happens when a drained attribute or the guard is empty")


class StartActivity(OwnerEvent, type="start_activity"):
    """Starts an activity, if its tags, gates and costs allow."""

    activity: str = setting(REQUIRED, "One of the target's activities", refers=Refers.ACTIVITY)


class StopActivity(OwnerEvent, type="stop_activity"):
    """Stops an activity, if it is running."""

    activity: str = setting(REQUIRED, "One of the target's activities", refers=Refers.ACTIVITY)


class SetModifier(OwnerEvent, type="modifier"):
    """Applies a modifier, or turns a repeating one off."""

    modifier: str = setting(REQUIRED, "One of the target's modifiers", refers=Refers.MODIFIER)
    value: bool = setting(True, "Whether it is turned on or off", label="On")


class SetState(OwnerEvent, type="state"):
    """Turns a state on or off."""

    state: str = setting(REQUIRED, "One of the target's states", refers=Refers.STATE)
    value: bool = setting(True, "Whether it is turned on or off", label="On")

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.state == DEATH:
            yield "state", f"{DEATH} is on while the target is dead. Use a kill, respawn or revive event."
