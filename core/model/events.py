"""Authored events: what the user says happens, and when."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from .declare import REQUIRED, Record, Refers, Unit, Vector, setting

EVENT_TYPES: dict[str, type["Event"]] = {}
"""Every event class, by its `type` in a scenario."""


class Processor(Record):
    """Changes or cancels damage before it is accepted."""

    type: str = setting(
        REQUIRED,
        "resistance removes a share of the damage, and armor a fixed amount. Python can add other types",
        typical="armor",
        refers=Refers.PROCESSOR,
    )
    amount: float = setting(
        0.0, "The share (1 is all) or the fixed amount to remove. A negative value adds damage"
    )
    kind: str = setting("", "The kind of damage that it applies to, or empty for all")


class Harm(Record):
    """An amount of damage."""

    amount: float = setting(REQUIRED, "The damage before any multiplier or falloff", typical=100.0, min=0)
    kind: str = setting("", "A word such as fire, for processors to match", advanced=True)
    extra: Mapping[str, float] = setting(
        {},
        "Amounts to take from other attributes as well",
        typical=10.0,
        min=0,
        refers=Refers.ATTRIBUTE,
        advanced=True,
    )
    processors: tuple[Processor, ...] = setting(
        (), "Processors that change this damage, in order, before the target's own", advanced=True
    )


class Event(Record):
    """Something that happens at a frame or a time."""

    type: ClassVar[str]

    frame: int | None = setting(None, "The frame on which it happens", typical=1)
    time: float | None = setting(
        None, "When it happens, counted from the start frame, instead of a frame", min=0, unit=Unit.SECONDS
    )

    def __init_subclass__(cls, type: str = "") -> None:
        super().__init_subclass__()
        if type:
            cls.type, EVENT_TYPES[type] = type, cls

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.frame is None and self.time is None:
            yield "frame", "is missing. Say when the event happens, with frame or time."
        if self.frame is not None and self.time is not None:
            yield "time", "cannot be used with frame. Keep one of them."


class OwnerEvent(Event):
    """An event that happens to one character or prop."""

    target: str = setting(REQUIRED, "The character or prop that it happens to", refers=Refers.OWNER)


class Hit(OwnerEvent):
    """An event that can push its target."""

    hitbox: str = setting("", "The body part or bone that is hit", refers=Refers.HITBOX)
    direction: Vector | None = setting(
        None, "The direction of the hit in world space. Its length does not matter", typical=(0.0, 1.0, 0.0)
    )
    impulse: float = setting(0.0, "The push along the direction", min=0, soft_max=500, unit=Unit.IMPULSE)
    position: Vector | None = setting(
        None, "Where the hit lands, in world space. When not set, the hitbox's centre", unit=Unit.METRES
    )
    attacker: str = setting("", "The attacker's name, which is written to the log", advanced=True)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.impulse and not any(self.direction or ()):
            yield "direction", "must be given, and not zero, for an impulse. Set one such as [0, 1, 0]."


class Damage(Hit, Harm, type="damage"):
    """Deals damage to the shield first, and then to the health."""

    area: bool = setting(False, "Area damage, which ignores the hitbox's multiplier", advanced=True)


class Kill(Hit, type="kill"):
    """Empties the shield and the health, even if the target is invincible."""


class Knockdown(Hit, type="knockdown"):
    """Makes a living character fall as a ragdoll."""

    duration: float | None = setting(
        None, "How long it stays down. When not set, until it gets up", typical=2.0, min=0, unit=Unit.SECONDS
    )


class StaggerNow(Hit, type="stagger"):
    """Makes a living character take steps along the hit, or else backwards, and recover."""


class Heal(OwnerEvent, type="heal"):
    """Restores the health first, and then the shield. It does not revive a dead target."""

    amount: float = setting(REQUIRED, "The most that is restored", typical=25.0, min=0)


class Fall(OwnerEvent, type="fall"):
    """A landing after a fall. It does damage if the target has fall damage turned on."""

    height: float = setting(REQUIRED, "How far it fell", typical=5.0, min=0, unit=Unit.METRES)


class SetInvincible(OwnerEvent, type="invincible"):
    """Turns invincibility on or off."""

    value: bool = setting(REQUIRED, "Whether damage is refused from now on", label="Invincible", typical=True)


class SetActive(OwnerEvent, type="active"):
    """Makes the target active or inactive. Automatic updates pause while it is inactive."""

    value: bool = setting(REQUIRED, "Whether it is active from now on", label="Active", typical=False)


class RespawnNow(OwnerEvent, type="respawn"):
    """Respawns a dead target immediately."""


class Revive(OwnerEvent, type="revive"):
    """Brings a dead target back to life where it lies, without spawn grace."""


class GetUp(OwnerEvent, type="get_up"):
    """Ends a knockdown."""


class AttributeEvent(OwnerEvent):
    """An event that changes one attribute."""

    attribute: str = setting(REQUIRED, "The attribute to change", typical="Health", refers=Refers.ATTRIBUTE)


class SetValue(AttributeEvent, type="set"):
    """Sets an attribute, within its range."""

    value: float = setting(REQUIRED, "The new value")


class Modify(AttributeEvent, type="modify"):
    """Adds to an attribute. A cost that cannot be paid in full is refused."""

    amount: float = setting(REQUIRED, "A gain, or a cost when negative", typical=-10.0)


class Take(AttributeEvent, type="take"):
    """Subtracts an amount from an attribute, or all that is left if that is less."""

    amount: float = setting(REQUIRED, "The most that is removed", typical=10.0, min=0)


class Fill(AttributeEvent, type="fill"):
    """Sets an attribute to its maximum."""


class Reset(AttributeEvent, type="reset"):
    """Sets an attribute to its starting value."""


class StartDrain(AttributeEvent, type="start_drain"):
    """Lowers an attribute steadily until the drain is stopped."""

    id: str = setting(
        REQUIRED, "Names the drain. Using a name again replaces its drain", label="Drain", typical="drain"
    )
    rate: float = setting(
        REQUIRED, "Loss per second. Zero or less is ignored", typical=10.0, unit=Unit.PER_SECOND
    )


class StopDrain(OwnerEvent, type="stop_drain"):
    """Stops a drain, if it is running."""

    id: str = setting(REQUIRED, "The name that the drain was started with", label="Drain", typical="drain")
