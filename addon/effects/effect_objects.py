"""Creates, finds, replaces and removes the objects that effects are made of."""

from collections.abc import Callable
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene
from mathutils import Matrix

from ...core.math.vectors import Array
from ..animation.proxy import detach
from ..blender import undo
from ..blender.artist_data import EFFECT, RETIRED, dependents, keeping_orphans
from . import additions, hiding

KEY = EFFECT  # which effect an object is part of; also marks the data that we made for it
PART = "deadweight_part"  # which part of it
RECIPE = "deadweight_recipe"  # a fingerprint of what it was made from
COLLECTION = "Deadweight Effects"
_HIDDEN = "hidden"
_MARKS = (KEY, PART, RECIPE, RETIRED, additions.AS_MADE)

Block = TypeVar("Block", bound=ID)
Parts = dict[str, Object]


def is_ours(block: Any) -> bool:
    return KEY in block


def own(block: Block) -> Block:
    """Mark a data-block as generated, so that it is removed together with its last user."""
    block[KEY] = ""
    return block


def release(item: Object) -> None:
    for block in (item, *_data(item)) if is_ours(item) else ():
        for name in _MARKS:
            block.pop(name, None)


def place(item: Object, matrix: Array) -> None:
    if not np.allclose(np.array(item.matrix_basis), matrix, atol=1e-5):
        item.matrix_basis = Matrix(matrix.tolist())


def _data(item: Object) -> list[Any]:
    """Return the object's generated data, action and materials, in that order."""
    action = item.animation_data.action if item.animation_data else None
    blocks = (item.data, action, *getattr(item.data, "materials", ()))
    return [block for block in blocks if block and is_ours(block)]


class EffectObjects:
    """A scene's effect objects during one refresh. `sweep` removes those that were not asked for."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._spare: dict[str, Parts] = {}
        for item in sorted((i for i in scene.objects if is_ours(i) and not i.library), key=lambda i: i.name):
            if self._spare.setdefault(item[KEY], {}).setdefault(item.get(PART, ""), item) != item:
                # The artist has duplicated it, and the duplicate is theirs.
                for name in _MARKS:
                    item.pop(name, None)

    def keep(self, key: str) -> Parts:
        """Protect this effect's objects from `sweep`, and return them."""
        parts = self._spare.pop(key, {})
        for item in parts.values():
            if item.pop(RETIRED, None) == _HIDDEN:
                item.hide_render = item.hide_viewport = False
        return parts

    def ensure(self, key: str, recipe: str, make: Callable[[], Parts]) -> Parts:
        """The effect's objects. They are made again only if the recipe differs or one has been deleted.

        Whatever the artist has attached to the old objects is moved to the new ones.
        """
        old = self.keep(key)
        if old and all(item.get(RECIPE) == f"{len(old)} {recipe}" for item in old.values()):
            return old
        names = {item: item.name for item in old.values()}
        for block in (block for item in old.values() for block in (item, *_data(item))):
            if not isinstance(block, bpy.types.Material) and not additions.is_edited(block):
                block.name = f"Former {block.name}"  # This frees the name for its replacement.
        parts = make()
        collection = self._collection() or own(bpy.data.collections.new(COLLECTION))
        if not self._collection():
            self.scene.collection.children.link(collection)
        for part, item in parts.items():
            item[KEY], item[PART], item[RECIPE] = key, part, f"{len(parts)} {recipe}"
            additions.record(item, _data(item))
            collection.objects.link(item)
        used, unused = dependents(list(old.values())), []
        for part, item in old.items():
            if part in parts:
                additions.carry_over(item, parts[part])
            # If this piece no longer exists, its users follow the effect's root.
            is_used = item in used or len(item.users_collection) > 1
            if not (is_used and undo.replace(item, parts.get(part, parts[""]), names[item])):
                unused.append(item)
        _remove(unused)
        return parts

    def sweep(self) -> None:
        """Remove the effects that are no longer wanted, except those that the artist's work depends on."""
        used = dependents([item for parts in self._spare.values() for item in parts.values()])
        unused: list[Object] = []
        for parts in self._spare.values():
            if any(item in used or additions.has_additions(item) for item in parts.values()):
                for item in parts.values():
                    _retire(item)
            else:
                unused += parts.values()
        _remove(unused)
        self._spare = {}
        if (collection := self._collection()) and not collection.all_objects and not collection.children:
            bpy.data.collections.remove(collection)

    def _collection(self) -> Collection | None:
        collections = self.scene.collection.children_recursive
        return next((each for each in collections if is_ours(each) and not each.library), None)


def _retire(item: Object) -> None:
    """Keep an object that is no longer wanted, and hide it if it would render."""
    if item.get(RETIRED):
        return
    if hiding.note_of(item):
        hiding.undo(item)
    item[RETIRED] = _HIDDEN if item.data or item.instance_collection else "shown"
    if item[RETIRED] == _HIDDEN:
        item.hide_render = item.hide_viewport = True


def _remove(items: list[Object]) -> None:
    if not items:
        return
    detach(*items)
    blocks = list(dict.fromkeys(block for item in items for block in _data(item)))
    for block in [block for block in blocks if additions.is_edited(block)]:
        blocks.remove(block)
        del block[KEY], block[additions.AS_MADE]  # It is the artist's from now on.
    with keeping_orphans():
        bpy.data.batch_remove(items)
        materials = [block for block in blocks if isinstance(block, bpy.types.Material)]
        for group in ([block for block in blocks if block not in materials], materials):
            if unused := [block for block in group if not block.users]:
                bpy.data.batch_remove(unused)
