"""Checks records, whether they came from a file, from Blender or from a script."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

from ..errors import InputError, suggest
from ..model import Event, Owner, OwnerEvent, Scenario
from ..model.declare import OWNER_TABLES, Form, Kind, Record, Refers, Setting, declared
from . import limits

_SIZES = {Kind.VECTOR: 3, Kind.RANGE: 2, Kind.FRAME_RANGE: 2}


@dataclass(frozen=True)
class _Scope:
    """The names that a setting may refer to at one place in a scenario."""

    owners: Mapping[str, Owner] = field(default_factory=dict)
    owner: Owner | None = None

    def names(self, refers: Refers) -> Collection[str] | None:
        """Return the valid names of this kind, or None if only the Blender scene knows them."""
        if refers is Refers.OWNER:
            return self.owners
        if refers in OWNER_TABLES and self.owner:
            return getattr(self.owner, OWNER_TABLES[refers])
        return None


def check_scenario(scenario: Scenario) -> None:
    """Raise `InputError` for the first value, combination or name that is wrong."""
    owners: dict[str, Owner] = {}
    for owner in scenario.owners:
        if owners.setdefault(owner.name, owner) is not owner:
            raise refuse("name", f"two characters or props are called {owner.name!r}. Rename one.")
    _check_record(scenario, "", _Scope(owners))
    _check_event_frames(scenario)


def check_count(setting: Setting, count: int, where: str) -> None:
    limit = limits.ITEMS
    if setting.kind is Kind.RECORD and issubclass(setting.type, Event | Owner):
        limit = limits.EVENTS if setting.type is Event else limits.OWNERS
    if count > limit:
        raise refuse(where, f"has {count:,} entries, over the limit of {limit:,}. Split the scenario.")


def check_value(setting: Setting, value: Any, where: str) -> None:
    """Check the type and range of one plain value."""
    kind = setting.kind
    if kind in (Kind.FLOAT, Kind.INT):
        _check_number(setting, value, where)
    elif kind is Kind.BOOL:
        if not isinstance(value, bool):
            raise refuse(where, f"must be true or false, without quotes, not {value!r:.60}.")
    elif kind is Kind.CHOICE:
        if not isinstance(value, setting.type):
            raise refuse(where, f"must be a {setting.type.__name__}, not {value!r:.60}.")
    elif kind in _SIZES:
        if not isinstance(value, list | tuple) or len(value) != _SIZES[kind]:
            raise refuse(where, f"must be a list of {_SIZES[kind]} numbers, not {value!r:.60}.")
        for number in value:
            _check_number(setting, number, where)
        if kind is not Kind.VECTOR and value[0] > value[1]:
            raise refuse(where, f"{list(value)} is reversed. Put the lower number first.")
    elif not (setting.encoded and isinstance(value, str)):
        _check_text(str(value) if isinstance(value, Path) else value, where, setting.required)


def _check_number(setting: Setting, value: Any, where: str) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float | Real):
        raise refuse(where, f"must be a number such as 1.5, without quotes or a unit, not {value!r:.60}.")
    number: Any = value
    if number != number or abs(number) == float("inf"):
        raise refuse(where, f"must be a finite number, not {number}.")
    if setting.positive and number <= 0:
        raise refuse(where, "must be above 0. Give a positive number.")
    if number < setting.min:
        raise refuse(where, f"must be at least {setting.min:,.10g}. Raise it.")
    if number > setting.max:
        raise refuse(where, f"must be at most {setting.max:,.10g}. Lower it.")
    if setting.kind in (Kind.INT, Kind.FRAME_RANGE) and number != int(number):
        raise refuse(where, f"must be a whole number, not {number}.")


def _check_text(value: Any, where: str, required: bool) -> None:
    if not isinstance(value, str):
        raise refuse(where, f"must be text in quotes, not {value!r:.60}.")
    if required and not value.strip():
        raise refuse(where, "is empty. Give it a name.")
    if len(value) > limits.TEXT_LENGTH:
        raise refuse(where, f"is longer than the limit of {limits.TEXT_LENGTH:,} characters. Shorten it.")
    if not value.isprintable() and any(char < " " or "\ud800" <= char <= "\udfff" for char in value):
        raise refuse(where, f"{value!r:.80} holds a control character. Remove it, or write \\ as /.")


def _check_record(record: Record, where: str, scope: _Scope) -> None:
    if isinstance(record, Owner):
        scope = replace(scope, owner=record)
    elif isinstance(record, OwnerEvent):
        scope = _Scope(scope.owners, scope.owners.get(record.target))
    for setting in declared(type(record)):
        value = getattr(record, setting.name)
        if value is None and setting.optional:
            continue
        if value is setting.default and setting.kind is not Kind.RECORD and setting.refers is Refers.NOTHING:
            continue
        for place, item in _items(setting, value, at_key(where, setting.key), scope):
            if setting.kind is not Kind.RECORD:
                check_value(setting, item, place)
                if setting.form is not Form.NAMED:
                    _check_name(setting.refers, item, place, scope)
            elif isinstance(item, setting.type):
                _check_record(item, place, scope)
            else:
                raise refuse(place, f"must be a {setting.type.__name__}, not {item!r:.60}.")
    for key, problem in record.faults():
        raise refuse(at_key(where, key), problem)


def _items(setting: Setting, value: Any, where: str, scope: _Scope) -> Iterator[tuple[str, Any]]:
    if setting.form is Form.SINGLE:
        yield where, value
        return
    check_count(setting, len(value), where)
    if setting.form is Form.LIST:
        for index, item in enumerate(value):
            yield at_item(where, index, getattr(item, "name", "") or getattr(item, "type", "")), item
        return
    for key, item in value.items():
        _check_text(key, at_key(where, str(key)), required=True)
        _check_name(setting.refers, key, where, scope)
        yield at_key(where, key), item


def _check_name(refers: Refers, name: str, where: str, scope: _Scope) -> None:
    known = scope.names(refers)
    if known is None or not name or name in known:
        return
    if refers is Refers.OWNER or scope.owner is None:
        cause = f"there is no character or prop {name!r}"
    else:
        cause = f"{scope.owner.name} has no {refers.name.lower()} {name!r}"
    raise refuse(where, f"{cause}. {suggest(name, known)}")


def _check_event_frames(scenario: Scenario) -> None:
    start = scenario.start_frame
    if start is None:
        if scenario.frames is None and scenario.scene.file:
            return
        start = scenario.frames[0] if scenario.frames else 1
    for index, event in enumerate(scenario.events):
        if event.frame is not None and event.frame < start:
            raise refuse(
                at_key(at_item("event", index, event.type), "frame"),
                f"{event.frame} is before the rules begin, on frame {start}. Move it, or lower start_frame.",
            )


def at_key(where: str, key: str) -> str:
    """Name the place of a fault, as in `character[1] (Guard).health.shield`."""
    shown = key if key.isidentifier() and len(key) < 80 else repr(key[:80])
    return f"{where}.{shown}" if where else shown


def at_item(where: str, index: int, name: object = "") -> str:
    """Items count from 1, as a reader of the file or of a panel would."""
    return f"{where}[{index + 1}]" + (
        f" ({name[:80]})" if name and isinstance(name, str) and name.isprintable() else ""
    )


def refuse(where: str, problem: str) -> InputError:
    return InputError(f"{where}: {problem}" if where else problem)
