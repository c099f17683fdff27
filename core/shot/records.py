"""What is read from a scene in order to solve its shot. These are plain records that any process can use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, Protocol

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.articulation import RigidBody, Settings
from ..dynamics.binding import RagdollBinding
from ..dynamics.job import Change, Environment
from ..math.vectors import Array
from ..model import Damage, Explosion, Kill, Knockdown, MuscleGroup, Scenario, Shot
from ..performance.flinch import DURATION as FLINCH
from ..posing.pose_track import PoseTrack
from ..rules import Clock
from ..saved.recorded import RecordedMotion

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, eq=False, kw_only=True)
class ShotObject:
    """One of Blender's objects. Two records of the same object are equal."""

    uid: int  # its `session_uid`
    name: str
    full_name: str  # with its library
    is_mesh: bool
    parent: "ShotObject | None"
    parent_bone: str
    carrier: "ShotObject | None"  # the armature that it follows by a constraint, or else its parent
    carrier_bone: str
    mass: float | None  # None if it is no rigid body
    is_dynamic: bool
    is_baked: bool
    baked_impacts: list[dict[str, Any]] | None  # those that its bake shows, as `ImpactFinder.noted` gave them
    has_ragdoll: bool
    may_move: bool
    may_deform: bool
    has_keyed_scale: bool

    @property
    def has_body(self) -> bool:
        return self.mass is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShotObject) and other.uid == self.uid

    def __hash__(self) -> int:
        return self.uid


@dataclass(frozen=True, eq=False)
class PropBody:
    """An object, and the rigid body that represents it in physics."""

    item: ShotObject
    actor: Actor
    body: int
    offset: Array  # the object in the body, with its scale

    def pose_track(self, last_frame: int) -> PoseTrack:
        gone = self.actor.gone
        last = max(min(self.actor.last, last_frame) if gone is None else gone - 1, self.actor.first)
        frames = np.arange(self.actor.first, last + 1)
        poses = np.array([self.actor.poses(frame)[self.body] for frame in frames])
        return PoseTrack(frames, (poses @ self.offset)[:, None], open_ended=gone is None)


@dataclass(frozen=True, eq=False)
class SceneBodies:
    """The scene's own rigid bodies, as they are before any physics."""

    actors: list[Actor]
    obstacles: dict[ShotObject, Actor]
    pieces: dict[ShotObject, PropBody]  # those that physics may move
    reshaped: dict[ShotObject, tuple[RigidBody, Array]]  # obstacles whose mesh changes: body and matrix
    deforming: dict[Actor, list[int]]  # those that physics cannot follow, with the frames of their changes
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class ActionSamples:
    bones: Array  # (frames, bones, 4, 4)
    is_cyclic: bool
    first: float  # the action's own frame of the first sample


@dataclass(frozen=True, eq=False)
class ConstraintEnd:
    item: ShotObject
    is_ragdoll_body: bool


@dataclass(frozen=True, eq=False)
class BodyConstraint:
    """A rigid body constraint of the artist's, with a ragdoll's body at one of its ends or both."""

    item: ShotObject
    ends: tuple[ConstraintEnd, ...]
    settings: Settings
    changes: tuple[Change, ...]

    def ends_on(self, armature: ShotObject) -> list[ConstraintEnd]:
        return [end for end in self.ends if end.is_ragdoll_body and end.item.parent == armature]


@dataclass(frozen=True, eq=False)
class FinishingFacts:
    figure: str  # a `FinishingFigure` as text
    connected: tuple[bool, ...]  # for each bone
    holding: frozenset[str]  # the bones that hold something
    may_sever: bool  # whether the animation could scale a bone to nothing


@dataclass(frozen=True, eq=False)
class StoredRecording:
    """The motion that another release gave an object, or a piece of debris."""

    item: ShotObject | None
    debris: str  # the key of its effect, and the name of what it is a copy of
    motion: RecordedMotion | None  # None where it could not be kept


@dataclass(frozen=True, eq=False)
class SetPiece:
    """A rigid body, a constraint or a force field, as far as it decides whether recorded motion is edited."""

    item: ShotObject
    sums: Array  # (frames or 1, 2)
    boxes: Array | None  # (frames or 1, 1, 2, 3); None where it reaches everywhere
    ends: tuple[ShotObject, ...]  # of a constraint, with a character in place of its ragdoll's body


