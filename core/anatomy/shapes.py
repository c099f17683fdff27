"""Fits collision shapes to points."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..math.transforms import CORNERS, basis, compose
from ..math.vectors import Array, norm, sphere_directions
from ..model import Shape

MOST_HULL_POINTS = 100
_PROBES = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(250)])
# A round part, such as a huge head, needs more probe directions, because it curves everywhere.
_FINE_PROBES = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(1200)])
_ROUND = 0.6  # A part is round if its shortest spread is above this share of its longest.
_WALLS = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(60)])
_BALL = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(20)])
_CELLS = (np.array(list(product(range(9), repeat=3))) + 0.5) / 9
_CHUNK = 4096
_BULKY = 64  # A part is bulky if its smallest dimension is this many times the tolerance.


@dataclass(frozen=True, eq=False)
class MassProperties:
    """A convex volume of even density."""

    centre: Array
    axes: Array  # principal, as columns, from the shortest to the longest
    volume: float


def _principal_axes(points: Array) -> tuple[Array, Array]:
    centred = points - points.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    return np.sqrt(np.maximum(variances, 0)), axes


def outline(points: Array) -> Array:
    """Return the points that stick out furthest in some direction. Only these affect a convex shape."""
    if len(points) <= len(_WALLS):
        return points
    if len(points) > _CHUNK:
        chunks = range(0, len(points), _CHUNK)
        return outline(np.concatenate([outline(points[start : start + _CHUNK]) for start in chunks]))
    # Probing a long limb as if it were round finds the points along its sides, not just its two ends.
    spreads, axes = _principal_axes(points)
    rounded = (points - points.mean(0)) @ axes / np.maximum(spreads, 0.05 * spreads[2] + 1e-12) ** 0.6
    probes = _FINE_PROBES if spreads[0] > _ROUND * spreads[2] else _PROBES
    return points[np.unique((probes @ rounded.T).argmax(1))]


def thickened(points: Array, least: float) -> Array:
    """Give flat points a minimum thickness, because a flat shape has no volume and falls through floors."""
    _, axes = _principal_axes(points)
    for axis in axes.T:
        lack = least - np.ptp(points @ axis)
        if lack > 0:
            points = np.concatenate([points + axis * lack / 2, points - axis * lack / 2])
    return points


def sausage(start: Array, end: Array, width: float, depth: float, across: Array, overlap: float) -> Array:
    """Return points on a rounded limb with these half-axes.

    It extends past its ends by `overlap` times its radius.
    """
    axes = basis(end - start, across)
    length = norm(end - start)
    radius = min(width, depth, 0.5 * length + 0.5 * min(width, depth))
    inset = min(radius * (1 - overlap), length / 2)
    local = _BALL * (radius, width, depth)
    local[:, 0] += np.where(_BALL[:, 0] > 0, length - inset, inset)
    ring = local[_BALL[:, 0] == 0] + (length - 2 * inset, 0, 0)
    return start + np.concatenate([local, ring]) @ axes.T


def measure_solid(points: Array) -> MassProperties:
    """Measure the points' convex hull on a grid, so that the mesh's density does not matter."""
    _, axes = _principal_axes(points)
    local = points @ axes
    low, extent = local.min(0), np.ptp(local, axis=0)
    walls = ((local - low) / extent @ _WALLS.T).max(0)
    inside = _CELLS[(walls >= _CELLS @ _WALLS.T).all(1)]
    samples = (low + inside * extent) @ axes.T if len(inside) > 8 else points
    volume = float(extent.prod()) * max(len(inside), 8) / len(_CELLS)
    return MassProperties(samples.mean(0), _principal_axes(samples)[1], volume)


def fit_shape(shape: Shape, solid: MassProperties, points: Array, tolerance: float) -> tuple[Array, Array]:
    """A body's frame, and its points in that frame."""
    local = (points - solid.centre) @ solid.axes
    if shape is Shape.HULL:
        return compose(solid.axes, solid.centre), _hull_points(local, tolerance)
    middle, half = (local.max(0) + local.min(0)) / 2, np.ptp(local, axis=0) / 2
    if shape is Shape.SPHERE:
        half[:] = half.max()
    elif shape is Shape.CAPSULE:
        half[:2] = half[:2].max()
        half[2] = half.max()
    return compose(solid.axes, solid.centre + solid.axes @ middle), CORNERS * half


def _hull_points(points: Array, tolerance: float) -> Array:
    """Choose a hull's vertices by repeatedly adding the point that lies furthest outside it."""
    is_bulky = np.ptp(points, axis=0).min() > _BULKY * tolerance
    heights = points @ (_FINE_PROBES if is_bulky else _PROBES).T
    furthest, support = heights.argmax(0), heights.max(0)
    shortfalls = support - heights
    chosen = list(dict.fromkeys(furthest[:6].tolist()))
    misses = shortfalls[chosen].min(0)
    while len(chosen) < MOST_HULL_POINTS:
        worst = misses.argmax()
        if misses[worst] <= (tolerance if len(chosen) >= 8 else 0):
            break
        chosen.append(furthest[worst])
        np.minimum(misses, shortfalls[chosen[-1]], out=misses)
    return points[chosen]
