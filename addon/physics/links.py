"""A job's links inside a private world: grabs, and the artist's own constraints.

Where physics moves the holder too, the two bodies are joined directly, so that each pulls on the other.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from bpy.types import RigidBodyConstraint

from ...core.control.servo import MOTOR_FRAMES
from ...core.control.signals import TICK
from ...core.dynamics.articulation import Articulation, Settings
from ...core.dynamics.contact import gaps_to
from ...core.dynamics.job import Change, Link, on_frame
from ...core.dynamics.links import has_broken
from ...core.math.transforms import compose, inverted, moved, translation
from ...core.math.vectors import Array, length
from .articulation import ANCHOR, SimArticulation
from .keyed_characters import SimKeyedCharacter
from .obstacles import SimObstacle
from .overlaps import end_pass, let_pass
from .world import World

CATCHING_UP = 1.0  # m/s by which a grab may pull faster than its holder moves
LOST = 0.5  # m by which a part may fall behind its holder, before the grab slips
TEARING = 7.0  # m/s between a body and its holder, which no grip can stop
STILL = 1e-5  # m in a step
GRIP = 0.03  # m from a grab's point, within which a part of the holder is what grips
PULL = (
    ("type", "MOTOR"),
    ("disable_collisions", False),
    ("use_motor_lin", True),
    ("motor_lin_target_velocity", 0.0),
)


class SimLink:
    """A constraint to an anchor, which is carried along the holder's track.

    `holder` is what the link's other end is on, where that is in the job.
    """

    def __init__(
        self,
        link: Link,
        member: SimArticulation,
        holder: SimArticulation | SimObstacle | None,
        per_step: Callable[[Array], Array],
    ) -> None:
        self.link, self.member = link, member
        self.partner = holder if isinstance(holder, SimArticulation) else None
        self._obstacle = holder if isinstance(holder, SimObstacle) else None
        self._track = per_step(link.track[:, None])[:, 0]
        self._settings = dict(link.settings)

    @property
    def last_step(self) -> int:
        """The step after which nothing but physics moves its other end."""
        return len(self._track) - 1

    @property
    def is_on(self) -> bool:
        return bool(self._settings.get("enabled", True))

    def _own_end(self) -> Array:
        return self.member.track[-1][self.link.body] @ self.link.in_body

    def _other_end(self, step: int) -> Array:
        if self.partner:
            return self.partner.track[-1][self.link.holder_body] @ self.link.in_holder
        return on_frame(self._track, step).copy()

    def travel(self, step: int, steps: int) -> float:
        """How far its other end is carried in so many steps from this one, with a turn taken at 1 m."""
        return float(np.abs(self._other_end(step + steps) - self._other_end(step)).max())

    def enter(self, world: World, step: int) -> None:
        """Call this before the world starts, while the bodies are in their neutral poses."""
        link, member = self.link, self.member
        self._world, self._body = world, member.indices[link.body]
        ends = self._own_end(), self._other_end(step)
        if has_broken(tuple(self._settings.items()), *ends[:: 1 if link.is_first else -1]):
            self._settings["enabled"] = False
        frame = member.articulation.neutral(member.poses[0])[link.body] @ link.in_body
        other = self._body if self.partner else self._add_anchor(frame)
        self._constraints = [
            world.add_constraint(*self._ordered(other), each, self._constraint_settings())
            for each in self._constraint_frames(frame)
        ]
        for constraint in self._constraints if self.partner else ():
            world.loosen(constraint)
        if self._obstacle and self._settings.get("disable_collisions", True):
            self._obstacle.let_through(link.holder_body, self._body)

    def _add_anchor(self, frame: Array) -> int:
        self._anchor = self._world.add_body(ANCHOR, frame)
        return self._anchor

    def _constraint_settings(self) -> Settings:
        return tuple(self._settings.items())

    def _constraint_frames(self, frame: Array) -> Array:
        return frame[None]

    def _ordered(self, other: int) -> tuple[int, int]:
        return (self._body, other) if self.link.is_first else (other, self._body)

    def join(self) -> None:
        """Join the two bodies directly. Call this once the world has started, before any body is let go."""
        if not self.partner:
            return
        link, world = self.link, self._world
        other, pose = self.partner.indices[link.holder_body], self.partner.poses[link.holder_body]
        frame = pose @ link.in_holder
        world.hold([other, self._body], np.array([pose, frame @ inverted(link.in_body)]))
        world.step(1)
        for constraint, each in zip(self._constraints, self._constraint_frames(frame), strict=True):
            world.fasten(constraint, *self._ordered(other), each)
        world.step(1)

    def change(self, change: Change) -> None:
        self._settings |= dict(change.settings)
        for constraint in self._constraints:
            self._world.change_constraint(constraint, change.settings)

    def slip(self, step: int, steps: int) -> None:
        """Only a grab does."""

    def move(self, step: int) -> None:
        """Take the body's end to where the other is at that step, during the world's next step."""
        if not self.partner:
            self._world.hold([self._anchor], self._other_end(step)[None])


class SimGrab(SimLink):
    """Three motors of limited strength pull the part along.

    A joint has no such limit, so a part that something held back would be shot out.
    """

    def __init__(
        self,
        link: Link,
        member: SimArticulation,
        holder: SimArticulation | SimObstacle | None,
        per_step: Callable[[Array], Array],
    ) -> None:
        super().__init__(link, member, holder, per_step)
        assert link.draw
        # Resampling works on transforms, so the share travels as a position.
        self._origins = per_step(translation(link.draw.origins[:, None]))[:, 0, :3, 3]
        self._shares = per_step(translation(link.draw.shares[:, None, None] * np.ones(3)))[:, 0, 0, 3]
        self._reaching: list[RigidBodyConstraint] = []  # the passes that end with the draw

    @property
    def last_step(self) -> int:
        return max(len(self._track), len(self._shares)) - 1

    def _other_end(self, step: int) -> Array:
        end = super()._other_end(step)
        end[:3, 3] += (1 - on_frame(self._shares, step)) * (on_frame(self._origins, step) - end[:3, 3])
        return end

    def _add_anchor(self, frame: Array) -> int:
        self._axes = frame[:3, :3]
        return self._world.add_body(ANCHOR, frame, fixed=True)

    def _constraint_settings(self) -> Settings:
        # What Blender calls a motor's impulse is a force.
        force = self.link.strength * float(self.member.articulation.masses.sum())
        return (*PULL, ("motor_lin_max_impulse", force), ("enabled", self.is_on))

    def _constraint_frames(self, frame: Array) -> Array:
        return frame @ compose(MOTOR_FRAMES, np.zeros(3))

    def close_on(self, characters: Sequence[SimKeyedCharacter], step: int) -> None:
        """Let the part pass through what grips it. Call this after `enter`."""
        link, member, drawn = self.link, self.member, len(self._shares) - 1
        joints = member.articulation.joints
        # A wrist lies in the hand that holds it, and so do the bodies on both sides of it.
        behind = [
            member.indices[joint.parent]
            for joint in joints
            if joint.child == link.body and np.allclose(joint.in_child[:3, 3], link.in_body[:3, 3])
        ]
        beyond = [member.indices[joint.child] for joint in joints if joint.parent == link.body]
        # A leg that is lifted on to a forearm would catch under it.
        lifted = [self._body, *beyond] if len(beyond) == 1 and step < drawn else []
        point, self._reaching = self._other_end(drawn)[:3, 3], []
        if partner := self.partner:
            gripping = _parts_at(point, partner.articulation, partner.poses)
            for one, other in product([self._body, *behind], gripping):
                if one != partner.indices[other]:
                    let_pass(self._world, one, partner.indices[other])
            return
        for character in characters:
            gripping = _parts_at(point, character.obstacle.articulation, on_frame(character.track, drawn))
            for one, other in product([self._body, *behind], gripping):
                character.let_through(other, one)
            self._reaching += [let_pass(self._world, *pair) for pair in product(character.arms, lifted)]

    def slip(self, step: int, steps: int) -> None:
        """Let go of a part that is lost, or that it could keep in this tick only by throwing a body."""
        if not self.is_on or step < len(self._shares) - 1:
            return
        now, then = (self._other_end(each)[:3, 3] for each in (step, step + steps))
        velocity = _velocity(self.partner) if self.partner else (then - now) / TICK
        # One that has been drawn fast to keys swings on at that speed, and must not be let fly.
        is_struck = self.partner or (self.member.input.pushes and not step)
        is_torn = is_struck and length(velocity - _velocity(self.member)) > TEARING
        if is_torn or length(now - self._own_end()[:3, 3]) > LOST:
            self.change(Change(0, 0, (("enabled", False),)))
            self.member.keep_awake()

    def move(self, step: int) -> None:
        before, end = (self._other_end(each)[:3, 3] for each in (step - 1, step))
        seconds, way = self.member.step_seconds, end - self._own_end()[:3, 3]
        fastest = CATCHING_UP + length(end - before) / seconds
        velocity = way / max(seconds, float(length(way) / fastest))
        axes = self._other_end(step)[:3, :3] if self.partner else self._axes  # They turn with the holder.
        for motor, speed in zip(self._constraints, MOTOR_FRAMES[:, :, 0] @ axes.T @ velocity, strict=True):
            motor.motor_lin_target_velocity = -speed  # Bullet's motors run against their axes.
        while self._reaching and step >= len(self._shares):
            end_pass(self._reaching.pop())


def _velocity(member: SimArticulation) -> Array:
    return np.asarray(np.average(member.state.linear, axis=0, weights=member.articulation.masses))


def _parts_at(point: Array, articulation: Articulation, poses: Array) -> list[int]:
    return np.flatnonzero(gaps_to(moved(poses[:, None], articulation.points), point) < GRIP).tolist()


def wake_held(links: Sequence[SimLink], step: int, steps: int) -> None:
    """Keep bodies awake while their holders move, and tell each whether it is held."""
    for link in links:
        link.slip(step, steps)
        link.member.is_held = False
    for link in links:
        link.member.is_held |= link.is_on
        if link.is_on and link.travel(step, steps) > STILL:
            link.member.keep_awake(TICK)
            link.member.holder_still_for = 0.0
    # A sleeping body would hold its partner as a wall does.
    pairs = [(link.member.sleep, link.partner.sleep) for link in links if link.partner and link.is_on]
    for _ in pairs:
        for one, other in pairs:
            one.still = other.still = one.still and other.still
