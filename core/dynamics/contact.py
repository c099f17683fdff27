"""Cheap tests of which bodies overlap or are about to touch."""

from functools import reduce

import numpy as np

from ..math.transforms import moved, transposed, turned
from ..math.vectors import Array, Mask, length, spiral_directions, unit
from .articulation import Articulation

CONTACT_GAP = 0.02  # m
DIRECTIONS = 64
REFINEMENTS = (0.3, 0.12, 0.04, 0.015)  # radians


def overlap(first: Array, second: Array, least: float = -np.inf) -> Array:
    """How deep pairs of hulls, each (pairs, points, 3), overlap in metres; negative where they are apart.

    Where that is under `least`, the figure is only known to be so too.
    """
    best, found = np.zeros((len(first), 3)), np.full(len(first), np.inf)
    for spread in (1.0, *REFINEMENTS):
        if not len(pairs := np.flatnonzero(found >= least)):
            break
        tried = unit(best[pairs, None] + spread * spiral_directions(DIRECTIONS))
        depths = (first[pairs] @ transposed(tried)).max(1) - (second[pairs] @ transposed(tried)).min(1)
        best[pairs], found[pairs] = tried[np.arange(len(pairs)), depths.argmin(1)], depths.min(1)
    return found


def gaps_to(hulls: Array, points: Array) -> Array:
    """(..., hulls): about how far each point is outside each hull; negative inside it."""
    ways = spiral_directions(2 * DIRECTIONS).T
    along = points @ ways
    return np.stack([(along - reach).max(-1) for reach in (hulls @ ways).max(1)], axis=-1)


def boxes(articulation: Articulation, poses: Array) -> Array:
    """(..., bodies, 2, 3): the low and high corner of a box around each body."""
    middle, half = articulation.local_boxes
    reach, centres = turned(np.abs(poses[..., :3, :3]), half), moved(poses, middle)
    return np.stack([centres - reach, centres + reach], axis=-2)


def touching(first: Array, second: Array, gap: float | Array = 0.0) -> Mask:
    """(..., m, n): which of m boxes come within `gap` of which of n others."""
    low = first[..., :, None, 0, :] - second[..., None, :, 1, :]
    high = second[..., None, :, 0, :] - first[..., :, None, 1, :]
    gaps = np.maximum(low, high)
    return np.asarray(reduce(np.maximum, np.moveaxis(gaps, -1, 0)) <= gap)  # `max` is slow on a short axis


def envelope(all_boxes: Array) -> Array:
    """(1, 2, 3): one box around them all."""
    corners = np.ascontiguousarray(all_boxes.reshape(-1, 3).T)  # numpy reduces rows much faster
    return np.array([[corners.min(1), corners.max(1)]])


def speeds(articulation: Articulation, before: Array, after: Array, seconds: float) -> Array:
    """The most that any point of each body has moved, per second."""
    change = after - before
    turn = np.sqrt((change[..., :3, :3] ** 2).sum((-1, -2)) / 2)
    return (length(change[..., :3, 3]) + turn * articulation.radii) / seconds


def swept_boxes(articulation: Articulation, track: Array) -> Array:
    """(frames, bodies, 2, 3): the box that each body sweeps on its way from each frame to the next."""
    now = boxes(articulation, track)
    following = np.concatenate([now[1:], now[-1:]])
    return np.stack([np.minimum(now, following)[..., 0, :], np.maximum(now, following)[..., 1, :]], axis=-2)


def meet(first: Array, second: Array) -> bool:
    """Whether two tracks of boxes ever touch. Each stays where it is after its last frame."""
    if not touching(envelope(first), envelope(second), CONTACT_GAP).any():
        return False
    steps = np.arange(max(len(first), len(second)))
    pair = first[np.minimum(steps, len(first) - 1)], second[np.minimum(steps, len(second) - 1)]
    return bool(touching(*pair, CONTACT_GAP).any())
