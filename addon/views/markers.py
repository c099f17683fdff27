"""Recognises the objects that Place Mark and Add Grab make, and finds the events that use them."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from ...core.model.declare import Form, Refers
from .. import data
from ..data.events import stored_events

MARKER = "deadweight_marker"  # the custom property of each such object


def is_marker(item: Object | None) -> bool:
    return item is not None and bool(item.get(MARKER))


def objects_of(event: data.EventData) -> Iterator[Object]:
    """Yield the objects that the event names, apart from its target."""
    for setting in event.details.settings if event.type else ():
        is_pointer = setting.refers is Refers.OBJECT and setting.form is Form.SINGLE
        if is_pointer and (item := getattr(event.details, setting.name)):
            yield item


def directed_by(scene: Scene, marker: Object) -> Object | None:
    """Return the character whose event uses this marker."""
    users = (event for event in stored_events(scene) if marker in objects_of(event))
    return next((event.target for event in users if event.has_target and event.target), None)
