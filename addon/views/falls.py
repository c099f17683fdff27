"""Finds the fall that the panels are about, and the events that cause and direct it."""

from bpy.types import Object, Scene

from ...core.rules import log
from ...core.shot.fall_paths import FallPath
from .. import data
from ..blender.clock import current_frame
from ..data.events import active_event, frame_of, stored_events
from ..playback import session


def falls_of(scene: Scene, item: Object) -> list[FallPath]:
    plan = session(scene).plan
    return [fall for fall in plan.falls if fall.object == item.name] if plan else []


def fall_on(scene: Scene, item: Object, frame: int) -> FallPath | None:
    """Return the character's fall that is on at this frame, or else its next."""
    return next((fall for fall in falls_of(scene, item) if fall.last >= frame), None)


def shown_fall(scene: Scene, item: Object) -> FallPath | None:
    """Return the fall that is on at the playhead, or else the next, or else the last."""
    return fall_on(scene, item, current_frame(scene)) or next(reversed(falls_of(scene, item)), None)


def events_on(scene: Scene, item: Object, kind: str) -> dict[int, data.EventData]:
    """Return the events of one type that happen to this character, by their index."""
    return {
        index: event
        for index, event in enumerate(stored_events(scene))
        if event.type == kind and event.target == item
    }


def driving_hit(scene: Scene, item: Object) -> data.EventData | None:
    """Return the event whose impulse sets off the shown fall.

    For a character that does not fall, return the selected hit on it, or else the nearest in time.
    """
    hits = [
        event
        for event in stored_events(scene)
        if event.enabled
        and event.type
        and hasattr(event.details, "impulse")
        and (not event.has_target or event.target == item)
    ]
    frame, active = _frame_of_cause(scene, item), active_event(scene)
    if frame is None and active in hits:
        return active
    wanted = current_frame(scene) if frame is None else frame
    return min(
        reversed(hits),
        key=lambda event: (abs(frame_of(scene, event) - wanted), not event.has_target, event != active),
        default=None,
    )


def _frame_of_cause(scene: Scene, item: Object) -> int | None:
    """Return the frame of the death or knockdown behind the shown fall, which may begin later."""
    fall, plan = shown_fall(scene, item), session(scene).plan
    if fall is None or plan is None:
        return None
    names = [owner.name for owner in plan.scenario.owners if owner.object == item.name]
    causes = (each for each in plan.history.events if isinstance(each, log.Died | log.KnockedDown))
    return max(
        (each.frame for each in causes if each.target in names and each.frame <= fall.first), default=None
    )
