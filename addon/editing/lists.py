"""Adds, removes and moves the items of any stored list."""

from dataclasses import dataclass
from typing import Any

from bpy.types import ID

from ...core.errors import InputError
from ...core.model.declare import Form, Refers
from .. import data
from ..data.versions import prepare_write


@dataclass(frozen=True)
class StoredList:
    group: Any
    name: str

    @classmethod
    def at(cls, holder: ID, path: str) -> "StoredList":
        above, _, name = path.rpartition(".")
        try:
            group = holder.path_resolve(above)
        except ValueError:
            group = None
        if not isinstance(group, data.Group) or not hasattr(group, f"{name}_index"):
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
