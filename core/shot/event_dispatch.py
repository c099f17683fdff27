"""Hands each logged event to whoever acts it out."""

import math

import numpy as np

from ..dynamics.articulation import MotionState
from ..math.transforms import translation
from ..model import Character, RespawnPlace
from ..posing.pose_track import PoseTrack
from ..posing.timeline import PoseTimeline
from ..rules import Blow, History, Logged, StopCause, cues, log
from ..rules.history import Status
from . import debris, stances
from .action_playback import ActionPlayback
from .character_motion import CharacterMotion
from .debris import push_loose_bodies
from .drops import Drops
from .grabs import GrabMotion
from .hit_geometry import HitGeometry
from .impacts import ImpactFinder
from .muscles import MuscleMotion
from .object_motion import ObjectMotion
from .pushes import absurd_impulse
from .recorded.playing import Recordings
from .records import PropBody, ShotObject
from .riders import Riders
from .scene_context import SceneContext

_RESHAPING = (
    log.RagdollStarted,
    log.RagdollStopped,
    log.Respawned,
    log.Revived,
    log.ActiveChanged,
    log.StateChanged,
    log.ActivityStarted,
    log.ActivityStopped,
    cues.DeathClipStarted,
    cues.LayerChanged,
)
"""After these, a character that is an obstacle may move otherwise, or be on another layer."""


