"""Defines the logged events, which record what happened under the rules. The scene shows only these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, dataclass_transform

from ..model import RespawnPlace, Vector

ZERO: Vector = (0.0, 0.0, 0.0)
LOGGED_TYPES: dict[str, type["Logged"]] = {}  # those of `cues` too


class Reason(StrEnum):
    ZERO = "zero"
    NO_HEALTH = "no_health"
    DEAD = "dead"
    INVINCIBLE = "invincible"
    SPAWN_GRACE = "spawn_grace"
    CANNOT_AFFORD = "cannot_afford"
    CANCELLED = "cancelled"
    DOWN = "down"
    BLOCKED = "blocked"
    GATE = "gate"


class Outcome(StrEnum):
    COMPLETED = "completed"
    ABORTED = "aborted"
    STOPPED = "stopped"


class FallCause(StrEnum):
    DEATH = "death"
    KNOCKDOWN = "knockdown"


class StopCause(StrEnum):
    RESPAWN = "respawn"
    REVIVE = "revive"
    GET_UP = "get_up"


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, kw_only=True)
class Logged:
    """`frame` is the first frame that shows the event, and `target` is the owner's name."""

    type: ClassVar[str]

    time: float
    frame: int
    target: str

    def __init_subclass__(cls, type: str) -> None:
        cls.type, LOGGED_TYPES[type] = type, dataclass(frozen=True, kw_only=True)(cls)


@dataclass(frozen=True, kw_only=True)
class Blow:
    """Where and how hard something was hit, in world space."""

    hitbox: str | None = None
    """The part or bone, as the event named it."""
    body: str | None = None
    """The key in the character's `hitboxes` that this resolves to. In a .blend it is the bone's name."""
    position: Vector | None = None
    """The point that was hit. None means the centre of the hitbox."""
    direction: Vector | None = None
    """The direction of the hit, with length 1."""
    impulse: Vector = ZERO
    """In N·s."""
    attacker: str | None = None
    blast: bool = False
    """Whether it is an explosion, which pushes the whole body and not only the nearest point."""


class Changed(Logged, type="changed"):
    """An attribute was written, changed by one step, or reached its minimum or maximum."""

    attribute: str
    value: float
    previous: float
    max: float


class Depleted(Logged, type="depleted"):
    """An attribute arrived at its minimum."""

    attribute: str


class Full(Logged, type="full"):
    """An attribute arrived at its maximum."""

    attribute: str


class Destination(Logged, type="destination"):
    """An automatic update reached the minimum or maximum, and stopped."""

    attribute: str


class Rejected(Blow, Logged, type="rejected"):
    """An event was refused. A hit has its blow, and an activity or a modifier its `name`."""

    reason: Reason
    name: str | None = None


class Damaged(Blow, Logged, type="damage"):
    """A hit was accepted. A guard took `guarded`, the shield `absorbed`, and the rest is `health_damage`."""

    health_damage: float
    absorbed: float
    guarded: float
    kind: str | None
    fatal: bool
    results: tuple[str, ...]


class Healed(Logged, type="heal"):
    """Health or shield was restored, by `amount` in all."""

    amount: float


class Died(Blow, Logged, type="death"):
    """The owner died, because neither its health nor its shield is above the minimum."""


class KnockedDown(Blow, Logged, type="knockdown"):
    """A knockdown was accepted. On a body that is already down, no `ragdoll_start` follows."""


class RagdollStarted(Blow, Logged, type="ragdoll_start"):
    """Physics takes control of the body."""

    cause: FallCause


class RagdollStopped(Logged, type="ragdoll_stop"):
    """The animation takes control of the body again."""

    cause: StopCause


class WillRespawn(Logged, type="will_respawn"):
    """A respawn begins."""


class Respawned(Logged, type="respawn"):
    """A new life has begun. A spawn point gives `position`, and `heading` in degrees about Z from -Y."""

    place: RespawnPlace
    position: Vector | None = None
    heading: float | None = None


class Revived(Logged, type="revive"):
    """The owner is alive again where it lay."""


class ActiveChanged(Logged, type="active"):
    """The owner became active, or inactive and hidden."""

    value: bool


class ModifierChanged(Logged, type="modifier"):
    """A modifier was turned on or off."""

    modifier: str
    value: bool


class StateChanged(Logged, type="state"):
    """A state was turned on or off."""

    state: str
    value: bool


class ActivityStarted(Logged, type="activity_start"):
    """An activity was paid for and began."""

    activity: str
    action: str | None


class ActivityStopped(Logged, type="activity_stop"):
    """An activity ended."""

    activity: str
    outcome: Outcome
