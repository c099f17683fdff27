"""Defines the logged events, which record what happened under the rules. The scene shows only these."""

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
    """The point that was hit. None means the centre of the hitbox."""
    direction: Vector | None = None
    """The direction of the hit, with length 1."""
    impulse: Vector = ZERO
    """In N·s."""
    attacker: str | None = None
    blast: bool = False
    """Whether it is an explosion, which pushes the whole body and not only the nearest point."""


@dataclass(frozen=True, kw_only=True)
class Changed(Logged):
    """An attribute was written, changed by one step, or reached its minimum or maximum."""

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
    """An automatic update reached the minimum or maximum, and stopped."""

    type: ClassVar[str] = "destination"

    attribute: str


@dataclass(frozen=True, kw_only=True)
class Rejected(Blow, Logged):
    """An event was refused. A hit has its blow, and an activity or a modifier its `name`."""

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
    """The owner died, because neither its health nor its shield is above the minimum."""

    type: ClassVar[str] = "death"


@dataclass(frozen=True, kw_only=True)
class KnockedDown(Blow, Logged):
    """A knockdown was accepted. On a body that is already down, no `ragdoll_start` follows."""

    type: ClassVar[str] = "knockdown"


@dataclass(frozen=True, kw_only=True)
class RagdollStarted(Blow, Logged):
    """Physics takes control of the body."""

    type: ClassVar[str] = "ragdoll_start"

    cause: FallCause


@dataclass(frozen=True, kw_only=True)
class RagdollStopped(Logged):
    """The animation takes control of the body again."""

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
