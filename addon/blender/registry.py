"""Registers every module of a package, so that a new operator or panel is one new file."""

import pkgutil
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import bpy


class Registry:
    """Registers each class called `DEADWEIGHT_...`. A module may have `register` and `unregister` for more.

    Each of its `KEYS` is a keymap's name and space type, an operator, a key, and the item's options.
    """

    def __init__(self, package: str) -> None:
        self._package = package
        self._undo = ExitStack()

    def register(self) -> None:
        found = pkgutil.walk_packages(import_module(self._package).__path__, f"{self._package}.")
        modules = [import_module(each.name) for each in found]
        named = (pair for module in modules for pair in vars(module).items())
        classes = list(dict.fromkeys(each for name, each in named if name.startswith("DEADWEIGHT_")))
        with ExitStack() as undo:
            for each in sorted(classes, key=_depth(classes)):
                bpy.utils.register_class(each)
                undo.callback(bpy.utils.unregister_class, each)
            keys: Any = bpy.context.window_manager.keyconfigs.addon
            for module in modules:
                for name, space, operator, key, options in getattr(module, "KEYS", ()) if keys else ():
                    items = keys.keymaps.new(name, space_type=space).keymap_items
                    undo.callback(items.remove, items.new(operator, key, **{"value": "PRESS"} | options))
                if hasattr(module, "register"):
                    module.register()
                    undo.callback(module.unregister)
            self._undo = undo.pop_all()

    def unregister(self) -> None:
        self._undo.close()


def _depth(classes: list[Any]) -> Callable[[Any], int]:
    """A subpanel can only be registered after its parent."""
    by_name = {getattr(each, "bl_idname", each.__name__): each for each in classes}

    def depth(each: Any) -> int:
        parent = by_name.get(getattr(each, "bl_parent_id", ""))
        return depth(parent) + 1 if parent else 0

    return depth
