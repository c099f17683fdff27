"""Gives a mesh that follows a cage the bone weights of that cage."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.anatomy.skeleton import Indices
from ...core.math.vectors import Array, length

Weights = tuple[Indices, Indices, Array]  # a row per weight: vertex, bone, amount


def borrow_weights(points: Array, cage: Array, triangles: Indices, weights: Weights) -> Weights:
    """Return, for each point, the cage's weights at the nearest spot on its surface."""
    tree: Any = BVHTree.FromPolygons(cage.tolist(), triangles.tolist())
    nearest = [tree.find_nearest(point) for point in points.tolist()]
    corners = triangles[[found[2] or 0 for found in nearest]]
    arms = cage[corners] - np.array([found[0] or (0, 0, 0) for found in nearest])[:, None]
    areas = length(np.cross(np.roll(arms, 1, axis=1), np.roll(arms, 2, axis=1))) + 1e-18
    shares = (areas / areas.sum(1, keepdims=True)).ravel()

    # The rows are sorted by vertex, so each corner's weights are one run of them.
    vertices, bones, amounts = weights
    starts = np.searchsorted(vertices, corners.ravel())
    counts = np.searchsorted(vertices, corners.ravel(), side="right") - starts
    corner = np.repeat(np.arange(len(counts)), counts)
    rows = starts[corner] + np.arange(len(corner)) - (np.cumsum(counts) - counts)[corner]
    stride = int(bones.max()) + 1
    keys, slots = np.unique(corner // 3 * stride + bones[rows], return_inverse=True)
    sums = np.bincount(slots, amounts[rows] * shares[corner]).astype(float)
    kept = sums > 1e-4
    return keys[kept] // stride, keys[kept] % stride, sums[kept]
