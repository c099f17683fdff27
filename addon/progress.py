"""Lets whoever started long work watch it and stop it, without that work knowing who."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_watchers: list[Callable[[], None]] = []


def checkpoint() -> None:
    """Called often by long work, at points where an exception leaves nothing half done."""
    for watcher in _watchers:
        watcher()


@contextmanager
def watched(watcher: Callable[[], None]) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
