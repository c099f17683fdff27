"""Deadweight: hitboxes, health and ragdoll deaths for Blender characters.

Nothing is imported until it is asked for, so the rules and the command line load without bpy.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .addon import api

__version__ = "0.3.0"
__all__ = ["api", "register", "unregister"]

_PARTS = (".addon.data", ".addon.playback", ".operators", ".panels", ".addon.cli.inside")
_registered: list[ModuleType] = []


def register() -> None:
    """Turn the add-on on. Does nothing if it is on already."""
    if _registered:
        return
    try:
        for name in _PARTS:
            part = import_module(name, __name__)
            part.register()
            _registered.append(part)
    except BaseException:
        unregister()
        raise


def unregister() -> None:
    """Turn the add-on off. Does nothing if it is off already."""
    while _registered:
        _registered.pop().unregister()


def __getattr__(name: str) -> ModuleType:
    if name == "api":
        return import_module(".addon.api", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
