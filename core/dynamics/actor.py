"""An articulation in the shot, with its poses and its keyed settings over time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from ..math.vectors import Array
from .acting import Release
from .articulation import Articulation, Joint, MotionState, RigidBody
from .contact import envelope, swept_boxes
from .impulse import Push
from .job import Change, Draw, KeyedLimbs, Link, Obstacle, SceneProp, from_frame, on_frame


class ActorKind(Enum):
    RAGDOLL = auto()
    PROP = auto()
    OBSTACLE = auto()
    FLOOR = auto()


@dataclass(frozen=True, eq=False)
class ActorStart:
    """How an actor moves on the frame from which it is simulated."""

    frame: int
    state: MotionState
    pushes: tuple[Push, ...] = ()


@dataclass(frozen=True, eq=False)
class ActorLink:
    """A link of an actor in the shot. Its rows begin on frame `first`, and its changes have scene frames."""

    first: int
    link: Link
    holder: "Actor | None" = None  # the ragdoll, prop or obstacle at its other end, if that is one

    def from_frame(self, frame: int) -> Link:
        """The link with its rows beginning on this frame."""
        link, passed = self.link, frame - self.first
        draw = link.draw and Draw(from_frame(link.draw.origins, passed), from_frame(link.draw.shares, passed))
        return replace(link, track=from_frame(link.track, passed), draw=draw)

    def in_job(self, frame: int, actors: Sequence["Actor"]) -> Link:
        """`actors` lists the job's inputs, and then its obstacles."""
        link = self.from_frame(frame)
        settings = dict(link.settings)
        for change in link.changes:
            settings |= dict(change.settings) if change.frame <= frame else {}
        return replace(
            link,
            holder=actors.index(self.holder) if self.holder and self.holder in actors else None,
            settings=tuple(settings.items()),
            changes=changes_from(link.changes, frame),
        )


@dataclass(eq=False)
class Actor:
    """A ragdoll, a prop or an obstacle. It is present from frame `first` until just before frame `gone`."""

    name: str
    kind: ActorKind
    articulation: Articulation
    first: int
    track: Array  # (frames, bodies, 4, 4); it stays at the last
    release: Release | None = None
    safe: bool = True
    gone: int | None = None
    disturbed: bool = False  # a prop that something of ours has moved
    is_dropped: bool = False  # a prop that a character has let go
    changes: tuple[Change, ...] = ()  # keyed settings, with the scene's frame numbers
    shape_on: Callable[[int], Articulation] | None = None  # for shapes that change within `articulation`
    memory: Array = field(default_factory=lambda: np.zeros((1, 0)))  # from the frame of its last `start`
    start: ActorStart | None = None
    hold_changed_on: int | None = None  # the last frame on which what holds it changed
    links: tuple[ActorLink, ...] = ()  # what holds it, from the frame of its last `start`
    prop: SceneProp | None = None  # its rows begin on frame `first`
    vertices: Array | None = None  # of a deforming mesh, from frame `first` on
    limbs: KeyedLimbs = KeyedLimbs()
    baked: Array | None = None  # a prop's track in the scene's baked cache
    _swept: tuple[Array, Array, Array] | None = field(default=None, repr=False)

    @property
    def moves(self) -> bool:
        return self.kind in (ActorKind.RAGDOLL, ActorKind.PROP)

    @property
    def last(self) -> int:
        """The frame from which it lies still."""
        return self.first + len(self.track) - 1

    def poses(self, frame: int) -> Array:
        return on_frame(self.track, frame - self.first)

    def onwards(self, frame: int) -> Array:
        return from_frame(self.track, frame - self.first)

    def swept(self, frame: int) -> Array:
        """The boxes that each body sweeps in each step from this frame on."""
        if self._swept is None or self._swept[0] is not self.track:
            swept = swept_boxes(self.articulation, self.track)
            self._swept = self.track, swept, envelope(swept)
        return from_frame(self._swept[1], frame - self.first)

    @property
    def extent(self) -> Array:
        """(1, 2, 3): a box around all of its track."""
        self.swept(self.first)
        assert self._swept
        return self._swept[2]

    def obstacle(self, frame: int) -> Obstacle:
        shape = keyed_on(self.articulation, self.changes, frame)
        if self.shape_on:
            pairs = zip(shape.bodies, self.shape_on(frame).bodies, strict=True)
            shape = Articulation(tuple(replace(a, points=b.points, triangles=b.triangles) for a, b in pairs))
        changes = changes_from(self.changes, frame)
        vertices = None if self.vertices is None else from_frame(self.vertices, frame - self.first)
        limbs = self.limbs.after(max(frame - self.first, 0))
        return Obstacle(shape, self.onwards(frame), self.kind is ActorKind.FLOOR, changes, vertices, limbs)


def changes_from(changes: Iterable[Change], frame: int) -> tuple[Change, ...]:
    """Return the changes after this frame, with their frames counted from it."""
    return tuple(replace(each, frame=each.frame - frame) for each in changes if each.frame > frame)


def keyed_on(articulation: Articulation, changes: Iterable[Change], frame: int) -> Articulation:
    """Return the articulation with the settings that it has on this frame."""
    latest = {(each.is_joint, each.index): dict(each.settings) for each in changes if each.frame <= frame}
    if not latest:
        return articulation
    bodies, joints = list(articulation.bodies), list(articulation.joints)
    for (is_joint, index), values in latest.items():
        if is_joint:
            joints[index] = _keyed_joint(joints[index], values)
        else:
            bodies[index] = _keyed_body(bodies[index], values)
    return replace(articulation, bodies=tuple(bodies), joints=tuple(joints))


def _keyed_body(body: RigidBody, values: dict[str, Any]) -> RigidBody:
    mass = values.pop("mass", body.mass)
    return replace(body, mass=mass, settings=tuple((dict(body.settings) | values).items()))


def _keyed_joint(joint: Joint, values: dict[str, Any]) -> Joint:
    lower, upper = np.array(values.pop("limits", (joint.lower, joint.upper)))
    return replace(joint, lower=lower, upper=upper, settings=tuple((dict(joint.settings) | values).items()))


def without_parts(changes: Iterable[Change], body: int, kept_joints: list[int]) -> tuple[Change, ...]:
    """Return the changes that are left when a body and some joints are taken out of an articulation."""
    return tuple(
        replace(each, index=kept_joints.index(each.index)) if each.is_joint else each
        for each in changes
        if (each.index in kept_joints if each.is_joint else each.index != body)
    )
