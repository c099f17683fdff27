"""Fixes a fault of Blender's glTF importer, which misplaces objects on the bones of a scaled armature.

The importer moves such an object from its bone's tail back to the head by the bone's length. It then divides
that length by the armature's scale, so the object is off by the difference.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.math.vectors import Array, length
from .source_record import recorded_source

SAME_PLACE = 1e-3  # of the error


def fix_bone_children(objects: Iterable[Object]) -> None:
    children: dict[Object, list[Object]] = {}
    for item in objects:
        if item.parent and item.parent_type == "BONE" and abs(max(item.parent.scale[:]) - 1) > SAME_PLACE:
            children.setdefault(item.parent, []).append(item)
    for armature, items in children.items():
        if source := recorded_source(armature):
            _fix(armature, items, np.array([np.zeros(3), *(node.local[:3, 3] for node in source.nodes)]))


def _fix(armature: Object, items: list[Object], places: Array) -> None:
    """`places` are where the file has its nodes, relative to their parents."""
    tails = np.array([(0, armature.data.bones[item.parent_bone].length, 0) for item in items])
    errors = tails * (max(armature.scale[:]) - 1)
    imported = tails + [item.location[:] for item in items]

    def count_in_place(points: Array) -> int:
        return int((length(points[:, None] - places).min(axis=1) < SAME_PLACE * length(errors)).sum())

    # A version of Blender without the fault has put them right already.
    if count_in_place(imported + errors) > count_in_place(imported):
        for item, error in zip(items, errors, strict=True):
            item.matrix_parent_inverse = Matrix.Translation(error.tolist())
