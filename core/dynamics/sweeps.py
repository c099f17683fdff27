"""Finds where a moving surface meets the parts of a body between two frames, however fast or thin it is."""

from collections.abc import Callable

import numpy as np

from ..math.vectors import Array, length, norm
from .articulation import Articulation

TOUCH = 0.015  # m: physics keeps bodies almost this far apart
BALLS = 4  # in each part
MOST_STEPS = 40
FORCE_PATH = (
    6.0  # times the mass of a part and all beyond it: the most that can strike or be struck through it
)


def balls(articulation: Articulation) -> tuple[Array, Array]:
    """A row of balls along each part: their centres in it, (bodies, BALLS, 3), and their radius."""
    middles, halves = articulation.local_boxes
    radii = np.sort(halves, 1)[:, :2].mean(1)
    reaches = np.eye(3)[halves.argmax(1)] * (halves.max(1) - radii)[:, None]
    return middles[:, None] + np.linspace(-1, 1, BALLS)[:, None] * reaches[:, None], radii


def bearing_masses(articulation: Articulation) -> Array:
    """For each part, the most mass that takes part in a blow there. A hand gives way, and a chest cannot."""
    if articulation.assembled is not None:
        return articulation.masses
    beyond = articulation.masses.copy()
    for joint in reversed(articulation.joints):
        beyond[joint.parent] += beyond[joint.child]
    return np.minimum(FORCE_PATH * beyond, articulation.masses.sum())


def first_touch(
    nearest: Callable[[Array], Array | None], start: Array, end: Array, radius: float
) -> tuple[Array, Array] | None:
    """The centre of a ball as it first touches a surface on its way, and the point that it touches.

    It advances by its distance from the surface, so it cannot pass through.
    """
    share, way = 0.0, max(norm(end - start), 1e-9)
    for _ in range(MOST_STEPS):
        centre = start + share * (end - start)
        if (point := nearest(centre)) is None:
            return None
        gap = float(length(centre - point)) - radius
        if gap < TOUCH:
            return centre, point
        if share == 1:
            return None
        share = min(share + max(gap, radius / 2) / way, 1.0)
    return None
