"""Approximates Blender's collision shapes with points."""

import numpy as np

from ...core.math.vectors import Array
from ...core.model import Shape

BLENDER_SHAPES = {
    Shape.HULL: "CONVEX_HULL",
    Shape.CAPSULE: "CAPSULE",
    Shape.BOX: "BOX",
    Shape.SPHERE: "SPHERE",
}
SEGMENTS = 8


def _rounded(radius: float, half_height: float) -> Array:
    """Points on a capsule along Z, or on a sphere, that reach its bounding box."""
    around = np.arange(SEGMENTS) * 2 * np.pi / SEGMENTS
    ring = np.column_stack([np.cos(around), np.sin(around), np.zeros(SEGMENTS)])
    top = [ring, ring * np.cos(0.7) + (0, 0, np.sin(0.7)), [(0, 0, 1)]]
    upper = np.concatenate(top) * radius + (0, 0, max(half_height - radius, 0))
    return np.unique(np.concatenate([upper, upper * (1, 1, -1)]) + 0.0, axis=0)


def shape_points(shape: Shape, points: Array) -> Array:
    """Points on the collision shape that Blender makes for a mesh of these points."""
    half = np.ptp(points, axis=0) / 2
    if shape is Shape.SPHERE:
        return _rounded(half.max(), 0)
    return _rounded(half[:2].max(), half[2]) if shape is Shape.CAPSULE else points
