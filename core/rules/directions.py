"""Finds the events that direct each fall.

A fall is worked out as it begins, before the rules have reached its end. So its end is foreseen from the
scenario, which gives the same answer however far the rules have run.
"""

import math
from typing import TypeVar

from ..model import Character, Scenario, events
from ..model.marks import FallDirection
from .clock import TOLERANCE, Clock
from .log import FallCause, RagdollStarted

D = TypeVar("D", bound=FallDirection)


class FallDirections:
    """Hands each event to one fall. Ask about a character's falls in time order."""

    def __init__(self, scenario: Scenario) -> None:
        self._clock = clock = Clock.of(scenario)
        self._events = sorted(
            (each for each in scenario.events if isinstance(each, events.OwnerEvent)), key=clock.time_of
        )
        self._waiting = [each for each in self._events if isinstance(each, FallDirection)]

    def claim(self, kind: type[D], fall: RagdollStarted, character: Character) -> list[D]:
        """The events of this kind that direct the fall, in time order."""
        end = min(self._end_of(fall, character), self._clock.end + 2 * TOLERANCE)
        claimed = [
            each
            for each in self.unclaimed(kind)
            if each.target == fall.target and self._clock.time_of(each) < end - TOLERANCE
        ]
        self._waiting = [each for each in self._waiting if each not in claimed]
        return claimed

    def unclaimed(self, kind: type[D]) -> list[D]:
        return [each for each in self._waiting if isinstance(each, kind)]

    def _end_of(self, fall: RagdollStarted, character: Character) -> float:
        is_alive = fall.cause is FallCause.KNOCKDOWN
        if is_alive:
            end = fall.time + character.behavior.stagger.knockdown_time
        else:
            end = fall.time + character.respawn.min_delay if character.respawn.enabled else math.inf
        for event in self._events:
            time = self._clock.time_of(event)
            if event.target != fall.target or time < fall.time - TOLERANCE:
                continue
            is_later = time > fall.time + TOLERANCE
            if is_later and time > end:
                break
            if is_alive and isinstance(event, events.Knockdown):
                until = math.inf if event.duration is None else time + event.duration
                end = max(end, until) if is_later else until
            elif is_later and isinstance(
                event, events.GetUp if is_alive else events.Revive | events.RespawnNow
            ):
                return time
        return end
