"""Protects the artist's data when Deadweight removes or replaces something of its own.

Blender does not save a data-block that has no users, and it clears every pointer to a removed object.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from .generated import ROLE

EFFECT = "deadweight_effect"  # the custom property that marks effect objects and the data made for them
RETIRED = "deadweight_retired"  # marks an object of ours that is kept only because the artist uses it
_KINDS = ("actions", "objects", "collections", "meshes", "curves", "materials", "node_groups", "sounds")


def _is_generated(block: Any) -> bool:
    return ROLE in block or EFFECT in block


def _blocks() -> Iterator[Any]:
    return (block for kind in _KINDS for block in getattr(bpy.data, kind) if not block.library)


@contextmanager
def keeping_orphans() -> Iterator[None]:
    """Give a fake user to each of the artist's data-blocks that loses its last user inside the block."""
    used = {block.session_uid for block in _blocks() if block.users}
    try:
        yield
    finally:
        for block in _blocks():
            is_orphan = not block.users and block.session_uid in used
            if is_orphan and not _is_generated(block) and not block.name.startswith("."):
                block.use_fake_user = True


def dependents(items: Collection[Object]) -> dict[Object, list[str]]:
    """For each of these objects that the artist's data points at, the names of that data.

    This covers children, constraints, modifiers, drivers and nodes.
    """
    users: Any = bpy.data.user_map(subset=list(items)) if items else {}
    found = {item: sorted(user.name for user in users[item] if _depends_on(user, item)) for item in users}
    return {item: names for item, names in found.items() if names}


def _depends_on(user: Any, item: Object) -> bool:
    if isinstance(user, Scene):
        # A scene also uses every object that is merely in it.
        holders = (user, getattr(user, "node_tree", None))
        animations = [each.animation_data for each in holders if each and each.animation_data]
        variables = [each for data in animations for curve in data.drivers for each in curve.driver.variables]
        return user.camera == item or any(t.id == item for each in variables for t in each.targets)
    is_container = isinstance(user, bpy.types.Collection | bpy.types.Screen | bpy.types.WindowManager)
    return not is_container and not _is_generated(user) and bool(user.users)
