"""Defines the questions that the rules ask about a scene.

Questions are asked in time order. Each comes with the history up to its time, so that the answer knows who
has fallen, respawned elsewhere or been hidden. Inactive owners are never found. All vectors are in world
space.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..model import MuscleGroup, Vector
from .history import History


@dataclass(frozen=True)
class Moment:
    time: float
    history: History


@dataclass(frozen=True)
class Placement:
    """A position, and three axes of length 1."""

    position: Vector
    x: Vector = (1.0, 0.0, 0.0)
    y: Vector = (0.0, 1.0, 0.0)
    z: Vector = (0.0, 0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Ray:
    origin: Vector
    direction: Vector
    length: float
    max_shapes: int
    """How many of an owner's other shapes the ray may pass through while looking for a hitbox."""
    ignore: str | None = None
    """An owner that it passes through."""
    source: str | None = None
    """The object that fires the ray. The ray passes through this object and its parents."""
    only: str | None = None
    """If given, it passes through everything but this owner."""


@dataclass(frozen=True, kw_only=True)
class Contact:
    position: Vector
    target: str | None = None
    """The owner, or None for cover."""
    body: str | None = None
    """The key in the character's `hitboxes`, or None for a prop or a shape that is no hitbox."""
    centre: Vector | None = None
    """The owner's centre of mass, towards which an explosion pushes."""


@dataclass(frozen=True)
class Landing:
    time: float
    height: float


@dataclass(frozen=True, kw_only=True)
class Impact:
    """Something strikes a character on its way from this frame to the next.

    Bakes store these fields by name, so a new one needs a default.
    """

    target: str
    attacker: str
    body: str
    position: Vector
    direction: Vector
    speed: float
    """How fast the two close, in m/s."""
    impulse: float
    energy: float
    """What it adds to earlier touches of the same collision, in J for each kilogram of the character."""
    presses: bool
    """Whether the thing is solid and heavy enough to go on pushing the body."""
    trips: bool = False
    is_hemmed_in: bool = False
    """Whether somebody stands where he would have to step."""
    lift: float = 0.0
    """The upward speed that it gives the body, as the nose of a car does."""


class SceneQueries(Protocol):
    def locate(self, object_name: str, moment: Moment) -> Placement:
        """Where an object is. Raises `InputError` if there is none of that name."""

    def locate_owner(self, name: str, moment: Moment) -> Placement:
        """Where an owner stands or lies. It faces against `y`, as Blender's characters do."""

    def trace(self, ray: Ray, moment: Moment) -> Contact | None:
        """Return the first hitbox, prop or collider on the ray, including one that contains its origin."""

    def reach(
        self,
        centre: Vector,
        radius: float,
        line_of_sight: bool,
        moment: Moment,
        among: Collection[str] | None = None,
    ) -> Iterable[Contact]:
        """Return the nearest point of each hitbox and prop within the radius.

        It is enough to return only the nearest one of each owner. If `among` is given, other owners may be
        left out.
        """

    def ground(self, point: Vector, moment: Moment) -> Vector | None:
        """Return the ground below the point or, if there is none, above it."""

    def mass(self, name: str, moment: Moment) -> float | None:
        """Return what a character's ragdoll weighs in kilograms, or None if it has none."""

    def impacts(self, moment: Moment) -> Iterable[Impact]:
        """Return what strikes the living who have impacts on. This is asked once on each frame."""

    def is_unseated(self, name: str, moment: Moment) -> bool:
        """Whether the character's mount has gone down under it."""

    def is_tumbling(self, name: str, moment: Moment) -> bool:
        """Whether a fallen body still moves too fast to get up."""

    def lies_under(self, name: str, others: Collection[str], moment: Moment) -> bool:
        """Whether one of these fallen others, or anyone who is getting up, has yet to get off it."""

    def landings(self, name: str) -> Iterable[Landing]:
        """Return the falls in an owner's own animation. This is asked once, before any event happens."""

    def keyed_strengths(self, name: str, frames: range) -> Mapping[MuscleGroup, Sequence[float]]:
        """Return those of a character's muscle strengths that are keyed, with a value for each frame."""
