"""Makes the takes of a fall, and stores which one is kept and which frames are locked."""

from .directing import fill_empty_locks, find_fall, keep_take, lock_fall, unlock_fall
from .trying import TakePreview, make_takes, trying_takes

__all__ = [
    "TakePreview",
    "fill_empty_locks",
    "find_fall",
    "keep_take",
    "lock_fall",
    "make_takes",
    "trying_takes",
    "unlock_fall",
]
