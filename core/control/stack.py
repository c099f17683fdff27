"""Runs all the controllers of one fall, in their order."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from ..math.vectors import Array
from . import controllers
from .fall_context import FallContext
from .signals import Command, Controller, Observation

States = tuple[Any, ...]


@cache
def _modules() -> list[ModuleType]:
    names = sorted(each.name for each in pkgutil.iter_modules(controllers.__path__))
    return [import_module(f".{name}", controllers.__name__) for name in names]


class ControllerStack:
    def __init__(self, context: FallContext) -> None:
        self.context = context
        found: list[Controller] = [each for module in _modules() for each in module.create(context)]
        self._controllers = sorted(found, key=lambda controller: controller.order)

    def update(self, seen: Observation, states: States) -> tuple[Command, States]:
        command, following = Command.limp(self.context.start_angles), []
        for controller, state in zip(self._controllers, states, strict=True):
            command, state = controller.update(seen, state, command)
            following.append(state)
        return command, tuple(following)

    @staticmethod
    def pack(states: States) -> Array:
        """The states as one row of numbers, from which a later job can go on."""
        return np.array([value for state in states for value in vars(state).values()], float)

    def unpack(self, memory: Array | None) -> States:
        """The initial states, where the memory is missing or is of another form."""
        initial = tuple(controller.initial for controller in self._controllers)
        if memory is None or len(memory) != len(self.pack(initial)):
            return initial
        values = iter(memory.tolist())
        return tuple(type(state)(*(next(values) for _ in vars(state))) for state in initial)
