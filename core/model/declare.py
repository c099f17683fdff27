"""How a setting is declared.

A record is a frozen dataclass whose fields are made by `setting`. The scenario reader and writer, the
checks, the Blender properties, the JSON Schema and the reference page all work from `declared`.

A field's annotation is one of `bool`, `int`, `float`, `str`, `Path`, `Vector`, `Range`, `FrameRange`, an
enum or another record; or one of those as `X | None`, `tuple[X, ...]` or `Mapping[str, X]`.
"""

import dataclasses
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, replace
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

Vector = tuple[float, float, float]
Range = tuple[float, float]
FrameRange = tuple[int, int]

LARGEST = 1e9
"""The largest number allowed. It fits Blender's integers, and products of such numbers stay finite."""
Rename = Callable[[str, str], str]
"""Given a key's path within the record and the name that it holds, returns the name to use."""


class Choice(StrEnum):
    """An enum whose members are written `NAME = "name", "What it does"`."""

    description: str

    def __new__(cls, value: str, description: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.description = description
        return member


class Unit(StrEnum):
    NONE = ""
    SECONDS = "s"
    PER_SECOND = "1/s"
    METRES = "m"
    METRES_PER_SECOND = "m/s"
    DEGREES = "°"
    KILOGRAMS = "kg"
    IMPULSE = "N·s"
    FACTOR = "factor"


class Refers(Enum):
    """The kind of thing that a string is the name of. For a named table, this applies to its keys."""

    NOTHING = auto()
    OWNER = auto()
    OBJECT = auto()
    ACTION = auto()
    ATTRIBUTE = auto()
    HITBOX = auto()
    MODIFIER = auto()
    ACTIVITY = auto()
    STATE = auto()
    PROCESSOR = auto()
    PERFORMANCE = auto()


OWNER_TABLES = {
    Refers.ATTRIBUTE: "attributes",
    Refers.MODIFIER: "modifiers",
    Refers.ACTIVITY: "activities",
    Refers.STATE: "states",
}
"""The field of an owner that holds each kind of name."""


class Kind(Enum):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    TEXT = auto()
    FILE = auto()
    VECTOR = auto()
    RANGE = auto()
    FRAME_RANGE = auto()
    CHOICE = auto()
    RECORD = auto()


class Form(Enum):
    SINGLE = auto()
    LIST = auto()
    NAMED = auto()


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Record:
    """Base of all that is declared. Each subclass is a frozen dataclass that takes only keywords."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    shorthand: ClassVar[str] = ""
    """The field that a scenario may give in place of the whole table."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def faults(self) -> Iterator[tuple[str, str]]:
        """Yield conflicts between fields that are each valid alone, as (key, message with the cause and the
        fix).
        """
        return iter(())


R = TypeVar("R", bound=Record)


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One declared field. `kind` and `type` describe the items where `form` is a list or a named table."""

    name: str
    key: str
    label: str
    description: str
    kind: Kind
    form: Form
    type: Any
    optional: bool
    default: Any
    typical: Any
    min: float
    max: float
    positive: bool
    soft_max: float | None
    unit: Unit
    refers: Refers
    advanced: bool
    stored: bool
    switch: bool
    encoded: bool
    keyable: bool

    @property
    def required(self) -> bool:
        return self.default is MISSING

    def item(self) -> "Setting":
        """One plain item of a list or named table, as a setting called `value`."""
        refers = self.refers if self.form is Form.LIST else Refers.NOTHING
        typical = self.typical if isinstance(self.typical, int | float | str) else None
        return dataclasses.replace(
            self,
            name="value",
            form=Form.SINGLE,
            optional=False,
            default=MISSING,
            typical=typical,
            refers=refers,
        )


def setting(
    default: Any,
    description: str,
    *,
    label: str = "",
    key: str = "",
    typical: Any = None,
    min: float = -LARGEST,
    max: float = LARGEST,
    positive: bool = False,
    soft_max: float | None = None,
    unit: Unit = Unit.NONE,
    refers: Refers = Refers.NOTHING,
    advanced: bool = False,
    stored: bool = True,
    switch: bool = False,
    encoded: bool = False,
    keyable: bool = False,
) -> Any:
    """Declare a field of a record.

    Args:
        default: `REQUIRED` where there is none.
        description: The tooltip and the reference text, without a final full stop.
        label: Defaults to the field's name in Title Case.
        key: The scenario key, where it differs from the field's name.
        typical: What a panel starts with where the default is `None` or `REQUIRED`.
        positive: The value must be above 0.
        advanced: Panels fold it away.
        stored: False if it is used only to build a scene, and so has no Blender property.
        switch: It is on if a scenario has its table at all, and off in a new Blender object.
        encoded: It is text of any length that only Deadweight reads and writes. Panels leave it out.
        keyable: Its Blender property can be keyed. The record has its value at the playhead.
    """
    notes = {
        "description": description,
        "label": label,
        "key": key,
        "typical": typical,
        "min": 0 if positive and min < 0 else min,
        "max": max,
        "positive": positive,
        "soft_max": soft_max,
        "unit": unit,
        "refers": refers,
        "advanced": advanced,
        "stored": stored,
        "switch": switch,
        "encoded": encoded,
        "keyable": keyable,
    }
    if default is MISSING:
        return dataclasses.field(metadata=notes)
    if isinstance(default, dict | Record):
        # Dataclasses refuse unhashable defaults, and a table must not be shared between records.
        fresh = default.copy if isinstance(default, dict) else lambda: default
        return dataclasses.field(default_factory=fresh, metadata=notes)
    return dataclasses.field(default=default, metadata=notes)


REQUIRED: Any = MISSING

_KINDS: dict[Any, Kind] = {
    bool: Kind.BOOL,
    int: Kind.INT,
    float: Kind.FLOAT,
    str: Kind.TEXT,
    Path: Kind.FILE,
    Vector: Kind.VECTOR,
    Range: Kind.RANGE,
    FrameRange: Kind.FRAME_RANGE,
}


_DECLARED: dict[type, tuple[Setting, ...]] = {}


def declared(record_type: type[Record]) -> tuple[Setting, ...]:
    """The settings of a record, in their declared order."""
    if record_type not in _DECLARED:
        hints = typing.get_type_hints(record_type)
        fields = dataclasses.fields(record_type)
        _DECLARED[record_type] = tuple(_describe(field, hints[field.name]) for field in fields)
    return _DECLARED[record_type]


def _describe(field: dataclasses.Field[Any], hint: Any) -> Setting:
    optional = typing.get_origin(hint) in (types.UnionType, typing.Union)
    if optional:
        (hint,) = (member for member in typing.get_args(hint) if member is not types.NoneType)
    form, arguments = Form.SINGLE, typing.get_args(hint)
    if typing.get_origin(hint) in (Mapping, dict):
        form, hint = Form.NAMED, arguments[1]
    elif arguments and arguments[-1] is Ellipsis:
        form, hint = Form.LIST, arguments[0]
    kind = _KINDS.get(hint) or (Kind.CHOICE if issubclass(hint, Enum) else Kind.RECORD)
    notes = dict(field.metadata)
    notes["key"] = notes["key"] or field.name
    notes["label"] = notes["label"] or title(field.name)
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return Setting(
        name=field.name, kind=kind, form=form, type=hint, optional=optional, default=default, **notes
    )


_ANIMATORS_WORDS = {
    "draws": "Tries",
    "hull": "Fit to Skin",
    "impulse": "Force",
    "preset": "Style",
    "tone": "Muscle Strength",
}


def title(name: str) -> str:
    """The label for a field, choice or event type that declares none."""
    return _ANIMATORS_WORDS.get(name) or name.replace("_", " ").title()


def summary(record_type: type) -> str:
    """The first paragraph of a record's docstring, as a tooltip."""
    return " ".join((record_type.__doc__ or "").split("\n\n")[0].split()).rstrip(".")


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
