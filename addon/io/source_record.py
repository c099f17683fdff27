"""Keeps the nodes of an imported file with its armatures, so that an export does not need the file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bpy.types import Object

from ...core.clips.hierarchy import Hierarchy
from ...core.clips.sources import SOURCE_SUFFIXES, read_source
from ...core.errors import InputError

SOURCE = "deadweight_source"  # a custom property of the armature's data


def record_source(objects: Iterable[Object], path: Path) -> None:
    armatures: list[Any] = [item for item in objects if item.type == "ARMATURE"]
    if armatures and path.suffix.lower() in SOURCE_SUFFIXES:
        # Blender has read the file, so the character can be used. An export warns that it has no record.
        with suppress(InputError):
            text = read_source(path).pack()
            for item in armatures:
                item.data[SOURCE] = text


def recorded_source(armature: Object) -> Hierarchy | None:
    text = armature.data.get(SOURCE)
    return Hierarchy.unpack(text) if text else None
