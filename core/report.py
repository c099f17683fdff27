"""Converts a history to the plain tables of `report.json`."""

from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from .errors import InputError
from .model import Owner
from .rules import History, Logged

REPORT_VERSION = 1
MOST_SAMPLES = 5_000_000
"""The limit on the number of frames multiplied by the number of characters and props."""


def build_report(
    history: History, objects: Mapping[str, str] | None = None, warnings: Iterable[str] = ()
) -> dict[str, Any]:
    """The report, ready for `json.dumps`.

    Args:
        objects: Each owner's object name, where there is a scene.
        warnings: Added after those of the rules.
    """
    clock, scenario = history.clock, history.scenario
    if len(clock.frames) * len(scenario.owners) > MOST_SAMPLES:
        raise InputError(
            f"frames: {len(clock.frames):,} frames of {len(scenario.owners):,} characters and props are over "
            f"a report's limit of {MOST_SAMPLES:,} samples. Shorten the shot."
        )
    return {
        "version": REPORT_VERSION,
        "fps": int(clock.fps) if clock.fps == int(clock.fps) else clock.fps,
        "frames": [clock.first_frame, clock.last_frame],
        "characters": {owner.name: _samples(history, owner, objects) for owner in scenario.characters},
        "props": {owner.name: _samples(history, owner, objects) for owner in scenario.props},
        "events": [_event(event) for event in history.events],
        "warnings": [*history.warnings, *warnings],
    }


def _samples(history: History, owner: Owner, objects: Mapping[str, str] | None) -> dict[str, Any]:
    states = [history.state(owner.name, history.clock.time_at(frame)) for frame in history.clock.frames]
    return {
        **({"object": objects[owner.name]} if objects and owner.name in objects else {}),
        "attributes": {name: [state.attributes[name] for state in states] for name in states[0].attributes},
        "alive": [state.alive for state in states],
        "ragdoll": [state.ragdoll for state in states],
        "active": [state.active for state in states],
        "tags": [list(state.tags) for state in states],
    }


def _event(event: Logged) -> dict[str, Any]:
    head = {"time": event.time, "frame": event.frame, "target": event.target, "type": event.type}
    return head | {key: _plain(value) for key, value in vars(event).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Path):
        return value.as_posix()
    return list(value) if isinstance(value, tuple) else value
