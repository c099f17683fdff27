"""One run of the physics, described in full by plain records, so that any process can solve it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..math.vectors import Array
from .acting import Release
from .articulation import Articulation, MotionState, Settings
from .impulse import Push

SUBSTEP_RATE = 240  # per second, and more where things move fast

# These mark fields for `fingerprint`, by which a saved result is found again.
PER_FRAME = {"per_frame": True}  # an array with a row for each frame, which stays at its last row
DERIVED = {"derived": True}  # not something that the artist chose


def on_frame(rows: Array, index: Any) -> Array:
    """The row, or rows, of a per-frame array."""
    if type(index) is int:
        return rows[min(max(index, 0), len(rows) - 1)]
    return rows.take(index, axis=0, mode="clip")


def from_frame(rows: Array, index: int) -> Array:
    """The rows of a per-frame array from this one on."""
    return rows[min(max(index, 0), len(rows) - 1) :]


def without_still_end(rows: Array) -> Array:
    """A per-frame array without the rows that only repeat the last one."""
    differs = (rows != rows[-1]).reshape(len(rows), -1).any(1)
    return rows[: np.flatnonzero(differs).max(initial=-1) + 2]


@dataclass(frozen=True, eq=False)
class ForceField:
    settings: Settings
    fps: int  # Blender divides a field's strength by the frame rate
    track: Array = field(metadata=PER_FRAME)  # (frames, 4, 4), with the object's scale
    weights: Array = field(metadata=PER_FRAME)  # the rigid body world's, for this type of field
    keyed: tuple[str, ...]  # the settings that `values` has a column for
    values: Array = field(metadata=PER_FRAME)
    points: Array | None = None  # the mesh that it comes from, for the shapes that use one
    triangles: Any = None
    texture: Settings = ()

    def after(self, frames: int) -> "ForceField":
        track, weights, values = (
            from_frame(each, frames) for each in (self.track, self.weights, self.values)
        )
        return replace(self, track=track, weights=weights, values=values)


@dataclass(frozen=True, eq=False)
class Environment:
    """Gravity, force fields and the pace of physics, for each step from one frame to the next."""

    seconds: Array = field(metadata=PER_FRAME)  # the frame's length times the rigid body world's Speed
    gravity: Array = field(metadata=PER_FRAME)
    fields: tuple[ForceField, ...] = ()

    def after(self, frames: int) -> "Environment":
        fields = tuple(each.after(frames) for each in self.fields)
        return Environment(from_frame(self.seconds, frames), from_frame(self.gravity, frames), fields)

    def times(self, frames: int) -> Array:
        """The seconds of physics that have passed on the first frame, and after each of so many steps."""
        return np.concatenate([[0.0], np.cumsum(on_frame(self.seconds, np.arange(frames)))])


@dataclass(frozen=True, eq=False)
class Change:
    """All the keyed settings of one body or joint, as they are from a frame on."""

    frame: int  # counted from the job's start
    index: int
    settings: Settings  # A body's may include `mass`, and a joint's `limits`, its lower and upper angles.
    is_joint: bool = False


@dataclass(frozen=True, eq=False)
class Draw:
    """How a grabbed part gets to its holder: it is held a share of the way there from an origin."""

    origins: Array = field(metadata=PER_FRAME)
    shares: Array = field(metadata=PER_FRAME)


@dataclass(frozen=True, eq=False)
class Link:
    """A constraint from one body of an input to something else."""

    body: int
    in_body: Array  # (4, 4): the constraint's frame in that body
    settings: Settings
    track: Array = field(metadata=PER_FRAME)  # (frames, 4, 4): the frame on the holder, in the world
    draw: Draw | None = None  # None for a constraint of the artist's
    holder: int | None = None  # its place among the job's inputs and then its obstacles, if it is one of them
    holder_body: int = 0
    in_holder: Array | None = None  # replaces the track where the holder is an input
    is_first: bool = False  # the body is the constraint's first object
    changes: tuple[Change, ...] = ()
    strength: float = 0.0  # the most that a grab pulls with, in N for each kg of the body


class MovedBy(IntEnum):
    """What moves a body whose Animated or Dynamic switch is keyed."""

    PHYSICS = 0
    ANIMATION = 1
    NOTHING = 2


@dataclass(frozen=True, eq=False)
class SceneProp:
    """What the artist's own dynamic bodies need, to move as they do in the scene's world."""

    substep_rate: float
    iterations: int
    split_impulse: bool
    movers: Array = field(metadata=PER_FRAME)  # (frames, bodies): the `MovedBy` in the step up to each frame
    animation: Array = field(metadata=PER_FRAME)  # (frames, bodies, 4, 4)
    is_deactivated: bool = False  # it stays where it is until something touches it

    def after(self, frames: int) -> "SceneProp":
        return replace(
            self, movers=from_frame(self.movers, frames), animation=from_frame(self.animation, frames)
        )


@dataclass(frozen=True, eq=False)
class SimInput:
    """An articulation that physics moves."""

    articulation: Articulation
    state: MotionState
    pushes: tuple[Push, ...] = ()  # applied at the start
    release: Release | None = None  # None for anything but a character
    age: float = 0.0  # seconds of physics since it was released
    asleep: bool = False
    safe: bool = True  # against tunnelling
    changes: tuple[Change, ...] = ()
    memory: Array | None = field(default=None, metadata=DERIVED)  # its `FallState` in the job before
    name: str = field(default="", metadata=DERIVED)
    links: tuple[Link, ...] = ()
    hold_changed: bool = False  # it has just been grabbed or let go, so it must settle again
    prop: SceneProp | None = None
    is_dropped: bool = False  # a prop that a character has let go, which does not disturb a performance


class KeyedLimbs(NamedTuple):
    """Which bodies of a character that keys move are not simply solid."""

    # Each with the frame from which it gives way to what it cannot move, counted from the track's first.
    soft: tuple[tuple[int, float], ...] = ()
    arms: tuple[int, ...] = ()  # They reach under a part that is being drawn on to them.

    def after(self, frames: int) -> "KeyedLimbs":
        return self._replace(soft=tuple((body, max(first - frames, 0)) for body, first in self.soft))


@dataclass(frozen=True, eq=False)
class Obstacle:
    """An articulation that physics does not move."""

    articulation: Articulation
    track: Array = field(metadata=PER_FRAME)  # (frames, bodies, 4, 4), scaled where the size is keyed
    endless: bool = False  # a floor, whose top face has no edges
    changes: tuple[Change, ...] = ()
    vertices: Array | None = field(default=None, metadata=PER_FRAME)  # (frames, n, 3), of a deforming mesh
    limbs: KeyedLimbs = KeyedLimbs()  # of a character


@dataclass(frozen=True, eq=False)
class SimJob:
    inputs: tuple[SimInput, ...]
    obstacles: tuple[Obstacle, ...]
    environment: Environment
    frames: int = field(metadata=DERIVED)  # the most; it ends sooner when everything is at rest


@dataclass(frozen=True, eq=False)
class SimResult:
    """Has an entry for each input of the job."""

    tracks: list[Array]  # (frames, bodies, 4, 4), from the start until it last moves
    memories: list[Array]  # (frames, n): its `FallState` on those frames


class Solver(Protocol):
    def simulate(self, jobs: Sequence[SimJob]) -> list[SimResult]:
        """The jobs are independent, so they may be solved side by side."""

    def remembered(self, name: str, inputs: object, compute: Callable[[], list[Array]]) -> list[Array]:
        """A character's motion that needs no physics, such as finishing. It is saved as a fall is."""
