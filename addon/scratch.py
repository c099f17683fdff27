"""Private scenes that exist only while some work is done in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy
from bpy.types import ID

Kept = TypeVar("Kept", bound=ID)


class Scratch:
    """A new scene, and whatever else is to be removed with it."""

    def __init__(self) -> None:
        self.scene = bpy.data.scenes.new(".Deadweight")
        self._owned: list[Any] = [self.scene]

    def own(self, block: Kept) -> Kept:
        self._owned.append(block)
        return block

    def close(self) -> None:
        bpy.data.batch_remove(self._owned)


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
