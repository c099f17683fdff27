"""Logged events that tell the scene to show or play something."""

from pathlib import Path

from ..model import Vector
from .log import Blow, Logged


class ShotFired(Logged, type="shot"):
    """A shot travelled from `origin` to `end`. `target` is empty if it hit cover or nothing."""

    origin: Vector
    end: Vector
    impulse: Vector
    attacker: str | None


class Exploded(Logged, type="explosion"):
    """An explosion went off. Its `target` is empty, and `strength` is its impulse at the centre."""

    position: Vector
    radius: float
    strength: float
    line_of_sight: bool
    attacker: str | None


class Pushed(Blow, Logged, type="push"):
    """A shot or an explosion moved a dead body, which takes no damage."""


class Impacted(Blow, Logged, type="impact"):
    """A moving object or another character, the `attacker`, strikes the owner at `speed`, in m/s."""

    speed: float
    presses: bool
    """Whether it is heavy enough to go on pushing the body."""
    lift: float
    """The upward speed that it gives the body, in m/s, as the nose of a car does."""
    trips: bool
    """Whether it is a body on the ground that has caught the owner's foot."""


class Staggered(Blow, Logged, type="stagger"):
    """The owner staggers from a hard hit, a `stagger` event or an emptied attribute."""


class PickedUp(Logged, type="pickup"):
    """The pickup with this `index` in the scenario, counted from 0, was taken and disappears."""

    index: int
    object: str | None


class DeathClipStarted(Logged, type="death_clip"):
    """A death by animation begins."""

    action: str


class ObjectSpawned(Logged, type="spawn_object"):
    """A copy of the object appears where the owner is."""

    object: str


class ObjectRemoved(Logged, type="remove_object"):
    """The object disappears permanently."""

    object: str


class LayerChanged(Logged, type="layer"):
    """The owner moves to a collision layer, or back to its usual one if `layer` is not set."""

    layer: int | None


class SoundPlayed(Logged, type="sound"):
    """A sound begins."""

    file: Path


class Popup(Blow, Logged, type="popup"):
    """A number appears. `amount` is negative for damage."""

    amount: float


class HitEffect(Blow, Logged, type="hit_effect"):
    """A copy of the object appears at the hit, for `duration` seconds."""

    object: str
    duration: float


class CameraKicked(Logged, type="camera_kick"):
    """The camera turns by `rotation`, in degrees and its own space, and comes back over `duration`."""

    camera: str
    rotation: Vector
    duration: float


class Grabbed(Logged, type="grab"):
    """An object, or its `bone`, takes hold of a part. `body` is the hitbox that the part resolves to."""

    hitbox: str
    body: str
    object: str
    bone: str | None
    blend: float | None
    slide: float


class Dropped(Logged, type="drop"):
    """A `drop` event lets go of a held object."""

    object: str


class Released(Logged, type="release"):
    """A held part is let go, by a `release` event or because the character gets up or respawns."""

    hitbox: str
    body: str
