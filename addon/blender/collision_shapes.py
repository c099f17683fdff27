"""Blender's collision shapes, as points."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.math.vectors import Array
from ...core.model import Shape
from .meshes import mesh_points, mesh_triangles

BLENDER_SHAPES = {
    Shape.HULL: "CONVEX_HULL",
    Shape.CAPSULE: "CAPSULE",
    Shape.BOX: "BOX",
    Shape.SPHERE: "SPHERE",
}
PRIMITIVES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")
DEFORMERS = (
    *("ARMATURE", "CAST", "CURVE", "DISPLACE", "HOOK", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM", "WARP"),
    *("MESH_DEFORM", "SURFACE_DEFORM", "LAPLACIANDEFORM", "SMOOTH", "CORRECTIVE_SMOOTH", "LAPLACIANSMOOTH"),
    *("WAVE", "CLOTH", "SOFT_BODY", "COLLISION", "SURFACE", "PARTICLE_SYSTEM", "MESH_CACHE"),
)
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


def primitive_points(shape: str, points: Array, scale: Array) -> Array:
    """Points on the primitive that Blender fits to a mesh, and then scales. It is centred on the origin."""
    half = np.ptp(points, axis=0) / 2
    radius, height = half[:2].max(), half[2] * scale[2]
    # Bullet keeps a round shape round, and takes its radius from a different axis for each.
    if shape == "BOX":
        return (points - points.min(0) - half) * scale
    if shape == "SPHERE":
        return _rounded(half.max() * scale[0], 0)
    if shape == "CAPSULE":
        return _rounded(radius * scale[1], radius * scale[1] + max(half[2] - radius, 0) * scale[2])
    around = np.arange(2 * SEGMENTS) * np.pi / SEGMENTS
    ring = radius * np.column_stack([np.cos(around), np.sin(around), 0 * around])
    if shape == "CONE":
        return np.concatenate([ring * scale[:2].mean() - (0, 0, height), [(0, 0, height)]])
    return np.concatenate([ring * scale[0] + (0, 0, end) for end in (-height, height)])


def source_mesh(item: Object, depsgraph: Depsgraph) -> tuple[Array, Any]:
    """The points and triangles that Blender makes the object's collision shape from."""
    evaluated: Any = item.evaluated_get(depsgraph)
    body = evaluated.rigid_body
    source = body.mesh_source if body and body.collision_shape not in PRIMITIVES else "FINAL"
    # Deform stops at the first modifier that does more than move vertices. Python cannot read that stage, so
    # the final mesh stands in for it wherever something has deformed the mesh before.
    first = next((each.type for each in evaluated.modifiers if each.show_viewport), None)
    is_cut_short = (
        source == "DEFORM" and first not in (None, *DEFORMERS) and not evaluated.original.data.shape_keys
    )
    mesh: Any = item.data if source == "BASE" or is_cut_short else evaluated.data
    return mesh_points(mesh), mesh_triangles(mesh)
