"""Tells the edits that may change a shot from those that cannot. In doubt, an edit counts."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy
from bpy.types import ID, Action, Collection, Depsgraph, Object, Scene

from ..blender.generated import has_built
from ..data import has_data

# The kinds of data-block whose edits are followed, and where `bpy.data` keeps them.
WATCHED: dict[Any, str] = {
    "OBJECT": "objects",
    "ACTION": "actions",
    "MESH": "meshes",
    "ARMATURE": "armatures",
    "COLLECTION": "collections",
}
# A dependency graph has its own copies of these kinds, which stay readable after the originals are removed.
_COPIED = {*WATCHED, "SCENE", "CAMERA", "LIGHT", "MATERIAL", "WORLD", "NODETREE", "CURVE", "KEY", "LATTICE"}


@dataclass(frozen=True)
class Inventory:
    """What a shot was made of when it was planned. Data-blocks are known by their `session_uid`."""

    read: frozenset[int]
    members: dict[int, str]  # the objects that take part, with their names
    hidden: frozenset[int]
    unreported: frozenset[str]  # the kinds of which some were read that the scene's dependency graphs lack
    action_count: int  # Blender does not report the object that gets its first key.


def take_inventory(scene: Scene, read: frozenset[int]) -> Inventory:
    """Call this right after the scene has been evaluated. `read` holds what the plan was sampled from."""
    graphs = [layer.depsgraph for layer in scene.view_layers if layer.depsgraph]
    lacking = {uid for graph in graphs for uid in read - {each.original.session_uid for each in graph.ids}}
    unreported = frozenset(
        kind
        for kind, name in WATCHED.items()
        if any(block.session_uid in lacking for block in getattr(bpy.data, name))
    )
    return Inventory(read, _members(scene, read), _hidden(scene, read), unreported, len(bpy.data.actions))


def has_updates(depsgraph: Depsgraph | None) -> bool:
    """Check for updates without reading `updates`, which can hold freed data before evaluation."""
    return depsgraph is not None and any(depsgraph.id_type_updated(kind) for kind in WATCHED)


def may_matter(scene: Scene, depsgraph: Depsgraph, read: frozenset[int], known: Inventory | None) -> bool:
    """Whether the edits just evaluated touch the shot. `read` holds what any scene's plan depended on."""
    if not has_updates(depsgraph):
        return False
    # A window evaluates after each edit, while a script may make many at once.
    if bpy.app.background and known and _may_be_unreported(scene, depsgraph, known):
        return True
    # When objects are added or removed, Blender reports all the others too, but as only shaded again.
    is_rebuilt = depsgraph.id_type_updated("COLLECTION")
    updated: list[Any] = [
        each.id.original
        for each in depsgraph.updates
        if not (is_rebuilt and isinstance(each.id, Object))
        or (each.is_updated_transform or each.is_updated_geometry)
    ]
    # What depends on an object has been reported with it, which is not so for an action.
    sources = [block for block in _edited(updated) if not isinstance(block, Object)]
    return _changes_members(scene, depsgraph, updated, known) or _any_matters(
        _edited(updated), sources, read, known
    )


def pending_may_matter(scene: Scene, depsgraph: Depsgraph | None, known: Inventory | None) -> bool:
    """Whether the edits that have not been evaluated yet touch the shot."""
    if depsgraph is None or not has_updates(depsgraph):
        return False
    if known is None or any(map(depsgraph.id_type_updated, _uncopied_kinds())):
        return True
    if _may_be_unreported(scene, depsgraph, known):
        return True
    # The original of a copy may have been freed, so it is looked up by name.
    copies = [update.id for update in depsgraph.updates]
    updated: list[ID] = []
    for kind, name in WATCHED.items():
        if names := {copy.name for copy in copies if copy.id_type == kind and not copy.is_embedded_data}:
            found = [block for block in getattr(bpy.data, name) if block.name in names]
            if names != {block.name for block in found}:
                return True
            updated += found
    edited = _edited(updated)
    return _changes_members(scene, depsgraph, updated, known) or _any_matters(
        edited, edited, known.read, known
    )


