"""A humanoid at the moment when a performance begins: its body, its pose, its speed and the set around it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.figure import ARMS, LEGS, RagdollFigure, figure_of
from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.impulse import Push
from ..dynamics.layout import FORWARD, LEFT, Layout
from ..dynamics.terrain import Terrain
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from .layers import Wound
from .record import Performance, Posture

WALKING, RUNNING = 0.55, 2.3  # m/s for a person
FULL_HAND = 1.5  # times as large as the other hand: it holds something, such as a pistol


@dataclass(frozen=True, eq=False)
class Performer:
    articulation: Articulation
    layout: Layout
    state: MotionState
    terrain: Terrain

    @cached_property
    def figure(self) -> RagdollFigure:
        return figure_of(self.articulation, self.layout)

    def pose(self, rate: float) -> Performance:
        """Two samples: as it is, and as its velocities take it on."""
        poses = np.array([self.state.poses, self.state.after(1 / rate)])
        return Performance.of("", self.figure, *self.figure.read(poses), rate)

    @cached_property
    def now(self) -> Performance:
        return self.pose(1000.0)

    @property
    def hips(self) -> Array:
        return np.asarray(self.now.hips[0])

    @cached_property
    def yaw(self) -> float:
        return yaw_of(self.now.turns[0, 0] + self.now.turns[0, self.figure.chest])

    @cached_property
    def velocity(self) -> Array:
        """Of its centre of mass."""
        return np.asarray(np.average(self.state.linear, axis=0, weights=self.articulation.masses))

    @property
    def speed(self) -> float:
        return float(length(self.velocity * LEVEL))

    @cached_property
    def level(self) -> float:
        """The height of the ground that it is on, or minus infinity where there is none that stays still."""
        figure, lowest = self.figure, self.articulation.lowest(self.state.poses)
        points = np.array([self.now.grip(leg)[0] for leg in LEGS] + [self.hips])
        if self.now.turns[0, 0, 2, 2] > 0.5 and self.hips[2] - lowest > 0.3 * figure.leg:
            points = points[:2]
        ground = self.terrain.under(points * LEVEL + UP * (lowest + 0.45 * figure.leg))
        found = ground.heights[(ground.heights > lowest - 0.5 * figure.leg) & ~ground.moving]
        return float(found.mean()) if len(found) else -math.inf

    @cached_property
    def stance(self) -> Posture:
        figure, height = self.figure, self.hips[2] - self.level
        seat = float(self.terrain.under(self.hips).heights)
        if (
            self.hips[2] - seat < 0.4 * figure.leg
            and seat > self.articulation.lowest(self.state.poses) + 0.15 * figure.leg
        ):
            return Posture.SEATED if self.now.turns[0, figure.chest, 2, 2] > 0.6 else Posture.LYING
        if math.isinf(self.level) or abs(self.velocity[2]) > 2.2 * figure.pace:
            return Posture.AIRBORNE
        # A huge head or a round belly keeps the hips of a lying body high, and its trunk off the level.
        head = figure.hulls(self.now.joints[0], self.now.turns[0])[figure.head].mean(0)
        ankles = np.mean([figure.tip(leg, self.now.joints[0], self.now.turns[0]) for leg in LEGS], axis=0)
        is_stretched_out = unit(head - ankles)[2] < 0.5 and height < figure.hips_height
        is_low = height < (0.7 if self.now.turns[0, 0, 2, 2] < 0.3 else 0.3) * figure.hips_height
        if is_low or is_stretched_out:
            return Posture.LYING
        if height < 0.7 * figure.hips_height:
            return Posture.CROUCHING
        speed = self.speed / figure.pace
        return (
            Posture.RUNNING if speed > RUNNING else Posture.WALKING if speed > WALKING else Posture.STANDING
        )

    @property
    def is_upright(self) -> bool:
        return self.stance in (Posture.STANDING, Posture.WALKING, Posture.RUNNING)

    def force(self, hit: Push | None) -> float:
        """The m/s that a hit adds, as they would be for a person."""
        return float(length(hit.impulse) / self.articulation.masses.sum()) / self.figure.pace if hit else 0.0

    def own(self, vector: Array) -> Array:
        """A vector of the world, as it is for a performer who faces -Y."""
        return turned_about_z(-self.yaw) @ vector

    def limb_of(self, body: int) -> int | None:
        families = self.figure.families
        return next(
            (limb for limb, chain in self.figure.limbs.items() if body in families[chain.upper]), None
        )

    def wound(self, hit: Push | None) -> Wound | None:
        if hit is None or hit.position is None:
            return None
        point = self.now.turns[0, hit.body].T @ (hit.position - self.now.joints[0, hit.body])
        return Wound(hit.body, point)

    def wound_name(self, hit: Push | None) -> str:
        """One of the wounds of `Traits`."""
        figure, limb = self.figure, self.limb_of(hit.body) if hit else None
        if hit is None or limb is not None:
            return "chest" if limb is None else "arm" if limb in ARMS else "leg"
        return "head" if hit.body in figure.neck else "chest" if hit.body == figure.chest else "belly"

    def busy_arms(self, hit: Push | None) -> set[int]:
        """Those that are hit or hold something."""
        radii = {
            arm: self.articulation.radii[chain.end] for arm, chain in self.figure.limbs.items() if arm in ARMS
        }
        full = {arm for arm, radius in radii.items() if radius > FULL_HAND * min(radii.values())}
        full.update(self.figure.laden_arms)
        return full | {arm for arm in ARMS if arm not in radii or (hit and self.limb_of(hit.body) == arm)}

    def direction(self, name: str) -> Array:
        """The level direction of its front, back, left or right."""
        ways = {"front": FORWARD, "back": -FORWARD, "left": LEFT, "right": -LEFT}
        return unit(turned_about_z(self.yaw) @ ways[name])
