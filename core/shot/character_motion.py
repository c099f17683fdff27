"""Acts out what happens to characters' bodies: falls, flinches, layers and coming back."""

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import Articulation
from ..dynamics.binding import SAME_VOLUME
from ..dynamics.impulse import Push
from ..math.vectors import LEVEL, UP, length, unit
from ..model import Character, RespawnPlace
from ..posing.timeline import PoseTimeline
from ..rules import Blow, FallCause, Logged, RagdollStarted
from ..rules.history import Status
from ..rules.log import Respawned
from . import stances
from .collision_layers import as_ragdoll, bring_in, move_to_layer, on_layer
from .directing import Directing
from .pushes import absurd_impulse, chest_of, push_on_body
from .scene_context import SceneContext
from .takes import Takes

LEAST_STAGGER = 1.5  # m/s: the impulse per kilogram of a stagger without steps, at the least
USUAL_KICK = 1.1  # m/s that set off the steps of a stagger with no impulse
LEAST_KICK = 0.4  # m/s


class CharacterMotion:
    """Each method takes a live character, and its status at the event."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context, self._scheduler = scene_context, scene_context.scheduler
        self._walkers: dict[str, Actor] = {}
        self.directing = Directing(scene_context)
        self.takes = Takes(scene_context, self.directing, self.stop_walking)

    def fall(self, timeline: PoseTimeline, event: RagdollStarted, status: Status) -> None:
        scene_context, character = self._scene_context, _character(status)
        brief = self.directing.claim(event, character)
        directed = self.takes.claim(event, character, brief)
        if directed.lock:
            if directed.first == event.frame:
                self.takes.replay(directed, status)
            return
        if not scene_context.add_set().obstacles and self._scheduler.gravity(event.frame).any():
            scene_context.warn(
                f"{event.target} has nothing to land on. Add a floor, or make the ground a rigid body."
            )
        self.stop_walking(event.target, event.frame)
        with as_ragdoll(scene_context, timeline, status):
            bones = timeline.bones(event.frame)
            hit = push_on_body(timeline.binding, bones, event, even_without_impulse=True)
            self._check_impulse(timeline, event.frame, event)
            direction = self.directing.direction(timeline, brief, event.frame, character, hit)
            survives = event.cause is FallCause.KNOCKDOWN
            actor = timeline.fall(
                event.frame, character.ragdoll, direction, survives=survives, take=directed.take
            )
        self.directing.watch(actor, brief)

    def _check_impulse(self, timeline: PoseTimeline, frame: int, blow: Blow) -> None:
        fallen = timeline.fallen(frame)
        articulation = fallen.articulation if fallen else timeline.binding.articulation(timeline.bones(frame))
        if warning := absurd_impulse(timeline.name, float(articulation.masses.sum()), blow):
            self._scene_context.warn(warning)

    def hit(self, timeline: PoseTimeline, frame: int, blow: Blow, flinch: float) -> None:
        fallen = timeline.fallen(frame)
        if fallen and fallen.gone is not None:
            return
        shaped = fallen.articulation if fallen and fallen.release else None
        if push := push_on_body(timeline.binding, timeline.bones(frame), blow, articulation=shaped):
            self._check_impulse(timeline, frame, blow)
            timeline.hit(frame, push, flinch)

    def stagger(self, timeline: PoseTimeline, frame: int, blow: Blow, status: Status) -> None:
        """Without steps, the push is high on the chest, so that the whole trunk gives way."""
        binding, bones = timeline.binding, timeline.bones(frame)
        articulation, chest = binding.articulation(bones), chest_of(binding)
        mass, strength = float(articulation.masses.sum()), float(np.linalg.norm(blow.impulse))
        backwards = stances.stance(binding, bones[None])[:3, 1]
        direction = np.array(blow.direction or backwards)
        above = binding.poses(bones)[chest, :3, 3] + UP * articulation.radii[chest]
        shove = Push(chest, direction * max(strength, LEAST_STAGGER * mass), above)
        speed, level = strength / mass or USUAL_KICK, direction * LEVEL
        share = float(length(level))
        kick = unit(level if share > 0.1 else backwards) * max(speed * share, LEAST_KICK)
        hit = push_on_body(binding, bones, blow) or Push(chest, direction * speed * mass)
        seed = f"{self._scene_context.scenario.seed}/{timeline.name}/{frame}"
        self._check_impulse(timeline, frame, blow)
        flinch, returns = (
            _character(status).ragdoll.flinch,
            _character(status).behavior.stagger.finds_way_back,
        )
        if timeline.stagger(frame, kick, hit, shove, flinch, seed, returns=returns):
            self.walk(timeline.name, frame, status)

    def get_up(self, timeline: PoseTimeline, event: Logged, status: Status) -> None:
        ragdoll = _character(status).ragdoll
        action = ragdoll.get_up_face_up if timeline.lies_face_up(event.frame) else ragdoll.get_up_face_down
        timeline.get_up(
            event.frame, ragdoll, self._scene_context.action(event.target, action).bones if action else None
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
        binding = timeline.binding

        def shape_on(later: int) -> Articulation:
            bodies = binding.articulation(bones[np.clip(later - frame, 0, len(bones) - 1)]).bodies
            return Articulation(on_layer(bodies, status.layer or layer))

        volumes = np.array([binding.volume_scale(each) for each in bones])
        resizes = bool(np.ptp(volumes) > SAME_VOLUME)
        largest = shape_on(frame + int(volumes.argmax()) * resizes)
        self._walkers[name] = Actor(name, ActorKind.OBSTACLE, largest, frame, binding.poses(bones))
        self._walkers[name].shape_on = shape_on if resizes else None
        scene_context.add_set()
        bring_in(self._scheduler, self._walkers[name], frame)

    def stop_walking(self, name: str, frame: int) -> None:
        if walker := self._walkers.pop(name, None):
            self._scheduler.remove(walker, frame)


def _character(status: Status) -> Character:
    assert isinstance(status.settings, Character)
    return status.settings
