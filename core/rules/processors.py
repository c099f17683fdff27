"""Defines incoming damage, and the processors that can change or cancel it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..errors import InputError, suggest
from ..model import Processor
from .history import OwnerState
from .log import Blow


@dataclass(frozen=True, kw_only=True)
class Attack:
    """Damage before the guards and the hitbox's multiplier."""

    amount: float
    blow: Blow = field(default_factory=Blow)
    kind: str = ""
    area: bool = False
    extra: Mapping[str, float] = field(default_factory=dict)
    processors: tuple[Processor, ...] = ()


ProcessorFunction = Callable[[Attack, Processor, OwnerState], Attack | None]

_PRESETS: dict[str, ProcessorFunction] = {
    "resistance": lambda attack, settings, _: replace(attack, amount=attack.amount * (1 - settings.amount)),
    "armor": lambda attack, settings, _: replace(attack, amount=attack.amount - settings.amount),
}
_registered: dict[str, ProcessorFunction] = {}


def register_processor(name: str, function: ProcessorFunction) -> None:
    """Let scenarios use `type = name`.

    The function gets the attack, the processor's settings and the target's state. It returns the attack, a
    changed copy, or None to cancel it. Its result must depend on its arguments alone.
    """
    if name in _PRESETS:
        raise InputError(f"The processor {name!r} is built in. Choose another name.")
    _registered[name] = function


def unregister_processor(name: str) -> None:
    _registered.pop(name, None)


def processor_names() -> list[str]:
    return [*_PRESETS, *_registered]


def process(attack: Attack, processors: Iterable[Processor], target: OwnerState) -> Attack | None:
    for settings in processors:
        function = _PRESETS.get(settings.type) or _registered.get(settings.type)
        if function is None:
            raise InputError(
                f"processors: there is no type {settings.type!r}. {suggest(settings.type, processor_names())}"
            )
        if settings.kind and settings.kind != attack.kind:
            continue
        result = function(attack, settings, target)
        if result is None:
            return None
        if not math.isfinite(result.amount):
            raise InputError(
                f"The processor {settings.type!r} gave {result.amount}. Make it return a number."
            )
        attack = replace(result, amount=max(0.0, result.amount))
    return attack
