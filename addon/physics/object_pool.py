"""Keeps a private scene and the objects of its rigid body world, so that the next job can use them again.

Adding and removing a data-block takes Blender longer the more of them a file has, and a fall needs about
eighty. Bullet's own world is built anew for each job, so a result does not depend on the jobs before it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, RigidBodyConstraint, Scene

from ...core.dynamics.articulation import RigidBody, Settings
from ..blender.meshes import fill_mesh
from ..blender.rigid_body_settings import all_joint_settings, apply_settings, body_settings
from ..blender.scratch import Scratch, physics_context

_KIND = ("type", "spring_type")
_MOTORS = {"use_motor_lin": False, "use_motor_ang": True}  # as a muscle has them; only a motor reads them


class ObjectPool:
    """Hands out bodies and constraints with just the settings asked for.

    Close it before any other rigid body is deleted. Blender takes such a body out of every scene's world,
    which corrupts those that it is not in. A closed pool can be used again.
    """

    def __init__(self) -> None:
        self.is_spoiled = False  # a constraint could not be given its settings, so the world must be cleared
        self._scratch: Scratch | None = None
        self._built = 0  # Bullet has a constraint for at most so many of the holders
        self._bodies: list[Object] = []
        self._shapes: dict[Object, RigidBody] = {}
        self._holders: list[Object] = []
        self._changed: dict[RigidBodyConstraint, set[str]] = {}  # settings that may not have their default
        self._new_kinds: dict[RigidBodyConstraint, dict[str, object]] = {}
        self._body_defaults: dict[str, object] = {}
        self._joint_defaults: dict[str, object] = {}

    @contextmanager
    def scene(self) -> Iterator[Scene]:
        """Work in the private scene. All other methods but `close` must be called inside this block."""
        self._scratch = self._scratch or Scratch()
        with physics_context(self._scratch):
            yield self._scratch.scene

    @property
    def _world(self) -> Any:
        assert self._scratch
        return self._scratch.scene.rigidbody_world

    @property
    def body_count(self) -> int:
        """How many bodies are in the world. One leaves it only when the world is cleared."""
        return len(self._world.collection.objects)

    def body(self, index: int, rigid_body: RigidBody) -> Object:
        """Return the world's body with this index, or its next, with that shape and those settings."""
        if index == len(self._bodies):
            self._bodies.append(_new_object(bpy.data.meshes.new(".Deadweight")))
        item: Any = self._bodies[index]
        if index == self.body_count:
            self._world.collection.objects.link(item)
            item.rigid_body.mesh_source = "BASE"
        if self._shapes.get(item) is not rigid_body:
            item.data.clear_geometry()
            fill_mesh(item.data, rigid_body.points, rigid_body.triangles)
            self._shapes[item] = rigid_body
        self._body_defaults = self._body_defaults or dict(body_settings(item.rigid_body))
        own = {"collision_shape": rigid_body.shape, "mass": rigid_body.mass, **dict(rigid_body.settings)}
        apply_settings(item.rigid_body, (self._body_defaults | own).items())
        return item

    def constraint(self, index: int, settings: Settings) -> RigidBodyConstraint:
        """Return the world's constraint with this index, or its next, with those settings."""
        if index == len(self._holders):
            self._holders.append(_new_object(None))
        item: Any = self._holders[index]
        if index == len(self._world.constraints.objects):
            self._world.constraints.objects.link(item)
        constraint: RigidBodyConstraint = item.rigid_body_constraint
        self._joint_defaults = self._joint_defaults or dict(all_joint_settings(constraint)) | _MOTORS
        wanted = dict(settings)
        stale = self._changed.get(constraint, set()) - wanted.keys()
        self._changed[constraint] = set(wanted)
        wanted = {name: self._joint_defaults[name] for name in (*stale, *_KIND, *_MOTORS)} | wanted
        self._new_kinds[constraint] = {name: wanted.pop(name) for name in _KIND}
        # Blender writes these switches into Bullet's constraint as into a motor, even if it is none.
        is_switched = any(getattr(constraint, name) != wanted[name] for name in _MOTORS)
        if is_switched and index < self._built and constraint.type != "MOTOR":
            self.is_spoiled = True
            wanted = {name: value for name, value in wanted.items() if name not in _MOTORS}
        apply_settings(constraint, wanted.items())
        return constraint

    def change_constraint(self, constraint: RigidBodyConstraint, settings: Settings) -> None:
        """Change settings, including any that the constraint was not handed out with, but not its type."""
        self._changed[constraint].update(name for name, _ in settings)
        apply_settings(constraint, (each for each in settings if each[0] not in _KIND))

    def prepare_constraints(self, count: int) -> None:
        """Give the first constraints their types, and keep the rest out. Bullet's world must be built next.

        Until then Bullet has the constraints of the last job. Blender would take each for one of its new
        type, and writing a setting would corrupt memory.
        """
        for item in self._world.constraints.objects[count:]:
            apply_settings(item.rigid_body_constraint, (("object1", None),))
        self._built = count
        while self._new_kinds:
            constraint, kind = self._new_kinds.popitem()
            apply_settings(constraint, kind.items())

    def clear(self) -> None:
        """Remove the private scene, and keep the objects."""
        if self._scratch is None:
            return
        with self.scene() as scene:
            # Blender frees bodies first, and then reads them to free constraints. So Bullet's world is built
            # once more without any, and from plain shapes because those are quick.
            self.prepare_constraints(0)
            for item in self._world.collection.objects:
                item.rigid_body.collision_shape, item.rigid_body.kinematic = "SPHERE", True
            scene.frame_set(1)
            scene.frame_set(2)
            bpy.ops.rigidbody.world_remove()
        self._scratch.close()
        self._scratch, self.is_spoiled = None, False

    def close(self) -> None:
        self.clear()
        blocks: list[Any] = [*self._holders, *self._bodies, *(item.data for item in self._bodies)]
        if blocks:
            bpy.data.batch_remove(blocks)
        self._bodies, self._shapes, self._holders, self._changed = [], {}, [], {}


def _new_object(mesh: Any) -> Object:
    item = bpy.data.objects.new(".Deadweight", mesh)
    item.rotation_mode = "QUATERNION"
    return item
