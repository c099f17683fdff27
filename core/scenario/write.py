"""Converts records to plain tables."""

import os
from pathlib import Path
from typing import Any

from ..model import Event, Scenario
from ..model.declare import Form, Kind, Record, Setting, declared


def dump_scenario(scenario: Scenario, base_dir: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """The table that `parse_scenario` reads back, without defaults. Paths are relative to `base_dir`."""
    return {
        "version": scenario.version,
        **dump_record(scenario, None if base_dir is None else Path(base_dir)),
    }


def dump_record(record: Record, base: Path | None = None) -> dict[str, Any]:
    table: dict[str, Any] = {"type": record.type} if isinstance(record, Event) else {}
    for setting in declared(type(record)):
        value = getattr(record, setting.name)
        if value != setting.default:
            table[setting.key] = dump_value(setting, value, base)
    return table


def dump_value(setting: Setting, value: Any, base: Path | None = None) -> Any:
    if setting.form is Form.NAMED:
        return {key: _plain(setting, item, base) for key, item in value.items()}
    if setting.form is Form.LIST:
        return [_plain(setting, item, base) for item in value]
    return _plain(setting, value, base)


def _plain(setting: Setting, value: Any, base: Path | None) -> Any:
    if value is None:
        return None
    if setting.kind is Kind.RECORD:
        return dump_record(value, base)
    if setting.kind is Kind.CHOICE:
        return value.value
    if setting.kind is Kind.FILE:
        # A file on another Windows drive has no relative path.
        relative = base is not None and base.absolute().drive == Path(value).absolute().drive
        return Path(os.path.relpath(value, base) if relative else value).as_posix()
    return list(value) if isinstance(value, tuple) else value
