"""Offers the same commands inside Blender, as in `blender -b shot.blend --command deadweight`."""

from pathlib import Path
from typing import Any

import bpy

_handles: list[Any] = []


def _execute(arguments: list[str]) -> int:
    from .main import main, prepare_process

    # Blender's own handler only sets a flag, which a batch that waits for its workers would never see.
    prepare_process()
    return int(main(arguments, Path(bpy.data.filepath) if bpy.data.filepath else None))


def register() -> None:
    utilities: Any = bpy.utils
    _handles.append(utilities.register_cli_command("deadweight", _execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
