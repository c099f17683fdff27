"""Logged events: what the rules say happened. The scene acts out these and nothing else."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from ..model import RespawnPlace, Vector

ZERO: Vector = (0.0, 0.0, 0.0)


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


@dataclass(frozen=True, kw_only=True)
class Logged:
    """`frame` is the first frame that shows the event, and `target` is the owner's name."""

    type: ClassVar[str]

    time: float
    frame: int
    target: str


@dataclass(frozen=True, kw_only=True)
class Blow:
    """Where and how hard something was hit, in world space."""

    hitbox: str | None = None
    """The part or bone, as the event named it."""
    body: str | None = None
    """The key in the character's `hitboxes` that this resolves to. In a .blend it is the bone's name."""
    position: Vector | None = None
    """None means the centre of the hitbox."""
    direction: Vector | None = None
    """Of length 1."""
    impulse: Vector = ZERO
    """In N·s."""
    attacker: str | None = None
    blast: bool = False
    """An explosion's, which pushes the whole body and not only the point nearest to it."""


@dataclass(frozen=True, kw_only=True)
class Changed(Logged):
    """An attribute was written, took a step, or moved to a bound."""

    type: ClassVar[str] = "changed"

    attribute: str
    value: float
    previous: float
    max: float


@dataclass(frozen=True, kw_only=True)
class Depleted(Logged):
    """An attribute arrived at its minimum."""

    type: ClassVar[str] = "depleted"

    attribute: str


@dataclass(frozen=True, kw_only=True)
class Full(Logged):
    """An attribute arrived at its maximum."""

    type: ClassVar[str] = "full"

    attribute: str


@dataclass(frozen=True, kw_only=True)
class Destination(Logged):
    """An automatic update arrived at its bound, and stopped."""

    type: ClassVar[str] = "destination"

    attribute: str


@dataclass(frozen=True, kw_only=True)
class Rejected(Logged):
    """An event was refused, and changed nothing. `name` is the activity or modifier, if it was one."""

    type: ClassVar[str] = "rejected"

    reason: Reason
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Damaged(Blow, Logged):
    """A hit was accepted. A guard took `guarded`, the shield `absorbed`, and the rest is `health_damage`."""

    type: ClassVar[str] = "damage"

    health_damage: float
    absorbed: float
    guarded: float
    kind: str | None
    fatal: bool
    results: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Healed(Logged):
    """Health or shield was restored, by `amount` in all."""

    type: ClassVar[str] = "heal"

    amount: float


@dataclass(frozen=True, kw_only=True)
class Died(Blow, Logged):
    """Neither health nor shield is above its minimum."""

    type: ClassVar[str] = "death"


@dataclass(frozen=True, kw_only=True)
class KnockedDown(Blow, Logged):
    """A knockdown was accepted. On a body that is already down, no `ragdoll_start` follows."""

    type: ClassVar[str] = "knockdown"


@dataclass(frozen=True, kw_only=True)
class RagdollStarted(Blow, Logged):
    """Physics takes the body over."""

    type: ClassVar[str] = "ragdoll_start"

    cause: FallCause


@dataclass(frozen=True, kw_only=True)
class RagdollStopped(Logged):
    """The animation takes the body back."""

    type: ClassVar[str] = "ragdoll_stop"

    cause: StopCause


@dataclass(frozen=True, kw_only=True)
class WillRespawn(Logged):
    """A respawn begins."""

    type: ClassVar[str] = "will_respawn"


@dataclass(frozen=True, kw_only=True)
class Respawned(Logged):
    """A new life has begun. A spawn point gives `position`, and `heading` in degrees about Z from -Y."""

    type: ClassVar[str] = "respawn"

    place: RespawnPlace
    position: Vector | None = None
    heading: float | None = None


@dataclass(frozen=True, kw_only=True)
class Revived(Logged):
    """The owner is alive again where it lay."""

    type: ClassVar[str] = "revive"


@dataclass(frozen=True, kw_only=True)
class ActiveChanged(Logged):
    """The owner became active, or inactive and hidden."""

    type: ClassVar[str] = "active"

    value: bool


@dataclass(frozen=True, kw_only=True)
class ModifierChanged(Logged):
    """A modifier was turned on or off."""

    type: ClassVar[str] = "modifier"

    modifier: str
    value: bool


@dataclass(frozen=True, kw_only=True)
class StateChanged(Logged):
    """A state was turned on or off."""

    type: ClassVar[str] = "state"

    state: str
    value: bool


@dataclass(frozen=True, kw_only=True)
class ActivityStarted(Logged):
    """An activity was paid for and began."""

    type: ClassVar[str] = "activity_start"

    activity: str
    action: str | None


@dataclass(frozen=True, kw_only=True)
class ActivityStopped(Logged):
    """An activity ended."""

    type: ClassVar[str] = "activity_stop"

    activity: str
    outcome: Outcome
