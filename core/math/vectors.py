"""Vectors as numpy arrays."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
UP: Array = np.array([0.0, 0.0, 1.0])
LEVEL: Array = np.array([1.0, 1.0, 0.0])  # multiplying by this drops a vector's height
TINY = 1e-12
EARTH_GRAVITY = 9.81  # m/s²
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def length(vectors: Array) -> Array:
    """The length of each vector, for any leading dimensions."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def norm(vector: Array) -> float:
    """The length of one vector, as a plain number."""
    return math.sqrt(vector @ vector)


def unit(vectors: Array) -> Array:
    """The vectors at length 1. A zero vector stays zero."""
    if vectors.ndim == 1:
        return vectors / max(norm(vectors), TINY)
    return vectors / np.maximum(length(vectors), TINY)[..., None]


def as_tuple(vector: Array | Sequence[float]) -> tuple[float, float, float]:
    """The form in which settings and logged events hold a vector."""
    x, y, z = map(float, vector)
    return x, y, z


def cross(a: Array, b: Array) -> Array:
    """np.cross takes thirty times as long on a single pair, and three times on a track."""
    if a.ndim == b.ndim == 1:
        (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
        return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def reject(vector: Array, axis: Array) -> Array:
    """The part of `vector` that is perpendicular to the unit vector `axis`."""
    return vector - axis * (vector @ axis)


def angle_between(a: Array, b: Array) -> float:
    return math.atan2(norm(cross(a, b)), a @ b)


def distances(points: Array, point: Array) -> Array:
    return np.linalg.norm(points - point, axis=-1)


def segment_distances(point: Array, starts: Array, ends: Array) -> Array:
    spans = ends - starts
    along = ((point - starts) * spans).sum(-1) / np.maximum((spans * spans).sum(-1), TINY)
    return distances(starts + spans * np.clip(along, 0, 1)[..., None], point)


def diameter(points: Array) -> float:
    """Estimate the largest distance between any two of the points, in linear time."""
    far = points[distances(points, points.mean(0)).argmax()]
    return float(distances(points, far).max())


def sphere_directions(count: int) -> Array:
    """Evenly spread unit vectors, each with its opposite."""
    steps = np.arange(count // 2) + 0.5
    z, turn = steps / len(steps), steps * math.pi * (3 - math.sqrt(5))
    ring = np.sqrt(1 - z * z)
    half = np.stack([ring * np.cos(turn), ring * np.sin(turn), z], axis=1)
    return np.concatenate([half, -half])


@cache
def spiral_directions(count: int) -> Array:
    """Evenly spread unit vectors. Unlike `sphere_directions`, none is the opposite of another."""
    index = np.arange(count)
    height = 2 * (index + 0.5) / count - 1
    around, ring = index * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    return np.column_stack([ring * np.cos(around), ring * np.sin(around), height])
