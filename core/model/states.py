"""Named states, which override an owner's settings while they are on."""

import dataclasses
import typing
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .attributes import Attribute
from .declare import Record, Refers, declared, setting
from .health import Health
from .ragdoll import Ragdoll

DEATH = "Death"
"""The state that is on while its owner is dead."""


class Override(Record):
    """Has every setting of the record that it is declared `of`, each optional and unset."""

    def __init_subclass__(cls, of: type[Record]) -> None:
        hints = typing.get_type_hints(of)
        cls.__annotations__ = {each.name: hints[each.name] | None for each in declared(of)}
        for field, each in zip(dataclasses.fields(of), declared(of), strict=True):
            notes = {**field.metadata, "typical": each.typical if each.default is None else each.default}
            setattr(cls, field.name, dataclasses.field(default=None, metadata=notes))
        super().__init_subclass__()


def changes(override: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(override).items() if value is not None}


class AttributeOverride(Override, of=Attribute):
    """Any settings of an attribute."""


class HealthOverride(Override, of=Health):
    """Any settings of the health."""


class RagdollOverride(Override, of=Ragdoll):
    """Any settings of the ragdoll."""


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
