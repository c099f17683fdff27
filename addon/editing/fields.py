"""Edits any stored list, and gives an optional setting a value of its own."""

from dataclasses import dataclass
from typing import Any

from bpy.types import ID, Scene

from ...core.errors import InputError
from ...core.model.declare import Form, Refers, Setting
from .. import data
from ..data.convert import write_fields
from ..data.versions import prepare_write
from ..playback import keep_current
from ..views.in_use import value_in_use


@dataclass(frozen=True)
class StoredList:
    group: Any
    name: str

    @classmethod
    def at(cls, holder: ID, path: str) -> "StoredList":
        group, name = _resolve(holder, path)
        if not hasattr(group, f"{name}_index"):
            raise InputError(f"{holder.name!r} has no list of Deadweight's at {path!r}.")
        prepare_write(holder)
        return cls(group, name)

    @property
    def items(self) -> Any:
        return getattr(self.group, self.name)

    @property
    def index(self) -> int:
        return min(getattr(self.group, f"{self.name}_index"), len(self.items) - 1)

    def _select(self, index: int) -> None:
        setattr(self.group, f"{self.name}_index", max(index, 0))
        data.touch()

    def add(self) -> None:
        name = self._free_name()
        item = self.items.add()
        if name:
            item.name = name
        self._select(len(self.items) - 1)

    def remove(self) -> None:
        if not self.items:
            raise InputError("The list is empty.")
        index = self.index
        self.items.remove(index)
        self._select(min(index, len(self.items) - 1))

    def move(self, step: int) -> None:
        to = self.index + step
        if self.items and 0 <= to < len(self.items):
            self.items.move(self.index, to)
            self._select(to)

    def _free_name(self) -> str:
        setting = next((each for each in self.group.settings if each.name == self.name), None)
        if setting is None or setting.form is not Form.NAMED:
            return ""
        offered = list(self.group.names(setting.refers)) if setting.refers is not Refers.NOTHING else []
        stem = setting.type.__name__.title()
        numbered = [stem, *(f"{stem}.{count:03}" for count in range(1, len(self.items) + 1))]
        return next(name for name in offered + numbered if name not in self.items)


def optional_setting(holder: ID, path: str) -> tuple[data.Group, Setting]:
    """Return the optional setting at this data path, and the group that holds it."""
    group, name = _resolve(holder, path)
    for setting in group.settings if group else ():
        if setting.name == name and setting.optional:
            return group, setting
    raise InputError(f"{holder.name!r} has no optional setting of Deadweight's at {path!r}.")


def set_to_value_in_use(scene: Scene, holder: ID, path: str) -> None:
    """Turn the setting on. If no value stands in for it, it takes the one that it last had."""
    keep_current(scene)
    group, setting = optional_setting(holder, path)
    prepare_write(holder)
    value = value_in_use(scene, group, setting)
    if value is None:
        setattr(group, data.toggle_name(setting), True)
    else:
        write_fields(group, {setting.name: value})


def _resolve(holder: ID, path: str) -> tuple[Any, str]:
    """The group that a data path leads into, or None if it is none of ours, and the name within it."""
    above, _, name = path.rpartition(".")
    try:
        group = holder.path_resolve(above)
    except ValueError:
        return None, name
    return group if isinstance(group, data.Group) else None, name
