"""Keeps undo safe from the changes that Deadweight makes between two undo steps.

Blender records a step as soon as the artist has made an edit, and Deadweight's answer to that edit follows
later. An undo reloads only the data-blocks that differ between two steps, and takes the others to be
unchanged. An armature that has been given a proxy since the last step would be left pointing at freed memory.
So whatever no step has recorded yet is taken back just before an undo, and the next refresh makes it again.

Having Blender reload every data-block is no way out. That frees all its rigid body worlds, which crashes it
after some ordinary edits, such as making a linked copy of the scene.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Object

from .artist_data import EFFECT
from .generated import Role, role

_KINDS = ("objects", "collections", "actions", "armatures", "meshes", "curves", "materials", "sounds")
_WITNESS = ".Deadweight Undo"


@dataclass
class _Unrecorded:
    """Our changes since the last undo step."""

    added: set[int] = field(default_factory=set)  # by `session_uid`
    reversals: list[Callable[[], None]] = field(default_factory=list)
    witness: int = 0  # where the witness's vertex was in memory when these changes were made

    def __bool__(self) -> bool:
        return bool(self.added or self.reversals)


_changes = _Unrecorded()


def _blocks() -> dict[int, Any]:
    blocks = (block for kind in _KINDS for block in getattr(bpy.data, kind))
    return {block.session_uid: block for block in blocks if not block.library}


def _can_undo() -> bool:
    """Without a window, Blender keeps no steps until a script records one."""
    steps: Any = bpy.ops.ed
    settings = bpy.context.preferences.edit
    has_steps = not bpy.app.background or steps.undo.poll() or steps.redo.poll()
    return bool(has_steps and settings.use_global_undo and settings.undo_steps)


def _witness() -> int:
    """Return an address that changes whenever Blender has recorded a step, which no handler reports.

    A step shares the vertices of every mesh, so the next access to them gets a copy. The witness is a mesh of
    one vertex that nothing uses, and so it is never saved. Purging it is a step too.
    """
    mesh = bpy.data.meshes.get(_WITNESS)
    return int(mesh.vertices[0].as_pointer()) if mesh else 0


def _drop_recorded() -> None:
    if _changes and (_witness() != _changes.witness or not _can_undo()):
        forget_steps()
        _remove_unused()


def _note() -> _Unrecorded:
    """Return the record to add a change to."""
    _drop_recorded()
    if _WITNESS not in bpy.data.meshes:
        bpy.data.meshes.new(_WITNESS).vertices.add(1)
    _changes.witness = _witness()
    return _changes


@contextmanager
def guarded() -> Iterator[None]:
    """Wrap work that may add data-blocks, so that a later undo is safe."""
    if not _can_undo():
        yield
        return
    before = set(_blocks())
    try:
        yield
    finally:
        added = _blocks().keys() - before
        _drop_recorded()
        if added:
            _note().added.update(added)


def reverse_with(reversal: Callable[[], None]) -> bool:
    """Have this called before an undo, unless a step is recorded first. Returns whether it may be."""
    if may_be := _can_undo():
        _note().reversals.append(reversal)
    return may_be


def assign(holder: Any, name: str, value: Any) -> None:
    """Change a scene's setting because another data-block was edited, so that undoing that edit resets it."""
    block, path, before = holder.id_data, holder.path_from_id(), getattr(holder, name)
    reverse_with(lambda: setattr(block.path_resolve(path), name, before))
    setattr(holder, name, value)


def replace(old: Object, new: Object, name: str) -> bool:
    """Point all users of a generated object, once called `name`, at its successor.

    Returns whether the old one must stay in the file for now, so that an undo can give it its users back.
    """

    def reverse() -> None:
        new.user_remap(old)
        new.name, old.name = f"Former {name}", name

    old.user_remap(new)
    return reverse_with(reverse)


def forget_steps() -> None:
    global _changes
    _changes = _Unrecorded()


def before_step(*_: Any) -> None:
    _drop_recorded()
    changes = _changes
    forget_steps()
    for reversal in reversed(changes.reversals):
        with suppress(ReferenceError, ValueError):  # What it would put back has been removed since.
            reversal()
    if changes.added and (added := [block for uid, block in _blocks().items() if uid in changes.added]):
        bpy.data.batch_remove(added)
    # Any removal outdates the view layers. If Blender updates one in the middle of an undo, it crashes.
    for view_layer in (each for scene in bpy.data.scenes for each in scene.view_layers):
        view_layer.objects.active  # noqa: B018 - reading it updates the layer, and evaluates nothing


def after_step(*_: Any) -> None:
    _remove_unused()


def _remove_unused() -> None:
    """An undo brings back what a refresh had removed, but not always the pointers to it.

    Bodies and joints may hold the artist's edits. They stay, and are used again.
    """
    objects = [
        item
        for item in bpy.data.objects
        if not (item.users or item.library) and (role(item) == Role.PROXY or item.get(EFFECT) is not None)
    ]
    parts: list[Any] = [
        part
        for item in objects
        for part in (item.data, item.animation_data and item.animation_data.action)
        if part and part.users == 1 and (role(item) == Role.PROXY or part.get(EFFECT) is not None)
    ]
    if objects:
        bpy.data.batch_remove([*objects, *parts])
