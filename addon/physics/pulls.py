"""The helping force that keeps a ragdoll on an animation's path.

Blender has no way to apply a force, so each body hangs on a spring from an anchor that follows the path. An
anchor never gets far ahead of its body, which limits the force.
"""

from collections.abc import Sequence

import numpy as np

from ...core.control.signals import Pull
from ...core.dynamics.articulation import RigidBody
from ...core.math.transforms import translation
from ...core.math.vectors import Array, length
from .world import World

FREQUENCY = 16.0  # rad/s of each spring, for a body of human size
DAMPING_RATIO = 0.6
LEASH = 0.08  # m, for a body of human size. The spring then pulls with twice the body's weight
SPRING = (("type", "GENERIC_SPRING"), ("spring_type", "SPRING2"), ("enabled", False))


class PullSprings:
    def __init__(
        self, world: World, anchor: RigidBody, bodies: Sequence[int], poses: Array, masses: Array, pace: float
    ) -> None:
        """`poses` are those in which the bodies entered the world."""
        self._world, self._masses = world, masses
        self._frequency, self._leash = FREQUENCY / pace, LEASH * pace**2
        frames = translation(poses[:, :3, 3])
        settings = (*SPRING, *((f"use_spring_{axis}", True) for axis in "xyz"))
        self._anchors = [world.add_body(anchor, frame) for frame in frames]
        self._springs = [
            world.add_constraint(*each, settings) for each in zip(self._anchors, bodies, frames, strict=True)
        ]
        self._shares = np.zeros(len(bodies))

    def place(self, poses: Array) -> None:
        """Put the anchors on the bodies, before the first tick."""
        self._world.hold(self._anchors, translation(poses[:, :3, 3]))

    def set_strength(self, pull: Pull | None) -> None:
        shares = pull.shares if pull else np.zeros(len(self._shares))
        for row in np.flatnonzero(shares != self._shares):
            mass = float(shares[row] * self._masses[row])
            values = {"stiffness": self._frequency**2, "damping": 2 * DAMPING_RATIO * self._frequency}
            settings = [(f"spring_{name}_{axis}", mass * values[name]) for name in values for axis in "xyz"]
            self._world.change_constraint(self._springs[row], (*settings, ("enabled", mass > 0)))
        self._shares = shares

    def move(self, pull: Pull | None, poses: Array, share: float) -> None:
        """Carry the anchors this share of the way through the tick. `poses` are those at its start."""
        positions = poses[:, :3, 3]
        if pull:
            gaps = pull.start - positions
            gaps /= np.maximum(length(gaps) / self._leash, 1.0)[:, None]
            positions = positions + gaps + share * (pull.end - pull.start)
        self._world.hold(self._anchors, translation(positions))
