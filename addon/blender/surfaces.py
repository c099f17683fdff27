"""Gives the solve Blender's collision shapes, convex hulls and ray casts."""

from functools import cached_property
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.dynamics.articulation import RigidBody
from ...core.math.transforms import CORNERS
from ...core.math.vectors import Array
from ...core.model import Shape
from ...core.shot.surfaces import THINNEST, Surface
from .collision_shapes import shape_points
from .meshes import convex_hull

_ROUNDED = {"SPHERE": Shape.SPHERE, "CAPSULE": Shape.CAPSULE}


class BlenderSurface(Surface):
    @classmethod
    def of(cls, rigid_body: RigidBody) -> Surface:
        if rigid_body.shape == "BOX":
            return cls(CORNERS * rigid_body.half_size)
        if rigid_body.shape in _ROUNDED:
            return cls(shape_points(_ROUNDED[rigid_body.shape], rigid_body.points))
        return cls(rigid_body.points, rigid_body.triangles)

    def _hull(self) -> tuple[Array, Any]:
        points = self.points
        if np.linalg.matrix_rank(points - points[0], THINNEST) < 3:
            points = (points[:, None] + CORNERS * THINNEST / 2).reshape(-1, 3)
        with convex_hull(points) as hull:
            hull.verts.index_update()
            triangles = [[loop.vert.index for loop in loops] for loops in hull.calc_loop_triangles()]
        return points, np.array(triangles, int).reshape(-1, 3)

    @cached_property
    def _tree(self) -> Any:
        points, triangles = self.mesh
        return BVHTree.FromPolygons(points.tolist(), triangles.tolist())

    def ray_hit(self, origin: Array, direction: Array) -> Array | None:
        found = self._tree.ray_cast(origin.tolist(), direction.tolist())[0]
        return None if found is None else np.array(found)

    def nearest(self, point: Array) -> Array | None:
        found = self._tree.find_nearest(point.tolist())[0]
        return None if found is None else np.array(found)
