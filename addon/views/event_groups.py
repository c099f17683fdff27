"""Sorts the types of event into the groups of the Add Event menu."""

from ...core.model import EVENT_TYPES, Event
from ...core.model.declare import Refers, declared
from ..data.events import is_hit

HITS, DIRECTING, LIFE, ATTRIBUTES, STATES = GROUPS = (
    "Hits",
    "Directing",
    "Life",
    "Attributes",
    "Activities and States",
)
_BY_TYPE = {
    "fall": HITS,
    "stop_drain": ATTRIBUTES,
    **dict.fromkeys(("heal", "respawn", "revive", "invincible", "active"), LIFE),
}
_BY_SUBJECT = {
    Refers.ATTRIBUTE: ATTRIBUTES,
    Refers.MODIFIER: ATTRIBUTES,
    Refers.ACTIVITY: STATES,
    Refers.STATE: STATES,
}


def group_of(event: type[Event]) -> str:
    """An event that neither hits nor names a part of the game's rules is taken to direct the body."""
    if event.type in _BY_TYPE:
        return _BY_TYPE[event.type]
    if is_hit(event.type):
        return HITS
    return next(
        (_BY_SUBJECT[each.refers] for each in declared(event) if each.refers in _BY_SUBJECT), DIRECTING
    )


def grouped_events() -> dict[str, list[str]]:
    """Return the types of event in each group."""
    return {
        group: [name for name, event in EVENT_TYPES.items() if group_of(event) == group] for group in GROUPS
    }
