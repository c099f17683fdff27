"""Describes the history in words: what each hit did and why, or why it was refused."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ...core.model import Character, Damage, Kill
from ...core.model.declare import title
from ...core.rules import History, Logged, cues, log
from .readings import number

_REFUSALS = {
    log.Reason.ZERO: "the amount is 0",
    log.Reason.NO_HEALTH: "it has neither health nor shield. Choose one under Game > Rules > Health",
    log.Reason.DEAD: "it is already dead",
    log.Reason.INVINCIBLE: "it is invincible",
    log.Reason.SPAWN_GRACE: "its spawn grace has not ended",
    log.Reason.CANNOT_AFFORD: "it cannot pay the cost in full",
    log.Reason.CANCELLED: "a damage processor cancelled it",
    log.Reason.DOWN: "it is down",
    log.Reason.BLOCKED: "it holds a tag that blocks this",
    log.Reason.GATE: "an attribute is below its gate",
}


@dataclass(frozen=True)
class Entry:
    frame: int
    target: str
    type: str
    text: str


@lru_cache(maxsize=1)
def story(history: History) -> tuple[Entry, ...]:
    """Return the history as text entries. The result is cached, because panels ask for it on every redraw."""
    return tuple(_entries(history))


def _entries(history: History) -> Iterator[Entry]:
    authored: dict[tuple[float, str], list[Damage | Kill]] = {}
    for hit in history.scenario.events:
        if isinstance(hit, Damage | Kill):
            authored.setdefault((history.clock.time_of(hit), hit.target), []).append(hit)
    changes: list[log.Changed] = []
    cause: Logged | None = None
    for event in history.events:
        if isinstance(event, log.Changed):
            changes.append(event)
            continue
        if isinstance(event, cues.ShotFired | cues.Exploded):
            cause = event
        own = [each for each in changes if (each.time, each.target) == (event.time, event.target)]
        if isinstance(event, log.Damaged):
            hits = authored.get((event.time, event.target), [])
            source = cause if cause and cause.time == event.time else None
            text = f"{_blow(history, event, hits, source)} {_outcome(event, own)}"
        else:
            text = _told(event, own)
        if text:
            changes.clear()
            yield Entry(event.frame, event.target, event.type, text)


def _blow(history: History, event: log.Damaged, hits: list[Damage | Kill], source: Logged | None) -> str:
    """Describe how much damage a hit did, and what modified that amount."""
    owner = history.state(event.target, event.time).settings
    total = event.guarded + event.absorbed + event.health_damage
    where = f" on {event.hitbox}" if event.hitbox else ""
    alike = [hit for hit in hits if (hit.hitbox or event.hitbox) == event.hitbox]
    hitbox = owner.hitboxes.get(event.body or "") if isinstance(owner, Character) else None
    multiplier = hitbox.multiplier if hitbox else 1.0
    if not alike and isinstance(source, cues.Exploded):
        return f"The blast does {number(total)} at this distance."
    if alike and all(isinstance(hit, Kill) for hit in alike):
        return f"Killed outright{where}."
    area = any(isinstance(hit, Damage) and hit.area for hit in alike)
    text = f"Hit{where} for {number(total)}"
    if multiplier != 1 and (area or not event.direction):
        why = "it is area damage" if area else "it has no direction"
        text += f", without the hitbox's ×{multiplier:g} as {why}"
    elif multiplier != 1:
        text += f", with the hitbox's ×{multiplier:g}"
    if owner.health.processors or any(isinstance(hit, Damage) and hit.processors for hit in alike):
        text += ", after processors"
    return f"{text}."


def _outcome(event: log.Damaged, changes: list[log.Changed]) -> str:
    words = [f"The guard took {number(event.guarded)}."] if event.guarded else []
    return " ".join([*words, *_changed(changes), *(f"{result}." for result in event.results)])


def _changed(changes: list[log.Changed]) -> list[str]:
    last = {each.attribute: each for each in changes}
    return [f"{name} {number(each.previous)}→{number(each.value)}." for name, each in last.items()]


def _told(event: Logged, changes: list[log.Changed]) -> str:
    """Describe an event, or return an empty string if it is too minor to list."""
    match event:
        case log.Rejected():
            what = f"{event.name} refused" if event.name else "Refused"
            return f"{what}: {_REFUSALS.get(event.reason, title(event.reason).lower())}."
        case log.Healed():
            return " ".join([f"Healed by {number(event.amount)}.", *_changed(changes)])
        case log.Died():
            return f"Dies, killed by {event.attacker}." if event.attacker else "Dies."
        case log.KnockedDown():
            return "Is knocked down."
        case cues.Impacted():
            return f"Is struck by {event.attacker} on {event.hitbox}, at {number(event.speed)} m/s."
        case cues.Staggered():
            return "Staggers."
        case log.RagdollStopped(cause=log.StopCause.GET_UP):
            return "Gets up."
        case log.Respawned():
            return "Respawns."
        case log.Revived():
            return "Is revived."
        case log.ActivityStarted():
            return " ".join([f"Starts {event.activity}.", *_changed(changes)])
        case log.ActivityStopped():
            return f"{event.activity} is {event.outcome}."
        case cues.ShotFired(target=""):
            return "A shot misses, or is stopped by cover."
        case cues.Exploded():
            return f"An explosion reaches {number(event.radius)} m."
        case cues.Grabbed():
            return f"Is held by {event.object} at {event.hitbox}."
        case cues.Dropped():
            return f"Drops {event.object}."
        case cues.Released():
            return f"Is let go at {event.hitbox}."
        case cues.Pushed():
            return "The body is pushed."
    return ""
