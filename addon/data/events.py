"""Finds the scene's events and their frames. It changes nothing, so panels can call it."""

from collections.abc import Sequence

from bpy.types import Scene

from ...core.model import EVENT_TYPES, Harm, Hit
from ...core.rules import Clock
from ..blender import clock
from .convert import read_fields
from .groups import EventData, scene_data
from .versions import has_data


def is_hit(kind: str) -> bool:
    """Return whether this type of event damages or pushes."""
    return issubclass(EVENT_TYPES.get(kind, object), Hit | Harm)


def stored_events(scene: Scene) -> Sequence[EventData]:
    """Return the scene's events. This writes nothing to the scene, so a panel can call it while drawing."""
    return scene_data(scene).events if has_data(scene) else ()


def active_event(scene: Scene) -> EventData | None:
    events = stored_events(scene)
    index = scene_data(scene).events_index if events else 0
    return events[index] if index < len(events) else None


def first_frame(scene: Scene) -> int:
    """Return the frame on which the rules start. No event can happen before it."""
    stored = scene_data(scene) if has_data(scene) else None
    return stored.start_frame if stored and stored.use_start_frame else clock.first_frame(scene)


def frame_of(scene: Scene, event: EventData) -> int:
    if not event.use_time:
        return event.frame
    fps = clock.frame_rate(scene)
    time = read_fields(event)["time"]
    return Clock(fps, clock.first_frame(scene), clock.last_frame(scene), first_frame(scene)).frame_at(time)
