"""Keeps the objects that private worlds are made of, so that the next job can use them again.

Removing a data-block takes Blender longer the more of them a file has, and a fall needs about ninety.
"""

from typing import Any

import bpy
from bpy.types import Collection, Object

from ...core.dynamics.articulation import Settings
from ..blender.rigid_body_settings import all_joint_settings, apply_settings


class ObjectPool:
    """Adds objects with fresh settings to a world's collections. Close the pool after the last job."""

    def __init__(self) -> None:
        self._bodies: list[Object] = []
        self._holders: list[Object] = []
        self._defaults: Settings = ()

    def add_body(self, bodies: Collection) -> Object:
        """Add an object with an empty mesh. Removing the last world has cleared its rigid body settings."""
        if len(bodies.objects) == len(self._bodies):
            self._bodies.append(_new_object(bpy.data.meshes.new(".Deadweight")))
        item: Any = self._bodies[len(bodies.objects)]
        item.data.clear_geometry()
        bodies.objects.link(item)
        return item

    def add_constraint(self, constraints: Collection) -> Object:
        if len(constraints.objects) == len(self._holders):
            self._holders.append(_new_object(None))
        item: Any = self._holders[len(constraints.objects)]
        constraints.objects.link(item)
        self._defaults = self._defaults or all_joint_settings(item.rigid_body_constraint)
        apply_settings(item.rigid_body_constraint, self._defaults)
        return item

    def close(self) -> None:
        blocks: list[Any] = [*self._holders, *self._bodies, *(item.data for item in self._bodies)]
        if blocks:
            bpy.data.batch_remove(blocks)


def _new_object(mesh: Any) -> Object:
    item = bpy.data.objects.new(".Deadweight", mesh)
    item.rotation_mode = "QUATERNION"
    return item
