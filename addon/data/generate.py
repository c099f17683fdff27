"""Makes Blender property groups from declared records.

| Declared | In Blender |
|---|---|
| `x: T` | a property `x`; an enum's identifiers are the scenario's words |
| `x: T \\| None` | also a check box `use_x`, which setting `x` ticks |
| a list or named table | a collection `x` and its `x_index`; plain items hold a `value` |
| an object, owner or action | a pointer, so that it follows a rename |
"""

import math
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ...core.model.declare import Form, Kind, Record, Refers, Setting, Unit, declared, title
from ...core.rules.processors import processor_names
from ..blender.compat import RELATIVE_PATH_OPTIONS
from .versions import stamp, touch

props: Any = bpy.props
"""The stubs say that these functions return nothing, as they expect them only in annotations."""

POINTED: dict[Refers, Any] = {
    Refers.OWNER: bpy.types.Object,
    Refers.OBJECT: bpy.types.Object,
    Refers.ACTION: bpy.types.Action,
}

_UNITS: dict[Unit, dict[str, str]] = {
    Unit.SECONDS: {"unit": "TIME_ABSOLUTE"},
    Unit.METRES: {"unit": "LENGTH"},
    Unit.METRES_PER_SECOND: {"unit": "VELOCITY"},
    Unit.DEGREES: {"unit": "ROTATION"},
    Unit.KILOGRAMS: {"unit": "MASS"},
    Unit.FACTOR: {"subtype": "FACTOR"},
}
_TUPLE_SIZES = {Kind.VECTOR: 3, Kind.RANGE: 2, Kind.FRAME_RANGE: 2}


class Group:
    """Base of the generated groups. A panel can draw one by walking its `settings`."""

    settings: ClassVar[tuple[Setting, ...]] = ()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def on_edit(self, name: str) -> None:
        """Called after the property `name` was set."""

    def names(self, refers: Refers) -> Iterable[str]:
        """What to offer for a setting that names something of an owner's."""
        if refers is Refers.PROCESSOR:
            return processor_names()
        return self.id_data.deadweight.offered_names(self, refers)


def toggle_name(setting: Setting) -> str:
    """The check box that says whether an optional setting has a value."""
    return f"use_{setting.name}"


def enum_number(identifier: str) -> int:
    """Files store this number, so it must not depend on an item's place in the list."""
    return zlib.crc32(identifier.encode()) & 0x7FFFFF


def common(label: str, description: str, *, hidden: bool = False) -> dict[str, Any]:
    """Arguments that make a property overridable in a linked file, and not animatable."""
    options = {"HIDDEN"} if hidden else set()
    return {
        "name": label,
        "description": description,
        "options": options,
        "override": {"LIBRARY_OVERRIDABLE"},
    }


def edited(name: str, toggle: str = "") -> Callable[[Any, Any], None]:
    def update(group: Any, _context: Any) -> None:
        touch()
        if toggle and not getattr(group, toggle):
            setattr(group, toggle, True)
        group.on_edit(name)
        stamp(group.id_data)

    return update


def collection(name: str, item_type: Any, label: str, description: str) -> dict[str, Any]:
    arguments = common(label, description)
    arguments["override"] |= {"USE_INSERTION"}
    return {
        name: props.CollectionProperty(type=item_type, **arguments),
        f"{name}_index": props.IntProperty(min=0, **common(f"Active in {label}", "The selected item")),
    }


def stored_settings(record_type: type[Record], without: Iterable[str] = ()) -> tuple[Setting, ...]:
    return tuple(
        setting for setting in declared(record_type) if setting.stored and setting.name not in without
    )


