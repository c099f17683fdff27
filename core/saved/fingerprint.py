"""Recognises the artist's inputs again, even where another machine has rounded their numbers differently."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.job import on_frame
from ..math.vectors import Array

ROUNDING = 2e-4  # what another processor or Blender version may change in a sum; any real edit is more


@dataclass(frozen=True, eq=False)
class Fingerprint:
    form: str  # a hash of all that is not a real number
    numbers: Array
    per_frame: Array  # (frames, n): sums of the inputs that change from frame to frame

    @classmethod
    def of(cls, inputs: object) -> "Fingerprint":
        parts = _Parts()
        parts.add(inputs)
        words, numbers, series = parts.words, parts.numbers, parts.series
        frames = np.arange(max(map(len, series), default=1))
        per_frame = np.concatenate([np.zeros((len(frames), 0)), *(on_frame(s, frames) for s in series)], 1)
        return cls(hashlib.sha256(" ".join(words).encode()).hexdigest(), np.array(numbers), per_frame)

    @cached_property
    def _mean(self) -> float:
        return float(self.numbers.sum(dtype=float)) / max(self.numbers.size, 1)

    def may_equal(self, other: "Fingerprint") -> bool:
        """A quick test, which passes wherever the difference is within `ROUNDING`."""
        return abs(self._mean - other._mean) < ROUNDING

    def difference(self, other: "Fingerprint", frames: int) -> float:
        """The most that a number differs within so many frames; infinite where the forms differ."""
        if (self.form, self.numbers.shape) != (other.form, other.numbers.shape):
            return np.inf
        rows = np.arange(min(frames + 1, max(len(self.per_frame), len(other.per_frame))))
        changing = on_frame(self.per_frame, rows) - on_frame(other.per_frame, rows)
        return float(
            max(np.abs(self.numbers - other.numbers).max(initial=0), np.abs(changing).max(initial=0))
        )


@lru_cache(maxsize=256)
def _weights(count: int) -> Array:
    turns = np.arange(count) * 2.399963
    return np.column_stack([np.cos(turns), np.sin(turns)])


def sums(values: Array) -> Array:
    """Two weighted sums along the last axis. Every value weighs something in at least one of them."""
    return np.minimum(np.maximum(values, -1e6), 1e6) @ _weights(values.shape[-1])


@lru_cache(maxsize=4096, typed=True)
def _squashed(number: float) -> float:
    return float(100 * np.arctan(number) + np.log1p(min(abs(number), 1e30)))


@cache
def _fields_of(record_type: type) -> tuple[tuple[str, bool], ...]:
    """The name of each field that counts, and whether it has a row per frame."""
    counted = (field for field in fields(record_type) if not field.metadata.get("derived"))
    return tuple((field.name, bool(field.metadata.get("per_frame"))) for field in counted)


class _Parts:
    """Sorts the plain values of nested records into words, real numbers and rows per frame."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.numbers: list[float] = []
        self.series: list[Array] = []

    def add(self, item: Any) -> None:
        kind = type(item)
        if kind is tuple or kind is list:
            self._add_members(item)
        elif isinstance(item, np.ndarray) and item.dtype.kind == "f":
            self.words.append(repr(item.shape))
            self.numbers += sums(item.ravel()).tolist()
        elif kind is Articulation:
            words, numbers = _articulation_parts(item)
            self.words += words
            self.numbers += numbers
        elif is_dataclass(item):
            self.add_record(item)
        elif isinstance(item, list | tuple):
            self._add_members(item)
        else:
            value = item.value if isinstance(item, Enum) else item
            if isinstance(value, float):
                self.numbers.append(_squashed(value))
            else:
                self.words.append(
                    repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
                )

    def _add_members(self, members: Any) -> None:
        self.words.append(repr(len(members)))
        for member in members:
            # Most values are the names and numbers of settings, which take this short way.
            kind = type(member)
            if kind is str or kind is bool:
                self.words.append(repr(member))
            elif kind is float:
                self.numbers.append(_squashed(member))
            else:
                self.add(member)

    def add_record(self, record: Any) -> None:
        kind: type = type(record)
        for name, is_per_frame in _fields_of(kind):
            value = getattr(record, name)
            if is_per_frame and value is not None:
                self.words.append(repr(value.shape[1:]))
                # Frame lengths are small numbers, in which a small change matters.
                self.series.append(sums(value.reshape(len(value), -1)) * (100 if value.ndim == 1 else 1))
            else:
                self.add(value)


@lru_cache(maxsize=64)
def _articulation_parts(articulation: Articulation) -> tuple[list[str], list[float]]:
    """An articulation is most of a job, and each later push of it is another job."""
    parts = _Parts()
    parts.add_record(articulation)
    return parts.words, parts.numbers
