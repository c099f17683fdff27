"""Registering the properties, and keeping up with undo and file loads."""

from typing import Any

from bpy.app import handlers

from . import groups
from .changes import touch


@handlers.persistent  # type: ignore[untyped-decorator]
def _after_undo(*_arguments: Any) -> None:
    touch()


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.load_post, _after_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
)


def register() -> None:
    groups.register()
    for callbacks, callback in _HANDLERS:
        callbacks.append(callback)
    touch()


def unregister() -> None:
    for callbacks, callback in _HANDLERS:
        if callback in callbacks:
            callbacks.remove(callback)
    groups.unregister()
