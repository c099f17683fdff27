"""Records that hold changes to another record."""

import dataclasses
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from .declare import Record, declared

R = TypeVar("R", bound=Record)


def overriding(original: type[Record]) -> Callable[[type[R]], type[R]]:
    """Makes a class a frozen dataclass with every setting of `original`, each optional and unset."""

    def decorate(cls: type[R]) -> type[R]:
        hints = typing.get_type_hints(original)
        cls.__annotations__ = {setting.name: hints[setting.name] | None for setting in declared(original)}
        for field, setting in zip(dataclasses.fields(original), declared(original), strict=True):
            typical = setting.typical if setting.default is None else setting.default
            notes = {**field.metadata, "typical": typical}
            setattr(cls, field.name, dataclasses.field(default=None, metadata=notes))
        return dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    return decorate


def changes(override: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(override).items() if value is not None}
