"""Keeps the nodes of an imported file with its armatures, so that an export does not need the file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bpy.types import Object

from ...core.clips.hierarchy import Hierarchy
from ...core.clips.sources import SOURCE_SUFFIXES, read_source, unpack_glb
from ...core.errors import InputError

SOURCE = "deadweight_source"  # a custom property of the armature's data
HUMANOID_NAME = "deadweight_humanoid_name"  # of a bone: what its VRM file calls it


def record_source(objects: Iterable[Object], path: Path) -> None:
    armatures: list[Any] = [item for item in objects if item.type == "ARMATURE"]
    if armatures and path.suffix.lower() in SOURCE_SUFFIXES:
        # Blender has read the file, so the character can be used. An export warns that it has no record.
        with suppress(InputError):
            text = read_source(path).pack()
            for item in armatures:
                item.data[SOURCE] = text
    if armatures and path.suffix.lower() in (".vrm", ".glb"):
        names = _humanoid_map(path)
        for bone in (bone for item in armatures for bone in item.data.bones if bone.name in names):
            bone[HUMANOID_NAME] = names[bone.name]


def _humanoid_map(path: Path) -> dict[str, str]:
    """Return what a VRM file calls each of its nodes, such as `leftUpperArm`. Other files give nothing."""
    try:
        table = unpack_glb(path.read_bytes())[0]
        extensions = table["extensions"]
        if "VRMC_vrm" in extensions:
            slots = extensions["VRMC_vrm"]["humanoid"]["humanBones"].items()
        else:
            slots = [(each["bone"], each) for each in extensions["VRM"]["humanoid"]["humanBones"]]
        nodes = {slot["node"]: str(name) for name, slot in slots if slot["node"] >= 0}
        return {table["nodes"][node].get("name") or f"Node_{node}": name for node, name in nodes.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}  # The rig is then read from its bones, as any other is.


def recorded_source(armature: Object) -> Hierarchy | None:
    text = armature.data.get(SOURCE)
    return Hierarchy.unpack(text) if text else None
