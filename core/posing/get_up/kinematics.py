"""A ragdoll's motion as the pelvis's position and each body's rotation, in which no limb can stretch."""

from dataclasses import dataclass

import numpy as np

from ...dynamics.articulation import Articulation
from ...dynamics.binding import RagdollBinding
from ...math.transforms import blend, compose, cross_matrix, inverted, smoothstep, transposed
from ...math.vectors import Array, sphere_directions

RESHAPED = 0.6  # the share of the time by which bones with no body are as the animation has them


@dataclass(frozen=True, eq=False)
class BodyMotion:
    pelvis: Array  # (samples, 3)
    rotations: Array  # (samples, bodies, 3, 3) in the world

    @classmethod
    def of(cls, poses: Array) -> "BodyMotion":
        return cls(poses[:, 0, :3, 3], poses[..., :3, :3])


def outline(articulation: Articulation) -> Array:
    """(bodies, n, 3): the points of each body that stand out most, and some along its length.

    Those along its length are the ones that meet the edge of a stair.
    """
    points, directions = articulation.points, sphere_directions(32)
    extents = np.maximum(np.ptp(points, axis=1, keepdims=True), 1e-6)
    mirrors = np.where(np.arange(3) == extents.argmax(-1)[..., None], -1.0, 1.0)
    farthest, opposite = (
        np.take_along_axis(points, ((points / scales) @ directions.T).argmax(1)[..., None], axis=1)
        for scales in (extents, extents * mirrors)
    )
    return np.concatenate(
        [farthest, farthest + (opposite - farthest) * np.resize((0.2, 0.35, 0.5), 32)[:, None]], axis=1
    )


def _links(articulation: Articulation) -> Array:
    """For each body: the stretch of the way from the pelvis to it that lies in each other body."""
    links = np.zeros((len(articulation.bodies), len(articulation.bodies), 3))
    for joint in articulation.joints:
        links[joint.child] = links[joint.parent]
        links[joint.child, joint.parent] += joint.in_parent[:3, 3]
        links[joint.child, joint.child] -= joint.in_child[:3, 3]
    return links


def _reshaping(shares: Array) -> Array:
    """How far the bones with no body, such as fingers and clavicles, have gone from lying to standing."""
    return smoothstep(shares / RESHAPED)[:, None, None, None]


class BodyTree:
    """Forward kinematics at these shares of a get-up, between the ragdoll as it lies and as it stands."""

    def __init__(self, lying: Articulation, standing: Articulation, shares: Array) -> None:
        self.joints = standing.joints
        self.parents = [joint.parent for joint in self.joints]
        self.children = [joint.child for joint in self.joints]
        self.in_parents = np.array([joint.in_parent[:3, :3] for joint in self.joints]).reshape(-1, 3, 3)
        self.in_children = np.array([joint.in_child[:3, :3] for joint in self.joints]).reshape(-1, 3, 3)
        reshaping = _reshaping(shares)
        self._links = (1 - reshaping) * _links(lying) + reshaping * _links(standing)
        self.outlines = (1 - reshaping) * outline(lying) + reshaping * outline(standing)

    def _levers(self, rotations: Array) -> Array:
        return (rotations @ self._links.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)

    def points(self, motion: BodyMotion) -> Array:
        """(samples, bodies, n, 3): the outlines in the world."""
        return self.positions(motion)[:, :, None] + self.outlines @ transposed(motion.rotations)

    def positions(self, motion: BodyMotion) -> Array:
        return np.asarray(motion.pelvis[:, None] + self._levers(motion.rotations).sum(2))

    def jacobians(self, rotations: Array) -> tuple[Array, Array]:
        """How each body moves, and how it turns, with the unknowns: (samples, bodies, 3, unknowns).

        The unknowns are a shift of the pelvis and a small turn of each body.
        """
        samples, count = rotations.shape[:2]
        swings = -cross_matrix(self._levers(rotations)).swapaxes(2, 3).reshape(samples, count, 3, -1)
        moves = np.concatenate([np.broadcast_to(np.eye(3), (samples, count, 3, 3)), swings], axis=-1)
        return moves, np.broadcast_to(np.eye(3 + 3 * count)[3:].reshape(count, 3, -1), moves.shape)

    def local(self, rotations: Array) -> Array:
        """The pelvis's rotation in the world, and every other body's in its joint."""
        result = rotations.copy()
        on_parents = rotations[..., self.parents, :, :] @ self.in_parents
        on_children = rotations[..., self.children, :, :] @ self.in_children
        result[..., self.children, :, :] = transposed(on_parents) @ on_children
        return result

    def world(self, local: Array) -> Array:
        """The inverse of `local`."""
        result = local.copy()
        links = self.in_parents @ local[..., self.children, :, :] @ transposed(self.in_children)
        for row, joint in enumerate(self.joints):
            result[..., joint.child, :, :] = result[..., joint.parent, :, :] @ links[..., row, :, :]
        return result


def bones_of(
    binding: RagdollBinding, tree: BodyTree, motion: BodyMotion, lying: Array, standing: Array
) -> Array:
    """The bones on each frame of a motion. The tree must have a sample for each."""

    def of_carriers(poses: Array) -> Array:
        world = np.broadcast_to(np.eye(4), (len(poses), 1, 4, 4))
        return np.concatenate([poses, world], axis=1)[:, binding.carriers]

    ends = np.array([lying, standing])
    first, last = inverted(of_carriers(binding.poses(ends))) @ ends
    shares = _reshaping(np.linspace(0, 1, len(motion.pelvis)))
    carried = blend(first, last, shares[..., 0])
    # A blend loses shear, which the bones of a stretchy rig may have.
    carried += (1 - shares) * (first - carried[0]) + shares * (last - carried[-1])
    return np.asarray(of_carriers(compose(motion.rotations, tree.positions(motion))) @ carried)
