"""Small vector helpers."""

import math

import numpy as np

from .skeleton import Array

TINY = 1e-12


def norm(vector: Array) -> float:
    return math.sqrt(vector @ vector)


def unit(vector: Array) -> Array:
    """The vector's direction, or zero if it has none."""
    return vector / max(norm(vector), TINY)


def cross(a: Array, b: Array) -> Array:
    # np.cross takes thirty times as long on a single pair.
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def reject(vector: Array, axis: Array) -> Array:
    """The part of `vector` that is perpendicular to the unit vector `axis`."""
    return vector - axis * (vector @ axis)


def angle_between(a: Array, b: Array) -> float:
    return math.atan2(norm(cross(a, b)), a @ b)


def basis(x: Array, *wanted_y: Array) -> Array:
    """Return a rotation whose first column is along `x`.

    Its second column is nearest to the first of `wanted_y` that is not almost parallel to `x`.
    """
    x = unit(x) if norm(x) > TINY else np.array([0.0, 0.0, 1.0])
    across = (reject(unit(wish), x) for wish in (*wanted_y, *np.eye(3)))
    y = unit(next(candidate for candidate in across if norm(candidate) > 0.2))
    return np.array([x, y, cross(x, y)]).T


def rotation(axis: Array, angle: float) -> Array:
    x, y, z = unit(axis)
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + math.sin(angle) * skew + (1 - math.cos(angle)) * skew @ skew


def swing(start: Array, end: Array, half_turn_axis: Array) -> Array:
    """Return the shortest rotation from one direction to another.

    If they are nearly opposite, turn about `half_turn_axis` first.
    """
    angle = angle_between(start, end)
    if angle > 2.5:
        return swing(-start, end, half_turn_axis) @ rotation(half_turn_axis, math.pi)
    return rotation(cross(start, end), angle)


def rigid(turn: Array, origin: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, origin
    return matrix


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
