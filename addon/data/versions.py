"""The format version of stored data. `addon/playback/migration.py` brings older data up to it."""

from typing import Any

from ... import __version__
from ...core.errors import InputError

FORMAT_VERSION = 2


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
