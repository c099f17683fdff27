"""Keeps undo safe from the data-blocks that Deadweight adds and removes.

Blender's quick undo reloads only what differs between two steps, and that fails in two ways:

- It takes the rest to be unchanged. An armature that has been given a proxy since the last step would be
  left pointing at freed memory.
- Where it happens to read a data-block into the memory that another has left, it turns the first one's
  pointers to that other into pointers to itself. Every step from before a removal is open to this.

With the Global Undo preference off, a step is loaded whole. So once we have added or removed anything, it is
turned off for the instant of each undo, until a file is opened and the steps are forgotten.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

_KINDS = ("objects", "collections", "actions", "armatures", "meshes", "curves", "materials", "sounds")


@dataclass
class _State:
    needs_whole_steps: bool = False
    is_switched_off: bool = False
    preferences_were_edited: bool = False


_state = _State()


def _blocks() -> int:
    return hash(frozenset(block.session_uid for kind in _KINDS for block in getattr(bpy.data, kind)))


@contextmanager
def guarded() -> Iterator[None]:
    """Wrap work that may add or remove data-blocks, so that a later undo is safe."""
    before = _blocks()
    try:
        yield
    finally:
        _state.needs_whole_steps |= _blocks() != before


def forget_steps() -> None:
    _state.needs_whole_steps = False


def before_step(*_: Any) -> None:
    preferences = bpy.context.preferences
    if _state.needs_whole_steps and preferences.edit.use_global_undo:
        _state.is_switched_off, _state.preferences_were_edited = True, preferences.is_dirty
        preferences.edit.use_global_undo = False


def after_step(*_: Any) -> None:
    if _state.is_switched_off:
        preferences = bpy.context.preferences
        preferences.edit.use_global_undo, _state.is_switched_off = True, False
        preferences.is_dirty = _state.preferences_were_edited
