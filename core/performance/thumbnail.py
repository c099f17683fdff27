"""Draws a performance as a small picture: one figure at three moments, seen from the side of its fall."""

from collections.abc import Sequence

import numpy as np

from ..math.transforms import turned
from ..math.vectors import LEVEL, UP, Array, length, unit
from .record import Performance

SIZE = 128  # px
SPAN = 2.2  # m across the picture, at least
FLOOR = 0.12  # of the height
COLOURS = ((0.42, 0.45, 0.5), (0.82, 0.84, 0.88), (1.0, 0.55, 0.15))  # from the first moment to the last
OUTLINE = (0.1, 0.1, 0.1)

Moment = tuple[Performance, int]


def moments(performance: Performance) -> list[Moment]:
    """The reaction, half way down, and the end."""
    heights = performance.shoulders[: performance.row(performance.lands) + 1, 2]
    half = int(np.abs(heights - (0.6 * heights[0] + 0.4 * heights[-1])).argmin())
    half = half if len(heights) > 1 else len(performance.hips) // 2
    return [(performance, row) for row in (half // 2, half, -1)]


def thumbnail(shown: Sequence[Moment]) -> Array:
    """Return (SIZE, SIZE, 4) colours with straight alpha. The lowest row comes first."""
    ends = np.array([_limbs(*each) for each in shown])  # (moments, bodies, 2, 3)
    ends[..., 2] = np.maximum(ends[..., 2] - shown[0][0].level, 0.03)  # as the ground will hold it up
    along = unit((ends[-1, shown[-1][0].figure.head, 1] - ends[-1, 0, 0]) * LEVEL)
    along = along if along.any() else np.array([0.0, -1.0, 0.0])
    along = -along if along[1] > 0 else along  # so that every figure begins by facing right
    depth = np.cross(UP, along)
    view = np.array([unit(along + 0.35 * depth), UP])
    flat = ends @ view.T
    # The moments are drawn a little apart, in the direction of the fall.
    side = np.sign(flat[-1, ..., 0].mean() - flat[0, ..., 0].mean())
    flat[..., 0] += 0.2 * side * np.arange(len(shown))[:, None, None]
    low, high = flat[..., 0].min(), flat[..., 0].max()
    scale = SIZE / max(SPAN, high - low + 0.45, (flat[..., 1].max() + 0.22) / (1 - FLOOR))
    flat = (flat - ((low + high) / 2, 0)) * scale + (SIZE / 2, FLOOR * SIZE)
    picture = np.zeros((SIZE, SIZE, 4))
    _stroke(picture, np.array([[4, FLOOR * SIZE - 2], [SIZE - 4, FLOOR * SIZE - 2]]), 0.7, COLOURS[0])
    for (performance, _), lines, solid, colour in zip(shown, flat, ends, COLOURS[-len(shown) :], strict=True):
        radii = np.sort(np.ptp(performance.figure.points, axis=1))[:, :2].mean(1) * 0.45 * scale
        for body in range(len(lines)):
            _stroke(picture, lines[body], radii[body] + 1, OUTLINE)
        for body in np.argsort(-solid.mean(1) @ depth):
            _stroke(picture, lines[body], radii[body], colour)
    picture[..., :3] /= np.maximum(picture[..., 3:], 1e-6)
    return picture


def _limbs(performance: Performance, row: int) -> Array:
    """(bodies, 2, 3): each body as a line along its longest side, or as a point if it is round."""
    points = performance.figure.points
    sides = np.ptp(points, axis=1)
    halves = np.eye(3)[sides.argmax(1)] * (sides.max(1) - np.median(sides, axis=1))[:, None] * 0.6
    middles = (points.max(1) + points.min(1)) / 2
    lines = np.stack([middles - halves, middles + halves], axis=1)
    return performance.joints[row][:, None] + turned(performance.turns[row][:, None], lines)


def _stroke(picture: Array, line: Array, radius: float, colour: Sequence[float]) -> None:
    """Paint a line with round ends over a picture whose alpha is premultiplied."""
    box = np.clip([line.min(0) - radius - 1, line.max(0) + radius + 2], 0, SIZE).astype(int)
    (left, bottom), (right, top) = box
    offsets = np.stack(np.meshgrid(np.arange(left, right), np.arange(bottom, top)), axis=-1) + 0.5 - line[0]
    way = line[1] - line[0]
    shares = np.clip(offsets @ way / max(float(way @ way), 1e-9), 0, 1)
    cover = np.clip(radius + 0.5 - length(offsets - shares[..., None] * way), 0, 1)[..., None]
    patch = picture[bottom:top, left:right]
    patch += cover * ((*colour, 1.0) - patch)
