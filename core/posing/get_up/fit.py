"""Fits a choreography to one body and to the ground.

The whole motion is solved at once, as the best compromise between the key poses, supports that stay where
they are planted, a body that stays out of the ground, and smoothness. So a hand is put down where it will
be needed, and no correction comes suddenly.
"""

from dataclasses import dataclass

import numpy as np

from ...anatomy import JointKind
from ...math.transforms import (
    cross_matrix,
    from_rotation_vectors,
    smoothstep,
    to_angles,
    to_rotation_vectors,
    transposed,
    turned,
)
from ...math.vectors import LEVEL, Array, unit
from .choreography import Choreography
from .figure import Figure, Support
from .ground import GroundMap
from .key_poses import Part, Plant
from .kinematics import BodyMotion
from .least_squares import ACCELERATION, SPEED, VALUE, MotionEquations

SPANS = 48  # however many frames there are, so that every frame rate gets the same motion
SHARES: Array = np.arange(-1, SPANS + 2) / SPANS  # a sample beyond each end gives the speed there
ENDS = [0, 1, -2, -1]

# How much each error counts: per radian, or per metre on a person.
TRUNK_POSE, LIMB_POSE, JOINT_POSE, JOINT_LIMIT = 2.0, 0.7, 0.7, 12.0
SLIDING, SWIVELLING, FLOATING, SINKING = 400.0, 25.0, 70.0, 90.0
JOLT, LIMB_JOLT, SPIN_JOLT = 70.0, 10.0, 2.5
BALANCE, ON_KNEE, STRAYING, PINNED = 7.0, 20.0, 20.0, 3000.0

LIFTS = {Part.HAND: 0.04, Part.KNEE: 0.02, Part.FOOT: 0.045}  # m by which a moving part clears the ground
OUT_OF_REACH = 0.06  # m: a support that is much higher than this pulls the body down no harder
# Degrees about each axis by which a living body passes the limits of its ragdoll.
SLACK = {
    JointKind.KNEE: (5, 0, 10),
    JointKind.ELBOW: (25, 0, 5),
    JointKind.WRIST: (40, 45, 10),
    JointKind.HIP: (20, 20, 30),
    JointKind.SHOULDER: (30, 10, 40),
    JointKind.ANKLE: (10, 10, 15),
}


@dataclass(frozen=True, eq=False)
class _Linearised:
    """A motion, and how its bodies follow small changes of it."""

    rotations: Array
    positions: Array
    moves: Array
    turns: Array

    def point(self, body: int, local: Array) -> tuple[Array, Array]:
        """A point of a body on each sample, and its Jacobian."""
        lever = turned(self.rotations[:, body], local)
        return self.positions[:, body] + lever, self.moves[:, body] - cross_matrix(lever) @ self.turns[
            :, body
        ]


def _during(start: float, end: float, fade: float = 1 / SPANS) -> Array:
    return smoothstep(np.minimum(SHARES - start, end - SHARES) / fade + 1.0)


