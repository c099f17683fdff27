"""Converts plain tables to records. The `check` module checks their ranges and references."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, suggest
from ..model import EVENT_TYPES, HEALTH, SCENARIO_VERSION, Attribute, Event, Owner, Scenario
from ..model.declare import Form, Kind, Record, Setting, declared
from ..names import matching_path, normalized
from . import limits
from .check import at_item, at_key, check_count, check_scenario, check_value, refuse


def parse_scenario(table: Mapping[str, Any], base_dir: str | os.PathLike[str] = ".") -> Scenario:
    """Build and check a scenario from parsed TOML or JSON. Its paths are relative to `base_dir`."""
    if isinstance(table, Mapping):
        # The version is checked first, or a newer format would be refused for a key that it added.
        version = table.get("version")
        if isinstance(version, int | float) and version > SCENARIO_VERSION:
            raise refuse("version", f"{version} is newer than {SCENARIO_VERSION}. Update Deadweight.")
        table = {key: value for key, value in table.items() if key != "$schema"}
    scenario: Scenario = _record(Scenario, with_one_spelling(table), "", Path(base_dir).absolute())
    check_scenario(scenario)
    length = scenario.frames[1] - scenario.frames[0] + 1 if scenario.frames else 0
    if length * len(scenario.owners) > limits.OWNER_FRAMES:
        raise refuse(
            "frames",
            f"{length:,} frames of {len(scenario.owners):,} characters and props are over the limit of "
            f"{limits.OWNER_FRAMES:,} in all. Shorten the range, or split the scenario.",
        )
    return scenario


def parse_event(table: Mapping[str, Any]) -> Event:
    event: Event = _record(Event, table, "event", Path())
    return event


def _record(record_type: type[Record], table: Any, where: str, base: Path) -> Any:
    if record_type.shorthand and not isinstance(table, Mapping):
        table = {record_type.shorthand: table}
    _need_table(table, where)
    if record_type is Event:
        record_type = _event_type(table, where)
        table = {key: value for key, value in table.items() if key != "type"}
    settings = {setting.key: setting for setting in declared(record_type)}
    values = {}
    for key, value in table.items():
        if key not in settings:
            raise refuse(at_key(where, key), f"is not a known key. {suggest(key, settings)}")
        values[settings[key].name] = _field(settings[key], value, at_key(where, key), base)
    for setting in settings.values():
        if setting.required and setting.name not in values:
            raise refuse(at_key(where, setting.key), f"is missing. Add it. {setting.description}.")
    record = record_type(**values)
    if isinstance(record, Owner):
        return replace(record, attributes={HEALTH: Attribute(), **record.attributes})
    return record


def _event_type(table: Mapping[str, Any], where: str) -> type[Event]:
    name = table.get("type")
    if not isinstance(name, str) or name not in EVENT_TYPES:
        cause = f"{name!r:.80} is not an event type" if "type" in table else "is missing"
        raise refuse(at_key(where, "type"), f"{cause}. {suggest(str(name or ''), EVENT_TYPES)}")
    return EVENT_TYPES[name]


def _need_table(table: Any, where: str) -> None:
    if not isinstance(table, Mapping) or not all(isinstance(key, str) for key in table):
        raise refuse(where, f"must be a table of keys and values, not {table!r:.60}.")


def _field(setting: Setting, value: Any, where: str, base: Path) -> Any:
    if value is None and setting.optional:
        return None
    if setting.form is Form.SINGLE:
        return _item(setting, value, where, base)
    if setting.form is Form.NAMED:
        _need_table(value, where)
        check_count(setting, len(value), where)
        return {key: _item(setting, item, at_key(where, key), base) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        fix = f"In TOML, write [[{setting.key}]]." if setting.kind is Kind.RECORD else "Put it in [ ]."
        raise refuse(where, f"must be a list. {fix}")
    check_count(setting, len(value), where)
    return tuple(
        _item(setting, item, at_item(where, index, _name_of(item)), base) for index, item in enumerate(value)
    )


def _name_of(item: Any) -> Any:
    return item.get("name") or item.get("type") if isinstance(item, Mapping) else ""


def _item(setting: Setting, value: Any, where: str, base: Path) -> Any:
    kind = setting.kind
    if kind is Kind.RECORD:
        return _record(setting.type, value, where, base)
    if kind is Kind.CHOICE:
        choices = {member.value: member for member in setting.type}
        if not isinstance(value, str) or value not in choices:
            raise refuse(where, f"{value!r:.80} is not a choice. {suggest(str(value), choices)}")
        return choices[value]
    check_value(setting, value, where)
    if kind is Kind.FILE:
        if not value and not setting.optional:
            raise refuse(where, "is empty. Give a file's path.")
        return _path(str(value), base) if value else None
    if kind in (Kind.VECTOR, Kind.RANGE):
        return tuple(map(float, value))
    if kind is Kind.FRAME_RANGE:
        return tuple(map(int, value))
    return setting.type(value)


def _path(text: str, base: Path) -> Path:
    return matching_path(base / text.replace("\\", "/"))


def with_one_spelling(table: Any) -> Any:
    """Where names differ only in how their accents are encoded, use the spelling of the definition.

    The rules can then compare names as plain strings.
    """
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
