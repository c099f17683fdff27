"""Restores a ragdoll to its earlier state if generating it fails partway, or is undone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import bmesh
import bpy
from bpy.types import Mesh, Object

from ..blender import undo
from ..blender.generated import Role, built, role, tidy
from ..blender.rigid_body_settings import plain
from ..blender.scratch import scratch_world

_PLACEMENT = ("parent_bone", "location", "rotation_euler", "scale", "empty_display_size")


def _settings(holder: Any) -> dict[str, Any]:
    return {
        each.identifier: value if each.type == "POINTER" else plain(value)
        for each in (holder.bl_rna.properties if holder else ())
        if not each.is_readonly
        for value in [getattr(holder, each.identifier)]
    }


class _Memento:
    """A saved copy of the state of one body or joint."""

    def __init__(self, item: Object) -> None:
        self._item = item
        self._mesh = cast(Mesh | None, item.data)
        self._shape = bmesh.new()
        if self._mesh:
            self._shape.from_mesh(self._mesh)
        self._placement = {name: plain(getattr(item, name)) for name in _PLACEMENT}
        self._parent_inverse = item.matrix_parent_inverse.copy()
        self._notes = {
            key: each.to_list() if hasattr(each, "to_list") else each for key, each in item.items()
        }
        self._physics = _settings(item.rigid_body or item.rigid_body_constraint)
        self._collections = list(item.users_collection)

    def restore(self) -> None:
        item = self._item
        if self._mesh:
            item.data = self._mesh
            self._shape.to_mesh(self._mesh)
        for name, value in self._placement.items():
            setattr(item, name, value)
        item.matrix_parent_inverse = self._parent_inverse
        for key, value in self._notes.items():
            if isinstance(value, str | list):
                item[key] = value
        for name, value in self._physics.items():
            setattr(item.rigid_body or item.rigid_body_constraint, name, value)
        for collection in set(self._collections) - set(item.users_collection):
            collection.objects.link(item)
        for collection in set(item.users_collection) - set(self._collections):
            collection.objects.unlink(item)


def _parts(armature: Object) -> list[Object]:
    return [item for item in armature.children if role(item) in (Role.BODY, Role.JOINT)]


@contextmanager
def nothing_new_on_failure() -> Iterator[None]:
    kinds: tuple[Any, ...] = (bpy.data.objects, bpy.data.meshes, bpy.data.collections)
    before = {block.session_uid for kind in kinds for block in kind}
    try:
        yield
    except BaseException:
        bpy.data.batch_remove([block for kind in kinds for block in kind if block.session_uid not in before])
        raise


@contextmanager
def all_or_nothing(armature: Object) -> Iterator[None]:
    """Undo the block's changes if it fails, or if the artist undoes the edit that called for them.

    The block may add and change bodies, joints and their collection, but must not remove any.
    """
    mementos = [_Memento(item) for item in _parts(armature) if not item.library]
    collection, signature = built(armature).collection, built(armature).signature

    def restore() -> None:
        built(armature).signature = signature
        with scratch_world():
            for memento in mementos:
                with suppress(ReferenceError):
                    memento.restore()
        built(armature).collection = collection
        tidy(armature)

    with nothing_new_on_failure():
        try:
            yield
        except BaseException:
            restore()
            raise
    if mementos:
        undo.reverse_with(restore)
