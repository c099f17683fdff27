"""Reads and writes meshes as numpy arrays, and finds where mesh objects are in the world."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from ...core.math.transforms import moved
from ...core.math.vectors import Array


def mesh_points(mesh: Mesh) -> Array:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    if mesh.is_editmode or not len(points):  # It has no attributes then, which are thirty times as quick.
        mesh.vertices.foreach_get("co", points.ravel())
    else:
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())  # type: ignore[attr-defined]
    return points.astype(float)


def mesh_triangles(mesh: Mesh) -> Any:
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return triangles


def fill_mesh(mesh: Mesh, points: Array, triangles: Any = None) -> None:
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
    if triangles is not None:
        mesh.loops.add(triangles.size)
        mesh.loops.foreach_set("vertex_index", triangles.ravel())
        mesh.polygons.add(len(triangles))
        mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)


@contextmanager
def convex_hull(points: Array) -> Iterator[Any]:
    """A BMesh with all of the points as its vertices, and their hull as its faces."""
    work: Any = bmesh.new()
    try:
        for point in points.tolist():
            work.verts.new(point)
        bmesh.ops.convex_hull(work, input=work.verts)
        yield work
    finally:
        work.free()


def write_hull(mesh: Mesh, points: Array) -> None:
    with convex_hull(points) as hull:
        hull.to_mesh(mesh)


def world_points(item: Any) -> Array:
    matrix = np.array(item.matrix_world)
    return mesh_points(item.data) @ matrix[:3, :3].T + matrix[:3, 3]


def world_bounds(item: Any) -> Array:
    """The lowest and highest corner of the object's bounds, in world space."""
    corners = moved(np.array(item.matrix_world), np.array(item.bound_box))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def is_skinned(item: Any, armature: Object) -> bool:
    """Return whether the armature deforms the object itself, by a modifier or as its parent."""
    by_parent = item.parent == armature and item.parent_type == "ARMATURE"
    return by_parent or any(each.type == "ARMATURE" and each.object == armature for each in item.modifiers)


def cages_of(item: Any) -> list[Object]:
    """Return the meshes that the object follows through Surface Deform or Mesh Deform, directly or not."""
    found = [item]
    for follower in found:
        for modifier in follower.modifiers:
            if modifier.type in ("SURFACE_DEFORM", "MESH_DEFORM") and modifier.is_bound:
                cage = modifier.target if modifier.type == "SURFACE_DEFORM" else modifier.object
                if cage and cage not in found and (modifier.show_viewport or modifier.show_render):
                    found.append(cage)
    return found[1:]


def deforming_armature(item: Object) -> Object | None:
    """Return the armature that deforms the object, or else one that deforms its cage."""
    return next(filter(None, (each.find_armature() for each in (item, *cages_of(item)))), None)


def holding_bone(item: Object, armature: Object) -> str | None:
    """Return the name of the bone that carries the object, by parenting or by a constraint.

    Return an empty string if it follows the whole armature, and None if it does not follow it at all.
    """
    is_deformed = deforming_armature(item) == armature
    if is_deformed and any(group.name in armature.data.bones for group in item.vertex_groups):
        return ""
    link: Any = item
    while link is not None and link != armature:
        if link.parent_type == "BONE" and link.parent == armature:
            return str(link.parent_bone)
        for constraint in link.constraints:
            holds = constraint.type in ("CHILD_OF", "COPY_TRANSFORMS") and constraint.enabled
            if holds and constraint.target == armature and constraint.influence > 0.5:
                return str(constraint.subtarget)
        link = link.parent
    return "" if is_deformed or link not in (None, item) else None
