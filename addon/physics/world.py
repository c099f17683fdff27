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
from ...core.dynamics.job import ForceField, on_frame
from ...core.math.vectors import Array
from ..blender.meshes import fill_mesh
from ..blender.rigid_body_settings import FIELD_WEIGHTS, apply_settings, changeable_settings
from ..blender.scratch import Scratch, scratch_world

FPS = 25
LAST_FRAME = 1_000_000
NAME = "~Deadweight"  # Blender sorts a new data-block in from the end of the list, which is long in a crowd


@contextmanager
def private_world(
    origin: Array, gravity: Array, seconds: float, iterations: int, split_impulse: bool
) -> Iterator["World"]:
    with scratch_world() as scratch:
        settings: Any = scratch.scene.rigidbody_world
        settings.solver_iterations, settings.use_split_impulse = iterations, split_impulse
        world = World(scratch, origin, gravity, seconds)
        try:
            yield world
        finally:
            world.close()


class World:
    """Takes and returns poses in world space. Internally they are relative to `origin`, for precision."""

    def __init__(self, scratch: Scratch, origin: Array, gravity: Array, seconds: float) -> None:
        self._scratch, self._scene = scratch, scratch.scene
        self.origin = origin
        self._bodies: list[Object] = []
        self._held: dict[int, bytes] = {}  # the pose that each kinematic body was last carried to
        self._rows: list[int] = []  # each body's place in the collection, which also has compounds' parts
        self._pinned: set[int] = set()
        self._fields: list[Any] = []
        self._frame = 0
        self._scene.render.fps, self._scene.render.fps_base = FPS, 1
        self.set_gravity(gravity)
        self._world: Any = self._scene.rigidbody_world
        self._world.time_scale = seconds * FPS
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
        # Blender takes a body that is deleted out of every scene's world, which corrupts the others.
        bpy.ops.rigidbody.world_remove()

    def _new_object(self, mesh: Mesh | None, pose: Array) -> Any:
        item = self._scratch.own(bpy.data.objects.new(NAME, mesh))
        item.rotation_mode, item.matrix_world = "QUATERNION", self._matrix(pose)
        return item

    def _new_mesh(self, points: Array, triangles: Any) -> Mesh:
        mesh = self._scratch.own(bpy.data.meshes.new(NAME))
        fill_mesh(mesh, points, triangles)
        return mesh

    def _matrix(self, pose: Array) -> Matrix:
        matrix = Matrix(pose.tolist())
        matrix.translation = (pose[:3, 3] - self.origin).tolist()
        return matrix

    def add_body(self, rigid_body: RigidBody, pose: Array, *, fixed: bool = False) -> int:
        """Add a body that stays where it is placed until it is let go, and return its index."""
        self._rows.append(len(self._world.collection.objects))
        self._bodies.append(self._new_body(rigid_body, pose, fixed))
        return len(self._bodies) - 1

    def _new_body(self, rigid_body: RigidBody, pose: Array, fixed: bool) -> Any:
        item = self._new_object(self._new_mesh(rigid_body.points, rigid_body.triangles), pose)
        self._world.collection.objects.link(item)
        body = item.rigid_body
        body.mesh_source, body.collision_shape, body.mass = "BASE", rigid_body.shape, rigid_body.mass
        body.type, body.kinematic = "PASSIVE" if fixed else "ACTIVE", not fixed
        apply_settings(body, rigid_body.settings)
        if rigid_body.locks:
            item.lock_location, item.lock_rotation = rigid_body.locks[:3], rigid_body.locks[3:]
        for part, offset in rigid_body.parts:
            child = self._new_body(part, pose, fixed)
            child.parent, child.matrix_basis = item, Matrix(offset.tolist())
        return item

    def add_fields(self, fields: Sequence[ForceField]) -> None:
        scene, acting = self._scene, self._scratch.own(bpy.data.collections.new(".Deadweight Fields"))
        seconds = self._world.time_scale / scene.render.fps
        scene.render.fps, self._world.time_scale = fields[0].fps, seconds * fields[0].fps
        scene.collection.children.link(acting)
        self._world.effector_weights.collection = acting
        for field in fields:
            mesh = None if field.points is None else self._new_mesh(field.points, field.triangles)
            item = self._new_object(mesh, field.track[0])
            acting.objects.link(item)
            _give_field(item)
            apply_settings(item.field, field.settings)
            item.field.type = item.field.type  # setting the type is what makes Blender look for fields again
            if field.texture:
                kind: Any = dict(field.texture)["type"]
                item.field.texture = self._scratch.own(bpy.data.textures.new(".Deadweight", kind))
                apply_settings(item.field.texture, field.texture)
            self._fields.append(item)

    def set_field(self, index: int, field: ForceField, frame: int) -> None:
        item = self._fields[index]
        item.matrix_world = self._matrix(on_frame(field.track, frame))
        weight = FIELD_WEIGHTS[item.field.type], float(on_frame(field.weights, frame))
        apply_settings(self._world.effector_weights, [weight])
        for name, value in zip(field.keyed, on_frame(field.values, frame), strict=True):
            setattr(item.field, name, type(getattr(item.field, name))(value))

    def shield(self, index: int) -> None:
        """Keep force fields off a body. Blender spares one that has a field itself, even an unused one."""
        _give_field(self._bodies[index])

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
        matrices = np.empty((len(self._world.collection.objects), 4, 4), np.float32)
        self._world.collection.objects.foreach_get("matrix_world", matrices.ravel())
        poses = matrices[self._rows].transpose(0, 2, 1).astype(float)
        poses[:, :3, 3] += self.origin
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
            if index not in self._pinned:
                self._held.pop(index, None)
                self._bodies[index].rigid_body.kinematic = False

    def pin(self, index: int, is_pinned: bool) -> None:
        """A pinned body stays held when it is let go."""
        (self._pinned.add if is_pinned else self._pinned.discard)(index)

    def deform(self, index: int, points: Array) -> None:
        mesh: Any = self._bodies[index].data
        mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
        mesh.update()
        body = self._bodies[index].rigid_body
        body.type = body.type  # setting the type makes Bullet forget its contacts with the old shape

    def damp(self, index: int, linear: float, angular: float) -> None:
        body = self._bodies[index].rigid_body
        body.linear_damping, body.angular_damping = linear, angular

    def change(self, index: int, settings: Settings) -> None:
        apply_settings(self._bodies[index].rigid_body, settings)

    def set_gravity(self, gravity: Array) -> None:
        self._scene.gravity = gravity.tolist()


def _give_field(item: Object) -> None:
    with bpy.context.temp_override(object=item, active_object=item):
        bpy.ops.object.forcefield_toggle()
