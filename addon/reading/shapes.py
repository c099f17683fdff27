"""Reads the collision shapes of objects, and how their size or shape changes during the shot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.job import without_still_end
from ...core.math.transforms import CORNERS, inverted, moved, rigid, scales
from ...core.math.vectors import Array
from ...core.shot.units import scaled_world
from ..animation.sampling import Reads, evaluations, sample_objects
from ..blender.collision_shapes import PRIMITIVES, primitive_points, source_mesh
from ..blender.generated import role
from ..blender.meshes import mesh_points
from ..blender.rigid_body_settings import body_settings, deactivation_settings
from ..blender.surfaces import BlenderSurface
from ..blender.units import settings_in_metres, unit_length

SAME_SHAPE = 1e-4  # in the mesh's own units
LEAST_SCALE = 1e-3  # Bullet cannot collide with a shape that is scaled to nothing.


def read_bodies(
    scene: Scene, items: Sequence[Object], frame: int, reads: Reads, *, as_hulls: bool = False
) -> list[tuple[RigidBody, Array]]:
    """Return each object's rigid body and world matrix, in metres, as they are on that frame.

    `as_hulls` gives the hull of the mesh that is seen, whatever the object's own collision shape.
    """
    found = []
    unit = unit_length(scene)
    placed = scaled_world(sample_objects(scene, items, [frame], reads)[0], unit)
    parts = [part for item in items for part in _parts(item, nested=True)]
    for depsgraph in evaluations(scene, dict.fromkeys([*items, *parts]), [frame], reads):
        for item, matrix in zip(items, placed, strict=True):
            body = _read_body(item, inverted(rigid(matrix)) @ matrix, depsgraph, unit)
            if as_hulls:
                mesh: Any = item.evaluated_get(depsgraph).data
                body = RigidBody("CONVEX_HULL", _some(in_body(matrix, mesh_points(mesh))), body.mass)
            found.append((body, matrix))
    return found


def _some(points: Array) -> Array:
    return points if len(points) else np.zeros((1, 3))


def _parts(item: Object, *, nested: bool = False) -> list[Object]:
    if not item.rigid_body or item.rigid_body.collision_shape != "COMPOUND":
        return []
    parts = sorted((each for each in item.children if each.rigid_body), key=lambda each: each.name_full)
    return parts + [inner for part in parts if nested for inner in _parts(part, nested=True)]


def _read_body(item: Object, stretch: Array, depsgraph: Depsgraph, unit: float) -> RigidBody:
    """`stretch` leads from the object's own space to that of its rigid body, which has no scale."""
    evaluated = item.evaluated_get(depsgraph)
    points, triangles = source_mesh(item, depsgraph)
    if (own := evaluated.rigid_body) is None:
        return RigidBody("CONVEX_HULL", _some(moved(stretch, points)), 1.0)
    shape, locks = own.collision_shape, (*item.lock_location, *item.lock_rotation)
    if shape in PRIMITIVES:
        points = primitive_points(shape, _some(points), scales(stretch))
    else:
        points = _some(moved(stretch, points))
    settings = body_settings(own) + (deactivation_settings(own) if own.use_deactivation else ())
    settings = settings if role(item) else settings_in_metres(settings, unit)
    body = RigidBody(shape, points, own.mass, settings, triangles if shape == "MESH" else None)
    if own.type == "ACTIVE":
        has_field = item.field is not None and item.field.type != "NONE"
        body = replace(body, locks=locks if any(locks) else (), feels_fields=not has_field)
    return _with_parts(body, item, stretch, depsgraph, unit) if shape == "COMPOUND" else body


def _with_parts(
    body: RigidBody, item: Object, stretch: Array, depsgraph: Depsgraph, unit: float
) -> RigidBody:
    """Blender gives each part the scale of the whole, and ignores the part's own."""
    parts, points, triangles = [], list[Array](), []
    for child in _parts(item):
        local = np.array(child.evaluated_get(depsgraph).matrix_local)
        offset = rigid(local)
        offset[:3, 3] = moved(stretch, local[:3, 3])
        parts.append((_read_body(child, stretch, depsgraph, unit), offset))
        own_points, own_triangles = BlenderSurface.of(parts[-1][0]).mesh
        triangles.append(own_triangles + sum(map(len, points)))
        points.append(moved(offset, own_points))
    if not parts:
        return replace(body, points=np.zeros((1, 3)))
    faces = np.concatenate(triangles).astype(np.int32)
    return replace(body, points=np.concatenate(points), triangles=faces, parts=tuple(parts))


def largest_row(matrices: Array) -> int:
    """Return the row at which to read the shape of an object that is resized."""
    return int(scales(matrices).prod(-1).argmax())


def scaled_track(matrices: Array) -> Array:
    """Return an obstacle's poses, each with its scale relative to that at `largest_row`."""
    sizes, track = scales(matrices), rigid(matrices)
    relative = sizes / np.maximum(sizes[largest_row(matrices)], 1e-12)
    track[:, :3, :3] *= np.maximum(relative, LEAST_SCALE)[:, None, :]
    return track


@dataclass(frozen=True, eq=False)
class Deformation:
    frames: list[int]  # those on which the mesh differs from the frame before
    bounds: Array  # the corners of a box around all its shapes, in the object's own space
    vertices: Array | None  # on each frame, where physics can follow them


def read_deformations(
    scene: Scene, items: Sequence[Object], frames: range, reads: Reads
) -> dict[Object, Deformation]:
    """Return an entry for each of the objects whose mesh really changes."""
    if not items:
        return {}
    latest: dict[Object, Array] = {}
    changed: dict[Object, list[int]] = {item: [] for item in items}
    corners: dict[Object, list[Array]] = {item: [np.zeros(3)] for item in items}
    followed: dict[Object, list[Array]] = {item: [] for item in items if _is_set_to_deform(item)}
    for frame, depsgraph in zip(frames, evaluations(scene, items, frames, reads), strict=True):
        for item in items:
            points, before = source_mesh(item, depsgraph)[0], latest.get(item)
            if before is None or before.shape != points.shape or (np.abs(points - before) > SAME_SHAPE).any():
                latest[item] = points
                changed[item].append(frame)
                corners[item] += [points.min(0), points.max(0)] if len(points) else []
            if item in followed:
                followed[item].append(latest[item])
    vertices = {
        item: without_still_end(np.array(rows))
        for item, rows in followed.items()
        if len({*map(len, rows)}) == 1
    }
    return {
        item: Deformation(
            changed[item][1:], np.where(CORNERS < 0, np.min(found, 0), np.max(found, 0)), vertices.get(item)
        )
        for item, found in corners.items()
        if len(changed[item]) > 1
    }


def _is_set_to_deform(item: Any) -> bool:
    return bool(item.rigid_body.collision_shape == "MESH" and item.rigid_body.use_deform)


def in_body(matrix: Array, points: Array) -> Array:
    """Convert points from an object's own space to that of its rigid body, which has no scale."""
    return moved(inverted(rigid(matrix)) @ matrix, points)
