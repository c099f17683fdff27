"""A stage of spheres, exact enough to know the answers on paper."""

import math
from dataclasses import dataclass, field

import numpy as np

from deadweight.core.math.vectors import as_tuple, unit
from deadweight.core.rules.scene_queries import Contact, Placement

RADIUS = 0.5


def moved(point, direction, distance):
    return as_tuple(np.multiply(direction, distance) + point)


@dataclass
class SphereStage:
    """Each owner is a sphere called `chest`, which drops by a metre as a ragdoll. Cover is spheres too."""

    owners: dict = field(default_factory=dict)
    cover: list = field(default_factory=list)
    objects: dict = field(default_factory=dict)
    falls: dict = field(default_factory=dict)
    masses: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)

    def locate(self, object_name, moment):
        return self.objects.get(object_name, Placement((0, 0, 0)))

    def locate_owner(self, name, moment):
        self.asked.append(moment.time)
        place = self.owners.get(name, (0, 0, 0))
        x, y, z = place(moment.time) if callable(place) else place
        return Placement((x, y, z - moment.history.state(name, moment.time).ragdoll))

    def _spheres(self, moment):
        active = (name for name in self.owners if moment.history.state(name, moment.time).active)
        return [(name, self.locate_owner(name, moment).position) for name in active]

    def trace(self, ray, moment):
        hits = []
        for name, centre in [*self._spheres(moment), *((None, centre) for centre in self.cover)]:
            along = np.dot(moved(centre, ray.origin, -1), ray.direction)
            off = math.dist(moved(ray.origin, ray.direction, along), centre)
            passes = (name and name == ray.ignore) or ray.only not in (None, name)
            if not passes and off < RADIUS and 0 <= along <= ray.length:
                hits.append((along - math.sqrt(RADIUS**2 - off**2), name))
        if not hits:
            return None
        distance, name = min(hits, key=lambda hit: hit[0])
        return Contact(position=moved(ray.origin, ray.direction, distance), target=name, body="chest")

    def reach(self, centre, radius, line_of_sight, moment, among=None):
        for name, middle in self._spheres(moment):
            distance = math.dist(centre, middle)
            way = unit(np.subtract(middle, centre)) if middle != centre else (0, 0, 1)
            hidden = any(
                math.dist(moved(centre, way, math.dist(centre, wall)), wall) < RADIUS for wall in self.cover
            )
            if distance - RADIUS <= radius and not (line_of_sight and hidden):
                for depth in (RADIUS, 0):
                    yield Contact(
                        position=moved(centre, way, max(0, distance - depth)), target=name, body="chest"
                    )

    def ground(self, point, moment):
        return point[0], point[1], 0.0

    def mass(self, name, moment):
        return self.masses.get(name)

    def keyed_strengths(self, name, frames):
        return {}

    def landings(self, name):
        return self.falls.get(name, [])

    def impacts(self, moment):
        return []

    def is_unseated(self, name, moment):
        return False

    def is_tumbling(self, name, moment):
        return False
