"""The format version of stored data, and a count of its edits.

`addon/playback/migration.py` brings older data up to that version.
"""

from typing import Any

import bpy
from bpy.app import handlers

from ... import __version__
from ...core.errors import InputError

FORMAT_VERSION = 2
_edits = 0


def has_data(holder: Any) -> bool:
    """Merely reading `holder.deadweight` would add an empty group to the artist's object or bone."""
    return holder.is_property_set("deadweight")


def stored_version(holder: Any) -> int:
    """0 where nothing has been stored."""
    return holder.deadweight.version if has_data(holder) else 0


def is_newer(holder: Any) -> bool:
    return stored_version(holder) > FORMAT_VERSION


def newer_message(holder: Any) -> str:
    return f"{holder.name} was set up by a newer Deadweight, and is left untouched. Update the add-on."


def stamp(holder: Any) -> None:
    if not stored_version(holder) and holder.id_type == "SCENE":
        holder.deadweight.release = __version__
    if stored_version(holder) < FORMAT_VERSION:
        holder.deadweight.version = FORMAT_VERSION


def prepare_write(holder: Any) -> None:
    if is_newer(holder):
        raise InputError(newer_message(holder))
    stamp(holder)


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
