"""Vector helpers for the rules, which work on plain tuples."""

import math

from ..model import Vector


def scaled(vector: Vector, factor: float) -> Vector:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


def moved(point: Vector, direction: Vector, distance: float) -> Vector:
    x, y, z = scaled(direction, distance)
    return point[0] + x, point[1] + y, point[2] + z


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def unit(vector: Vector | None) -> Vector | None:
    length = math.hypot(*vector) if vector else 0.0
    return (vector[0] / length, vector[1] / length, vector[2] / length) if vector and length else None
