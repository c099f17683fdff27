"""Gives each name in a scenario one encoding, so that the rules can compare names as plain strings."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import InputError
from ..names import normalized
from . import limits


def with_one_spelling(table: Any) -> Any:
    """Where names differ only in how their accents are encoded, use the spelling of the definition."""
    found = sorted(_accented_texts(table, "", 0), key=lambda each: not each[1])
    spellings: dict[str, str] = {}
    for text, _ in found:
        spellings.setdefault(normalized(text), text)
    changes = {text: chosen for text, _ in found if (chosen := spellings[normalized(text)]) != text}
    return _respelled(table, changes, 0) if changes else table


def _accented_texts(value: Any, key: object, depth: int) -> Iterator[tuple[str, bool]]:
    """Yield each text that is not ASCII, and whether it defines a name, as a table's key or `name` does."""
    if isinstance(value, str):
        if not value.isascii():
            yield value, key == "name"
    elif depth < limits.NESTING and isinstance(value, Mapping):
        for name, item in value.items():
            if isinstance(name, str) and not name.isascii():
                yield name, True
            yield from _accented_texts(item, name, depth + 1)
    elif depth < limits.NESTING and isinstance(value, list | tuple):
        for item in value:
            yield from _accented_texts(item, key, depth + 1)


def _respelled(value: Any, changes: Mapping[str, str], depth: int) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if depth < limits.NESTING and isinstance(value, list | tuple):
        return [_respelled(item, changes, depth + 1) for item in value]
    if depth < limits.NESTING and isinstance(value, Mapping):
        table = {}
        for key, item in value.items():
            name = changes.get(key, key)
            if name in table:
                raise InputError(f"the key {name!r} is given twice in one table. Keep one of them.")
            table[name] = _respelled(item, changes, depth + 1)
        return table
    return value
