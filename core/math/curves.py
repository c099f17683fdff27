"""Curves through keys, and filters and resampling along the first axis of a track."""

import numpy as np

from .transforms import blend
from .vectors import Array, Mask

SAME_TIME = 1e-6  # of a step


def through(times: Array, keys: Array, at: Array, stops: Mask | None = None, start: float = 0.0) -> Array:
    """A cubic curve through keys, (keys, n), that never overshoots them.

    It arrives at full speed at the keys that `stops` marks, and stops dead. `start` is its speed at the first
    key, as a share of the mean speed to the second.
    """
    if len(keys) == 1:
        return np.repeat(keys, len(at), 0)
    widths = np.diff(times)[:, None]
    means = np.diff(keys, axis=0) / widths
    before, after = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    products = np.maximum(means[:-1] * means[1:], 0)
    divisors = np.where(products > 0, before * means[1:] + after * means[:-1], 1.0)
    slopes = np.concatenate([start * means[:1], (before + after) * products / divisors, 0 * means[:1]])
    is_stop = (np.zeros(len(keys), bool) if stops is None else stops)[:, None]
    leaving = np.where(is_stop, 0.0, slopes)[:-1]
    arriving = np.where(is_stop[1:], 2 * means - leaving, slopes[1:])
    at = np.clip(at, times[0], times[-1])
    row = np.clip(np.searchsorted(times, at, "right") - 1, 0, len(times) - 2)
    share = (at - times[row])[:, None] / widths[row]
    eased = keys[row] + share * share * (3 - 2 * share) * (keys[row + 1] - keys[row])
    bulge = (1 - share) * leaving[row] - share * arriving[row]
    return np.asarray(eased + widths[row] * share * (1 - share) * bulge)


def _filtered(track: Array, kernel: Array, before: int) -> Array:
    rows = np.arange(-before, len(track) + len(kernel) - 1 - before)
    padded, weights = track.reshape(len(track), -1).take(rows, 0, mode="clip"), kernel / kernel.sum()
    return np.array([np.convolve(column, weights, "valid") for column in padded.T]).T.reshape(track.shape)


def smoothed(track: Array, samples: float) -> Array:
    """Averaged over so many samples to each side."""
    width = max(round(samples), 1)
    return _filtered(track, np.hanning(2 * width + 3)[1:-1], width)


def covering(values: Array, samples: float) -> Array:
    """A smooth curve that is nowhere below the values."""
    width = max(round(samples), 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, width, "edge"), 2 * width + 1)
    return smoothed(windows.max(1), width)


def sprung(track: Array, frequency: float, damping: float) -> Array:
    """What follows the track on a spring: it lags, and overshoots. The frequency is in rad per sample."""
    steps = np.arange(int(5 / (frequency * damping)) + 2) * frequency
    kernel = np.exp(-damping * steps) * np.sin(np.sqrt(1 - damping**2) * steps)
    return _filtered(track, kernel, len(kernel) - 1)


def resampled(track: Array, times: Array, wanted: Array) -> Array:
    """The poses at the wanted times, from a track that has poses at `times`. It stays at its last."""
    places = np.interp(wanted, times[: len(track)], np.arange(min(len(track), len(times))))
    rows = np.floor(places + SAME_TIME).astype(int)
    result = track[rows]
    between = np.flatnonzero(places - rows > SAME_TIME)
    if len(between):
        shares = (places - rows)[between, None, None]
        result[between] = blend(track[rows[between]], track[rows[between] + 1], shares)
    return result
