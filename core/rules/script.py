"""Reads and writes attributes from Python.

A history depends only on the scenario, so each write is added to the scenario as an event.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError, suggest
from ..model import Attribute, Auto, Event, Scenario, events
from ..scenario import check_scenario
from .clock import TOLERANCE, Clock
from .engine import simulate
from .history import History, OwnerState
from .tracks import rounding_error

Rows = Mapping[str, float] | Iterable[tuple[str, float]]

_MISSING = Attribute(min=0.0, max=0.0)


class Script:
    """A scenario to which Python code adds events by writing attributes.

    `run` computes a scenario's history. `on_write` is called with each new event, so that it can be stored
    elsewhere too.
    """

    def __init__(
        self,
        scenario: Scenario,
        run: Callable[[Scenario], History] = simulate,
        on_write: Callable[[Event], object] | None = None,
    ) -> None:
        self.scenario = scenario
        self._run = run
        self._on_write = on_write
        self._history: History | None = None

    @property
    def history(self) -> History:
        if self._history is None or self._history.scenario is not self.scenario:
            self._history = self._run(self.scenario)
        return self._history

    def attributes(self, owner: str, time: float) -> "Attributes":
        """Return the owner's attributes at `time`, including the writes made for that time so far."""
        return Attributes(self, owner, time)

    def add(self, event: Event) -> None:
        check_scenario(replace(self.scenario, events=(event,)))
        clock = Clock.of(self.scenario)
        if clock.time_of(event) > clock.end + TOLERANCE:
            raise InputError(f"time: the shot ends at {clock.end:g} s. Write earlier, or lengthen the shot.")
        if self._on_write:
            self._on_write(event)
        self.scenario = replace(self.scenario, events=(*self.scenario.events, event))


class Attributes:
    """The attributes of one owner at one time.

    An unknown attribute reads as 0, and writing to it only gives a warning.
    """

    def __init__(self, script: Script, owner: str, time: float) -> None:
        self._script = script
        self._owner = owner
        self._time = time

    def exists(self, name: str) -> bool:
        return name in self._state.attributes

    def value(self, name: str) -> float:
        return self._state.attributes.get(name, 0.0)

    def min(self, name: str) -> float:
        return self._spec(name).min

    def max(self, name: str) -> float:
        return self._spec(name).max

    def fraction(self, name: str) -> float:
        """Return the value's place in its range, from 0 at the minimum to 1 at the maximum."""
        return self._state.fraction(name)

    def is_depleted(self, name: str) -> bool:
        return self.exists(name) and self.value(name) == self.min(name)

    def is_at_destination(self, name: str) -> bool:
        """Return whether the attribute has an automatic update, and has reached the limit that it moves
        towards.
        """
        spec = self._spec(name)
        bounds = {Auto.INCREASE: spec.max, Auto.DECREASE: spec.min}
        return self.value(name) == bounds.get(spec.auto)

    def health_and_shield(self) -> float:
        health = self._state.settings.health
        return self.value(health.attribute) + self.value(health.shield)

    def can_afford(self, name: str, cost: float) -> bool:
        spec = self._spec(name)
        return cost <= self.value(name) - spec.min + rounding_error(spec.min, spec.max)

    def can_afford_all(self, costs: Rows) -> bool:
        """Return whether all the costs can be paid.

        Several costs for the same attribute are added together.
        """
        return all(self.can_afford(name, cost) for name, cost in _totals(costs).items())

    def set(self, name: str, value: float) -> None:
        self._write(events.SetValue, name, value=value)

    def fill(self, name: str) -> None:
        self._write(events.Fill, name)

    def reset(self, name: str) -> None:
        self._write(events.Reset, name)

    def modify(self, name: str, amount: float) -> bool:
        """Add a positive or negative amount. Return False if a cost could not be paid in full."""
        affordable = self.can_afford(name, -amount)
        return self._write(events.Modify, name, amount=amount) and affordable

    def take(self, name: str, amount: float) -> float:
        """Remove as much of `amount` as there is, and return how much that was."""
        taken = min(amount, self.value(name) - self.min(name))
        return taken if self._write(events.Take, name, amount=amount) else 0.0

    def take_all(self, amounts: Rows) -> dict[str, float]:
        """`take` from several attributes, skipping unknown names."""
        return {
            name: self.take(name, amount) for name, amount in _totals(amounts).items() if self.exists(name)
        }

    def start_drain(self, id: str, name: str, rate: float) -> None:
        self._write(events.StartDrain, name, id=id, rate=rate)

    def stop_drain(self, id: str) -> None:
        self._script.add(events.StopDrain(time=self._time, target=self._owner, id=id))

    @property
    def _state(self) -> OwnerState:
        return self._script.history.state(self._owner, self._time)

    def _spec(self, name: str) -> Attribute:
        state = self._state
        return state.settings.attributes[name] if name in state.attributes else _MISSING

    def _write(self, event_type: Callable[..., Event], name: str, **fields: Any) -> bool:
        if not self.exists(name):
            hint = suggest(name, self._state.attributes)
            warnings.warn(f"{self._owner} has no attribute {name!r}. {hint}", stacklevel=3)
            return False
        self._script.add(event_type(time=self._time, target=self._owner, attribute=name, **fields))
        return True


def _totals(rows: Rows) -> dict[str, float]:
    totals: dict[str, float] = {}
    for name, amount in rows.items() if isinstance(rows, Mapping) else rows:
        totals[name] = totals.get(name, 0.0) + amount
    return totals
