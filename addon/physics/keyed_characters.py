"""A character that is an obstacle inside a private world, because keys move it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from ...core.dynamics.articulation import RigidBody, Settings
from ...core.dynamics.job import on_frame
from ...core.math.vectors import Array, Mask, length
from ...core.shot.surfaces import can_collide
from ..blender.rigid_body_settings import limit_settings
from .articulation import ANCHOR, SimArticulation
from .obstacles import SimObstacle
from .overlaps import Overlaps, bulky_hands

LEAST_MASS = 0.05  # of the character's, that is behind a soft hand or foot
SPRING_RATE = 60.0  # rad/s, the most that Bullet allows at our substeps
SWAYING = 0.1  # m/s: a part that is slower leaves a body that lies against it asleep,
SWAY = 0.03  # m: until it has gone this far


def _spring(mass: float) -> Settings:
    """It lets a body of that mass be pushed aside, but not turned."""
    spring: dict[str, object] = {"type": "GENERIC_SPRING", "spring_type": "SPRING2"}
    for axis in "xyz":
        spring[f"use_spring_{axis}"] = True
        spring[f"spring_stiffness_{axis}"] = mass * SPRING_RATE**2
        spring[f"spring_damping_{axis}"] = mass * SPRING_RATE
    return tuple(spring.items()) + limit_settings(np.zeros(3), np.zeros(3))


class SimKeyedCharacter(SimObstacle):
    """Keys are infinitely strong, and a keyed foot that trod on a body would shoot it out.

    So each soft part is a dynamic body on a stiff spring, whose other end follows the keys.
    """

    def _add_bodies(self, bodies: Sequence[RigidBody], poses: Array, *, fixed: bool) -> list[int]:
        """The world is the same whatever the limbs do later, so that later keys change no earlier frame."""
        self._soft_from = limbs = dict(self.obstacle.limbs.soft)
        self._hard = list(limbs)  # those of the limbs' parts that are still carried along their keys
        self._stirred = poses.copy()  # where each part last woke what it was near
        keyed = [ANCHOR if part in limbs else body for part, body in enumerate(bodies)]
        indices = super()._add_bodies(keyed, poses, fixed=fixed)
        self._solid = indices.copy()
        least = LEAST_MASS * float(self.obstacle.articulation.masses.sum())
        for part in limbs:
            mass = max(bodies[part].mass, least)
            self._solid[part] = self._world.add_body(replace(bodies[part], mass=mass), poses[part])
            self._world.add_constraint(indices[part], self._solid[part], poses[part], _spring(mass))
        for one, other in combinations(range(len(bodies)), 2):  # Its own parts overlap as the keys have them.
            if one in limbs or other in limbs:
                self.let_through(one, self._solid[other])
        return indices

    def _copies(self, body: int) -> list[int]:
        return [self._solid[body]]

    @property
    def arms(self) -> list[int]:
        """By their indices in the world."""
        return [self._solid[part] for part in self.obstacle.limbs.arms]

    def move(self, step: int) -> None:
        super().move(step)
        self._world.hold([self._solid[part] for part in self._hard], on_frame(self.track, step)[self._hard])

    def _is_moving(self, body_speeds: Array, poses: Array) -> Mask:
        is_moving = (body_speeds > SWAYING) | (length((poses - self._stirred)[:, :3, 3]) > SWAY)
        self._stirred[is_moving] = poses[is_moving]
        return is_moving

    def soften(self, frame: int) -> None:
        """Leave those parts to their springs that are soft by this frame of the job."""
        self._world.let_go([self._solid[part] for part in self._hard if self._soft_from[part] <= frame])
        self._hard = [part for part in self._hard if self._soft_from[part] > frame]

    def harden(self) -> None:
        """Carry all parts along their keys until the next `soften`, so that they can jump ahead."""
        self._hard = list(self._soft_from)

    def let_out(self, member: SimArticulation, overlaps: Overlaps) -> None:
        """Let those bodies of a ragdoll leave that start deep inside it, as a rider's legs do in a horse."""
        own, poses = self.obstacle.articulation, on_frame(self.track, self._step)
        parts = [i for i, each in enumerate(own.bodies) if can_collide(member.articulation.bodies[0], each)]
        for part, hand in product(parts, bulky_hands(member)):
            self.let_through(part, hand)
        hard = [part for part in parts if self._soft_from.get(part, 1) > 0]
        overlaps.add_wedged(member, [(self._solid[part], own.bodies[part], poses[part]) for part in hard])
