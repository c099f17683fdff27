"""A private rigid body world that is filled from records and stepped by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object, RigidBodyConstraint, Scene
from mathutils import Matrix

from ...core.dynamics.articulation import RigidBody, Settings
from ...core.math.vectors import Array
from ..blender.rigid_body_settings import apply_settings
from .object_pool import ObjectPool

FPS = 25
LAST_FRAME = 1_000_000


class World:
    """Takes and returns poses in world space. Internally they are relative to `origin`, for precision."""

    def __init__(
        self, scene: Scene, pool: ObjectPool, origin: Array, gravity: Array, seconds: float, iterations: int
    ) -> None:
        self._scene, self._pool = scene, pool
        self._origin = origin
        self._bodies: list[Object] = []
        self._held: dict[int, bytes] = {}  # the pose that each kinematic body was last carried to
        self._constraint_count = self._frame = 0
        scene.render.fps, scene.render.fps_base = FPS, 1
        self.set_gravity(gravity)
        self._world: Any = scene.rigidbody_world
        self._world.time_scale = seconds * FPS
        self._world.solver_iterations = iterations
        self._world.use_split_impulse = True
        self._world.point_cache.frame_end = LAST_FRAME

    def _matrix(self, pose: Array) -> Matrix:
        matrix = Matrix(pose.tolist())
        matrix.translation = (pose[:3, 3] - self._origin).tolist()
        return matrix

    def add_body(self, rigid_body: RigidBody, pose: Array, *, fixed: bool = False) -> int:
        """Add a body that stays where it is placed until it is let go, and return its index."""
        item = self._pool.body(len(self._bodies), rigid_body)
        item.matrix_world = self._matrix(pose)
        apply_settings(
            item.rigid_body, (("type", "PASSIVE" if fixed else "ACTIVE"), ("kinematic", not fixed))
        )
        self._bodies.append(item)
        return len(self._bodies) - 1

    def add_constraint(
        self, first: int, second: int, frame: Array, settings: Settings
    ) -> RigidBodyConstraint:
        """Join two bodies. Bullet fixes the frame in each from where they stand at `start`."""
        constraint: Any = self._pool.constraint(self._constraint_count, settings)
        self._constraint_count += 1
        constraint.id_data.matrix_world = self._matrix(frame)
        apply_settings(constraint, (("object1", self._bodies[first]), ("object2", self._bodies[second])))
        return constraint

    def change_constraint(self, constraint: RigidBodyConstraint, settings: Settings) -> None:
        self._pool.change_constraint(constraint, settings)

    @property
    def is_usable(self) -> bool:
        """False where the pool must be cleared first. Even idle bodies of an earlier job change a fall."""
        return self._pool.body_count == len(self._bodies) and not self._pool.is_spoiled

    def loosen(self, constraint: RigidBodyConstraint) -> None:
        """Keep a constraint out of the world until it is fastened."""
        constraint.object1 = None

    def fasten(self, constraint: Any, first: int, second: int, frame: Array) -> None:
        """Join two bodies after `start`. Bullet fixes the frame in each from where they stand now."""
        constraint.id_data.matrix_world = self._matrix(frame)
        constraint.object1, constraint.object2 = self._bodies[first], self._bodies[second]
        constraint.type = constraint.type  # setting the type is what makes Blender tell Bullet

    def start(self) -> None:
        self._pool.prepare_constraints(self._constraint_count)
        self.step(1)
        # Only an active dependency graph steps physics, and updating a view layer makes it so.
        self._scene.view_layers[0].update()
        self.step(1)

    def step(self, substeps: int) -> None:
        if self._world.substeps_per_frame != substeps:
            self._world.substeps_per_frame = substeps
        self._frame += 1
        self._scene.frame_set(self._frame)

    def poses(self) -> Array:
        matrices = np.empty((len(self._bodies), 4, 4), np.float32)
        self._world.collection.objects.foreach_get("matrix_world", matrices.ravel())
        poses = matrices.transpose(0, 2, 1).astype(float)
        poses[:, :3, 3] += self._origin
        return poses

    def hold(self, indices: Sequence[int], poses: Array, *, scaled: bool = False) -> None:
        """Carry the bodies to these poses during the next step. When let go, they keep that velocity."""
        for index, pose in zip(indices, poses, strict=True):
            # Blender works a hull out again after any write to its object.
            if self._held.get(index) == (written := pose.tobytes()):
                continue
            item, self._held[index] = self._bodies[index], written
            item.location, item.rotation_quaternion, scale = self._matrix(pose).decompose()
            if scaled and (item.scale - scale).length > 1e-4:
                item.scale = scale
            if not item.rigid_body.kinematic:
                item.rigid_body.kinematic = True

    def let_go(self, indices: Sequence[int]) -> None:
        for index in indices:
            self._held.pop(index, None)
            self._bodies[index].rigid_body.kinematic = False

    def damp(self, index: int, linear: float, angular: float) -> None:
        body = self._bodies[index].rigid_body
        body.linear_damping, body.angular_damping = linear, angular

    def change(self, index: int, settings: Settings) -> None:
        apply_settings(self._bodies[index].rigid_body, settings)

    def set_gravity(self, gravity: Array) -> None:
        self._scene.gravity = gravity.tolist()
