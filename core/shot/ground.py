"""The set around a character as triangles, for planning its steps and its getting up."""

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import RigidBody
from ..dynamics.contact import envelope, touching
from ..dynamics.keyed import keyed_on
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.vectors import Array, length
from .surfaces import ObstacleShape, Surface, can_collide

REACH = 40  # times the radius of the pelvis, which for a person makes about 8 m


class Ground:
    def __init__(self, scheduler: Scheduler, surfaces: type[Surface]) -> None:
        self._scheduler, self._surfaces = scheduler, surfaces
        self._shapes: dict[Actor, ObstacleShape] = {}

    def around(self, pelvis: RigidBody, frame: int, point: Array, own: Actor | None = None) -> Terrain:
        """The obstacles that this body collides with, and the props that have come to rest.

        `own` is left out. It is the character's own fall, which is an obstacle while it is locked.
        """
        reach = REACH * float(length(pelvis.points).max())
        box = point + np.array([[-reach], [reach]])
        parts = []
        for actor in self._scheduler.actors:
            is_there = actor.first <= frame and (actor.gone is None or frame < actor.gone)
            is_fixed = not actor.moves or (actor.kind is ActorKind.PROP and actor.first < frame >= actor.last)
            if actor is own or not (is_there and is_fixed):
                continue
            if not can_collide(pelvis, keyed_on(actor.articulation, actor.changes, frame).bodies[0]):
                continue
            if actor.kind is ActorKind.FLOOR or touching(envelope(actor.swept(frame)[0]), box[None]).any():
                if actor not in self._shapes or actor.shape_on:
                    self._shapes[actor] = ObstacleShape(actor.obstacle(frame), self._surfaces)
                moving = not np.allclose(actor.poses(frame), actor.poses(frame + 1), atol=1e-4)
                parts.append(self._shapes[actor].terrain(actor.poses(frame), moving=moving).within(*box))
        return Terrain.joined(parts)
