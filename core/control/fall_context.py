"""The facts about one fall that all stages of the player share, and that do not change while it lasts."""

import random
from functools import cached_property

import numpy as np

from ..anatomy import JointKind
from ..body.ik import limb_angles
from ..dynamics.acting import Release
from ..dynamics.articulation import Articulation
from ..dynamics.layout import HUMAN_HEIGHT, Limb, read_layout
from ..math.transforms import moved
from ..math.vectors import EARTH_GRAVITY, Array, length
from ..model.behavior import Behavior

LEG_JOINTS = (JointKind.HIP, JointKind.KNEE, JointKind.ANKLE)


class FallContext:
    def __init__(self, articulation: Articulation, release: Release) -> None:
        self.articulation, self.release, self.ragdoll = articulation, release, release.ragdoll
        self.layout = read_layout(articulation, release.rest_angles)
        joints, poses = articulation.joints, release.state.poses
        self.kinds = [joint.kind or JointKind.OTHER for joint in joints]
        self.lower = np.array([joint.lower for joint in joints])
        self.upper = np.array([joint.upper for joint in joints])
        self.start_angles = articulation.angles(poses)
        self.mass = float(articulation.masses.sum())
        self.size = self.layout.size(articulation)
        self.pace = float(np.clip(np.sqrt(self.size / HUMAN_HEIGHT), 0.6, 3))  # large bodies take longer
        self.tones = self.ragdoll.tone * release.tones[1:]  # per joint
        self.weights, self.loads, self.body_loads = self._loads(poses)

    def _loads(self, poses: Array) -> tuple[Array, Array, Array]:
        """Per joint, in N·m: to hold all beyond it out level, its usual load, and to carry the body."""
        articulation = self.articulation
        beyond = np.eye(len(poses))
        for joint in reversed(articulation.joints):
            beyond[joint.parent] += beyond[joint.child]
        reach = length(poses[:, :3, 3] - articulation.joint_frames(poses)[1][:, None, :3, 3])
        least = 0.3 * (articulation.masses * articulation.radii)[1:]
        weights = np.maximum((beyond[1:] * articulation.masses * reach).sum(1), least)
        carrying = np.maximum(0.3 * self.mass * np.diagonal(reach, 1), weights)
        usual = np.where([kind in LEG_JOINTS for kind in self.kinds], carrying, weights)
        # Muscles are sized for the Earth, whatever the scene's gravity.
        return EARTH_GRAVITY * weights, EARTH_GRAVITY * usual, EARTH_GRAVITY * carrying

    @cached_property
    def behavior(self) -> Behavior:
        """The behaviors that apply. A body without muscles has none."""
        return Behavior() if self.release.drops_at_once or not self.ragdoll.tone else self.release.behavior

    @cached_property
    def wounded_limb(self) -> Limb | None:
        hit = self.release.wound or self.release.push
        return self.layout.limb_of(hit.body) if hit else None

    @cached_property
    def weak_side(self) -> int:
        """The side that gives way first: that of a leg that was hit, or else one chosen by chance."""
        limb = self.wounded_limb
        return limb.side if limb in self.layout.legs and limb else self.chance("side").choice((1, -1))

    @cached_property
    def hinged_arms(self) -> list[Limb]:
        return [arm for arm in self.layout.arms if arm.has_hinge and self.layout.is_humanoid]

    def root(self, limb: Limb, poses: Array) -> Array:
        """Its shoulder or hip."""
        return moved(poses[limb.base], self.articulation.joints[limb.joints[0]].in_parent[:3, 3])

    def reaching(self, limb: Limb, poses: Array, target: Array, pole: Array) -> Array:
        """The angles of a limb's joints, within their limits, that put its wrist or ankle at the target."""
        return self.limited(limb_angles(self.articulation, limb, poses, target, pole), limb.joints)

    def support(self, age: float) -> float:
        """The keyed strength of the weakest muscle that the character stands on."""
        keys = self.release.strengths
        joints = [*self.layout.spine, *(joint for leg in self.layout.legs for joint in leg.joints)]
        return float(keys.at(age)[joints].min()) if keys and joints else 1.0

    def chance(self, purpose: str) -> random.Random:
        """A stream of random numbers for one purpose, so that no draw disturbs another."""
        return random.Random(f"{self.release.seed}/{purpose}")

    def jitter(self, purpose: str, spread: float) -> Array:
        """A factor for each joint, within `spread` of 1."""
        chance = self.chance(purpose)
        return np.array([1 + chance.uniform(-spread, spread) for _ in self.kinds])

    def limited(self, angles: Array, joints: list[int] | slice = slice(None)) -> Array:
        """The angles of these joints, within their limits."""
        return np.clip(angles, self.lower[joints], self.upper[joints])

    def flexed(self, angles: Array, degrees: Array | float, joints: list[int] | slice = slice(None)) -> Array:
        """The angles of these joints, bent further by so much."""
        return self.limited(angles + np.radians(degrees)[..., None] * (0, 0, 1), joints)