class EventDispatcher:
    """Give it the growing history through `follow`."""

    def __init__(self, context: SceneContext, recordings: Recordings) -> None:
        self.scene_context, self._recordings = context, recordings
        self.scheduler = context.scheduler
        self.object_motion = ObjectMotion(context)
        self.hit_geometry = HitGeometry(context, self.object_motion)
        self.riders = Riders(context, self.object_motion)
        self.impacts = ImpactFinder(context, self.object_motion, self.riders)
        self.spawns: list[debris.Spawn] = []
        self.inactive: set[str] = set()
        self._bodies, self._clips = CharacterMotion(context), ActionPlayback(context)
        self._grabs = GrabMotion(context, self.object_motion)
        self.takes = self._bodies.takes
        self.takes.on_hand_over.append(self._grabs.hand_over)
        self.drops = Drops(context, self.object_motion, self.takes)
        self._muscles = MuscleMotion(context)
        self.takes.on_hand_over.append(lambda _old, new, _frame: self._muscles.direct(new))
        self.takes.on_backdate.append(self._muscles.direct)
        self._deaths: dict[str, Blow] = {}
        self._followed = 0
        for character in context.scenario.characters:
            self._bodies.walk(character.name, context.frames[0], Status(settings=character))
        self._hold_recorded_props(context.frames[0])

    def _hold_recorded_props(self, frame: int) -> None:
        if self._recordings.props.is_needed:
            self.scene_context.add_set()
            self._recordings.props.hold(self.scene_context, self.object_motion.loose(frame), self.spawns)

    def timeline(self, name: str) -> PoseTimeline | None:
        """None for a prop, and for a character with no ragdoll."""
        return self.scene_context.timeline(name)

    def follow(self, history: History) -> None:
        """Act out what has been logged since the last call."""
        events, self._followed = history.events[self._followed :], len(history.events)
        for event in events:
            self._recordings.props.advance(self.scene_context, event.frame)
            self.advance(history, event.frame)
            if isinstance(event, cues.ShotFired | cues.Exploded):
                self.scene_context.add_set()
                if loose := self._loose(event.frame):
                    self.scheduler.settle(event.frame)
                    push_loose_bodies(self.hit_geometry, self.object_motion, loose, self.present, event)
            else:
                status = history.tracks[event.target].status.at(event.time)
                if isinstance(event, cues.Grabbed):
                    self.takes.wake(history, event.target, event.frame)
                self.riders.follow(event)
                self._bodies.meet(event, history)
                self._act(event, status)
                self._hold_recorded_props(event.frame)
                self._muscles.follow(event, status)
                self._grabs.follow(event)

    def advance(self, history: History, frame: int) -> None:
        """Do all that is due before the events of this frame."""
        self.drops.advance(history, frame)
        self.takes.advance(history, frame)

    def finish(self, history: History) -> None:
        """Do all that is still due after the last event."""
        self.drops.advance(history, math.inf)
        self.takes.finish(history)

    @property
    def present(self) -> list[str]:
        """The owners that can be met."""
        return [
            name
            for name, item in self.scene_context.objects.items()
            if name not in self.inactive and item not in self.object_motion.removed
        ]

    def pose_tracks(self) -> dict[ShotObject, PoseTrack]:
        """For every object that is not simply animated throughout."""
        self.scheduler.settle()
        context = self.scene_context
        for warning in (*self._bodies.directing.warnings(), *self._grabs.warnings()):
            context.warn(warning)
        for name in filter(context.strengths, context.characters):
            context.live(name)  # A character to whom nothing happens may still have a limp arm.
        found = {
            context.objects[n]: self._muscles.with_limp_limbs(each, each.pose_track(context.frames[-1]))
            for n, each in context.timelines.items()
            if each
        }
        return self.object_motion.pose_tracks(
            {item: pose_track for item, pose_track in found.items() if pose_track}
        )

    def _loose(self, frame: int) -> list[PropBody]:
        """The dynamic bodies that are no part of a prop, so that the rules do not push them."""
        context = self.scene_context
        props = (context.objects[prop.name] for prop in context.scenario.props)
        owned = {member for item in props for member in context.family(item)}
        spawned = [piece for spawn in self.spawns for piece in spawn.pieces]
        return [piece for piece in self.object_motion.loose(frame) if piece.item not in owned] + spawned

    def _act(self, event: Logged, status: Status) -> None:
        context, name = self.scene_context, event.target
        match event:
            case log.ActiveChanged():
                (self.inactive.discard if event.value else self.inactive.add)(name)
            case log.Died():
                self._deaths[name] = event
            case cues.ObjectSpawned():
                self._spawn(event)
            case cues.ObjectRemoved() | cues.PickedUp() if event.object:
                self.object_motion.remove(context.object(event.object), event.frame)
        if not isinstance(status.settings, Character):
            self._act_on_prop(event, context.objects[name])
            return
        self._act_on_character(event, status, status.settings)
        if isinstance(event, _RESHAPING) and (
            not status.ragdoll or any(map(context.live, context.characters))
        ):
            self._bodies.walk(name, event.frame, status)

    def _act_on_character(self, event: Logged, status: Status, settings: Character) -> None:
        name, frame, bodies, clips = event.target, event.frame, self._bodies, self._clips
        self.drops.follow(event, settings)
        pushes = isinstance(event, log.Damaged | log.KnockedDown | cues.Pushed) and any(event.impulse)
        is_refused = isinstance(event, log.Rejected) and any(event.impulse) and not status.alive
        if not (pushes or isinstance(event, (*_RESHAPING, cues.Staggered)) or is_refused):
            return
        timeline = self.scene_context.live(name)
        if timeline is None:
            if _needs_ragdoll(event) and not self.scene_context.timeline(name):
                self.scene_context.warn(
                    f"{name} has no ragdoll, so it cannot fall, play a clip or move to a spawn point. "
                    "Tag its hitboxes and generate one."
                )
            return
        if self._recordings.plays(event):
            if not status.ragdoll or isinstance(event, log.RagdollStopped | log.Respawned):
                timeline.jump(frame)
            return
        timeline.simulate(frame)
        match event:
            case log.RagdollStarted():
                clips.forget(name)
                bodies.fall(timeline, event, status)
            case log.Damaged() | log.KnockedDown() | cues.Pushed():
                bodies.hit(timeline, frame, event, settings.ragdoll.flinch)
            case log.Rejected():
                bodies.jerk(timeline, event)
            case cues.Staggered():
                self.hit_geometry.simulate(frame, self.scene_context.characters)  # It steps around them.
                bodies.stagger(timeline, frame, event, status)
            case log.RagdollStopped() if event.cause is not StopCause.RESPAWN and timeline.fallen(frame):
                bodies.get_up(timeline, event, status)
            case log.Revived() if clips.forget(name):
                bodies.get_up(timeline, event, status)
            case log.Respawned():
                clips.forget(name)
                bodies.respawn(timeline, event)
            case cues.DeathClipStarted():
                clips.forget(name)
                clips.die(timeline, event)
            case log.ActivityStarted():
                clips.start(timeline, event, status)
            case log.ActivityStopped():
                clips.stop(timeline, event, status)
            case log.ActiveChanged():
                bodies.set_present(timeline, frame, event.value)
            case cues.LayerChanged():
                bodies.set_layer(timeline, frame, status)

    def _act_on_prop(self, event: Logged, item: ShotObject) -> None:
        object_motion, frame = self.object_motion, event.frame
        match event:
            case log.Damaged() | cues.Pushed() if any(event.impulse):
                object_motion.hit(item, frame, event)
                self._check_impulse(event.target, item, frame, event)
            case log.ActiveChanged(value=False):
                object_motion.take_out(item, frame)
            case log.ActiveChanged():
                object_motion.put_back(item, frame)
            case cues.LayerChanged():
                object_motion.set_layer(item, frame, event.layer)
            case log.ActivityStarted() if event.action:
                self.scene_context.warn(
                    f"{event.target} is a prop, and only characters play an activity's action."
                )
            case log.Respawned() if event.place is not RespawnPlace.IN_PLACE:
                first = self.scene_context.frames[0]
                matrix = self.scene_context.animated(item, first)
                if event.position is not None:
                    self.hit_geometry.simulate(frame, [event.target])
                    foot = np.append(matrix[:2, 3], self.hit_geometry.bounds(event.target, first)[0, 2])
                    there = stances.upright(np.array(event.position), np.radians(event.heading or 0.0))
                    matrix = there @ translation(-foot) @ matrix
                object_motion.put_back(item, frame, matrix)

    def _check_impulse(self, name: str, item: ShotObject, frame: int, blow: Blow) -> None:
        pieces = (self.object_motion.piece(member, frame) for member in self.scene_context.family(item))
        mass = sum(piece.actor.articulation.bodies[piece.body].mass for piece in pieces if piece)
        if mass and (warning := absurd_impulse(name, mass, blow)):
            self.scene_context.warn(warning)

    def _spawn(self, event: cues.ObjectSpawned) -> None:
        name, frame = event.target, event.frame
        self.hit_geometry.simulate(frame, [name])
        is_prop, now = name not in self.scene_context.characters, self.hit_geometry.stance(name, frame)[None]
        # A prop's debris goes on as it moved before the killing blow, and takes that blow itself.
        before = self.hit_geometry.stance(name, frame - 1)[None] if is_prop else now
        owner = MotionState.between(now, before, now, self.scheduler.seconds(frame))
        template, blow = self.scene_context.object(event.object), self._deaths[name]
        self.spawns.append(
            debris.spawn(self.scene_context, event, template, owner, blow, grounded=not is_prop)
        )


def _needs_ragdoll(event: Logged) -> bool:
    if isinstance(event, log.Respawned):
        return event.position is not None
    return isinstance(event, log.RagdollStarted) or bool(getattr(event, "action", None))
