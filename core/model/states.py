"""Named states, which override an owner's settings while they are on."""

import dataclasses
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from .attributes import Attribute
from .declare import Record, Refers, declared, setting
from .health import Health
from .ragdoll import Ragdoll

R = TypeVar("R", bound=Record)
DEATH = "Death"
"""The state that is on while its owner is dead."""


def overriding(original: type[Record]) -> Callable[[type[R]], type[R]]:
    """Makes a class a frozen dataclass with every setting of `original`, each optional and unset."""

    def decorate(cls: type[R]) -> type[R]:
        hints = typing.get_type_hints(original)
        cls.__annotations__ = {each.name: hints[each.name] | None for each in declared(original)}
        for field, each in zip(dataclasses.fields(original), declared(original), strict=True):
            typical = each.typical if each.default is None else each.default
            notes = {**field.metadata, "typical": typical}
            setattr(cls, field.name, dataclasses.field(default=None, metadata=notes))
        return dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    return decorate


def changes(override: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(override).items() if value is not None}


@overriding(Attribute)
class AttributeOverride(Record):
    """Any settings of an attribute."""


@overriding(Health)
class HealthOverride(Record):
    """Any settings of the health."""


@overriding(Ragdoll)
class RagdollOverride(Record):
    """Any settings of the ragdoll."""


@dataclass(frozen=True, kw_only=True)
class State(Record):
    """Settings that apply while the state is on.

    A state called Death is on while the character or prop is dead.
    """

    priority: int = setting(
        0, "If states conflict, the highest priority wins. In a tie, the first listed wins"
    )
    attributes: Mapping[str, AttributeOverride] = setting({}, "Changes by attribute", refers=Refers.ATTRIBUTE)
    health: HealthOverride = setting(HealthOverride(), "Changes to the health")
    ragdoll: RagdollOverride = setting(RagdollOverride(), "Changes to the ragdoll")


def overridden(attribute: Attribute, override: AttributeOverride) -> Attribute:
    changed = changes(override)
    # One form of automatic update replaces the other.
    if "rate" in changed:
        attribute = replace(attribute, interval=None, amount=None)
    elif "interval" in changed or "amount" in changed:
        attribute = replace(attribute, rate=None)
    return replace(attribute, **changed)
