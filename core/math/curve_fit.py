"""Fits Bezier curves with few keys to values that are known on every frame."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .vectors import Array, Mask

STIFFNESS = 1e-3  # how firmly a key keeps the values' own slope, where too few frames decide it
BETWEEN = 0.3  # the weight of the points halfway between frames, which keep a curve from swinging wide


@dataclass(frozen=True, eq=False)
class FittedCurves:
    """Curves that share their keys. Each handle reaches a third of the way to the next key."""

    rows: NDArray[np.int_]  # the frames that have keys, as indices
    slopes: Array  # (keys, curves), per frame
    values: Array  # (frames, curves): what the curves give


def fit_curves(
    frames: Array, values: Array, required: Mask, excess: Callable[[Array], Array]
) -> FittedCurves:
    """Use as few keys as is practical. They lie on the values, and include the `required` frames.

    `excess` is given a fit's values, and returns how far each frame is over its allowed error.
    """
    still = np.concatenate([[False], (values[1:] == values[:-1]).all(1), [False]])
    # A hold stays dead still, so that a body at rest does not drift within the tolerance.
    held = np.convolve(still[1:] & still[:-1], np.ones(3), "full")[1:-1] > 0
    keyed = required | (held & (still[1:] != still[:-1]))
    keyed[[0, -1]] = True
    fixed = keyed.copy()

    def attempt() -> tuple[FittedCurves, Array]:
        fitted = _fit(frames, values, np.flatnonzero(keyed), held)
        return fitted, np.where(keyed, 0.0, excess(fitted.values))

    fitted, over = attempt()
    while over.max() > 0:
        for start, end in pairwise(fitted.rows):
            keyed[start + over[start:end].argmax()] = True
        fitted, over = attempt()
    # Later keys often make an earlier one needless.
    for row in np.flatnonzero(keyed & ~fixed):
        keyed[row] = False
        fewer, over = attempt()
        keyed[row] = over.max() > 0
        fitted = fitted if keyed[row] else fewer
    return fitted


def _fit(frames: Array, values: Array, rows: NDArray[np.int_], held: Mask) -> FittedCurves:
    """Choose the slopes at these keys by least squares. They are level within a hold."""
    count, shares = len(frames), np.repeat([1.0, BETWEEN], [len(frames), len(frames) - 1])[:, None]
    times, wanted = (np.concatenate([each, (each[1:] + each[:-1]) / 2]) for each in (frames, values))
    everywhere = np.arange(len(times))
    left = np.minimum(np.searchsorted(frames[rows], times, "right") - 1, len(rows) - 2)
    span = np.diff(frames[rows])[left]
    t = (times - frames[rows[left]]) / span
    level = values[rows[left]] + np.diff(values[rows], axis=0)[left] * (t * t * (3 - 2 * t))[:, None]
    weights = np.zeros((len(times), len(rows)))
    weights[everywhere, left], weights[everywhere, left + 1] = span * t * (1 - t) ** 2, span * t * t * (t - 1)
    weights[:, held[rows]] = 0
    own = _gentler_slopes(frames, values)[rows] * ~held[rows, None]
    normal = weights.T @ (shares * weights) + STIFFNESS * np.eye(len(rows))
    slopes = np.linalg.solve(normal, weights.T @ (shares * (wanted - level)) + STIFFNESS * own)
    return FittedCurves(rows, slopes, (level + weights @ slopes)[:count])


def _gentler_slopes(frames: Array, values: Array) -> Array:
    """On each frame, the lesser of the slopes to its two neighbours, so that a cut causes no overshoot."""
    steps = np.diff(values, axis=0) / np.diff(frames)[:, None]
    before, after = np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]])
    return np.where(np.abs(before) < np.abs(after), before, after) * (before * after > 0)
