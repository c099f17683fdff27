"""Tells the edits that may change a shot from those that cannot."""

from typing import Any

from bpy.types import Action, Armature, Collection, Depsgraph, Mesh, Object

from ..blender.generated import has_built, role
from ..data import is_owner

WATCHED: tuple[Any, ...] = ("OBJECT", "ACTION", "MESH", "ARMATURE", "COLLECTION")


def has_updates(depsgraph: Depsgraph | None) -> bool:
    """Check for updates without reading `updates`, which can hold freed data before evaluation."""
    return depsgraph is not None and any(depsgraph.id_type_updated(kind) for kind in WATCHED)


def _is_bystander(item: Object, read: frozenset[int]) -> bool:
    """Return whether the object cannot affect the shot. Its dependents get updates of their own."""
    return not (
        item.session_uid in read
        or item.type == "ARMATURE"
        or item.rigid_body
        or item.rigid_body_constraint
        or role(item)
        or has_built(item)
        or is_owner(item)
        or item.users > len(item.users_collection) + item.use_fake_user  # a setting may point at it
    )


def may_matter(depsgraph: Depsgraph, read: frozenset[int]) -> bool:
    """Whether the edits just evaluated touch the shot. `read` holds what the last plan depended on."""
    if not has_updates(depsgraph):
        return False
    updated = [update.id.original for update in depsgraph.updates]
    objects = [block for block in updated if isinstance(block, Object)]
    if not all(_is_bystander(item, read) for item in objects):
        return True
    animations = [item.animation_data for item in objects if item.animation_data]
    theirs = {item.data for item in objects} | {animation.action for animation in animations}
    # An action that nothing plays, such as a death clip, is in no dependency graph: only its kind is known.
    if depsgraph.id_type_updated("ACTION") and not any(isinstance(block, Action) for block in updated):
        return True
    return not objects or any(
        isinstance(block, Action | Armature | Collection | Mesh)
        and (block not in theirs or block.session_uid in read)
        for block in updated
    )
