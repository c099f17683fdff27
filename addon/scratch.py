"""Private scenes that exist only while some work is done in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Collection

Kept = TypeVar("Kept", bound=ID)
MOST_SPENT = 24

_spent: list[set[int]] = []  # per `removing_together`: the `session_uid` of what waits to be removed


class Scratch:
    """A new scene, and whatever else is to be removed with it."""

    def __init__(self) -> None:
        self.scene = bpy.data.scenes.new(".Deadweight")
        self._owned: list[Any] = [self.scene]

    def own(self, block: Kept) -> Kept:
        self._owned.append(block)
        return block

    def close(self) -> None:
        # Anything else would count as a user of the artist's data while it waited.
        if not _spent or not all(isinstance(block, Collection) for block in self._owned[1:]):
            bpy.data.batch_remove(self._owned)
            return
        for item in list(self.scene.collection.objects):
            self.scene.collection.objects.unlink(item)
        if world := self.scene.rigidbody_world:
            world.collection = world.constraints = None
        _spent[-1].update(block.session_uid for block in self._owned)
        if len(_spent[-1]) > MOST_SPENT:
            _remove(_spent[-1])


def _remove(spent: set[int]) -> None:
    blocks: list[Any] = [*bpy.data.scenes, *bpy.data.collections]
    if found := [block for block in blocks if block.session_uid in spent]:
        bpy.data.batch_remove(found)
    spent.clear()


@contextmanager
def removing_together() -> Iterator[None]:
    """Private scenes wait for each other, since every removal has Blender go through the whole file."""
    _spent.append(set())
    try:
        yield
    finally:
        _remove(_spent.pop())


@contextmanager
def _handlers_paused() -> Iterator[None]:
    """Other add-ons' frame handlers expect the artist's scene, and would act on ours."""
    handlers = bpy.app.handlers
    lists: list[Any] = [
        handlers.frame_change_pre,
        handlers.frame_change_post,
        handlers.depsgraph_update_pre,
        handlers.depsgraph_update_post,
    ]
    saved = [list(each) for each in lists]
    for each in lists:
        each.clear()
    try:
        yield
    finally:
        for each, functions in zip(lists, saved, strict=True):
            each[:0] = functions


@contextmanager
def scratch_scene() -> Iterator[Scratch]:
    scratch = Scratch()
    try:
        with _handlers_paused():
            yield scratch
    finally:
        scratch.close()


@contextmanager
def scratch_world() -> Iterator[Scratch]:
    """A private scene with a rigid body world, whose collections give rigid body settings to what they link.

    It is also the context's scene meanwhile, because setting any rigid body property outdates the cache
    of the context's scene, which would be the artist's.
    """
    with (
        scratch_scene() as scratch,
        # An operator updates the context's view layer, and crashes on one of another scene.
        bpy.context.temp_override(scene=scratch.scene, view_layer=scratch.scene.view_layers[0]),
    ):
        bpy.ops.rigidbody.world_add()
        world = scratch.scene.rigidbody_world
        world.collection = scratch.own(bpy.data.collections.new(".Deadweight Bodies"))
        world.constraints = scratch.own(bpy.data.collections.new(".Deadweight Joints"))
        yield scratch
