"""Chooses where an owner respawns."""

import math
from random import Random

import numpy as np

from ..math.vectors import as_tuple
from ..model import SpawnPoint, SpawnShape, Vector
from .ledger import Ledger
from .log import Respawned
from .scene_queries import Placement, SceneQueries

TRIES = 10
"""How many positions are tried in one sphere or box before it counts as occupied."""


def choose_spawn(ledger: Ledger) -> tuple[Vector, float] | None:
    """A free position and a heading in degrees, or None if every point of the group is occupied."""
    agenda, chance = ledger.agenda, ledger.chance("spawn point")
    queries = agenda.need_stage(f"Respawning {ledger.name} at a spawn point")
    points = [
        point
        for point in agenda.history.scenario.spawn_points
        if point.group == ledger.settings.respawn.group
    ]
    others = _others(ledger, queries)
    # Use only `random()`, the one method that Python guarantees to give the same numbers in every version.
    for point in sorted(points, key=lambda _: chance.random()):
        place = agenda.place(point, queries)
        for _ in range(1 if point.shape is SpawnShape.POINT else TRIES):
            position = _within(point, place, chance)
            if point.ground_snap:
                position = queries.ground(position, agenda.moment) or position
            if all(math.dist(position, other) >= point.clearance for other in others):
                turn = math.degrees(math.atan2(place.x[1], place.x[0])) + point.heading
                return position, chance.random() * 360 if point.random_facing else turn
    agenda.warn(f"{ledger.name} respawns at its start, as every spawn point is occupied. Add more of them.")
    return None


def _others(ledger: Ledger, queries: SceneQueries) -> list[Vector]:
    agenda, history = ledger.agenda, ledger.agenda.history
    # The stage works in whole frames, so it does not yet show owners who respawned since the last frame.
    recent = history.between(agenda.now - 1 / history.clock.fps, agenda.now)
    arrived = {event.target: event.position for event in recent if isinstance(event, Respawned)}
    return [
        arrived.get(name) or queries.locate_owner(name, agenda.moment).position
        for name, tracks in history.tracks.items()
        if name != ledger.name and tracks.status.last.active
    ]


def _within(point: SpawnPoint, place: Placement, chance: Random) -> Vector:
    if point.shape is SpawnShape.POINT:
        return place.position
    size = point.size if point.shape is SpawnShape.BOX else (2 * point.radius,) * 3
    while True:
        offsets = [chance.random() - 0.5 for _ in size]
        if point.shape is SpawnShape.BOX or math.hypot(*offsets) <= 0.5:
            break
    position = place.position
    for axis, edge, offset in zip((place.x, place.y, place.z), size, offsets, strict=True):
        position = as_tuple(np.multiply(axis, edge * offset) + position)
    return position
