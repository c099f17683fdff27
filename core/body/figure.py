"""A humanoid as joints and hulls, posed by where its hips are and by how each body is turned.

A body's *turn* is its rotation in the world, away from the neutral stance: upright and facing -Y, with
straight legs, flat feet, and the arms hanging with their palms to the thighs. So turns suit any build and any
rest pose.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, HUMAN_HEIGHT, LEFT, Layout, LimbKind
from ..math.transforms import CORNERS, basis, compose, moved, transposed, turned
from ..math.vectors import UP, Array, length, sphere_directions
from ..model.declare import Vector

ARMS, LEGS = (0, 1), (2, 3)  # the numbers of the limbs, each pair with the left one first
HUMAN_LEG = 0.84  # m from the hip to the ankle
LADEN = 0.9  # of an arm's length: a hand that is longer has something large fixed to it


@dataclass(frozen=True, eq=False)
class Chain:
    """An arm or a leg."""

    side: int  # 1 for left and -1 for right
    upper: int
    lower: int
    end: int  # the hand or foot; without one, the lower body
    hinge: Array
    tip: Array  # from the elbow or knee to the wrist or ankle
    grip: Array  # from the tip to the point that stays put: the ball of a foot


@dataclass(frozen=True, eq=False)
class Figure:
    parents: tuple[int, ...]
    offsets: Array  # (bodies, 3): each joint from its parent's. The first joint is between the hips
    points: Array  # (bodies, n, 3): each hull from its joint
    trunk: tuple[int, ...]  # from the pelvis to the chest
    neck: tuple[int, ...]  # from there to the head
    limbs: dict[int, Chain]  # An arm without an elbow is left out.

    @property
    def chest(self) -> int:
        return self.trunk[-1]

    @property
    def head(self) -> int:
        return (self.chest, *self.neck)[-1]

    def reach(self, limb: int) -> float:
        chain = self.limbs[limb]
        return float(length(self.offsets[chain.lower]) + length(chain.tip))

    @cached_property
    def leg(self) -> float:
        return sum(map(self.reach, LEGS)) / 2

    @cached_property
    def standing(self) -> Array:
        """(bodies, n, 3): its hulls in the neutral stance, from the hips."""
        turns = np.tile(np.eye(3), (len(self.parents), 1, 1))
        return self.joints(np.zeros(3), turns)[:, None] + self.points

    @cached_property
    def hips_height(self) -> float:
        return float(-self.standing[..., 2].min())

    @cached_property
    def pace(self) -> float:
        """Scales times and speeds. A body topples like a pendulum, so both go by the root of its height."""
        return math.sqrt(float(np.ptp(self.standing[..., 2])) / HUMAN_HEIGHT)

    @cached_property
    def families(self) -> list[list[int]]:
        """Each body with all that hang on it."""
        found = [[body] for body in range(len(self.parents))]
        for body in reversed(range(1, len(found))):
            found[self.parents[body]] += found[body]
        return found

    @cached_property
    def leg_bodies(self) -> list[int]:
        return [body for leg in LEGS for body in self.families[self.limbs[leg].upper]]

    @cached_property
    def laden_arms(self) -> list[int]:
        """Those with a weapon or a shield fixed to the hand."""
        return [
            arm
            for arm, chain in self.limbs.items()
            if arm in ARMS and chain.end != chain.lower
            if length(self.points[chain.end]).max() > LADEN * self.reach(arm)
        ]

    def joints(self, hips: Array, turns: Array) -> Array:
        """(..., bodies, 3) in the world."""
        result = turned(turns[..., self.parents, :, :], self.offsets)
        result[..., 0, :] = hips
        for body, parent in enumerate(self.parents[1:], 1):
            result[..., body, :] += result[..., parent, :]
        return result

    def tip(self, limb: int, joints: Array, turns: Array) -> Array:
        chain = self.limbs[limb]
        return joints[..., chain.lower, :] + turned(turns[..., chain.lower, :, :], chain.tip)

    def hulls(self, joints: Array, turns: Array) -> Array:
        """(..., bodies, n, 3) in the world."""
        return np.asarray(joints[..., None, :] + self.points @ transposed(turns))


@dataclass(frozen=True, eq=False)
class RagdollFigure(Figure):
    """The figure of a ragdoll, which converts between turns and the poses of its rigid bodies."""

    neutral: Array  # (bodies, 3, 3): each rigid body's rotation in the neutral stance
    pivots: Array  # (bodies, 3): each joint in its rigid body

    def read(self, poses: Array) -> tuple[Array, Array]:
        """The hips and the turns."""
        return moved(poses[..., 0, :, :], self.pivots[0]), poses[..., :3, :3] @ transposed(self.neutral)

    def poses(self, hips: Array, turns: Array) -> Array:
        rotations = turns @ self.neutral
        return compose(rotations, self.joints(hips, turns) - turned(rotations, self.pivots))


def figure_of(articulation: Articulation, layout: Layout) -> RagdollFigure:
    """The layout must be a humanoid's."""
    joints, rest = articulation.joints, layout.rest
    neutral, hinges = rest[:, :3, :3].copy(), {}
    for limb in (each for each in layout.limbs if each.has_hinge):
        number = (LEGS if limb.kind is LimbKind.LEG else ARMS)[limb.side < 0]
        root, middle = (joints[row] for row in limb.joints[:2])
        # A leg that is built like a bird's has its hinge the other way round.
        is_knee = number in LEGS and (rest[root.child] @ middle.in_parent)[:3, 2] @ LEFT > 0
        hinges[number] = limb, LEFT if is_knee else -LEFT
        hanging = basis(-UP, hinges[number][1])
        upper = basis(middle.in_parent[:3, 3] - root.in_child[:3, 3], middle.in_parent[:3, 2])
        lower = basis(limb.tip - middle.in_child[:3, 3], middle.in_child[:3, 2])
        neutral[root.child], neutral[middle.child] = hanging @ upper.T, hanging @ lower.T
        if number in ARMS:
            hand = limb.bodies[2:]
            neutral[hand] = neutral[middle.child] @ rest[middle.child, :3, :3].T @ neutral[hand]
    hips = articulation.joint_frames(rest)[0][[leg.joints[0] for leg in layout.legs], :3, 3].mean(0)
    pivots = np.array([rest[0, :3, :3].T @ (hips - rest[0, :3, 3]), *(j.in_child[:3, 3] for j in joints)])
    offsets = [np.zeros(3), *(neutral[j.parent] @ (j.in_parent[:3, 3] - pivots[j.parent]) for j in joints)]
    points = (_outline(articulation.points) - pivots[:, None]) @ transposed(neutral)
    limbs = {}
    for number, (limb, hinge) in hinges.items():
        upper_body, lower_body, end = *limb.bodies[:2], limb.bodies[:3][-1]
        toe = float((points[end] @ FORWARD).max()) * (number in LEGS and end != lower_body)
        tip = neutral[lower_body] @ (limb.tip - pivots[lower_body])
        ball = FORWARD * 0.8 * toe + UP * points[end, :, 2].min() * bool(toe)
        limbs[number] = Chain(limb.side, upper_body, lower_body, end, hinge, tip, ball)
    parents, neck = (-1, *(joint.parent for joint in joints)), tuple(row + 1 for row in layout.neck)
    return RagdollFigure(
        parents, np.array(offsets), points, tuple(layout.trunk), neck, limbs, neutral, pivots
    )


