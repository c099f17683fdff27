"""Finds each fall's beats, the hit that causes it, and the events that direct it.

The plan may be older than the events, as while a beat is dragged or a fall is being solved. So the plan only
says which event causes which fall, and the frames come from the events.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ...core.model import EVENT_TYPES, marks
from ...core.rules import History, log
from ...core.shot.directing import ON_TIME
from .. import data
from ..blender.clock import current_frame
from ..playback import Plan, session
from .event_groups import is_hit
from .events import frame_of, stored_events

HIT = "hit"
FIELDS = {name: f"{name}_frame" for name in marks.BEATS}  # of a `land` event
BEATS = (HIT, *FIELDS)


@dataclass(frozen=True)
class Beat:
    object: str
    fall: int  # counted from 0 among the character's falls
    name: str
    frame: int = field(compare=False)
    event: int | None = field(default=None, compare=False)  # the index of the one that keys it
    reached: int | None = field(default=None, compare=False)  # the frame on which it happens in the plan

    @property
    def is_missed(self) -> bool:
        is_keyed = self.name != HIT and self.event is not None
        return is_keyed and (self.reached is None or abs(self.reached - self.frame) > ON_TIME)


@dataclass(frozen=True)
class TimedFall:
    end: float  # the first frame on which it is over
    beats: dict[str, Beat]  # It always has the hit.
    directions: tuple[int, ...]  # the indices of its marks, beats, takes, locks, poses and reaches
    is_free: bool  # neither locked nor baked


_found: WeakKeyDictionary[History, tuple[int, dict[str, list[TimedFall]]]] = WeakKeyDictionary()


def timed_falls(scene: Scene) -> dict[str, list[TimedFall]]:
    """The falls in the order of time, by the name of the character's object."""
    plan, revision = session(scene).plan, data.revision()
    if plan is None:
        return {}
    if plan.history not in _found or _found[plan.history][0] != revision:
        _found[plan.history] = revision, _read(scene, plan)
    return _found[plan.history][1]


def shown_timed_fall(scene: Scene, character: Object) -> TimedFall | None:
    """The fall that is on at the playhead, or else the next, or else the last."""
    falls = timed_falls(scene).get(character.name, [])
    return next((each for each in falls if current_frame(scene) < each.end), falls[-1] if falls else None)


def keyed_beats(event: data.EventData) -> dict[str, int]:
    fields = FIELDS if event.type == "land" else {}
    return {
        name: getattr(event.land, key) for name, key in fields.items() if getattr(event.land, f"use_{key}")
    }


def _read(scene: Scene, plan: Plan) -> dict[str, list[TimedFall]]:
    events, objects = stored_events(scene), {each.name: each.object for each in plan.scenario.owners}
    frames = [frame_of(scene, each) for each in events]
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, event in ((index, each) for index, each in enumerate(events) if each.type):
        target = event.target.name if event.has_target and event.target else ""
        alike[event.type, target] += [index] * event.enabled
        waiting[target] += [index] * issubclass(EVENT_TYPES[event.type], marks.FallDirection)
    hits, clock = {}, plan.history.clock
    for record in (each for each in plan.scenario.events if is_hit(each.type)):
        target = objects.get(getattr(record, "target", ""), "")
        if stored := alike[record.type, target]:
            hits[target, clock.frame_at(clock.time_of(record))] = stored.pop(0)
    directed = {(each.name, each.start.frame): each for each in plan.directed if each.start}
    found: dict[str, list[TimedFall]] = defaultdict(list)
    for name, cause, first, end in _spans(plan.history):
        item, solved = objects[name], directed.get((name, first))
        hit, number = hits.get((item, cause), hits.get(("", cause))), len(found[item])
        shift = 0 if hit is None else frames[hit] - cause
        own = sorted((each for each in waiting[item] if frames[each] < end + shift), key=frames.__getitem__)
        waiting[item] = [each for each in waiting[item] if each not in own]
        reached = {beat: frame + shift for beat, frame in solved.beats.items()} if solved else {}
        beats = {beat: Beat(item, number, beat, frame) for beat, frame in reached.items()}
        beats[HIT] = Beat(item, number, HIT, cause + shift, hit)
        for index in (each for each in own if events[each].enabled):
            for beat, frame in keyed_beats(events[index]).items():
                beats[beat] = Beat(item, number, beat, frame, index, reached.get(beat))
        in_order = {beat: beats[beat] for beat in BEATS if beat in beats}
        found[item].append(
            TimedFall(end + shift, in_order, tuple(own), bool(solved and not solved.is_locked))
        )
    return dict(found)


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
