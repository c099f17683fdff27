"""Creates temporary private scenes, so that work can be done without touching the artist's scene."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Collection, Scene

Kept = TypeVar("Kept", bound=ID)
MOST_SPENT = 24

# For each open `removing_together`, the `session_uid` of every data-block that is waiting to be removed.
_spent: list[set[int]] = []


class Scratch:
    """A temporary scene, and the other data-blocks that are removed with it."""

    def __init__(self) -> None:
        self.scene = bpy.data.scenes.new(".Deadweight")
        self._owned: list[Any] = [self.scene]

    def own(self, block: Kept) -> Kept:
        self._owned.append(block)
        return block

    def close(self) -> None:
        # Only scenes and collections can wait to be removed. Other data-blocks would still count as users of
        # the artist's data.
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
    """Remove the private scenes that are made in the block in batches.

    This saves time, because each removal makes Blender scan the whole file.
    """
    _spent.append(set())
    try:
        yield
    finally:
        _remove(_spent.pop())


@contextmanager
def _handlers_paused() -> Iterator[None]:
    """Turn off all frame and depsgraph handlers for the block.

    Other add-ons' handlers expect the artist's scene, and would act on the private one.
    """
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
def physics_context(scratch: Scratch) -> Iterator[None]:
    """Work with the rigid body world of a private scene, which is given one if it has none.

    Linking an object to the world's collections gives it rigid body settings. The scene is also the context's
    scene inside the block, because setting a rigid body property invalidates the cache of the context's
    scene, which would otherwise be the artist's.
    """
    scene = scratch.scene
    # Override the view layer too. An operator updates it, and crashes if it belongs to another scene.
    with _handlers_paused(), bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        if not scene.rigidbody_world:
            bpy.ops.rigidbody.world_add()
            world = scene.rigidbody_world
            world.collection = scratch.own(bpy.data.collections.new(".Deadweight Bodies"))
            world.constraints = scratch.own(bpy.data.collections.new(".Deadweight Joints"))
        yield


@contextmanager
def scratch_world() -> Iterator[Scratch]:
    """Create a private scene with a rigid body world; see `physics_context`."""
    with closing(Scratch()) as scratch, physics_context(scratch):
        yield scratch


def own_world(scene: Scene) -> Any:
    """The rigid body world of one of the artist's scenes, which is given one if it has none."""
    if not scene.rigidbody_world:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.ops.rigidbody.world_add()
        cache = scene.rigidbody_world.point_cache
        cache.frame_end, cache.frame_start = scene.frame_end, scene.frame_start
    return scene.rigidbody_world
