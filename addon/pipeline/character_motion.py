"""Acts out what happens to characters' bodies: falls, flinches, layers and coming back."""

import math
from dataclasses import replace

import numpy as np

from ...core.dynamics.impulse import Push
from ...core.dynamics.scheduler import Actor, ActorKind
from ...core.math.vectors import UP
from ...core.model import Character, RespawnPlace
from ...core.posing.timeline import PoseTimeline
from ...core.rules import Blow, FallCause, Logged, RagdollStarted
from ...core.rules.history import Status
from ...core.rules.log import Respawned
from . import stances
from .action_playback import sampled
from .collision_layers import bring_in, move_to_layer, on_layer
from .pushes import chest_of, push_on_body
from .scene_context import SceneContext

ABSURD_SPEED = 20.0  # m/s
RIFLE_SPEED = 1.2
STAGGER = 2.0  # times a flinch
LEAST_STAGGER = 1.5  # m/s: the impulse per kilogram of a stagger that no hit, or a slight one, has caused


class CharacterMotion:
    """Each method takes a live character, and its status at the event."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context, self._scheduler = scene_context, scene_context.scheduler
        self._walkers: dict[str, Actor] = {}

    def fall(self, timeline: PoseTimeline, event: RagdollStarted, status: Status) -> None:
        scene_context, ragdoll = self._scene_context, _character(status).ragdoll
        if not scene_context.colliders.obstacles and self._scheduler.gravity(event.frame).any():
            scene_context.warn(
                f"{event.target} has nothing to land on. Add a floor, or make the ground a rigid body."
            )
        self.stop_walking(event.target, event.frame)
        plain = timeline.binding
        bodies = on_layer(plain.bodies, status.layer or ragdoll.layer)
        if ragdoll.mass and ragdoll.mass != scene_context.characters[event.target].ragdoll.mass:
            scale = ragdoll.mass / sum(body.mass for body in bodies)
            bodies = tuple(replace(body, mass=body.mass * scale) for body in bodies)
        timeline.binding = replace(plain, bodies=bodies)
        hit = push_on_body(timeline.binding, timeline.bones(event.frame), event, even_without_impulse=True)
        self._check_impulse(timeline, event)
        seed, survives = f"{scene_context.scenario.seed}/{event.target}", event.cause is FallCause.KNOCKDOWN
        timeline.fall(event.frame, hit, ragdoll, _character(status).behavior, seed, survives=survives)
        timeline.binding = plain

    def _check_impulse(self, timeline: PoseTimeline, blow: Blow) -> None:
        mass, impulse = sum(body.mass for body in timeline.binding.bodies), math.hypot(*blow.impulse)
        if impulse > ABSURD_SPEED * mass:
            self._scene_context.warn(
                f"A hit of {impulse:.3g} N·s throws {timeline.name}, who weighs {mass:.3g} kg, at "
                f"{impulse / mass:.0f} m/s. A rifle's hit for that mass is about "
                f"{RIFLE_SPEED * mass:.2g} N·s. Lower the impulse, or raise the ragdoll's mass."
            )

    def hit(self, timeline: PoseTimeline, frame: int, blow: Blow, flinch: float) -> None:
        fallen = timeline.fallen(frame)
        if fallen and fallen.gone is not None:
            return
        if push := push_on_body(timeline.binding, timeline.bones(frame), blow):
            self._check_impulse(timeline, blow)
            timeline.hit(frame, push, flinch)

    def stagger(self, timeline: PoseTimeline, frame: int, blow: Blow, status: Status) -> None:
        """The push is high on the chest, so that the whole trunk gives way."""
        binding, bones = timeline.binding, timeline.bones(frame)
        backwards = stances.stance(binding, bones[None])[:3, 1]
        least = LEAST_STAGGER * sum(body.mass for body in binding.bodies)
        impulse = np.array(blow.direction or backwards) * max(float(np.linalg.norm(blow.impulse)), least)
        chest = chest_of(binding)
        poses = binding.poses(bones)
        above = poses[chest, :3, 3] + UP * binding.articulation(bones).radii[chest]
        amount = STAGGER * max(_character(status).ragdoll.flinch, 1.0)
        timeline.hit(frame, Push(chest, impulse, above), amount)

    def get_up(self, timeline: PoseTimeline, event: Logged, status: Status) -> None:
        ragdoll = _character(status).ragdoll
        action = ragdoll.get_up_face_up if timeline.lies_face_up(event.frame) else ragdoll.get_up_face_down
        timeline.get_up(
            event.frame, ragdoll, sampled(self._scene_context, event.target, action) if action else None
        )

    def respawn(self, timeline: PoseTimeline, event: Respawned) -> None:
        frame = event.frame
        if event.position is not None:
            wanted = stances.upright(np.array(event.position), np.radians(event.heading or 0.0))
            timeline.jump(frame, stances.placement_at(timeline, frame, wanted))
        elif event.place is RespawnPlace.IN_PLACE:
            placement = timeline.placement_here(frame)
            timeline.jump(frame, None if np.allclose(placement, np.eye(4), atol=1e-6) else placement)
        else:
            timeline.jump(
                frame, stances.placement_at_start(timeline, frame, self._scene_context.clock.first_frame)
            )

    def set_present(self, timeline: PoseTimeline, frame: int, present: bool) -> None:
        """A hidden body is in nobody's way."""
        if fallen := timeline.fallen(frame):
            if present:
                fallen.gone = None
            else:
                self._scheduler.remove(fallen, frame)

    def set_layer(self, timeline: PoseTimeline, frame: int, status: Status) -> None:
        if (fallen := timeline.fallen(frame)) and status.ragdoll:
            layer = status.layer or _character(status).ragdoll.layer
            move_to_layer(self._scheduler, fallen, frame, on_layer(fallen.articulation.bodies, layer))

    def walk(self, name: str, frame: int, status: Status) -> None:
        """From this frame, let a character that physics does not move be an obstacle, if it has a layer.

        A baked fall is one too, for the live bodies that land on it.
        """
        self.stop_walking(name, frame)
        ragdoll, scene_context = _character(status).ragdoll, self._scene_context
        layer = ragdoll.layer if status.ragdoll else ragdoll.animated_layer
        timeline = scene_context.timeline(name) if layer and status.active else None
        if timeline is None or timeline.fallen(frame):
            return
        frames = range(frame, scene_context.frames.stop)
        timeline.animation(frames)
        bones = np.array([timeline.bones(each) for each in frames])
        articulation = timeline.binding.articulation(bones[0])
        articulation = replace(
            articulation, bodies=on_layer(articulation.bodies, status.layer or layer), joints=()
        )
        self._walkers[name] = Actor(
            name, ActorKind.OBSTACLE, articulation, frame, timeline.binding.poses(bones)
        )
        _ = scene_context.colliders
        bring_in(self._scheduler, self._walkers[name], frame)

    def stop_walking(self, name: str, frame: int) -> None:
        if walker := self._walkers.pop(name, None):
            self._scheduler.remove(walker, frame)


def _character(status: Status) -> Character:
    assert isinstance(status.settings, Character)
    return status.settings
