"""Authored events: what the user says happens, and when."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from .declare import REQUIRED, Record, Refers, Unit, Vector, setting

EVENT_TYPES: dict[str, type["Event"]] = {}
"""Every event class, by its `type` in a scenario."""


@dataclass(frozen=True, kw_only=True)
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


@dataclass(frozen=True, kw_only=True)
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


@dataclass(frozen=True, kw_only=True)
class Event(Record):
    """Something that happens at a frame or a time."""

    type: ClassVar[str]

    frame: int | None = setting(None, "The frame on which it happens", typical=1)
    time: float | None = setting(
        None, "When it happens, counted from the start frame, instead of a frame", min=0, unit=Unit.SECONDS
    )

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls):
            EVENT_TYPES[cls.type] = cls

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.frame is None and self.time is None:
            yield "frame", "is missing. Say when the event happens, with frame or time."
        if self.frame is not None and self.time is not None:
            yield "time", "cannot be used with frame. Keep one of them."


@dataclass(frozen=True, kw_only=True)
class OwnerEvent(Event):
    """An event that happens to one character or prop."""

    target: str = setting(REQUIRED, "The character or prop that it happens to", refers=Refers.OWNER)


@dataclass(frozen=True, kw_only=True)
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


@dataclass(frozen=True, kw_only=True)
class Damage(Hit, Harm):
    """Deals damage to the shield first, and then to the health."""

    type: ClassVar[str] = "damage"

    area: bool = setting(False, "Area damage, which ignores the hitbox's multiplier", advanced=True)


@dataclass(frozen=True, kw_only=True)
class Kill(Hit):
    """Empties the shield and the health, even if the target is invincible."""

    type: ClassVar[str] = "kill"


@dataclass(frozen=True, kw_only=True)
class Knockdown(Hit):
    """Makes a living character fall as a ragdoll."""

    type: ClassVar[str] = "knockdown"

    duration: float | None = setting(
        None, "How long it stays down. When not set, until it gets up", typical=2.0, min=0, unit=Unit.SECONDS
    )


@dataclass(frozen=True, kw_only=True)
class StaggerNow(Hit):
    """Makes a living character take steps along the hit, or else backwards, and recover."""

    type: ClassVar[str] = "stagger"


@dataclass(frozen=True, kw_only=True)
class Heal(OwnerEvent):
    """Restores the health first, and then the shield. It does not revive a dead target."""

    type: ClassVar[str] = "heal"

    amount: float = setting(REQUIRED, "The most that is restored", typical=25.0, min=0)


@dataclass(frozen=True, kw_only=True)
class Fall(OwnerEvent):
    """A landing after a fall. It does damage if the target has fall damage turned on."""

    type: ClassVar[str] = "fall"

    height: float = setting(REQUIRED, "How far it fell", typical=5.0, min=0, unit=Unit.METRES)


@dataclass(frozen=True, kw_only=True)
class SetInvincible(OwnerEvent):
    """Turns invincibility on or off."""

    type: ClassVar[str] = "invincible"

    value: bool = setting(REQUIRED, "Whether damage is refused from now on", label="Invincible", typical=True)


@dataclass(frozen=True, kw_only=True)
class SetActive(OwnerEvent):
    """Makes the target active or inactive. Automatic updates pause while it is inactive."""

    type: ClassVar[str] = "active"

    value: bool = setting(REQUIRED, "Whether it is active from now on", label="Active", typical=False)


@dataclass(frozen=True, kw_only=True)
class RespawnNow(OwnerEvent):
    """Respawns a dead target immediately."""

    type: ClassVar[str] = "respawn"


@dataclass(frozen=True, kw_only=True)
class Revive(OwnerEvent):
    """Brings a dead target back to life where it lies, without spawn grace."""

    type: ClassVar[str] = "revive"


@dataclass(frozen=True, kw_only=True)
class GetUp(OwnerEvent):
    """Ends a knockdown."""

    type: ClassVar[str] = "get_up"


@dataclass(frozen=True, kw_only=True)
class AttributeEvent(OwnerEvent):
    """An event that changes one attribute."""

    attribute: str = setting(REQUIRED, "The attribute to change", typical="Health", refers=Refers.ATTRIBUTE)


@dataclass(frozen=True, kw_only=True)
class SetValue(AttributeEvent):
    """Sets an attribute, within its range."""

    type: ClassVar[str] = "set"

    value: float = setting(REQUIRED, "The new value")


@dataclass(frozen=True, kw_only=True)
class Modify(AttributeEvent):
    """Adds to an attribute. A cost that cannot be paid in full is refused."""

    type: ClassVar[str] = "modify"

    amount: float = setting(REQUIRED, "A gain, or a cost when negative", typical=-10.0)


@dataclass(frozen=True, kw_only=True)
class Take(AttributeEvent):
    """Subtracts an amount from an attribute, or all that is left if that is less."""

    type: ClassVar[str] = "take"

    amount: float = setting(REQUIRED, "The most that is removed", typical=10.0, min=0)


@dataclass(frozen=True, kw_only=True)
class Fill(AttributeEvent):
    """Sets an attribute to its maximum."""

    type: ClassVar[str] = "fill"


@dataclass(frozen=True, kw_only=True)
class Reset(AttributeEvent):
    """Sets an attribute to its starting value."""

    type: ClassVar[str] = "reset"


@dataclass(frozen=True, kw_only=True)
class StartDrain(AttributeEvent):
    """Lowers an attribute steadily until the drain is stopped."""

    type: ClassVar[str] = "start_drain"

    id: str = setting(
        REQUIRED, "Names the drain. Using a name again replaces its drain", label="Drain", typical="drain"
    )
    rate: float = setting(
        REQUIRED, "Loss per second. Zero or less is ignored", typical=10.0, unit=Unit.PER_SECOND
    )


@dataclass(frozen=True, kw_only=True)
class StopDrain(OwnerEvent):
    """Stops a drain, if it is running."""

    type: ClassVar[str] = "stop_drain"

    id: str = setting(REQUIRED, "The name that the drain was started with", label="Drain", typical="drain")
