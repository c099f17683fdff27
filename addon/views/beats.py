"""Finds each fall's beats, the hit that causes it, and the events that direct it.

The plan may be older than the events, as while a beat is dragged or a fall is being solved. So the plan only
says which event causes which fall, and the frames come from the events.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ...core.rules import History
from ...core.shot.directing import ON_TIME
from .. import data
from ..blender.clock import current_frame
from ..data.events import stored_events
from ..playback import Plan, session
from ..playback.travelling import FIELDS, caused_falls

HIT = "hit"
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
    is_free: bool  # neither locked nor baked
    shift: int  # the frames by which its hit has been moved since it was solved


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
    events = stored_events(scene)
    directed = {(each.name, each.start.frame): each for each in plan.directed if each.start}
    found: dict[str, list[TimedFall]] = defaultdict(list)
    for fall in caused_falls(scene, plan.history):
        item, number, solved = fall.object, len(found[fall.object]), directed.get((fall.name, fall.first))
        reached = {beat: frame + fall.shift for beat, frame in solved.beats.items()} if solved else {}
        beats = {beat: Beat(item, number, beat, frame) for beat, frame in reached.items()}
        beats[HIT] = Beat(item, number, HIT, fall.cause + fall.shift, fall.hit)
        for index in (each for each in fall.directions if events[each].enabled):
            for beat, frame in keyed_beats(events[index]).items():
                beats[beat] = Beat(item, number, beat, frame, index, reached.get(beat) if solved else frame)
        in_order = {beat: beats[beat] for beat in BEATS if beat in beats}
        is_free = bool(solved and not solved.is_locked)
        found[item].append(TimedFall(fall.end + fall.shift, in_order, is_free, fall.shift))
    return dict(found)
