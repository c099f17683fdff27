"""Keeps the current time while the rules run, and the timers that they have scheduled."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..model import Placed
from .clock import TOLERANCE
from .history import History
from .log import Logged
from .scene_queries import Moment, Placement, SceneQueries


@dataclass
class Timer:
    time: float
    action: Callable[[], None] | None

    def cancel(self) -> None:
        self.action = None

    def fire(self) -> None:
        action, self.action = self.action, None
        if action:
            action()


class Agenda:
    def __init__(self, history: History, queries: SceneQueries | None) -> None:
        self.history = history
        self.queries = queries
        self.now = 0.0
        self._timers: list[tuple[float, int, Timer]] = []
        self._order = itertools.count()
        self._consequences: deque[Callable[[], None]] = deque()
        self._warned: set[str] = set()

    @property
    def moment(self) -> Moment:
        return Moment(self.now, self.history)

    def need_stage(self, purpose: str) -> SceneQueries:
        if self.queries is None:
            frame = self.history.clock.frame_at(self.now)
            raise InputError(f"{purpose} needs the scene's geometry, on frame {frame}. Use `deadweight run`.")
        return self.queries

    def place(self, placed: Placed, queries: SceneQueries) -> Placement:
        return queries.locate(placed.object, self.moment) if placed.object else Placement(placed.position)

    def at(self, time: float, action: Callable[[], None]) -> Timer:
        timer = Timer(time, action)
        if time <= self.history.clock.end + TOLERANCE:
            heapq.heappush(self._timers, (time, next(self._order), timer))
        return timer

    def afterwards(self, action: Callable[[], None]) -> None:
        """Run `action` as soon as the present event is complete, before any timer."""
        self._consequences.append(action)

    def settle(self) -> None:
        while self._consequences:
            self._consequences.popleft()()

    def advance(self, time: float) -> None:
        """Run all that is scheduled up to and including `time`."""
        while self._timers and self._timers[0][0] <= time + TOLERANCE:
            timer = heapq.heappop(self._timers)[2]
            if timer.action:
                self.now = max(self.now, min(timer.time, time))
                timer.fire()
                self.settle()
        self.now = max(self.now, time)

    def log(self, event_type: type[Logged], target: str, **fields: Any) -> None:
        frame = self.history.clock.frame_at(self.now)
        self.history.events.append(event_type(time=self.now, frame=frame, target=target, **fields))

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.history.warnings.append(message)
