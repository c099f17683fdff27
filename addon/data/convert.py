"""Converts property groups to records, and records to property groups."""

import json
import math
import struct
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import InputError, suggest
from ...core.model.declare import OWNER_TABLES, Form, Kind, Record, Refers, Setting, Unit
from ...core.names import matching_name
from .generate import POINTED, Group, stored_settings, toggle_name
from .versions import touch

_FLOAT_KINDS = (Kind.FLOAT, Kind.VECTOR, Kind.RANGE)
_SINGLE = struct.Struct("f")  # Blender stores floats in 32 bits.


def read_fields(group: Group, settings: Iterable[Setting] | None = None) -> dict[str, Any]:
    """The group's settings, as arguments for its record."""
    return {
        setting.name: _read(group, setting) for setting in (group.settings if settings is None else settings)
    }


def write_fields(group: Group, values: Mapping[str, Any]) -> None:
    """Store those of `values` that the group has a setting for."""
    # The order is reversed because setting `auto` fills in a default if the later settings are unset.
    for setting in reversed(group.settings):
        if setting.name in values:
            _write(group, setting, values[setting.name])
    touch()


def check_pointers(record: Record) -> None:
    """Raise `InputError` for an object or action that the file lacks, before anything is written."""
    for setting in stored_settings(type(record)):
        value = getattr(record, setting.name)
        if not value:
            continue
        items = (
            [value]
            if setting.form is Form.SINGLE
            else value.values()
            if setting.form is Form.NAMED
            else value
        )
        for item in items:
            if setting.kind is Kind.RECORD:
                check_pointers(item)
            elif setting.refers in (Refers.OBJECT, Refers.ACTION):
                _pointed(setting, item)


def _read(group: Group, setting: Setting) -> Any:
    if setting.optional and not getattr(group, toggle_name(setting)):
        return None
    if setting.form is Form.SINGLE:
        return _read_single(group, setting)
    items = getattr(group, setting.name)
    if setting.form is Form.LIST:
        # A row that was added in a panel and not yet filled in is no entry.
        values = (_read_item(item, setting) for item in items)
        return tuple(value for value in values if value not in ("", None))
    table = {}
    for item in items:
        if item.name in table:
            raise InputError(f"{group.id_data.name}: {setting.label} has {item.name!r} twice. Rename one.")
        table[_as_known(group, setting, item.name)] = _read_item(item, setting)
    return table


def _read_item(item: Group, setting: Setting) -> Any:
    values = read_fields(item)
    return setting.type(**values) if setting.kind is Kind.RECORD else values["value"]


def _read_single(group: Group, setting: Setting) -> Any:
    untouched = not (
        setting.required or setting.optional or setting.switch or group.is_property_set(setting.name)
    )
    if untouched:
        return setting.default
    value, kind = getattr(group, setting.name), setting.kind
    if setting.refers in POINTED:
        return value.name if value else ""
    if kind is Kind.RECORD:
        return setting.type(**read_fields(value))
    if kind in _FLOAT_KINDS:
        return _read_floats(group, setting, value)
    if kind is Kind.FILE:
        return Path(bpy.path.abspath(value, library=group.id_data.library)) if value else None
    if kind is Kind.CHOICE:
        # Blender gives an empty identifier for a number that it does not know.
        return setting.type(value) if value else setting.default
    if kind is Kind.TEXT:
        return _as_known(group, setting, value)
    return tuple(value) if kind is Kind.FRAME_RANGE else value


def _as_known(group: Group, setting: Setting, name: str) -> str:
    """Match a typed name to the attribute, modifier, activity or state that looks the same."""
    if name.isascii() or setting.refers not in OWNER_TABLES:
        return name
    return matching_name(name, list(group.names(setting.refers)))


def _read_floats(group: Group, setting: Setting, value: Any) -> Any:
    degrees, single = setting.unit is Unit.DEGREES, setting.kind is Kind.FLOAT
    stored = [value] if single else list(value)
    numbers = json.loads(group.exact).get(setting.name) if group.exact else None
    if numbers is None or [to_stored(number, degrees) for number in numbers] != stored:
        numbers = [from_stored(number, degrees) for number in stored]
    return numbers[0] if single else tuple(numbers)


def _write(group: Group, setting: Setting, value: Any) -> None:
    if setting.form is Form.SINGLE:
        if value is not None or not setting.optional:
            _write_single(group, setting, value)
    else:
        items = getattr(group, setting.name)
        items.clear()
        for entry in value or ():
            item = items.add()
            if setting.form is Form.NAMED:
                item.name = entry
            content = value[entry] if setting.form is Form.NAMED else entry
            write_fields(item, vars(content) if setting.kind is Kind.RECORD else {"value": content})
    if setting.optional and getattr(group, toggle_name(setting)) != (value is not None):
        setattr(group, toggle_name(setting), value is not None)


def _write_single(group: Group, setting: Setting, value: Any) -> None:
    kind = setting.kind
    if kind is Kind.RECORD:
        write_fields(getattr(group, setting.name), vars(value))
        return
    # Each assignment makes Blender evaluate the object again.
    if not setting.required and value == _read_single(group, setting):
        return
    if setting.refers in POINTED:
        value = _pointed(setting, value)
    elif kind in _FLOAT_KINDS:
        value = _remember_floats(group, setting, value)
    elif kind in (Kind.FILE, Kind.CHOICE):
        value = str(getattr(value, "value", value) or "")
    setattr(group, setting.name, value)


def _remember_floats(group: Group, setting: Setting, value: Any) -> Any:
    """Also store numbers exactly if 32 bits cannot. Otherwise 31/24 s would slip to the next frame."""
    degrees, single = setting.unit is Unit.DEGREES, setting.kind is Kind.FLOAT
    numbers = [float(number) for number in ([value] if single else value)]
    stored = [to_stored(number, degrees) for number in numbers]
    exact = json.loads(group.exact or "{}")
    exact.pop(setting.name, None)
    if [from_stored(number, degrees) for number in stored] != numbers:
        exact[setting.name] = numbers
    if exact or group.exact:
        group.exact = json.dumps(exact) if exact else ""
    return stored[0] if single else stored


def _pointed(setting: Setting, name: str) -> Any:
    blocks: Any = bpy.data.actions if setting.refers is Refers.ACTION else bpy.data.objects
    if name and name not in blocks:
        name = matching_name(name, blocks.keys())
    if name and name not in blocks:
        kind = "action" if setting.refers is Refers.ACTION else "object"
        raise InputError(f"{setting.key}: there is no {kind} {name!r}. {suggest(name, blocks.keys())}")
    return blocks[name] if name else None


def to_stored(value: float, degrees: bool = False) -> float:
    """What a property holds once given `value`. Blender wants angles in radians."""
    return _SINGLE.unpack(_SINGLE.pack(math.radians(value) if degrees else value))[0]


@lru_cache(maxsize=4096)
def from_stored(stored: float, degrees: bool = False) -> float:
    """The shortest decimal that is stored as `stored`, so 0.1 reads back as 0.1."""
    value = math.degrees(stored) if degrees else stored
    for digits in range(1, 10):
        candidate = float(f"{value:.{digits}g}")
        if to_stored(candidate, degrees) == stored:
            return candidate
    return value
