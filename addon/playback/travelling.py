"""Makes what directs a fall travel with its hit, whether a drag or a script has moved that.

Only a solved shot says which hit causes which fall. So each solve leaves a note on those events, with their
frames. What still has its noted frame follows the hit, and what a script has set meanwhile stays.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import Scene

from ...core.model import EVENT_TYPES, LockFall
from ...core.model.marks import BEATS, FallDirection
from ...core.rules import History, log
from .. import data
from ..data.events import first_frame, frame_of, is_hit, stored_events

NOTE = "travels"  # a custom property of the event, with JSON
FIELDS = {name: f"{name}_frame" for name in BEATS}  # of a `land` event


@dataclass(frozen=True)
class CausedFall:
    """The frames are those of the history, which may be older than the events."""

    name: str
    object: str
    cause: int
    first: int
    end: float  # the first frame on which it is over
    hit: int | None  # the index of the event that causes it
    shift: int  # the frames by which that has been moved since
    directions: tuple[int, ...]  # the indices of its marks, beats, takes, locks, poses and reaches


def caused_falls(scene: Scene, history: History) -> Iterator[CausedFall]:
    """In the order of time."""
    events, objects = stored_events(scene), {each.name: each.object for each in history.scenario.owners}
    frames = [frame_of(scene, each) for each in events]
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, event in ((index, each) for index, each in enumerate(events) if each.type):
        target = event.target.name if event.has_target and event.target else ""
        alike[event.type, target] += [index] * event.enabled
        waiting[target] += [index] * _directs(event)
    hits, clock = {}, history.clock
    for record in (each for each in history.scenario.events if is_hit(each.type)):
        target = objects.get(getattr(record, "target", ""), "")
        if stored := alike[record.type, target]:
            hits[target, clock.frame_of(record)] = stored.pop(0)
    for name, cause, first, end in _spans(history):
        item = objects[name]
        hit = hits.get((item, cause), hits.get(("", cause)))
        shift = 0 if hit is None else frames[hit] - cause
        own = sorted((each for each in waiting[item] if frames[each] < end + shift), key=frames.__getitem__)
        waiting[item] = [each for each in waiting[item] if each not in own]
        # A lock that does not fit stays, so that the hit can be put back.
        own = [each for each in own if events[each].type != LockFall.type or frames[each] == first + shift]
        yield CausedFall(name, item, cause, first, end, hit, shift, tuple(own))


def _directs(event: data.EventData) -> bool:
    return issubclass(EVENT_TYPES.get(event.type, object), FallDirection)


def _spans(history: History) -> list[tuple[str, int, int, float]]:
    """For each fall: who falls, and the frames of its cause, of its beginning and of its end."""
    causes: dict[str, int] = {}
    falling: dict[str, int] = {}
    spans: list[tuple[str, int, int, float]] = []
    for event in history.events:
        if isinstance(event, log.Died | log.KnockedDown):
            causes[event.target] = event.frame
        if isinstance(event, log.RagdollStarted | log.RagdollStopped) and event.target in falling:
            place = falling.pop(event.target)
            spans[place] = (*spans[place][:3], event.frame)
        if isinstance(event, log.RagdollStarted):
            falling[event.target] = len(spans)
            spans.append((event.target, causes.pop(event.target, event.frame), event.frame, math.inf))
    return spans


def _editable_events(scene: Scene) -> list[Any]:
    return [] if scene.library or data.is_newer(scene) else [e for e in stored_events(scene) if e.type]


def _frames(scene: Scene, event: data.EventData) -> dict[str, int]:
    details = event.details
    used = (name for name in (*FIELDS.values(), "until") if getattr(details, f"use_{name}", False))
    return {"frame": frame_of(scene, event)} | {name: getattr(details, name) for name in used}


def _note(scene: Scene, event: Any, group: int) -> None:
    if (text := json.dumps([group, _frames(scene, event)])) != event.get(NOTE):
        event[NOTE] = text


def note_directions(scene: Scene, history: History) -> None:
    """A hit and the events that direct its falls get the same number."""
    events, groups = _editable_events(scene), dict[Any, int]()
    for fall in caused_falls(scene, history) if any(map(_directs, events)) else ():
        if fall.hit is not None and fall.directions:
            groups |= {stored_events(scene)[index]: fall.hit for index in (fall.hit, *fall.directions)}
    for event in events:
        if event in groups:
            _note(scene, event, groups[event])
        else:
            event.pop(NOTE, None)


def follow_hits(scene: Scene) -> None:
    """Move the directions of each hit that has been moved since they were noted."""
    noted = [(event, *json.loads(event[NOTE])) for event in _editable_events(scene) if NOTE in event]
    steps = {group: frame_of(scene, e) - then["frame"] for e, group, then in noted if is_hit(e.type)}
    for event, group, then in noted:
        if step := steps.get(group):
            for name, frame in _frames(scene, event).items() if _directs(event) else ():
                if frame == then.get(name) and name == "frame":
                    event.frame = max(frame + step, first_frame(scene))
                elif frame == then.get(name):
                    setattr(event.details, name, frame + step)
            _note(scene, event, group)
