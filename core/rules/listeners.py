"""Python callbacks for logged events."""

import logging
from collections.abc import Callable, Iterable

from ..errors import InputError, suggest
from .history import History
from .log import LOGGED_TYPES, Logged

Listener = Callable[[Logged], object]

_logger = logging.getLogger("deadweight")


class Listeners:
    def __init__(self) -> None:
        self._types: dict[Listener, frozenset[str]] = {}

    def __len__(self) -> int:
        return len(self._types)

    def add(self, listener: Listener, *types: str) -> None:
        """Call `listener` for events of these types, or for all. Adding it again replaces its types."""
        for name in types:
            if name not in LOGGED_TYPES:
                raise InputError(f"No event of type {name!r} is ever logged. {suggest(name, LOGGED_TYPES)}")
        self._types[listener] = frozenset(types)

    def remove(self, listener: Listener) -> None:
        self._types.pop(listener, None)

    def clear(self) -> None:
        self._types.clear()

    def advance(self, history: History, previous_frame: float, frame: float) -> list[str]:
        """Call the listeners for the events after `previous_frame`, up to and including `frame`.

        Going backwards calls none.
        """
        clock = history.clock
        return self.announce(history.between(clock.time_at(previous_frame), clock.time_at(frame)))

    def announce(self, events: Iterable[Logged]) -> list[str]:
        """Call the listeners. Returns a message for each call that raised, whose traceback is logged."""
        failures = []
        for event in events:
            for listener, types in list(self._types.items()):
                if types and event.type not in types:
                    continue
                try:
                    listener(event)
                except Exception as error:
                    name = getattr(listener, "__qualname__", repr(listener))
                    failures.append(
                        f"The listener {name} failed on {event.type}, frame {event.frame}: {error}"
                    )
                    _logger.exception(failures[-1])
        return failures
