"""Settings that damage events, shots and explosions have in common."""

from collections.abc import Mapping
from dataclasses import dataclass

from .declare import REQUIRED, Record, Refers, setting


@dataclass(frozen=True, kw_only=True)
class Processor(Record):
    """Changes or cancels damage before it is accepted."""

    type: str = setting(
        REQUIRED,
        "resistance removes a share of the damage, and armor a fixed amount. Python can add other types",
        typical="armor",
        refers=Refers.PROCESSOR,
    )
    amount: float = setting(
        0.0, "The share (1 is all) or the fixed amount to remove. A negative value adds damage"
    )
    kind: str = setting("", "The kind of damage that it applies to, or empty for all")


@dataclass(frozen=True, kw_only=True)
class Harm(Record):
    """An amount of damage."""

    amount: float = setting(REQUIRED, "The damage before any multiplier or falloff", typical=100.0, min=0)
    kind: str = setting("", "A word such as fire, for processors to match", advanced=True)
    extra: Mapping[str, float] = setting(
        {},
        "Amounts to take from other attributes as well",
        typical=10.0,
        min=0,
        refers=Refers.ATTRIBUTE,
        advanced=True,
    )
    processors: tuple[Processor, ...] = setting(
        (), "Processors that change this damage, in order, before the target's own", advanced=True
    )
