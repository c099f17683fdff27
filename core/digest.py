"""Recognises work that has already been done, by a fingerprint of its inputs."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

Result = TypeVar("Result")
_memos: list[OrderedDict[Hashable, Any]] = []


def digest(value: object) -> str:
    """A fingerprint of nested records, sequences and arrays."""
    result = hashlib.sha256()

    def add(item: Any) -> None:
        if isinstance(item, (list, tuple)) and item and not isinstance(item[0], str):
            for member in item:
                add(member)
        elif isinstance(item, np.ndarray):
            result.update(repr(item.shape).encode() + item.tobytes())
        elif (names := _field_names(item.__class__)) is not None:
            for name in names:
                add(getattr(item, name))
        else:
            result.update(repr(item).encode())

    add(value)
    return result.hexdigest()


@cache
def _field_names(kind: type) -> list[str] | None:
    return [each.name for each in fields(kind)] if is_dataclass(kind) else None


class Memo(Generic[Result]):
    """Keeps the latest results of a pure function in memory, since each edit works the whole shot out again.

    A key must stand for all of the inputs, and nobody may change a result.
    """

    def __init__(self, most: int) -> None:
        self._most, self._results = most, OrderedDict[Hashable, Result]()
        _memos.append(self._results)

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._results:
            self._results[key] = compute()
            if len(self._results) > self._most:
                self._results.popitem(last=False)
        self._results.move_to_end(key)
        return self._results[key]


def clear_memos() -> None:
    for results in _memos:
        results.clear()
