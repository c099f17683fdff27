"""Keeps undo safe from the data-blocks that a refresh adds and removes between undo steps.

Undo reloads only what differs between two steps, and takes the rest to be unchanged. An armature that has
since been given a puppet would be left pointing at freed memory. With the Global Undo preference off, a
step is loaded whole, so it is turned off for the instant of such an undo.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

_KINDS = ("objects", "collections", "actions", "armatures", "meshes", "curves", "materials", "sounds")


@dataclass
class _State:
    strayed: bool = False  # the data-blocks are not those of any undo step
    before_step: int | None = None  # during an undo: the data-blocks that it found
    preferences_were_edited: bool = False


_state = _State()


def _blocks() -> int:
    return hash(frozenset(block.session_uid for kind in _KINDS for block in getattr(bpy.data, kind)))


@contextmanager
def outside_steps() -> Iterator[None]:
    """For changes that no undo step may follow."""
    before = _blocks()
    try:
        yield
    finally:
        _state.strayed |= _blocks() != before


def before_step(*_: Any) -> None:
    preferences = bpy.context.preferences
    if _state.strayed and preferences.edit.use_global_undo:
        _state.before_step, _state.preferences_were_edited = _blocks(), preferences.is_dirty
        preferences.edit.use_global_undo = False


def after_step(*_: Any) -> None:
    if _state.before_step is None:
        return
    preferences = bpy.context.preferences
    preferences.edit.use_global_undo = True
    preferences.is_dirty = _state.preferences_were_edited
    # A step within Edit Mode loads no data-blocks, and leaves the danger to a later one.
    _state.strayed, _state.before_step = _blocks() == _state.before_step, None
