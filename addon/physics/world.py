"""A private rigid body world that is filled from records and stepped by hand.

A world serves one run, and its objects go with it. Blender writes a constraint's settings into Bullet's
constraint without checking its kind, so one that was used again as another kind would corrupt memory.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object, RigidBodyConstraint
from mathutils import Matrix

from ...core.dynamics.articulation import RigidBody, Settings
from ...core.math.vectors import Array
from ..blender.meshes import fill_mesh
from ..blender.rigid_body_settings import apply_settings, changeable_settings
from ..blender.scratch import Scratch, scratch_world

FPS = 25
LAST_FRAME = 1_000_000


@contextmanager
def private_world(origin: Array, gravity: Array, seconds: float, iterations: int) -> Iterator["World"]:
    with scratch_world() as scratch:
        world = World(scratch, origin, gravity, seconds, iterations)
        try:
            yield world
        finally:
            world.close()


class World:
    """Takes and returns poses in world space. Internally they are relative to `origin`, for precision."""

    def __init__(
        self, scratch: Scratch, origin: Array, gravity: Array, seconds: float, iterations: int
    ) -> None:
        self._scratch, self._scene = scratch, scratch.scene
        self._origin = origin
        self._bodies: list[Object] = []
        self._held: dict[int, bytes] = {}  # the pose that each kinematic body was last carried to
        self._frame = 0
        self._scene.render.fps, self._scene.render.fps_base = FPS, 1
        self.set_gravity(gravity)
        self._world: Any = self._scene.rigidbody_world
        self._world.time_scale = seconds * FPS
        self._world.solver_iterations = iterations
        self._world.use_split_impulse = True
        self._world.point_cache.frame_end = LAST_FRAME

    def close(self) -> None:
        # Blender frees bodies first, and then reads them to free constraints. So Bullet's world is built once
        # more without any, and from plain shapes because those are quick.
        for item in self._world.constraints.objects:
            item.rigid_body_constraint.object1 = None
        for item in self._world.collection.objects:
            item.rigid_body.collision_shape, item.rigid_body.kinematic = "SPHERE", True
        self._scene.frame_set(1)
        self._scene.frame_set(2)
        # Deleting a body that is still in Bullet's world would take it out of every scene's, and corrupt them.
        bpy.ops.rigidbody.world_remove()

    def _new_object(self, mesh: Mesh | None, pose: Array) -> Any:
        item = self._scratch.own(bpy.data.objects.new(".Deadweight", mesh))
        item.rotation_mode, item.matrix_world = "QUATERNION", self._matrix(pose)
        return item

    def _new_mesh(self, points: Array, triangles: Any) -> Mesh:
        mesh = self._scratch.own(bpy.data.meshes.new(".Deadweight"))
        fill_mesh(mesh, points, triangles)
        return mesh

    def _matrix(self, pose: Array) -> Matrix:
        matrix = Matrix(pose.tolist())
        matrix.translation = (pose[:3, 3] - self._origin).tolist()
        return matrix

    def add_body(self, rigid_body: RigidBody, pose: Array, *, fixed: bool = False) -> int:
        """Add a body that stays where it is placed until it is let go, and return its index."""
        item = self._new_object(self._new_mesh(rigid_body.points, rigid_body.triangles), pose)
        self._world.collection.objects.link(item)
        body = item.rigid_body
        body.mesh_source, body.collision_shape, body.mass = "BASE", rigid_body.shape, rigid_body.mass
        body.type, body.kinematic = "PASSIVE" if fixed else "ACTIVE", not fixed
        apply_settings(body, rigid_body.settings)
        self._bodies.append(item)
        return len(self._bodies) - 1

    def add_constraint(
        self, first: int, second: int, frame: Array, settings: Settings
    ) -> RigidBodyConstraint:
        """Join two bodies. Bullet fixes the frame in each from where they stand at `start`."""
        item = self._new_object(None, frame)
        self._world.constraints.objects.link(item)
        constraint: RigidBodyConstraint = item.rigid_body_constraint
        apply_settings(constraint, settings)
        constraint.object1, constraint.object2 = self._bodies[first], self._bodies[second]
        return constraint

    def change_constraint(self, constraint: RigidBodyConstraint, settings: Settings) -> None:
        """It keeps its kind, and takes only the settings which that kind has."""
        names = changeable_settings(constraint.type)
        apply_settings(constraint, (each for each in settings if each[0] in names))

    def loosen(self, constraint: RigidBodyConstraint) -> None:
        """Keep a constraint out of the world until it is fastened."""
        constraint.object1 = None

    def fasten(self, constraint: Any, first: int, second: int, frame: Array) -> None:
        """Join two bodies after `start`. Bullet fixes the frame in each from where they stand now."""
        constraint.id_data.matrix_world = self._matrix(frame)
        constraint.object1, constraint.object2 = self._bodies[first], self._bodies[second]
        constraint.type = constraint.type  # setting the type is what makes Blender tell Bullet

    def start(self) -> None:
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