class Fit:
    """`drift` is where a body that is still sliding has got to on each sample."""

    def __init__(
        self, figure: Figure, ground: GroundMap, choreography: Choreography, keyed: Array, drift: Array
    ) -> None:
        self._figure, self._tree, self._ground = figure, figure.tree, ground
        self._keyed, self._drift, self._kneels = keyed, drift, choreography.kneels
        self._plants = [
            (plant, support)
            for plant in choreography.plants
            if (support := figure.support(plant.part, plant.side))
        ]
        self._pose_weights = np.full((*keyed.shape[:2], 1), LIMB_POSE)
        self._pose_weights[:, [*figure.layout.trunk, figure.layout.head]] = TRUNK_POSE
        self._lifts = np.zeros(keyed.shape[:2])
        for plant, support in self._plants:
            if support.is_flat and plant.part is not Part.HAND_ON_KNEE:
                self._pose_weights[_during(plant.start, plant.end) > 0.5, support.body] = TRUNK_POSE
            if plant.lifted is not None:
                flight = np.clip((SHARES - plant.lifted) / (plant.start - plant.lifted), 0, 1)
                self._lifts[:, support.body] += LIFTS[plant.part] * figure.size * np.sin(np.pi * flight)
        joints = self._tree.joints
        slack = np.radians([SLACK.get(joint.kind or JointKind.OTHER, (5, 5, 5)) for joint in joints])
        angles = to_angles(self._tree.local(keyed[ENDS])[:, self._tree.children])
        lower = np.array([joint.lower for joint in joints]) - slack
        lower[[limb.joints[1] for limb in figure.limbs], 2] = 0.0  # no knee or elbow bends backwards
        self._lower = np.minimum(lower, angles.min(0))
        self._upper = np.maximum(np.array([joint.upper for joint in joints]) + slack, angles.max(0))

    def improved(
        self, motion: BodyMotion, pelvis_ends: Array, dampings: Array, end_pull: float
    ) -> BodyMotion:
        """The motion after a round for each damping.

        `pelvis_ends` is the pelvis on the samples `ENDS`. With an `end_pull` under `PINNED`, he may stand up
        elsewhere.
        """
        size = self._figure.size
        for damping in dampings:
            moves, turns = self._tree.jacobians(motion.rotations)
            moves[..., :3] *= size  # so that damping treats bodies of every size alike
            now = _Linearised(motion.rotations, self._tree.positions(motion), moves, turns)
            equations = MotionEquations(len(SHARES), moves.shape[-1])
            self._pin_ends(equations, now, pelvis_ends, end_pull)
            self._follow_keys(equations, now)
            self._keep_limits(equations, now)
            self._smooth(equations, now)
            self._hold_supports(equations, now)
            self._meet_ground(equations, now, ends_anywhere=end_pull < PINNED)
            change = equations.solve(damping)
            spins = np.clip(change[:, 3:].reshape(len(SHARES), -1, 3), -0.3, 0.3)
            motion = BodyMotion(
                motion.pelvis + size * change[:, :3], from_rotation_vectors(spins) @ motion.rotations
            )
        return motion

    def _pin_ends(self, equations: MotionEquations, now: _Linearised, ends: Array, end_pull: float) -> None:
        wanted, weights = np.zeros((2, len(SHARES), 3))
        wanted[ENDS], weights[ENDS] = ends, PINNED / self._figure.size
        errors = now.positions[:, 0] - wanted
        equations.add(SPEED, np.diff(errors, axis=0), now.moves[:, 0], np.minimum(weights[1:], weights[:-1]))
        if end_pull < PINNED:
            weights[-2:] = end_pull / self._figure.size * LEVEL
        equations.add(VALUE, errors, now.moves[:, 0], weights)

    def _follow_keys(self, equations: MotionEquations, now: _Linearised) -> None:
        parents, children = self._tree.parents, self._tree.children
        departures = now.rotations @ transposed(self._keyed)
        # The closer he is to the animation, the less he may depart from it.
        weights = self._pose_weights * (1 + 2 * smoothstep((SHARES - 0.88) / 0.12))[:, None, None]
        weights[ENDS] = PINNED
        equations.add_last(VALUE, to_rotation_vectors(departures), weights)
        in_joints = to_rotation_vectors(departures[:, children] @ transposed(departures[:, parents]))
        carried = from_rotation_vectors(in_joints) @ now.turns[:, parents]
        equations.add(VALUE, in_joints, now.turns[:, children] - carried, JOINT_POSE)

    def _keep_limits(self, equations: MotionEquations, now: _Linearised) -> None:
        tree = self._tree
        angles = to_angles(tree.local(now.rotations)[:, tree.children])
        x = (now.rotations[:, tree.children] @ tree.in_children)[..., 0]
        z = (now.rotations[:, tree.parents] @ tree.in_parents)[..., 2]
        y = unit(np.cross(z, x))
        # Twist and flexion lose their meaning as the sideways angle nears a right angle.
        cosines = np.cos(angles[..., 1:2])
        scales = np.concatenate([cosines, np.ones_like(cosines), cosines], axis=-1)
        axes = np.stack([np.cross(y, z), y, np.cross(x, y)], axis=-2)
        excess = angles - np.clip(angles, self._lower, self._upper)
        is_tight = (excess != 0) | (self._upper - self._lower < 0.2)
        jacobians = axes @ (now.turns[:, tree.children] - now.turns[:, tree.parents])
        equations.add(VALUE, np.clip(excess * scales, -0.5, 0.5), jacobians, JOINT_LIMIT * is_tight * scales)

    def _smooth(self, equations: MotionEquations, now: _Linearised) -> None:
        weights = np.maximum(JOLT * self._figure.shares_of_mass, LIMB_JOLT)[:, None] / self._figure.size
        # Each end joins on at the speed that it is given.
        from_end = np.minimum(SHARES, 1 - SHARES)[1:-1, None, None] * SPANS
        joining = 1 + 6 * np.exp(-from_end / 1.2)
        equations.add(ACCELERATION, np.diff(now.positions, 2, axis=0), now.moves, weights * joining)
        spins = to_rotation_vectors(now.rotations[1:] @ transposed(now.rotations[:-1]))
        equations.add_last(ACCELERATION, np.diff(spins, axis=0), SPIN_JOLT * joining)

    def _hold_supports(self, equations: MotionEquations, now: _Linearised) -> None:
        size, holds = self._figure.size, []
        base, base_jacobian = np.zeros_like(now.positions[:, 0]), np.zeros_like(now.moves[:, 0])
        load = np.zeros((len(SHARES), 1))
        for plant, support in self._plants:
            point, jacobian = now.point(support.body, support.anchor)
            if plant.part is Part.HAND_ON_KNEE:
                knee, knee_jacobian = now.point(*self._figure.top_of_knee(plant.side))
                weights = ON_KNEE / size * _during(plant.start, plant.end, 0.06)[:, None] ** 2
                equations.add(VALUE, point - knee, jacobian - knee_jacobian, weights)
                continue
            during = _during(plant.start, plant.end)[:, None]
            held = np.minimum(during[1:], during[:-1]) ** 2
            # The seat and the knees roll as they carry the body.
            firmness = {Part.SEAT: 0.15 * LEVEL, Part.KNEE: 0.6 * LEVEL}.get(plant.part, np.ones(3))
            holds.append((np.diff(point - self._drift, axis=0), jacobian, SLIDING / size * firmness * held))
            if support.is_flat:
                rotations = now.rotations[:, support.body]
                spins = to_rotation_vectors(rotations[1:] @ transposed(rotations[:-1]))
                holds.append((spins, now.turns[:, support.body], SWIVELLING * held * np.ones(3)))
            share = _during(plant.start, plant.end - 0.04, 0.06)[:, None] * (
                0.4 if plant.part is Part.TOES else 1
            )
            middle, middle_jacobian = (point, jacobian)
            if plant.part is Part.FOOT:
                middle, middle_jacobian = now.point(support.body, np.zeros(3))
            base, load = base + share * middle, load + share
            base_jacobian += share[..., None] * middle_jacobian
        errors, jacobians, weights = (np.concatenate(each, axis=1) for each in zip(*holds, strict=True))
        equations.add(SPEED, errors, jacobians, weights)
        load = np.maximum(load, 1e-6)
        centre = np.einsum("b,sb...->s...", self._figure.shares_of_mass, now.positions) - base / load
        jacobian = (
            np.einsum("b,sb...->s...", self._figure.shares_of_mass, now.moves)
            - base_jacobian / load[..., None]
        )
        weights = (
            BALANCE / size * _during(0.7 * self._kneels, 0.85, 0.15)[:, None] * np.minimum(load, 1) * LEVEL
        )
        equations.add(VALUE, centre, jacobian, weights)

    def _meet_ground(self, equations: MotionEquations, now: _Linearised, *, ends_anywhere: bool) -> None:
        size = self._figure.size
        levers = self._tree.outlines @ transposed(now.rotations)
        points = now.positions[:, :, None] + levers
        gaps, normals = self._ground.gaps(points)
        gaps -= self._resting_gaps(gaps, ends_anywhere=ends_anywhere)[..., None]
        wall_gaps, wall_normals = self._ground.wall_gaps(points)
        wall_gaps -= (
            np.minimum(wall_gaps[1].min(-1, keepdims=True), 0) * smoothstep(1 - 4 * SHARES)[:, None, None]
        )
        clear = gaps - self._lifts[..., None]
        ways = np.where((wall_gaps < clear)[..., None], wall_normals, normals)
        clear = np.minimum(wall_gaps, clear)
        deepest = np.argsort(clear, axis=-1)[..., :3]
        depths = np.take_along_axis(clear, deepest, -1) / size
        ways, arms = (np.take_along_axis(each, deepest[..., None], 2) for each in (ways, levers))
        # A point just above the ground resists moving too, or the rounds would bounce it in and out.
        weights = SINKING * smoothstep(1 - depths / 0.006)
        jacobians = ways @ now.moves + np.cross(arms, ways) @ now.turns
        equations.add(VALUE, np.clip(depths, -0.05, 0), jacobians / size, weights)
        touches = [
            self._touch(now, plant, support, np.where(patch, gaps[:, support.body], np.inf), normals)
            for plant, support in self._plants
            for patch in support.patches
            if plant.part is not Part.HAND_ON_KNEE and patch.any()
        ]
        equations.add(VALUE, *(np.stack(each, axis=1) for each in zip(*touches, strict=True)))

    def _resting_gaps(self, gaps: Array, *, ends_anywhere: bool) -> Array:
        """Per sample and body: the gap that counts as touching. Either end may be a little in the ground."""
        first, last = np.minimum(gaps[[1, -2]].min(-1), 0)
        arriving = smoothstep((SHARES - self._kneels) / 0.15) * (not ends_anywhere)
        return first * smoothstep(1 - 4 * SHARES)[:, None] + last * arriving[:, None]

    def _touch(
        self, now: _Linearised, plant: Plant, support: Support, gaps: Array, normals: Array
    ) -> tuple[Array, Array, Array]:
        size, lowest, samples = self._figure.size, gaps.argmin(1), np.arange(len(SHARES))
        gap, normal = gaps[samples, lowest] / size, normals[samples, support.body, lowest]
        jacobian = now.point(support.body, self._tree.outlines[samples, support.body, lowest])[1]
        weights = FLOATING * _during(plant.start, plant.end) ** 2 / np.sqrt(1 + (gap / OUT_OF_REACH) ** 2)
        if plant.part is Part.SEAT:  # Thick thighs or a belly may hold it off the ground.
            weights *= 0.3 * smoothstep(SHARES / 0.1)
        return np.maximum(gap, 0), (normal[:, None] @ jacobian)[:, 0] / size, weights * (normal[:, 2] > 0)