def _outline(points: Array) -> Array:
    """The points of each hull that stand out most, and some along its length, which meet a stair's edge."""
    directions, extents = sphere_directions(32), np.maximum(np.ptp(points, axis=1, keepdims=True), 1e-6)
    mirrors = np.where(np.arange(3) == extents.argmax(-1)[..., None], -1.0, 1.0)
    farthest, opposite = (
        np.take_along_axis(points, ((points / scales) @ directions.T).argmax(1)[..., None], axis=1)
        for scales in (extents, extents * mirrors)
    )
    along = farthest + (opposite - farthest) * np.resize((0.25, 0.5), 32)[:, None]
    return np.concatenate([farthest, along[:, ::3]], axis=1)


def _standard() -> Figure:
    # For each body: its parent, its joint, and the middle and half size of its box.
    rows: list[tuple[int, Vector, Vector, Vector]] = [
        (-1, (0, 0, 0), (0, 0.01, 0.02), (0.16, 0.11, 0.1)),
        (0, (0, 0, 0.12), (0, 0, 0.08), (0.14, 0.1, 0.08)),
        (1, (0, 0, 0.16), (0, 0, 0.12), (0.16, 0.11, 0.13)),
        (2, (0, 0, 0.27), (0, -0.01, 0.17), (0.08, 0.1, 0.14)),
    ]
    limbs = {}
    for number, side in zip((*ARMS, *LEGS), (1, -1, 1, -1), strict=True):
        first = len(rows)
        if number in ARMS:
            rows += [
                (2, (side * 0.19, 0, 0.22), (0, 0, -0.14), (0.045, 0.045, 0.15)),
                (first, (0, 0, -0.29), (0, 0, -0.13), (0.035, 0.035, 0.13)),
                (first + 1, (0, 0, -0.26), (0, 0, -0.09), (0.02, 0.04, 0.09)),
            ]
        else:
            rows += [
                (0, (side * 0.09, 0, 0), (0, 0, -0.21), (0.06, 0.06, 0.21)),
                (first, (0, 0, -0.42), (0, 0, -0.2), (0.05, 0.05, 0.2)),
                (first + 1, (0, 0, -0.42), (0, -0.06, -0.055), (0.045, 0.12, 0.035)),
            ]
        hinge, ball = (-LEFT, (0, 0, 0)) if number in ARMS else (LEFT, (0, -0.14, -0.09))
        limbs[number] = Chain(side, first, first + 1, first + 2, hinge, np.array(rows[-1][1]), np.array(ball))
    offsets, middles, halves = np.array([row[1:] for row in rows], float).swapaxes(0, 1)
    points = middles[:, None] + CORNERS * halves[:, None]
    return Figure(tuple(row[0] for row in rows), offsets, points, (0, 1, 2), (3,), limbs)


STANDARD = _standard()
"""A person of 1.8 m, on whom performances are keyed and stored."""
