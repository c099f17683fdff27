"""Acts out what happens to characters' bodies: falls, flinches, layers and coming back."""

import random
from dataclasses import replace

import numpy as np

from ...core.model import Character, RespawnPlace
from ...core.model.ragdoll import Quality
from ...core.motion.arena import Actor, Role
from ...core.motion.impulse import Push
from ...core.motion.performer import Performer
from ...core.motion.transforms import UP
from ...core.rules import Blow, Logged, RagdollStarted
from ...core.rules.history import Status
from ...core.rules.log import Respawned
from . import standing
from .clips import sampled
from .layers import bring_in, move_to_layer, on_layer
from .pushes import chest_of, push_on_body
from .troupe import Troupe

STAGGER = 2.0  # times a flinch
LEAST_STAGGER = 1.5  # m/s: the impulse per kilogram of a stagger that no hit, or a slight one, has caused


class Bodies:
    """Each method takes a live character, and its status at the event."""

    def __init__(self, troupe: Troupe) -> None:
        self._troupe, self._arena = troupe, troupe.arena
        self._walkers: dict[str, Actor] = {}

    def fall(self, performer: Performer, event: RagdollStarted, status: Status) -> None:
        troupe, ragdoll = self._troupe, _character(status).ragdoll
        if not troupe.scenery.obstacles and self._arena.gravity.any():
            troupe.warn(
                f"{event.target} has nothing to land on. Add a floor, or make the ground a rigid body."
            )
        self.stop_walking(event.target, event.frame)
        plain = performer.rigging
        solids = on_layer(plain.solids, status.layer or ragdoll.layer)
        if ragdoll.mass and ragdoll.mass != troupe.characters[event.target].ragdoll.mass:
            scale = ragdoll.mass / sum(solid.mass for solid in solids)
            solids = tuple(replace(solid, mass=solid.mass * scale) for solid in solids)
        performer.rigging = replace(plain, solids=solids)
        side = random.Random(troupe.scenario.seed).randrange(2)
        push = push_on_body(performer.rigging, performer.bones(event.frame), event)
        performer.fall(event.frame, push, ragdoll, side, safe=ragdoll.quality is Quality.SAFE)
        performer.rigging = plain

    def hit(self, performer: Performer, frame: int, blow: Blow, flinch: float) -> None:
        fallen = performer.fallen(frame)
        if fallen and fallen.gone is not None:
            return
        if push := push_on_body(performer.rigging, performer.bones(frame), blow):
            performer.hit(frame, push, flinch)

    def stagger(self, performer: Performer, frame: int, blow: Blow, status: Status) -> None:
        """The push is high on the chest, so that the whole trunk gives way."""
        rigging, bones = performer.rigging, performer.bones(frame)
        backwards = standing.stance(rigging, bones[None])[:3, 1]
        least = LEAST_STAGGER * sum(solid.mass for solid in rigging.solids)
        impulse = np.array(blow.direction or backwards) * max(float(np.linalg.norm(blow.impulse)), least)
        chest = chest_of(rigging)
        poses = rigging.poses(bones)
        above = poses[chest, :3, 3] + UP * rigging.doll(bones).radii[chest]
        amount = STAGGER * max(_character(status).ragdoll.flinch, 1.0)
        performer.hit(frame, Push(chest, impulse, above), amount)

    def get_up(self, performer: Performer, event: Logged, status: Status) -> None:
        ragdoll = _character(status).ragdoll
        action = ragdoll.get_up_face_up if performer.lies_face_up(event.frame) else ragdoll.get_up_face_down
        performer.get_up(
            event.frame, ragdoll, sampled(self._troupe, event.target, action) if action else None
        )

    def respawn(self, performer: Performer, event: Respawned) -> None:
        frame = event.frame
        if event.position is not None:
            wanted = standing.upright(np.array(event.position), np.radians(event.heading or 0.0))
            performer.jump(frame, standing.placement_at(performer, frame, wanted))
        elif event.place is RespawnPlace.IN_PLACE:
            placement = performer.placement_here(frame)
            performer.jump(frame, None if np.allclose(placement, np.eye(4), atol=1e-6) else placement)
        else:
            performer.jump(
                frame, standing.placement_at_start(performer, frame, self._troupe.clock.first_frame)
            )

    def set_present(self, performer: Performer, frame: int, present: bool) -> None:
        """A hidden body is in nobody's way."""
        if fallen := performer.fallen(frame):
            if present:
                fallen.gone = None
            else:
                self._arena.remove(fallen, frame)

    def set_layer(self, performer: Performer, frame: int, status: Status) -> None:
        if (fallen := performer.fallen(frame)) and status.ragdoll:
            layer = status.layer or _character(status).ragdoll.layer
            move_to_layer(self._arena, fallen, frame, on_layer(fallen.doll.solids, layer))

    def walk(self, name: str, frame: int, status: Status) -> None:
        """From this frame, let a character that physics does not move be an obstacle, if it has a layer.

        A baked fall is one too, for the live bodies that land on it.
        """
        self.stop_walking(name, frame)
        ragdoll, troupe = _character(status).ragdoll, self._troupe
        layer = ragdoll.layer if status.ragdoll else ragdoll.animated_layer
        performer = troupe.performer(name) if layer and status.active else None
        if performer is None or performer.fallen(frame):
            return
        frames = range(frame, troupe.frames.stop)
        performer.animation(frames)
        bones = np.array([performer.bones(each) for each in frames])
        doll = performer.rigging.doll(bones[0])
        doll = replace(doll, solids=on_layer(doll.solids, status.layer or layer), joints=())
        self._walkers[name] = Actor(name, Role.OBSTACLE, doll, frame, performer.rigging.poses(bones))
        _ = troupe.scenery
        bring_in(self._arena, self._walkers[name], frame)

    def stop_walking(self, name: str, frame: int) -> None:
        if walker := self._walkers.pop(name, None):
            self._arena.remove(walker, frame)


def _character(status: Status) -> Character:
    assert isinstance(status.settings, Character)
    return status.settings