@cache
def _uncopied_kinds() -> tuple[Any, ...]:
    kinds: Any = ID.bl_rna.properties["id_type"]
    return tuple(kind.identifier for kind in kinds.enum_items if kind.identifier not in _COPIED)


def _edited(updated: list[ID]) -> list[ID]:
    """Collections are left out, because Blender reports them all when any data-block is removed."""
    return [block for block in updated if block.id_type in WATCHED and not isinstance(block, Collection)]


def _may_be_unreported(scene: Scene, depsgraph: Depsgraph, known: Inventory) -> bool:
    """Of an edit to a disabled object or to an action that nothing plays, Blender tells only the kind."""
    kinds: Any = known.unreported
    return any(map(depsgraph.id_type_updated, kinds)) or _hidden(scene, known.read) != known.hidden


def _changes_members(scene: Scene, depsgraph: Depsgraph, updated: list[ID], known: Inventory | None) -> bool:
    """Check for objects that have joined or left the shot, and for edits that Blender does not name."""
    kinds: set[Any] = {block.id_type for block in updated}
    unnamed = {kind for kind in WATCHED if depsgraph.id_type_updated(kind)} - kinds
    if "ACTION" in unnamed or (known and known.action_count != len(bpy.data.actions)):
        return True
    if depsgraph.id_type_updated("COLLECTION"):
        return known is None or _members(scene, known.read) != known.members
    return "OBJECT" in unnamed or not _edited(updated)


def _any_matters(blocks: list[ID], sources: list[ID], read: frozenset[int], known: Inventory | None) -> bool:
    """Check the blocks, and all that depends on the sources among them."""
    used, seen = read.union(known.members if known else ()), set(blocks)
    while blocks:
        if any(
            each.session_uid in used or (isinstance(each, Object) and _takes_part(each)) for each in blocks
        ):
            return True
        found: set[ID] = set()
        for block, users in (bpy.data.user_map(subset=sources) if sources else {}).items():
            # A scene uses all of its objects, but of what it uses only its own action can change a fall.
            scenes = {user for user in users if isinstance(user, Scene)}
            if scenes and isinstance(block, Action):
                return True
            found |= users - scenes
        blocks = sources = list(found - seen)
        seen |= found
    return False


def _is_set_up(item: Object) -> bool:
    return bool(
        item.rigid_body
        or item.rigid_body_constraint
        or (item.field and item.field.type != "NONE")
        or has_data(item)
        or has_built(item)
        or any(key.startswith("deadweight_") for key in item.keys())  # noqa: SIM118 - it is not a dict
        # A setting may point at it.
        or (item.users > 1 and item.users > len(item.users_collection) + item.use_fake_user)
    )


def _takes_part(item: Object) -> bool:
    """Return whether the object is set up, or is a child or the skin of one that is."""
    if _is_set_up(item) or (item.parent and _takes_part(item.parent)):
        return True
    armature = item.find_armature() if item.modifiers else None
    return armature is not None and _is_set_up(armature)


def _members(scene: Scene, read: frozenset[int]) -> dict[int, str]:
    world = scene.rigidbody_world
    groups = [group.all_objects for group in (world.collection, world.constraints) if group] if world else []
    groups += [group.all_objects for group in bpy.data.collections if group.session_uid in read]
    found = [item for item in scene.objects if item.session_uid in read or _takes_part(item)]
    members = {item.session_uid: item.name for item in found}
    for item in found:
        while item.parent and item.parent.session_uid not in members:
            item = item.parent
            members.setdefault(item.session_uid, "")
    # These collections can hold objects that are in no scene.
    return {item.session_uid: "" for group in groups for item in group} | members


def _hidden(scene: Scene, read: frozenset[int]) -> frozenset[int]:
    """Return the objects that were read and that some view layer does not show."""
    items = [item for item in bpy.data.objects if item.session_uid in read]
    return frozenset(
        item.session_uid
        for layer in scene.view_layers
        for item in items
        if not item.visible_get(view_layer=layer)
    )
