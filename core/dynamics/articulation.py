"""Rigid bodies and joints as plain records, in metres and kilograms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..anatomy import JointKind
from ..math.transforms import (
    compose,
    from_angles,
    from_rotation_vectors,
    inverted,
    moved,
    to_angles,
    to_rotation_vectors,
    transposed,
    turned,
)
from ..math.vectors import Array, length

Settings = tuple[tuple[str, object], ...]  # Blender's own property names, with their values
LAYERS = 20
RAGDOLL_BODY: Settings = (
    ("friction", 0.85),
    ("restitution", 0.0),
    ("use_margin", True),
    ("collision_margin", 0.004),
    ("linear_damping", 0.02),
    ("angular_damping", 0.3),
)


def only_layer(layer: int) -> tuple[bool, ...]:
    return tuple(index == layer for index in range(1, LAYERS + 1))


@dataclass(frozen=True, eq=False)
class RigidBody:
    """One rigid body. Its origin is its centre of mass."""

    shape: str  # Blender's name for the collision shape
    points: Array
    mass: float
    settings: Settings = ()
    triangles: NDArray[np.int32] | None = None
    parts: tuple[tuple["RigidBody", Array], ...] = ()  # of a compound shape, each with its pose in the body
    locks: tuple[bool, ...] = ()  # the world's axes that it cannot move along, and then turn about
    feels_fields: bool = True

    @cached_property
    def half_size(self) -> Array:
        return np.maximum(np.ptp(self.points, axis=0) / 2, 1e-4)

    @cached_property
    def inertia(self) -> Array:
        """The principal moments as Bullet takes them: from the bounding box, except for a sphere."""
        squares = self.half_size**2
        if self.shape == "SPHERE":
            return np.full(3, 0.4 * self.mass * squares.max())
        return self.mass / 3 * (squares.sum() - squares)


@dataclass(frozen=True, eq=False)
class Joint:
    """A constraint between two bodies. Its angles are those of `anatomy.JointPlan`."""

    parent: int
    child: int
    in_parent: Array  # (4, 4): the joint's frame in each of the two bodies
    in_child: Array
    lower: Array  # (3,) radians; a free axis has -pi to pi
    upper: Array
    settings: Settings = ()
    kind: JointKind | None = None  # None for a joint that is not a character's, and so has no muscle
    holds: bool = True  # False if it may break or is switched off


@dataclass(frozen=True, eq=False)
class MotionState:
    """Where an articulation's bodies are and how fast they move, in the world."""

    poses: Array  # (bodies, 4, 4)
    linear: Array  # (bodies, 3) m/s
    angular: Array  # (bodies, 3) rad/s

    @classmethod
    def still(cls, poses: Array) -> "MotionState":
        return cls(poses, np.zeros((len(poses), 3)), np.zeros((len(poses), 3)))

    @classmethod
    def between(cls, poses: Array, before: Array, after: Array, seconds: float) -> "MotionState":
        """At `poses`, with the velocities that lead from `before` to `after` in that time."""
        turn = to_rotation_vectors(after[:, :3, :3] @ transposed(before[:, :3, :3]))
        return cls(poses, (after - before)[:, :3, 3] / seconds, turn / seconds)

    def after(self, seconds: float) -> Array:
        """The poses after moving on freely for that long."""
        rotations = from_rotation_vectors(self.angular * seconds) @ self.poses[:, :3, :3]
        return compose(rotations, self.poses[:, :3, 3] + self.linear * seconds)


