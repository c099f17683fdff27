"""The objects that effects are made of, and how they are found again, kept and removed."""

from collections.abc import Callable
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene
from mathutils import Matrix

from ...core.motion.transforms import Array
from ..puppet import detach

KEY = "deadweight_effect"  # which effect an object is part of; also marks the data that we made for it
PART = "deadweight_part"  # which part of it
RECIPE = "deadweight_recipe"  # a fingerprint of what it was made from
COLLECTION = "Deadweight Effects"

Block = TypeVar("Block", bound=ID)
Parts = dict[str, Object]


def is_ours(block: Any) -> bool:
    return KEY in block


def own(block: Block) -> Block:
    """Mark data as ours, to be removed with its last user."""
    block[KEY] = ""
    return block


def release(item: Object) -> None:
    for block in (item, *_data(item)) if is_ours(item) else ():
        for name in (KEY, PART, RECIPE):
            block.pop(name, None)


def place(item: Object, matrix: Array) -> None:
    if not np.allclose(np.array(item.matrix_basis), matrix, atol=1e-5):
        item.matrix_basis = Matrix(matrix.tolist())


def _data(item: Object) -> list[Any]:
    """The blocks that we made for it, users first."""
    action = item.animation_data.action if item.animation_data else None
    blocks = (item.data, action, *getattr(item.data, "materials", ()))
    return [block for block in blocks if block and is_ours(block)]


class Store:
    """A scene's effect objects during one refresh. `sweep` removes those that were not asked for."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._spare: dict[str, Parts] = {}
        for item in sorted((i for i in scene.objects if is_ours(i) and not i.library), key=lambda i: i.name):
            if self._spare.setdefault(item[KEY], {}).setdefault(item.get(PART, ""), item) != item:
                # The artist has duplicated it, and the duplicate is theirs.
                for name in (KEY, PART, RECIPE):
                    item.pop(name, None)

    def keep(self, key: str) -> Parts:
        return self._spare.pop(key, {})

    def ensure(self, key: str, recipe: str, make: Callable[[], Parts]) -> Parts:
        """The effect's objects, made anew only if the recipe differs or one of them has been deleted."""
        parts = self.keep(key)
        if parts and all(item.get(RECIPE) == f"{len(parts)} {recipe}" for item in parts.values()):
            return parts
        _remove(list(parts.values()))
        parts = make()
        collection = self._collection() or own(bpy.data.collections.new(COLLECTION))
        if not self._collection():
            self.scene.collection.children.link(collection)
        for part, item in parts.items():
            item[KEY], item[PART], item[RECIPE] = key, part, f"{len(parts)} {recipe}"
            collection.objects.link(item)
        return parts

    def sweep(self) -> None:
        if self._spare:
            _remove([item for parts in self._spare.values() for item in parts.values()])
            self._spare = {}
        if (collection := self._collection()) and not collection.all_objects and not collection.children:
            bpy.data.collections.remove(collection)

    def _collection(self) -> Collection | None:
        collections = self.scene.collection.children_recursive
        return next((each for each in collections if is_ours(each) and not each.library), None)


def _remove(items: list[Object]) -> None:
    if not items:
        return
    detach(*items)
    blocks = list(dict.fromkeys(block for item in items for block in _data(item)))
    bpy.data.batch_remove(items)
    materials = [block for block in blocks if isinstance(block, bpy.types.Material)]
    for group in ([block for block in blocks if block not in materials], materials):
        if unused := [block for block in group if not block.users]:
            bpy.data.batch_remove(unused)
