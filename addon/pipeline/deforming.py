"""Reads colliders whose size or shape changes during the shot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.math.transforms import CORNERS, inverted, moved, rigid
from ...core.math.vectors import Array
from ..animation.keyed_physics import scales
from ..animation.sampling import Reads, evaluations
from ..blender.meshes import mesh_points

SAME_SIZE = 1e-4  # as a share of the size
SAME_SHAPE = 1e-4  # in the mesh's own units
LEAST_SCALE = 1e-3  # Bullet cannot collide with a shape that is scaled to nothing.


def is_resized(matrices: Array) -> bool:
    sizes = scales(matrices)
    return bool((np.ptp(sizes, axis=0) > SAME_SIZE * sizes.max(0)).any())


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


def read_deformations(
    scene: Scene, items: Sequence[Object], frames: range, reads: Reads
) -> dict[Object, Deformation]:
    """Return an entry for each of the objects whose mesh really changes."""
    if not items:
        return {}
    latest: dict[Object, Array] = {}
    changed: dict[Object, list[int]] = {item: [] for item in items}
    corners: dict[Object, list[Array]] = {item: [np.zeros(3)] for item in items}
    for frame, depsgraph in zip(frames, evaluations(scene, items, frames, reads), strict=True):
        for item in items:
            mesh: Any = item.evaluated_get(depsgraph).data
            points, before = mesh_points(mesh), latest.get(item)
            if before is None or before.shape != points.shape or (np.abs(points - before) > SAME_SHAPE).any():
                latest[item] = points
                changed[item].append(frame)
                corners[item] += [points.min(0), points.max(0)] if len(points) else []
    return {
        item: Deformation(changed[item][1:], np.where(CORNERS < 0, np.min(found, 0), np.max(found, 0)))
        for item, found in corners.items()
        if len(changed[item]) > 1
    }


def in_body(matrix: Array, points: Array) -> Array:
    """Convert points from an object's own space to that of its rigid body, which has no scale."""
    return moved(inverted(rigid(matrix)) @ matrix, points)
