"""A shot is solved in metres. This converts records from a scene's own units, and back.

Here `unit` is the length of one scene unit in metres.
"""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..math.vectors import Array
from ..model.declare import Form, Kind, Record, Setting, Unit, declared
from ..rules.log import Logged

R = TypeVar("R", bound=Record)


def scaled_world(matrices: Array, factor: float) -> Array:
    """World matrices, after the whole world has been scaled about its origin."""
    return matrices if factor == 1 else matrices * np.array([factor, factor, factor, 1.0])[:, None]


def in_metres(record: R, unit: float) -> R:
    """The record with its lengths and speeds converted. One that is at its default is in metres already."""

    def convert(setting: Setting, value: Any) -> Any:
        if setting.kind is Kind.RECORD:
            return in_metres(value, unit)
        return tuple(unit * each for each in value) if isinstance(value, tuple) else unit * value

    if unit == 1:
        return record
    changed: dict[str, Any] = {}
    for setting in declared(type(record)):
        value = getattr(record, setting.name)
        is_length = setting.unit in (Unit.METRES, Unit.METRES_PER_SECOND) and value != setting.default
        if not (value and (is_length or setting.kind is Kind.RECORD)):
            continue
        if setting.form is Form.SINGLE:
            changed[setting.name] = convert(setting, value)
        elif setting.form is Form.LIST:
            changed[setting.name] = tuple(convert(setting, item) for item in value)
        else:
            changed[setting.name] = {key: convert(setting, item) for key, item in value.items()}
    return replace(record, **changed) if changed else record


def logged_in_units(event: Logged, unit: float) -> Logged:
    """The event with its places in the scene's units."""
    changed: dict[str, Any] = {
        name: tuple(each / unit for each in value) if isinstance(value, tuple) else value / unit
        for name in ("position", "origin", "end", "radius")
        if (value := getattr(event, name, None))
    }
    return replace(event, **changed)
