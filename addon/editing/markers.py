"""Adds and removes the objects that stand for marks and grabs in the viewport."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Vector

from ..blender.artist_data import dependents
from ..data.events import stored_events
from ..views.selection import MARKER, is_marker, objects_of, select_alone


def add_marker(scene: Scene, name: str, shape: Any, location: Vector) -> Object:
    """Add an object that is never rendered. With no `shape` it is an empty."""
    marker = bpy.data.objects.new(name, shape)
    marker[MARKER] = True
    marker.location, marker.hide_render, marker.show_in_front = location, True, True
    scene.collection.objects.link(marker)
    return marker


def _markers_in_use(scenes: Any) -> dict[Object, Object | None]:
    """Return each marker that an event names, with that event's target."""
    events = (event for scene in scenes for event in stored_events(scene))
    return {item: event.target for event in events for item in objects_of(event) if is_marker(item)}


@contextmanager
def removing_markers(scene: Scene) -> Iterator[None]:
    """Remove the markers whose events the block removes.

    One that the artist has animated, or built anything on, stays.
    """
    before = _markers_in_use([scene])
    yield
    still_used = _markers_in_use(bpy.data.scenes) if before else {}
    unused = [item for item in before if item not in still_used and not _has_artists_work(item)]
    needed = dependents(unused)
    for marker in unused:
        if marker not in needed:
            _hand_selection_to(before[marker], marker)
            shape = [marker.data] if marker.data and marker.data.users == 1 else []
            bpy.data.batch_remove([marker, *shape])


def _has_artists_work(marker: Object) -> bool:
    return bool(marker.library or marker.animation_data or marker.constraints or marker.rigid_body)


def _hand_selection_to(character: Object | None, marker: Object) -> None:
    """Keep the panels on the character when its selected marker goes."""
    view_layer = bpy.context.view_layer
    if view_layer and character and view_layer.objects.active == marker:
        select_alone(view_layer, character)