class SceneReader(Protocol):
    """All that can be read from a scene. Motion is that of the artist's animation alone, in world space."""

    def named(self, name: str) -> ShotObject:
        """Raises `InputError` if there is no such object."""

    def family(self, item: ShotObject) -> list[ShotObject]:
        """The object and its descendants, parents first, without other characters and props."""

    def ragdoll(self, name: str) -> tuple[RagdollBinding, tuple[Change, ...]]:
        """A character's ragdoll, and the keyed settings of its bodies and joints."""

    def bones(self, armature: ShotObject, frames: tuple[int, ...]) -> Array:
        """(frames, bones, 4, 4)"""

    def bone_track(self, armature: ShotObject, bone: str) -> Array:
        """One bone on every frame."""

    def action(self, armature: ShotObject, action: str) -> ActionSamples:
        """Another action, played on the armature from its rest pose."""

    def matrices(self, item: ShotObject, frames: tuple[int, ...]) -> Array:
        """(frames, 4, 4)"""

    def heights(self, item: ShotObject) -> list[float]:
        """The height of an object's lowest corner on every frame, or none if it cannot fall."""

    def scene_bodies(self) -> SceneBodies: ...

    def shape_on(self, obstacle: ShotObject, frame: int) -> tuple[Array, Any]:
        """The points and triangles of one of the `reshaped` obstacles, in its own space."""

    def bodies(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[RigidBody, Array]]:
        """Each object's rigid body and matrix."""

    def hulls(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[RigidBody, Array]]:
        """Like `bodies`, with the hull of any mesh as the shape."""

    def keyed_settings(self, items: tuple[ShotObject, ...]) -> tuple[Change, ...]:
        """Those of these rigid bodies."""

    def cover(self) -> list[ShotObject]:
        """The rigid bodies that are no part of a character, a prop or the original of an effect."""

    def surfaces(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[Array, Any] | None]:
        """Points and triangles, in the object's own space, of its collision shape or else of its mesh."""

    def body_constraints(self) -> list[BodyConstraint]: ...

    def finishing(self, name: str) -> FinishingFacts: ...

    def set_pieces(self, frames: range) -> list[SetPiece]:
        """Whatever physics moves is read on the first of the frames alone."""

    def ragdoll_edits(self, name: str, frames: range) -> dict[str, Array]:
        """By bone: the artist's edits of its body and its joint, summed."""

    def action_keys(self, action: str) -> str:
        """A hash of them."""


@dataclass(frozen=True)
class Need:
    """A call of one of the methods of `SceneReader`."""

    method: str
    arguments: tuple[Any, ...]

    @classmethod
    def of(
        cls,
        method: Callable[Concatenate[SceneReader, Arguments], object],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> "Need":
        return cls(method.__name__, arguments)


@dataclass(frozen=True, eq=False)
class SceneRecords:
    """A scene, as far as it has been read."""

    scenario: Scenario
    owners: dict[str, ShotObject]
    environment: Environment
    keyed_strengths: dict[str, dict[MuscleGroup, list[float]]]  # by character, on each of the frames
    recordings: tuple[StoredRecording, ...]
    unit: float = 1.0  # the metres in one scene unit. Only the scenario is in those units
    answers: dict[Need, Any] = field(default_factory=dict)


def frames_of(scenario: Scenario) -> range:
    """The frames that are solved. There is one more, so that motion blur on the last has somewhere to go."""
    clock = Clock.of(scenario)
    return range(min(clock.first_frame, clock.start_frame), clock.last_frame + 2)


def around(frames: Iterable[int]) -> tuple[int, ...]:
    """Velocities need the neighbouring frames, and sampling them at once is much cheaper than later."""
    return tuple(sorted({frame + step for frame in frames for step in (-1, 0, 1)}))


def aimed_frames(scenario: Scenario) -> list[int]:
    """The frames on which the rules are known to ask where things are."""
    clock = Clock.of(scenario)
    events = (
        event
        for event in scenario.events
        if isinstance(event, Shot | Explosion)
        or (isinstance(event, Damage) and not event.hitbox and event.position)
    )
    return sorted({clock.frame_at(clock.time_of(event)) for event in events})


def foreseen_needs(records: SceneRecords) -> Iterator[Need]:
    """What the events alone show to be needed. The rest depends on the solve, such as whom a bullet hits."""
    scenario, clock = records.scenario, Clock.of(records.scenario)
    falls: dict[str, list[int]] = {}
    shots, flinches = [], dict[str, set[int]]()
    for event in scenario.events:
        if (frame := clock.frame_at(clock.time_of(event))) > clock.last_frame:
            continue
        if isinstance(event, Shot | Explosion):
            shots.append(frame)
        elif isinstance(event, Kill | Knockdown):
            falls.setdefault(event.target, []).append(frame)
        elif isinstance(event, Damage) and event.impulse:
            flinches.setdefault(event.target, set()).update(range(frame, frame + round(FLINCH * clock.fps)))
    if shots:
        yield Need.of(SceneReader.cover)
    for character in scenario.characters:
        name, item = character.name, records.owners[character.name]
        own = [] if item.is_baked else falls.get(name, [])
        until = min(own, default=clock.last_frame)
        felt = [] if item.is_baked else [each for each in flinches.get(name, ()) if each <= until]
        if item.has_ragdoll and (own or shots or felt):
            yield Need.of(SceneReader.ragdoll, name)
            yield Need.of(SceneReader.bones, item, around([*shots, *own, *felt]))
            yield Need.of(SceneReader.family, item)
        if item.has_ragdoll and own:
            yield Need.of(SceneReader.scene_bodies)
            yield Need.of(SceneReader.body_constraints)
            yield Need.of(SceneReader.finishing, name)
