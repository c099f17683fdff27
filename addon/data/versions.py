"""The format version of stored data, and the steps from each to the next."""

from collections.abc import Callable
from typing import Any

import bpy

from ...core.errors import InputError

FORMAT_VERSION = 1

MIGRATIONS: dict[int, Callable[[Any], None]] = {}
"""By the version that a step starts from. It is given the object or scene, and changes it in place."""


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
    if not stored_version(holder):
        holder.deadweight.version = FORMAT_VERSION


def migrate(holder: Any) -> None:
    while 0 < (version := stored_version(holder)) < FORMAT_VERSION:
        MIGRATIONS[version](holder)
        holder.deadweight.version = version + 1


def migrate_file() -> None:
    for holder in (*bpy.data.scenes, *bpy.data.objects):
        migrate(holder)


def prepare_write(holder: Any) -> None:
    if is_newer(holder):
        raise InputError(newer_message(holder))
    migrate(holder)
    stamp(holder)
