"""A job's links inside a private world.

A body is joined to an anchor, which is carried along the holder's track. Where physics moves the holder too,
the two bodies are joined directly, so that each pulls on the other.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from bpy.types import RigidBodyConstraint

from ...core.control.signals import TICK
from ...core.dynamics.job import Change, Link, on_frame
from ...core.dynamics.links import has_broken
from ...core.math.transforms import inverted, translation
from ...core.math.vectors import Array, length
from .articulation import ANCHOR, SimArticulation
from .obstacles import SimObstacle
from .overlaps import NO_LIMITS
from .world import World

LEASH = 0.04  # m by which a grab's anchor may get ahead of a part that is stuck, so that it tears no joint
LOST = 0.5  # m by which a part may fall behind its holder, before the grab slips
TEARING = 7.0  # m/s between a body and its holder, which no grip can stop
STILL = 1e-5  # m in a step


class SimLink:
    """`holder` is what the link's other end is on, where that is in the job."""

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
        self._origins, self._shares = np.zeros((1, 3)), np.ones(1)
        if draw := link.draw:
            # Resampling works on transforms, so the share travels as a position.
            self._origins = per_step(translation(draw.origins[:, None]))[:, 0, :3, 3]
            self._shares = per_step(translation(draw.shares[:, None, None] * np.ones(3)))[:, 0, 0, 3]
        self._settings = dict(link.settings)
        self._constraints: list[RigidBodyConstraint] = []

    @property
    def last_step(self) -> int:
        """The step after which nothing but physics moves its other end."""
        return max(len(self._track), len(self._shares)) - 1

    @property
    def is_on(self) -> bool:
        return bool(self._settings.get("enabled", True))

    def _own_end(self) -> Array:
        return self.member.track[-1][self.link.body] @ self.link.in_body

    def _other_end(self, step: int) -> Array:
        if self.partner:
            end = self.partner.track[-1][self.link.holder_body] @ self.link.in_holder
        else:
            end = on_frame(self._track, step).copy()
        origin = on_frame(self._origins, step)
        end[:3, 3] += (1 - on_frame(self._shares, step)) * (origin - end[:3, 3])
        return end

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
        self._anchor = world.add_body(ANCHOR, frame)
        settings = tuple(self._settings.items())
        self._constraints = [world.add_constraint(*self._ordered(self._anchor), frame, settings)]
        if self.partner:
            self._constraints.append(world.add_constraint(self._anchor, self._body, frame, settings))
            world.loosen(self._constraints[1])
            # A joint that pulls two bodies into each other, against their collision, lifts both into the air.
            pairs = product(_around(member, link.body), _around(self.partner, link.holder_body))
            for one, other in pairs if link.draw else ():
                if one != other:
                    world.add_constraint(one, other, frame, NO_LIMITS)
        if self._obstacle and self._settings.get("disable_collisions", True):
            self._obstacle.let_through(link.holder_body, self._body)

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
        world.fasten(self._constraints[1], *self._ordered(other), frame)
        world.step(1)

    def change(self, change: Change) -> None:
        self._settings |= dict(change.settings)
        for constraint in self._constraints:
            self._world.change_constraint(constraint, change.settings)

    def slip(self, step: int, steps: int) -> None:
        """Let a grab go that has lost the part, or could keep it in this tick only by throwing a body."""
        if not (self.link.draw and self.is_on) or step < len(self._shares) - 1:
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
        """Carry the anchor to where it is at that step, during the world's next step."""
        end = self._other_end(step)
        if self.link.draw:
            own = self._own_end()[:3, 3]
            reach = LEASH + length((end - self._other_end(step - 1))[:3, 3])
            end[:3, 3] = own + (end[:3, 3] - own) / max(float(length(end[:3, 3] - own) / reach), 1.0)
        self._world.hold([self._anchor], end[None])
        if self.partner:
            is_drawn = step >= len(self._shares) or not self.link.draw
            for constraint, is_used in zip(self._constraints, (not is_drawn, is_drawn), strict=True):
                self._world.change_constraint(constraint, (("enabled", is_used and self.is_on),))


def _velocity(member: SimArticulation) -> Array:
    return np.asarray(np.average(member.state.linear, axis=0, weights=member.articulation.masses))


def _around(member: SimArticulation, body: int) -> list[int]:
    """The world's indices of a body and of those that are jointed to it."""
    pairs = [(joint.parent, joint.child) for joint in member.articulation.joints]
    return [member.indices[each] for each in sorted({body}.union(*(p for p in pairs if body in p)))]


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
