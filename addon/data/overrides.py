"""Keeps our settings on a library override whose original has none.

From 5.0, Blender notes a group that only the override has as one changed pointer, which it cannot apply
when the file is opened again. Against an empty group on the linked original, it notes each setting.
"""

from collections.abc import Iterator
from typing import Any

import bpy

from ..blender.compat import OVERRIDES_WHOLE_GROUPS

_ROOTS = ("deadweight", "deadweight_built")


def _mirror(holder: Any, original: Any, name: str, path: str) -> Iterator[str]:
    """Create the override's groups on the original by reading them, and yield each group's path."""
    if not holder.is_property_set(name):
        return
    group, twin = getattr(holder, name), getattr(original, name)
    if isinstance(group, bpy.types.PropertyGroup):
        yield path
        pairs = [(group, twin, path)]
    elif isinstance(group, bpy.types.bpy_prop_collection):
        pairs = [(each, other, each.path_from_id()) for each, other in zip(group, twin, strict=False)]
    else:
        return
    for mine, theirs, place in pairs:
        for each in mine.bl_rna.properties:
            if each.is_runtime and each.type in ("POINTER", "COLLECTION"):
                yield from _mirror(mine, theirs, each.identifier, f"{place}.{each.identifier}")


def keep_on_override(item: Any) -> None:
    """Call before Blender compares the object with its original, as it does on saving."""
    override = item.override_library
    original = override and override.reference
    if not (original and OVERRIDES_WHOLE_GROUPS):
        return
    paths = {path for name in _ROOTS for path in _mirror(item, original, name, name)}
    for bone in item.pose.bones if item.pose and original.pose else ():
        if twin := original.pose.bones.get(bone.name):
            paths.update(_mirror(bone, twin, _ROOTS[0], f"{bone.path_from_id()}.{_ROOTS[0]}"))
    for noted in [each for each in override.properties if each.rna_path in paths]:
        override.properties.remove(noted)
