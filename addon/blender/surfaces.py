"""Shapes that rays and blasts are tested against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bmesh
import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.dynamics.articulation import RigidBody
from ...core.math.transforms import CORNERS, inverted, moved, transposed
from ...core.math.vectors import UP, Array, Mask, length, unit
from ...core.model import Shape
from ...core.shot.records import ShotObject
from .collision_shapes import shape_points

THINNEST = 1e-3  # m: a flat hull is given this much body
_ROUNDED = {"SPHERE": Shape.SPHERE, "CAPSULE": Shape.CAPSULE}


class Surface:
    """Triangles, or without them the convex hull of the points."""

    def __init__(self, points: Array, triangles: Any = None) -> None:
        self.points, self._triangles = points, triangles
        self.middle = (points.min(0) + points.max(0)) / 2
        self.radius = float(length(points - self.middle).max()) + THINNEST

    @classmethod
    def of(cls, rigid_body: RigidBody) -> "Surface":
        """The shape that Blender collides with, which for a primitive is centred on the origin."""
        if rigid_body.shape == "BOX":
            return cls(CORNERS * rigid_body.half_size)
        if rigid_body.shape in _ROUNDED:
            return cls(shape_points(_ROUNDED[rigid_body.shape], rigid_body.points))
        return cls(rigid_body.points, rigid_body.triangles)

    @cached_property
    def mesh(self) -> tuple[Array, Any]:
        return _hull(self.points) if self._triangles is None else (self.points, self._triangles)

    @cached_property
    def tree(self) -> Any:
        points, triangles = self.mesh
        return BVHTree.FromPolygons(points.tolist(), triangles.tolist())

    def holds(self, point: Array) -> bool:
        """Never for triangles, which need not enclose anything."""
        if self._triangles is not None or length(point - self.middle) > self.radius:
            return False
        points, triangles = self.mesh
        a, b, c = points[triangles.T]
        normals = np.cross(b - a, c - a)
        inner = ((points.mean(0) - a) * normals).sum(1)
        return bool((((point - a) * normals).sum(1) * inner >= 0).all())


def _hull(points: Array) -> tuple[Array, Any]:
    if np.linalg.matrix_rank(points - points[0], THINNEST) < 3:
        points = (points[:, None] + CORNERS * THINNEST / 2).reshape(-1, 3)
    work: Any = bmesh.new()
    try:
        for point in points.tolist():
            work.verts.new(point)
        bmesh.ops.convex_hull(work, input=work.verts)
        work.verts.index_update()
        triangles = [[loop.vert.index for loop in loops] for loops in work.calc_loop_triangles()]
        return points, np.array(triangles, int).reshape(-1, 3)
    finally:
        work.free()


@dataclass(frozen=True, eq=False)
class Region:
    """All within `radius` of a point, or of the line that goes `reach` from it."""

    origin: Array
    radius: float
    direction: Array = field(default_factory=UP.copy)
    reach: float = 0.0

    def may_touch(self, surfaces: Sequence[Surface], matrices: Array) -> Mask:
        """A quick test of many surfaces at once, by the spheres around them."""
        offsets = moved(matrices, np.array([each.middle for each in surfaces])) - self.origin
        radii = np.array([each.radius for each in surfaces]) * length(transposed(matrices[:, :3, :3])).max(1)
        along = np.clip(offsets @ self.direction, 0, self.reach)
        return length(offsets - along[:, None] * self.direction) <= radii + self.radius


@dataclass(frozen=True, eq=False)
class PlacedSurface:
    """A surface in the world, on one frame."""

    surface: Surface
    matrix: Array
    item: ShotObject
    owner: str | None = None  # None for cover
    body: str | None = None  # a hitbox's bone

    @cached_property
    def middle(self) -> Array:
        return moved(self.matrix, self.surface.middle)

    @cached_property
    def radius(self) -> float:
        return self.surface.radius * float(length(self.matrix[:3, :3].T).max())

    @cached_property
    def _inverse(self) -> Array:
        return inverted(self.matrix)

    def holds(self, point: Array) -> bool:
        return self.surface.holds(moved(self._inverse, point))

    def distance_along(self, origin: Array, direction: Array, reach: float) -> float | None:
        """How far a ray goes to meet it; 0 from inside."""
        along = float((self.middle - origin) @ direction)
        if length(origin + direction * np.clip(along, 0, reach) - self.middle) > self.radius:
            return None
        if self.holds(origin):
            return 0.0
        # The tree has 32 bits, so the ray starts close by.
        start = origin + direction * max(along - self.radius, 0.0)
        local = unit(self._inverse[:3, :3] @ direction)
        found = self.surface.tree.ray_cast(moved(self._inverse, start).tolist(), local.tolist())[0]
        distance = (
            None if found is None else float((moved(self.matrix, np.array(found)) - origin) @ direction)
        )
        return distance if distance is not None and distance <= reach else None

    def nearest(self, point: Array, reach: float) -> Array | None:
        """Its nearest point, if that is within reach."""
        if length(self.middle - point) > self.radius + reach:
            return None
        if self.holds(point):
            return point
        found = self.surface.tree.find_nearest(moved(self._inverse, point).tolist())[0]
        nearest = None if found is None else moved(self.matrix, np.array(found))
        return nearest if nearest is not None and length(nearest - point) <= reach else None
