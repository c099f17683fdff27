"""Scales every muscle by the strength that the artist has keyed, whichever controller drives it."""

from dataclasses import replace

from ...dynamics.job import StrengthKeys
from ..fall_context import FallContext
from ..signals import Command, Controller, Observation, Stateless


def create(context: FallContext) -> list[Controller]:
    keys = context.release.strengths
    return [KeyedStrength(keys)] if keys else []


class KeyedStrength:
    order = 95
    initial = Stateless()

    def __init__(self, keys: StrengthKeys) -> None:
        self._keys = keys

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        return replace(command, strengths=command.strengths * self._keys.at(seen.age)), state
