"""Tells cheaply whether any setting may have changed."""

from typing import Any

import bpy
from bpy.app import handlers

_edits = 0


def touch() -> None:
    """Note an edit. Blender reports none for adding, removing or moving a list's items, so call this then."""
    global _edits
    _edits += 1


def edit_count() -> int:
    return _edits


def revision() -> int:
    """A number that differs after any edit of our properties, an undo, or loading a file."""
    scenes: Any = bpy.data.scenes
    lengths = (len(scene.deadweight.events) for scene in scenes if scene.is_property_set("deadweight"))
    return hash((_edits, *filter(None, lengths)))


@handlers.persistent  # type: ignore[untyped-decorator]
def _after_reload(*_arguments: Any) -> None:
    touch()


_RELOADS: tuple[Any, ...] = (handlers.load_post, handlers.undo_post, handlers.redo_post)


def watch_reloads() -> None:
    """Count each load, undo and redo as an edit."""
    for callbacks in _RELOADS:
        callbacks.append(_after_reload)
    touch()


def stop_watching_reloads() -> None:
    for callbacks in _RELOADS:
        if _after_reload in callbacks:
            callbacks.remove(_after_reload)
