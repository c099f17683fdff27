"""What each stage of the player is given, what it remembers, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..dynamics.articulation import MotionState
from ..dynamics.terrain import Terrain
from ..math.vectors import Array
from .contacts import Contacts, find_contacts
from .fall_context import FallContext

TICK = 1 / 24  # seconds between updates of the muscles, whatever the frame rate
GAIN = 7.0  # 1/s: the speed that a muscle asks for, per radian still to go
QUICK = 13.0  # 1/s: the gain of a deliberate movement. Much more would overshoot within a tick
NEVER = 1e9  # a time in a `FallState` that has not come yet


@dataclass(frozen=True, eq=False)
class Observation:
    """A ragdoll and its surroundings at one tick. The costly parts are computed only when they are read."""

    context: FallContext
    age: float  # seconds since physics took the character over
    state: MotionState
    speeds: Array  # per body: how fast its fastest point moved in the last tick
    gravity: Array
    read_terrain: Callable[[], Terrain] = Terrain
    touches_others: Callable[[], bool] = bool  # whether the trunk lies against another ragdoll or a prop
    jolt: float = 0.0  # m/s that a new hit, or something that ran into it, has just added

    @property
    def poses(self) -> Array:
        return self.state.poses

    @cached_property
    def angles(self) -> Array:
        return self.context.articulation.angles(self.poses)

    @cached_property
    def centre(self) -> Array:
        return self.context.articulation.centre(self.poses)

    @cached_property
    def lowest(self) -> float:
        return self.context.articulation.lowest(self.poses)

    @cached_property
    def terrain(self) -> Terrain:
        return self.read_terrain()

    @cached_property
    def contacts(self) -> Contacts:
        return find_contacts(self.context.articulation, self.poses, self.terrain)

    @cached_property
    def is_held_up(self) -> bool:
        """Whether a chair, a wall, a railing, another body or the like holds the trunk or a thigh up."""
        context = self.context
        raised = self.lowest + 0.1 * context.size
        bodies = [*context.layout.trunk, *(leg.bodies[0] for leg in context.layout.legs)]
        may_hold = self.terrain.ground_height > raised  # Open ground needs no search for contacts.
        return (may_hold and self.contacts.hold_up(bodies, raised)) or self.touches_others()

    def height(self, body: int) -> float:
        """Of the body's centre above the character's lowest point, as a share of the character's size."""
        return float(self.poses[body, 2, 3] - self.lowest) / self.context.size

    def orientation(self, body: int) -> Array:
        """The body's left, back and up in the world, as columns."""
        return self.context.layout.orientation(self.poses, body)


@dataclass(frozen=True, eq=False)
class Command:
    """What the muscles and the helping forces do during the next tick. Arrays have a row per joint."""

    angles: Array  # (joints, 3): the targets
    strengths: Array  # 1 holds a limb out level, or holds a leg half bent under the body's weight
    gains: Array
    friction: Array  # 1 holds all that hangs on the joint out level
    viscosity: Array  # strength per rad/s

    # The helping forces.
    roll: tuple[float, float] = (0.0, 0.0)  # turns the chest against the world: rad/s, and the most N·m
    pitch: tuple[float, float] = (0.0, 0.0)
    guides: Mapping[int, Array] = field(default_factory=dict)  # bodies that are carried to these poses
    grips: Mapping[int, float] = field(default_factory=dict)  # scales these bodies' surface friction
    damping: float = 0.0  # 1/s, on every body
    spin_damping: float = 0.0

    # What stages tell those that come after them.
    collapse: float = 0.0  # the age at which the legs begin to give way
    is_acted: bool = (
        False  # A performance directs the whole fall, so the preset and the reflexes have no part.
    )
    remaining: float = 0.0  # seconds until the last muscle has let go
    calm: float = 0.0  # from 0 to 1, as it comes to rest

    @classmethod
    def limp(cls, angles: Array) -> "Command":
        count = len(angles)
        return cls(angles, np.zeros(count), np.full(count, GAIN), np.zeros(count), np.zeros(count))

    def driving(
        self, joints: Sequence[int], angles: Array, strength: Any, share: float = 1.0, gain: float = QUICK
    ) -> "Command":
        """Take these joints over from the earlier stages, by a share from 0 to 1."""
        if share <= 0 or not len(joints):
            return self
        rows = list(joints)
        targets, strengths, gains = self.angles.copy(), self.strengths.copy(), self.gains.copy()
        own, kept = share * np.broadcast_to(strength, len(rows)), (1 - share) * strengths[rows]
        weights = own / np.maximum(own + kept, 1e-9)
        targets[rows] += weights[:, None] * (angles - targets[rows])
        gains[rows] += weights * (gain - gains[rows])
        strengths[rows] = own + kept
        return replace(self, angles=targets, strengths=strengths, gains=gains)

    def adding(self, angles: Array, strengths: Array) -> "Command":
        """Pull every joint towards these angles as well."""
        total = self.strengths + strengths
        weights = (strengths / np.maximum(total, 1e-9))[:, None]
        return replace(self, angles=self.angles + weights * (angles - self.angles), strengths=total)

    def lasting(self, seconds: float) -> "Command":
        """Keep the body from coming to rest for at least this long."""
        return replace(self, remaining=seconds) if seconds > self.remaining else self


@dataclass(frozen=True)
class FallState:
    """All that the player remembers from one tick to the next.

    A later job goes on from it. Times are ages.
    """

    let_go_at: float = NEVER  # when the performance stopped carrying the body
    leaned_at: float = NEVER  # when the back of a slumping body met a wall,
    lean_height: float = 0.0  # how high its hips were then,
    wall_yaw: float = 0.0  # and the way that the wall faces
    held_at: float = -NEVER  # when the set last held it up
    tipping_for: float = 0.0
    tipping_way: float = 0.0  # 1 or -1, once it is chosen
    lowering_for: float = 0.0  # s for which only a raised limb has kept it from resting
    keel_side: float = 0.0  # 1 if an animal falls on to its left, and -1 for its right
    keeled_at: float = NEVER
    bracing_from: float = NEVER
    braced_at: float = NEVER  # when the hands landed
    flailing: float = 0.0  # from 0 to 1
    writhing_from: float = NEVER
    calm: float = 0.0
    grounded_for: float = 0.0
    recent_height: float = NEVER  # of the centre of mass, lagging behind it

    def as_row(self) -> Array:
        return np.array(list(vars(self).values()))

    @classmethod
    def from_row(cls, row: Array | None) -> "FallState":
        """The state at a release, where there is no row."""
        return cls() if row is None or not len(row) else cls(*row.tolist())