@dataclass(frozen=True, eq=False)
class Articulation:
    """Rigid bodies that belong together: a ragdoll, a prop, or props with joints between them.

    A ragdoll's joints form a tree and are listed from its root outwards.
    """

    bodies: tuple[RigidBody, ...]
    joints: tuple[Joint, ...] = ()
    anchors: tuple[int, ...] = ()  # bodies that never move, such as a door's post
    assembled: Array | None = None  # poses in which every joint is at zero, where joints form no tree

    @cached_property
    def masses(self) -> Array:
        return np.array([body.mass for body in self.bodies])

    @cached_property
    def radii(self) -> Array:
        return np.array([length(body.points).max() for body in self.bodies])

    @cached_property
    def points(self) -> Array:
        """(bodies, n, 3): every body's points, repeated up to the longest list."""
        most = max(len(body.points) for body in self.bodies)
        return np.stack([np.resize(body.points, (most, 3)) for body in self.bodies])

    @cached_property
    def local_boxes(self) -> tuple[Array, Array]:
        """The middle and the half size of the box around each body, in that body's frame."""
        middle = (self.points.max(1) + self.points.min(1)) / 2
        return middle, np.array([body.half_size for body in self.bodies])

    @cached_property
    def _sides(self) -> tuple[NDArray[np.intp], Array, NDArray[np.intp], Array]:
        return (
            np.array([joint.parent for joint in self.joints], np.intp),
            np.array([joint.in_parent for joint in self.joints]).reshape(-1, 4, 4),
            np.array([joint.child for joint in self.joints], np.intp),
            np.array([joint.in_child for joint in self.joints]).reshape(-1, 4, 4),
        )

    def joint_frames(self, poses: Array) -> tuple[Array, Array]:
        """Each joint's frame in the world, as its parent holds it and as its child does."""
        parents, in_parents, children, in_children = self._sides
        return poses[..., parents, :, :] @ in_parents, poses[..., children, :, :] @ in_children

    def across_joints(self, values: Array) -> Array:
        """Each joint's child's value less its parent's."""
        return values[self._sides[2]] - values[self._sides[0]]

    def angles(self, poses: Array) -> Array:
        on_parent, on_child = self.joint_frames(poses)
        return to_angles(transposed(on_parent[..., :3, :3]) @ on_child[..., :3, :3])

    def posed(self, root: Array, angles: Array) -> Array:
        """The poses of a tree whose first body is at `root` and whose joints are at these angles."""
        poses = np.repeat(root[..., None, :, :], len(self.bodies), -3)
        turns = compose(from_angles(angles), np.zeros(3))
        links = self._sides[1] @ turns @ inverted(self._sides[3])
        for row, joint in enumerate(self.joints):
            poses[..., joint.child, :, :] = poses[..., joint.parent, :, :] @ links[..., row, :, :]
        return poses

    def neutral(self, root: Array) -> Array:
        """Poses in which every joint is at zero. Blender fixes a joint's frames from these."""
        return self.posed(root, np.zeros((len(self.joints), 3))) if self.assembled is None else self.assembled

    def centre(self, poses: Array) -> Array:
        return (poses[..., :3, 3] * self.masses[:, None]).sum(-2) / self.masses.sum()

    def lowest(self, poses: Array) -> float:
        return float(((self.points @ poses[:, 2, :3, None]).min((1, 2)) + poses[:, 2, 3]).min())

    def tightened(self, poses: Array) -> Array:
        """The poses, with any leading dimensions, after closing the gaps that the solver leaves in joints."""
        if self.assembled is not None:
            return poses
        tight = poses.copy()
        for joint in self.joints:
            if joint.holds:
                pivot = moved(tight[..., joint.parent, :, :], joint.in_parent[:3, 3])
                arm = turned(tight[..., joint.child, :3, :3], joint.in_child[:3, 3])
                tight[..., joint.child, :3, 3] = pivot - arm
        tight[..., :3, 3] += (self.centre(poses) - self.centre(tight))[..., None, :]
        return tight

    def widen_limits(self, poses: Array) -> "Articulation":
        """The articulation with limits that hold a pose or a track, so that it does not snap into them."""
        if not self.joints:
            return self
        angles = self.angles(poses).reshape(-1, len(self.joints), 3)
        joints = tuple(
            replace(joint, lower=np.minimum(joint.lower, lower), upper=np.maximum(joint.upper, upper))
            for joint, lower, upper in zip(self.joints, angles.min(0), angles.max(0), strict=True)
        )
        return replace(self, joints=joints)
