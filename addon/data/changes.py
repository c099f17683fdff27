"""Tells cheaply whether any setting may have changed."""

from typing import Any

import bpy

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
