"""Acts out what happens to characters' bodies: falls, flinches, layers and coming back."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import Articulation
from ..dynamics.binding import SAME_VOLUME
from ..dynamics.impulse import Push
from ..dynamics.job import KeyedLimbs
from ..dynamics.layout import Layout
from ..math.transforms import inverted, moved
from ..math.vectors import LEVEL, UP, Array, length, unit
from ..model import RespawnPlace
from ..posing.falling import JERK, is_jerked
from ..posing.timeline import PoseTimeline
from ..rules import Blow, FallCause, History, Logged, RagdollStarted
from ..rules.cues import Grabbed, Impacted
from ..rules.history import Status
from ..rules.log import Damaged, RagdollStopped, Rejected, Respawned
from . import stances
from .collision_layers import as_ragdoll, bring_in, move_to_layer, on_layer
from .directed_falls import Takes
from .directing import Directing
from .object_motion import carriers_of
from .pushes import absurd_impulse, chest_of, push_on_body
from .scene_context import SceneContext

LEAST_STAGGER = 1.5  # m/s: the impulse per kilogram of a stagger without steps, at the least
USUAL_KICK = 1.1  # m/s that set off the steps of a stagger with no impulse
LEAST_KICK = 0.4  # m/s
RECOIL = 1.0  # m/s
STUMBLING = 2.4  # s for which a stumble keeps out of the way of those who walk
NEAR = 1.0  # times the radii of all his bodies together, which is about 3 m for a person
CAUGHT = 0.2  # of a trip's impulse, which holds the foot back
SWING = 0.25  # of a limb's length
BEFORE_SWING = 0.5  # s
SLIPPERY = ("friction", 0.1)


class CharacterMotion:
    """Each method takes a live character, and its status at the event."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context, self._scheduler = scene_context, scene_context.scheduler
        self._walkers: dict[str, Actor] = {}
        self._solid: set[str] = set()  # the living whom a body has met, until they fall
        self._pressed: dict[tuple[str, int], float] = {}  # whom something heavy struck when, and its lift
        self._tripped: set[tuple[str, int]] = set()
        self.directing = Directing(scene_context)
        self.takes = Takes(scene_context, self.directing, self.stop_walking)

    def fall(self, timeline: PoseTimeline, event: RagdollStarted, status: Status) -> None:
        scene_context, character = self._scene_context, status.character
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
        self._solid.discard(event.target)
        with as_ragdoll(scene_context, timeline, status):
            bones = timeline.bones(event.frame)
            hit = push_on_body(timeline.binding, bones, event, even_without_impulse=True)
            hit = self._as_felt(timeline, event.frame, hit)
            self._check_impulse(timeline, event.frame, event)
            direction = self.directing.direction(timeline, brief, event.frame, character, hit)
            if hit and (lift := self._pressed.get((event.target, event.frame))) is not None:
                # Physics gives the push, as the two meet. He only recoils, and has no time to act.
                mass = timeline.binding.articulation(bones).masses.sum()
                recoil = unit(hit.impulse) * min(float(length(hit.impulse)), RECOIL * mass)
                hit = Push(0, UP * lift * mass) if lift else replace(hit, impulse=recoil)
                direction = replace(direction, hit=hit, balance=0.0)
            survives = event.cause is FallCause.KNOCKDOWN
            actor = timeline.fall(
                event.frame, character.ragdoll, direction, survives=survives, take=directed.take
            )
        self.directing.watch(actor, brief)

    def _as_felt(self, timeline: PoseTimeline, frame: int, push: Push | None) -> Push | None:
        """A trip is as upsetting as a push from behind, but all that it does is to stop the foot."""
        if push and (timeline.name, frame) in self._tripped:
            return replace(push, impulse=-CAUGHT * push.impulse)
        return push

    def _check_impulse(self, timeline: PoseTimeline, frame: int, blow: Blow) -> None:
        if (timeline.name, frame) in self._pressed:
            return
        fallen = timeline.fallen(frame)
        articulation = fallen.articulation if fallen else timeline.binding.articulation(timeline.bones(frame))
        if warning := absurd_impulse(timeline.name, float(articulation.masses.sum()), blow):
            self._scene_context.warn(warning)

    def hit(self, timeline: PoseTimeline, frame: int, blow: Blow, flinch: float) -> None:
        fallen = timeline.fallen(frame)
        if fallen and (fallen.gone is not None or (timeline.name, frame) in self._pressed):
            return
        shaped = fallen.articulation if fallen and fallen.release else None
        push = push_on_body(timeline.binding, timeline.bones(frame), blow, articulation=shaped)
        if push := self._as_felt(timeline, frame, push):
            self._check_impulse(timeline, frame, blow)
            timeline.hit(frame, push, flinch)
            if flinch and isinstance(blow, Damaged) and not blow.fatal:
                timeline.react(
                    frame,
                    push.impulse * LEVEL,
                    f"{self._scene_context.scenario.seed}/{timeline.name}/{frame}",
                )

    def jerk(self, timeline: PoseTimeline, refusal: Rejected) -> None:
        """A refused hit has no force, but one who still acts its death flinches from it."""
        frame, fallen = refusal.frame, timeline.fallen(refusal.frame)
        if fallen and is_jerked(self._scheduler, fallen, frame):
            bones, articulation = timeline.bones(frame), fallen.articulation
            if push := push_on_body(timeline.binding, bones, refusal, articulation=articulation):
                share = min(0.99 * JERK * float(articulation.masses.sum() / length(push.impulse)), 1.0)
                timeline.hit(frame, replace(push, impulse=push.impulse * share), 0.0)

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
        hips, near = binding.poses(bones)[0, :3, 3], NEAR * float(articulation.radii.sum())
        is_displaced = (timeline.name, frame) in self._pressed  # What struck him has taken his place.
        # Those who fall on him will lie in his way, but only after he has passed.
        ignored = {timeline.name, *(self._falling(frame) if is_displaced else ())}
        others = self.directing.others(ignored, frame, hips, near, STUMBLING, stays=True)
        hit = self._as_felt(timeline, frame, push_on_body(binding, bones, blow)) or Push(
            chest, direction * speed * mass
        )
        seed = f"{self._scene_context.scenario.seed}/{timeline.name}/{frame}"
        self._check_impulse(timeline, frame, blow)
        flinch = status.character.ragdoll.flinch
        returns = status.character.behavior.stagger.finds_way_back and not is_displaced
        was_walking = timeline.name in self._walkers
        self.stop_walking(timeline.name, frame)  # It would be in its own way.
        if timeline.stagger(frame, kick, hit, shove, flinch, others, seed, returns=returns) or was_walking:
            self.walk(timeline.name, frame, status)

    def _falling(self, frame: int) -> Iterator[str]:
        for name, timeline in self._scene_context.timelines.items():
            if (fallen := timeline and timeline.fallen(frame)) and frame < fallen.last:
                yield name

    def meet(self, event: Logged, history: History) -> None:
        """Keep bodies from passing through the living whom they strike, who tackle them or who hold them."""
        context, names = self._scene_context, list[str | None]()
        if isinstance(event, Impacted):
            if event.trips:
                self._tripped.add((event.target, event.frame))
            elif event.presses:
                key = event.target, event.frame
                self._pressed[key] = max(event.lift, self._pressed.get(key, 0.0))
                names = [event.target, event.attacker]
            elif event.attacker not in context.characters:
                names = [event.target]
        elif isinstance(event, Grabbed):
            holder = context.object(event.object)
            names = [context.names.get(each) for each in (holder, *carriers_of(holder))]
        elif isinstance(event, RagdollStarted):
            names = [context.names.get(each) for each in carriers_of(context.objects[event.target])]
        elif isinstance(event, RagdollStopped) and context.characters[event.target].impacts.enabled:
            self._solid.add(event.target)  # so that whatever lies on him slides off as he gets up
        for name in names:
            if name in context.characters and name not in self._solid:
                status = history.tracks[name].status.at(event.time)
                if not status.ragdoll:
                    self._solid.add(name)
                    self.walk(name, event.frame, status)

    def get_up(self, timeline: PoseTimeline, event: Logged, status: Status) -> None:
        ragdoll = status.character.ragdoll
        action = ragdoll.get_up_face_up if timeline.lies_face_up(event.frame) else ragdoll.get_up_face_down
        clip = self._scene_context.action(event.target, action).bones if action else None
        bones, risen = timeline.bones(event.frame), round(ragdoll.get_up_time * self._scheduler.fps)
        hips = timeline.binding.poses(bones)[0, :3, 3]
        near = NEAR * float(timeline.binding.articulation(bones).radii.sum())
        frames = (event.frame + risen // 2, event.frame + risen)
        others = [
            self.directing.others({timeline.name}, each, hips, near, 0.0, stays=True) for each in frames
        ]
        timeline.get_up(event.frame, ragdoll, clip, np.concatenate(others))

    def respawn(self, timeline: PoseTimeline, event: Respawned) -> None:
        frame = event.frame
        if event.position is not None:
            wanted = stances.upright(np.array(event.position), np.radians(event.heading or 0.0))
            timeline.jump(frame, stances.placement_at(timeline, frame, wanted))
        elif event.place is RespawnPlace.IN_PLACE:
            timeline.simulate_to_rest(frame)
            placement = timeline.placement_here(frame)
            timeline.jump(frame, None if np.allclose(placement, np.eye(4), atol=1e-6) else placement)
        else:
            timeline.jump(
                frame, stances.placement_at_start(timeline, frame, self._scene_context.clock.first_frame)
            )

    def set_present(self, timeline: PoseTimeline, frame: int, present: bool) -> None:
        """A hidden body is in nobody's way."""
        (self.directing.absent.discard if present else self.directing.absent.add)(timeline.name)
        if fallen := timeline.fallen(frame):
            if present:
                fallen.gone = None
            else:
                self._scheduler.remove(fallen, frame)

    def set_layer(self, timeline: PoseTimeline, frame: int, status: Status) -> None:
        if (fallen := timeline.fallen(frame)) and status.ragdoll:
            layer = status.layer or status.character.ragdoll.layer
            move_to_layer(self._scheduler, fallen, frame, on_layer(fallen.articulation.bodies, layer))

    def walk(self, name: str, frame: int, status: Status) -> None:
        """From this frame, let a character that physics does not move be an obstacle, if it has a layer.

        A baked fall is one too, for the live bodies that land on it.
        """
        self.stop_walking(name, frame)
        ragdoll, scene_context = status.character.ragdoll, self._scene_context
        layer = ragdoll.layer if status.ragdoll else ragdoll.animated_layer
        is_yielding = not layer and name in self._solid
        layer = ragdoll.layer if is_yielding else layer
        timeline = scene_context.timeline(name) if layer and status.active else None
        if timeline is None or timeline.fallen(frame):
            return
        frames = range(frame, scene_context.frames.stop)
        timeline.animation(frames)
        bones = np.array([timeline.bones(each) for each in frames])
        binding = timeline.binding
        track = binding.poses(bones)
        layout = timeline.layout(bones[0]) if is_yielding and binding.joints else None
        limbs = _limbs(layout, track, self._scheduler.fps) if layout else KeyedLimbs()
        airy = layout.bulky_hands(binding.articulation(bones[0])) if layout else []

        def shape_on(later: int) -> Articulation:
            bodies = binding.articulation(bones[np.clip(later - frame, 0, len(bones) - 1)]).bodies
            if is_yielding:
                bodies = tuple(replace(each, settings=(*each.settings, SLIPPERY)) for each in bodies)
            solid, through = on_layer(bodies, status.layer or layer), on_layer(bodies, 0)
            return Articulation(tuple((through if i in airy else solid)[i] for i in range(len(bodies))))

        volumes = np.array([binding.volume_scale(each) for each in bones])
        resizes = bool(np.ptp(volumes) > SAME_VOLUME)
        largest = shape_on(frame + int(volumes.argmax()) * resizes)
        self._walkers[name] = Actor(name, ActorKind.OBSTACLE, largest, frame, track, limbs=limbs)
        self._walkers[name].shape_on = shape_on if resizes else None
        scene_context.add_set()
        bring_in(self._scheduler, self._walkers[name], frame)

    def stop_walking(self, name: str, frame: int) -> None:
        if walker := self._walkers.pop(name, None):
            self._scheduler.remove(walker, frame)


def _limbs(layout: Layout, track: Array, fps: float) -> KeyedLimbs:
    """A limb is soft from just before it first swings against the trunk, when it may kick or trap a body."""
    soft: list[tuple[int, float]] = []
    for limb in layout.limbs:
        tips = moved(inverted(track[:, limb.base]), limb.tip_position(track))
        has_swung = length(tips - tips[0]) > SWING * limb.length
        first = int(has_swung.argmax()) - round(BEFORE_SWING * fps) if has_swung.any() else math.inf
        soft += [(body, first) for body in limb.bodies]
    return KeyedLimbs(tuple(soft), tuple(body for arm in layout.arms for body in arm.bodies))
