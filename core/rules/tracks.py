"""Values over time, stored so that any time is read without a replay."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Generic, TypeVar

from .clock import TOLERANCE

T = TypeVar("T")

MOST_STEPS = 1e308
"""Caps a count of steps where dividing by a vanishing interval or amount would overflow."""


class Track(Generic[T]):
    """A series of records, each of which applies from its own time until the next record's time."""

    def __init__(self, first: T) -> None:
        self._times = [-math.inf]
        self._records = [first]

    @property
    def last(self) -> T:
        return self._records[-1]

    def put(self, time: float, record: T) -> None:
        if time == self._times[-1]:
            self._records[-1] = record
        else:
            self._times.append(time)
            self._records.append(record)

    def at(self, time: float) -> T:
        return self._records[bisect_right(self._times, time + TOLERANCE) - 1]


@dataclass(frozen=True, slots=True)
class Ramp:
    """How an attribute changes from `time` on.

    Without an `interval`, it changes by `rate` per second. With one, it changes by `rate` at `time` and again
    after each interval. Any number of such steps is stored as one segment.
    """

    time: float
    value: float
    min: float
    max: float
    rate: float = 0.0
    interval: float = 0.0

    def steps_by(self, time: float) -> int:
        slack = min(TOLERANCE, self.interval / 2)
        return max(0, math.floor(min((time - self.time + slack) / self.interval, MOST_STEPS)) + 1)

    def value_at(self, time: float) -> float:
        if not self.rate:
            return self.value
        progress = self.steps_by(time) if self.interval else max(0.0, time - self.time)
        return clamp(self.value + self.rate * progress, self.min, self.max)


def clamp(value: float, low: float, high: float) -> float:
    """Clamp the value, and snap it to a limit that is within rounding error.

    Ten hits of 0.1 then empty a value of 1.
    """
    slack = rounding_error(low, high)
    return float(low if value <= low + slack else high if value >= high - slack else value)


def rounding_error(low: float, high: float) -> float:
    return (high - low) * 1e-13
