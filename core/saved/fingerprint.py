"""Recognises the artist's inputs again, even where another machine has rounded their numbers differently.

Fields are known by name and are left out while they have their default, so a later release can add settings
without losing the falls that were saved before. Renaming a field of an input record does lose them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from enum import Enum
from functools import lru_cache
from typing import Any

import numpy as np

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
        words: list[str] = []
        numbers: list[float] = []
        series: list[Array] = []
        for leaf, is_per_frame in _leaves(inputs):
            if is_per_frame:
                words.append(repr(leaf.shape[1:]))
                # Frame lengths are small numbers, in which a small change matters.
                series.append(sums(leaf.reshape(len(leaf), -1)) * (100 if leaf.ndim == 1 else 1))
            elif isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f":
                words.append(repr(leaf.shape))
                numbers += sums(leaf.ravel()).tolist()
            elif isinstance(leaf, float):
                numbers.append(100 * np.arctan(leaf) + np.log1p(min(abs(leaf), 1e30)))
            else:
                words.append(repr(leaf.tolist() if isinstance(leaf, np.ndarray | np.generic) else leaf))
        frames = np.arange(max(map(len, series), default=1))
        per_frame = np.concatenate([np.zeros((len(frames), 0)), *(on_frame(s, frames) for s in series)], 1)
        return cls(hashlib.sha256(" ".join(words).encode()).hexdigest(), np.array(numbers), per_frame)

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
    return np.clip(values, -1e6, 1e6) @ _weights(values.shape[-1])


def _is_default(value: object, field: Field[Any]) -> bool:
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return type(value) is type(default) and not isinstance(value, np.ndarray) and bool(value == default)


def _leaves(item: Any) -> Iterator[tuple[Any, bool]]:
    """Each plain value, and whether it has a row per frame."""
    if is_dataclass(item):
        for field in sorted(fields(item), key=lambda field: field.name):
            value = getattr(item, field.name)
            if not (field.metadata.get("derived") or _is_default(value, field)):
                yield field.name, False
                yield from [(value, True)] if field.metadata.get("per_frame") else _leaves(value)
    elif isinstance(item, list | tuple):
        yield len(item), False
        for member in item:
            yield from _leaves(member)
    else:
        yield item.value if isinstance(item, Enum) else item, False