class Generator:
    """Makes groups, and lists them in an order in which they can be registered."""

    def __init__(self, bases: dict[type[Record], type[Group]]) -> None:
        self.classes: list[Any] = []
        self._bases = bases

    def group(
        self,
        path: str,
        settings: tuple[Setting, ...],
        base: type[Group] = Group,
        extra: dict[str, Any] | None = None,
    ) -> Any:
        properties: dict[str, Any] = {
            "exact": props.StringProperty(**common("Exact", "Numbers too fine for 32 bits", hidden=True))
        }
        for setting in settings:
            properties |= self._properties(f"{path}_{setting.name}", setting)
        properties |= extra or {}
        # Blender's limit for an identifier is 63 bytes.
        name = f"DEADWEIGHT_PG_{path}" if len(path) < 48 else f"DEADWEIGHT_PG_{path[:38]}_{enum_number(path)}"
        made = type(
            name, (base, bpy.types.PropertyGroup), {"__annotations__": properties, "settings": settings}
        )
        self.classes.append(made)
        return made

    def _properties(self, path: str, setting: Setting) -> dict[str, Any]:
        made: dict[str, Any] = {}
        toggle = toggle_name(setting) if setting.optional else ""
        if toggle:
            arguments = common(setting.label, setting.description)
            made[toggle] = props.BoolProperty(
                default=setting.default is not None, update=edited(toggle), **arguments
            )
        if setting.form is not Form.SINGLE:
            return made | collection(
                setting.name, self._item(path, setting), setting.label, setting.description
            )
        if setting.kind is Kind.RECORD:
            group = self._record(path, setting, {})
            made[setting.name] = props.PointerProperty(
                type=group, **common(setting.label, setting.description)
            )
        else:
            made[setting.name] = _plain_property(setting, edited(setting.name, toggle))
        return made

    def _record(self, path: str, setting: Setting, extra: dict[str, Any]) -> Any:
        return self.group(path, stored_settings(setting.type), self._bases.get(setting.type, Group), extra)

    def _item(self, path: str, setting: Setting) -> Any:
        extra: dict[str, Any] = {}
        if setting.form is Form.NAMED:
            arguments = common("Name", "The name of this item") | _search(setting.refers)
            extra["name"] = props.StringProperty(update=edited("name"), **arguments)
        if setting.kind is Kind.RECORD:
            return self._record(path, setting, extra)
        return self.group(path, (setting.item(),), Group, extra)


def _search(refers: Refers) -> dict[str, Any]:
    if refers is Refers.NOTHING:
        return {}
    return {"search": lambda group, _context, _text: list(group.names(refers))}


def _plain_property(setting: Setting, update: Callable[[Any, Any], None]) -> Any:
    # Blender has no unit for these, so the label carries it.
    label = (
        f"{setting.label} ({setting.unit})" if setting.unit and setting.unit not in _UNITS else setting.label
    )
    arguments: dict[str, Any] = {"update": update, **common(label, setting.description)}
    if setting.keyable:
        arguments["options"] |= {"ANIMATABLE"}
    default = setting.typical if setting.required or setting.default is None else setting.default
    kind = setting.kind
    if setting.refers in POINTED:
        return props.PointerProperty(type=POINTED[setting.refers], **arguments)
    if kind is Kind.BOOL:
        return props.BoolProperty(default=bool(default) and not setting.switch, **arguments)
    if kind is Kind.TEXT:
        return props.StringProperty(default=default or "", **_search(setting.refers), **arguments)
    if kind is Kind.FILE:
        arguments["options"] |= RELATIVE_PATH_OPTIONS
        return props.StringProperty(subtype="FILE_PATH", **arguments)
    if kind is Kind.CHOICE:
        items = [
            (item.value, title(item.value), getattr(item, "description", ""), enum_number(item.value))
            for item in setting.type
        ]
        return props.EnumProperty(
            items=items, default=items[0][0] if default is None else default.value, **arguments
        )
    return _number_property(setting, default, arguments)


def _number_property(setting: Setting, default: Any, arguments: dict[str, Any]) -> Any:
    whole = setting.kind in (Kind.INT, Kind.FRAME_RANGE)
    convert: Any = int if whole else math.radians if setting.unit is Unit.DEGREES else float
    low = max(setting.min, 1 if whole else 1e-6) if setting.positive else setting.min
    arguments |= {"min": convert(low), "max": convert(setting.max)}
    if setting.soft_max is not None:
        arguments["soft_max"] = convert(setting.soft_max)
    if not whole:
        arguments |= _UNITS.get(setting.unit, {})
    size = _TUPLE_SIZES.get(setting.kind)
    if size is None:
        single: Any = props.IntProperty if whole else props.FloatProperty
        return single(default=convert(max(low, 0) if default is None else default), **arguments)
    if setting.kind is Kind.VECTOR:
        arguments["subtype"] = "XYZ"
    several: Any = props.IntVectorProperty if whole else props.FloatVectorProperty
    return several(size=size, default=[convert(number) for number in default or [0] * size], **arguments)
