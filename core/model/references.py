"""Finds and replaces the names of objects and actions within a record."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from .declare import Form, Kind, Record, Refers, Setting, declared

R = TypeVar("R", bound=Record)
Rename = Callable[[str, str], str]
"""Given a key's path within the record and the name that it holds, returns the name to use."""


def renamed(record: R, refers: Refers, rename: Rename, path: str = "") -> R:
    """A copy in which each stored name of that kind has been passed through `rename`."""

    def convert(setting: Setting, value: Any, where: str) -> Any:
        if setting.kind is Kind.RECORD:
            return renamed(value, refers, rename, f"{where}.")
        return rename(where, value) if value else value

    changed: dict[str, Any] = {}
    for setting in declared(type(record)):
        value, where = getattr(record, setting.name), path + setting.key
        if not (value and setting.stored and (setting.kind is Kind.RECORD or setting.refers is refers)):
            continue
        if setting.form is Form.SINGLE:
            changed[setting.name] = convert(setting, value, where)
        elif setting.form is Form.LIST:
            changed[setting.name] = tuple(convert(setting, item, where) for item in value)
        else:
            changed[setting.name] = {
                key: convert(setting, item, f"{where}.{key}") for key, item in value.items()
            }
    return replace(record, **changed) if changed else record
