"""Logged events that tell the scene to show or play something."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..model import Vector
from .log import Blow, Logged


@dataclass(frozen=True, kw_only=True)
class ShotFired(Logged):
    """A shot travelled from `origin` to `end`. `target` is empty if it hit cover or nothing."""

    type: ClassVar[str] = "shot"

    origin: Vector
    end: Vector
    impulse: Vector
    attacker: str | None


@dataclass(frozen=True, kw_only=True)
class Exploded(Logged):
    """An explosion went off. Its `target` is empty, and `strength` is its impulse at the centre."""

    type: ClassVar[str] = "explosion"

    position: Vector
    radius: float
    strength: float
    line_of_sight: bool
    attacker: str | None


@dataclass(frozen=True, kw_only=True)
class Pushed(Blow, Logged):
    """A shot or an explosion moved a dead body, which takes no damage."""

    type: ClassVar[str] = "push"


@dataclass(frozen=True, kw_only=True)
class Impacted(Blow, Logged):
    """A moving object or another character, the `attacker`, strikes the owner at `speed`, in m/s."""

    type: ClassVar[str] = "impact"

    speed: float
    presses: bool
    """Whether it is heavy enough to go on pushing the body."""


@dataclass(frozen=True, kw_only=True)
class Staggered(Blow, Logged):
    """The owner staggers from a hard hit, a `stagger` event or an emptied attribute."""

    type: ClassVar[str] = "stagger"


@dataclass(frozen=True, kw_only=True)
class PickedUp(Logged):
    """The pickup with this `index` in the scenario, counted from 0, was taken and disappears."""

    type: ClassVar[str] = "pickup"

    index: int
    object: str | None


@dataclass(frozen=True, kw_only=True)
class DeathClipStarted(Logged):
    """A death by animation begins."""

    type: ClassVar[str] = "death_clip"

    action: str


@dataclass(frozen=True, kw_only=True)
class ObjectSpawned(Logged):
    """A copy of the object appears where the owner is."""

    type: ClassVar[str] = "spawn_object"

    object: str


@dataclass(frozen=True, kw_only=True)
class ObjectRemoved(Logged):
    """The object disappears permanently."""

    type: ClassVar[str] = "remove_object"

    object: str


@dataclass(frozen=True, kw_only=True)
class LayerChanged(Logged):
    """The owner moves to a collision layer, or back to its usual one if `layer` is not set."""

    type: ClassVar[str] = "layer"

    layer: int | None


@dataclass(frozen=True, kw_only=True)
class SoundPlayed(Logged):
    """A sound begins."""

    type: ClassVar[str] = "sound"

    file: Path


@dataclass(frozen=True, kw_only=True)
class Popup(Blow, Logged):
    """A number appears. `amount` is negative for damage."""

    type: ClassVar[str] = "popup"

    amount: float


@dataclass(frozen=True, kw_only=True)
class HitEffect(Blow, Logged):
    """A copy of the object appears at the hit, for `duration` seconds."""

    type: ClassVar[str] = "hit_effect"

    object: str
    duration: float


@dataclass(frozen=True, kw_only=True)
class CameraKicked(Logged):
    """The camera turns by `rotation`, in degrees and its own space, and comes back over `duration`."""

    type: ClassVar[str] = "camera_kick"

    camera: str
    rotation: Vector
    duration: float


@dataclass(frozen=True, kw_only=True)
class Grabbed(Logged):
    """An object, or its `bone`, takes hold of a part. `body` is the hitbox that the part resolves to."""

    type: ClassVar[str] = "grab"

    hitbox: str
    body: str
    object: str
    bone: str | None
    blend: float | None
    slide: float


@dataclass(frozen=True, kw_only=True)
class Dropped(Logged):
    """A `drop` event lets go of a held object."""

    type: ClassVar[str] = "drop"

    object: str


@dataclass(frozen=True, kw_only=True)
class Released(Logged):
    """A held part is let go, by a `release` event or because the character gets up or respawns."""

    type: ClassVar[str] = "release"

    hitbox: str
    body: str
