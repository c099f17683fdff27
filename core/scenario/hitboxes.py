"""Finds the hitbox that a body part's or a bone's name means."""

from collections.abc import Mapping

from ..anatomy.parts import resolve_part
from ..model import Hitbox
from ..names import matching_name

_TRUNK = frozenset({"pelvis", "spine", "chest"})


def resolve_hitbox(name: str, hitboxes: Mapping[str, Hitbox]) -> str | None:
    """The key in `hitboxes` that is `name`, has it as its part, or covers that part."""
    name = matching_name(name, hitboxes)
    if name in hitboxes:
        return name
    keys: dict[str, str] = {}
    for key, hitbox in hitboxes.items():
        if hitbox.part:
            keys.setdefault(hitbox.part, key)
    # A table without a trunk is a scenario's few overrides, not a whole rig, so only exact parts match.
    part = name if _TRUNK.isdisjoint(keys) else resolve_part(name, keys)
    return keys.get(part or "")
