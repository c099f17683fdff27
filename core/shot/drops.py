"""Decides when what a character holds leaves its hand, and when its acting is over."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model import Character
from ..model.events import RespawnNow, Revive
from ..model.grabs import Drop
from ..model.performance import Perform
from ..posing.timeline import PoseTimeline
from ..rules import History, Logged, cues, log
from ..saved.locked_motion import read_recording
from .directed_falls import AFTER_EVENTS, DirectedFall, Takes
from .object_motion import ObjectMotion, carriers_of
from .scene_context import SceneContext

EARLIEST_DROP = 0.12  # s. Sooner than this the hit has not yet moved the hand.
LIFELESS = 0.5  # of a firm muscle's strength


class Beats(NamedTuple):
    """These are frames of the scene. In a passive fall both are its first."""

    drops: int  # what the hands hold leaves them
    expires: int  # the acting is over


def beats_on(timeline: PoseTimeline, falls: Sequence[DirectedFall], frame: int) -> Beats:
    """For what the character is performing on this frame, or for the lock that it plays."""
    actor = timeline.fallen(frame)
    if actor is None:
        return Beats(frame, frame)
    if actor.release and (acting := actor.release.acting):
        expires = acting.ages[acting.strengths.max(1) > LIFELESS].max(initial=0)
        ages = timeline.scheduler.environment(actor.first).times(
            frame - actor.first + int(60 * timeline.scheduler.fps)
        )
        return Beats(
            *(
                actor.first + np.searchsorted(ages, [max(acting.drops, EARLIEST_DROP) - 1e-6, expires - 1e-6])
            ).tolist()
        )
    locks = (each.lock for each in falls if (each.name, each.first) == (timeline.name, actor.first))
    recording = next((read_recording(each.motion) for each in locks if each), None)
    return Beats(*(actor.first + each for each in (recording.beats if recording else (0, 0))))


class Drops:
    """Call `advance` before each logged event, and `follow` with it."""

    def __init__(self, context: SceneContext, objects: ObjectMotion, takes: Takes) -> None:
        self.opened: dict[tuple[str, int], int] = {}  # by performer and frame of death: the frame of its drop
        self._context, self._objects, self._takes = context, objects, takes
        self._waiting: dict[str, tuple[int, log.Died, Character]] = {}  # with the frame to look again on

    def follow(self, event: Logged, settings: Character) -> None:
        name, context = event.target, self._context
        match event:
            case log.Died():
                events = context.scenario.events
                is_directed = any(isinstance(each, Perform) and each.target == name for each in events)
                if context.timeline(name) and (settings.performance.enabled or is_directed):
                    self._waiting[name] = event.frame, event, settings
                else:
                    self._let_go(event, settings, event.frame)
            case cues.Dropped():
                item = context.object(event.object)
                if item.is_mesh and context.objects[name] in carriers_of(item) and context.timeline(name):
                    self._objects.drop(name, [item], event.frame, settings.ragdoll.layer)
                else:
                    context.warn(
                        f"{name} cannot drop {item.name!r} on frame {event.frame}. The object must be a mesh "
                        "that is parented to one of its bones, and the character needs a ragdoll."
                    )
            case log.Respawned() | log.Revived():
                self._waiting.pop(name, None)
                if isinstance(event, log.Respawned):
                    self._objects.pick_up(name, event.frame)

    def advance(self, history: History, frame: float) -> None:
        """Do all that is due before the events of this frame. A further hit can put off the cue."""
        while self._waiting:
            due, death, settings = min(self._waiting.values(), key=lambda each: each[0])
            if due >= min(frame, self._context.frames[-1]):
                return
            name, timeline = death.target, self._context.timeline(death.target)
            assert timeline
            # A lock begins after its frame's events. A performance that follows must not move the cue.
            self._takes.advance(history, due + AFTER_EVENTS * (due == death.frame))
            if (cue := beats_on(timeline, self._takes.falls, due).drops) > due:
                self._waiting[name] = cue, death, settings
            else:
                del self._waiting[name]
                self.opened[name, death.frame] = due
                self._let_go(death, settings, due)

    def _let_go(self, death: log.Died, settings: Character, frame: int) -> None:
        """What a later event drops is held until then, unless the character comes back to life first."""
        context, time_of = self._context, self._context.clock.time_of
        later = [
            each
            for each in context.scenario.events
            if isinstance(each, Drop | RespawnNow | Revive)
            and each.target == death.target
            and time_of(each) >= death.time
        ]
        end = death.time + settings.respawn.min_delay if settings.respawn.enabled else math.inf
        end = min([end, *(time_of(each) for each in later if not isinstance(each, Drop))])
        kept = {each.object for each in later if isinstance(each, Drop) and time_of(each) < end}
        if held := [context.object(each) for each in settings.ragdoll.drop if each and each not in kept]:
            self._objects.drop(death.target, held, frame, settings.ragdoll.layer)
