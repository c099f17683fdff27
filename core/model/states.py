"""Named states, which override an owner's settings while they are on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .attributes import Attribute
from .declare import Record, Refers, setting
from .health import Health
from .overrides import changes, overriding
from .ragdoll import Ragdoll

DEATH = "Death"
"""The state that is on while its owner is dead."""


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
