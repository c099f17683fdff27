"""Hands each logged event to whoever acts it out."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.model import Character, RespawnPlace, Scenario
from ...core.motion.doll import State
from ...core.motion.performer import Performer
from ...core.motion.take import Take
from ...core.motion.transforms import translation
from ...core.motion.trial import Simulate
from ...core.rules import Blow, History, Logged, StopCause, cues, log
from ...core.rules.history import Status
from . import debris, standing, strays
from .bodies import Bodies
from .clips import Clips
from .scenery import Piece, Scenery
from .sight import Sight
from .things import Things
from .troupe import Troupe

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


class Director:
    """Give it the growing history through `follow`. It reads nothing from the scene until it must."""

    def __init__(
        self, scene: Scene, scenario: Scenario, objects: Mapping[str, Object], simulate: Simulate
    ) -> None:
        self.troupe = troupe = Troupe(scene, scenario, objects, simulate)
        self.arena = troupe.arena
        self.things = Things(troupe)
        self.sight = Sight(troupe, self.things)
        self.spawns: list[debris.Spawn] = []
        self.inactive: set[str] = set()
        self._bodies, self._clips = Bodies(troupe), Clips(troupe)
        self._deaths: dict[str, Blow] = {}
        self._followed = 0
        for character in scenario.characters:
            self._bodies.walk(character.name, troupe.frames[0], Status(settings=character))

    @property
    def scenery(self) -> Scenery:
        return self.troupe.scenery

    def performer(self, name: str) -> Performer | None:
        """None for a prop, and for a character with no ragdoll."""
        return self.troupe.performer(name)

    def follow(self, history: History) -> None:
        """Act out what has been logged since the last call."""
        events, self._followed = history.events[self._followed :], len(history.events)
        for event in events:
            if isinstance(event, cues.ShotFired | cues.Exploded):
                strays.push_strays(self.sight, self.things, self._loose(event.frame), self.present, event)
            else:
                self._act(event, history.tracks[event.target].status.at(event.time))

    @property
    def present(self) -> list[str]:
        """The owners that can be met."""
        return [
            name
            for name, item in self.troupe.objects.items()
            if name not in self.inactive and item not in self.things.removed
        ]

    def takes(self) -> dict[Object, Take]:
        """For every object that is not simply animated throughout."""
        self.arena.settle()
        troupe = self.troupe
        found = {
            troupe.objects[n]: each.take(troupe.frames[-1]) for n, each in troupe.performers.items() if each
        }
        return self.things.takes({item: take for item, take in found.items() if take})

    def _loose(self, frame: int) -> list[Piece]:
        """The dynamic bodies that are no part of a prop, so that the rules do not push them."""
        troupe = self.troupe
        props = (troupe.objects[prop.name] for prop in troupe.scenario.props)
        owned = {member for item in props for member in troupe.family(item)}
        spawned = [piece for spawn in self.spawns for piece in spawn.pieces]
        return [piece for piece in self.things.loose(frame) if piece.item not in owned] + spawned

    def _act(self, event: Logged, status: Status) -> None:
        troupe, name = self.troupe, event.target
        match event:
            case log.ActiveChanged():
                (self.inactive.discard if event.value else self.inactive.add)(name)
            case log.Died():
                self._deaths[name] = event
            case cues.ObjectSpawned():
                self._spawn(event)
            case cues.ObjectRemoved() | cues.PickedUp() if event.object:
                self.things.remove(bpy.data.objects[event.object], event.frame)
        if not isinstance(status.settings, Character):
            self._act_on_prop(event, troupe.objects[name])
            return
        self._act_on_character(event, status, status.settings)
        if isinstance(event, _RESHAPING) and (not status.ragdoll or any(map(troupe.live, troupe.characters))):
            self._bodies.walk(name, event.frame, status)

    def _act_on_character(self, event: Logged, status: Status, settings: Character) -> None:
        name, frame, bodies, clips = event.target, event.frame, self._bodies, self._clips
        if isinstance(event, log.Died):
            held = [bpy.data.objects[each] for each in settings.ragdoll.drop if each]
            if held:
                self.things.drop(name, held, frame, settings.ragdoll.layer)
        elif isinstance(event, log.Respawned):
            self.things.pick_up(name, frame)
        pushes = isinstance(event, log.Damaged | log.KnockedDown | cues.Pushed) and any(event.impulse)
        if not (pushes or isinstance(event, (*_RESHAPING, cues.Staggered))):
            return
        performer = self.troupe.live(name)
        if performer is None:
            if _needs_ragdoll(event) and not self.troupe.performer(name):
                self.troupe.warn(
                    f"{name} has no ragdoll, so it cannot fall, play a clip or move to a spawn point. "
                    "Tag its hitboxes and generate one."
                )
            return
        match event:
            case log.RagdollStarted():
                clips.forget(name)
                bodies.fall(performer, event, status)
            case log.Damaged() | log.KnockedDown() | cues.Pushed():
                bodies.hit(performer, frame, event, settings.ragdoll.flinch)
            case cues.Staggered():
                bodies.stagger(performer, frame, event, status)
            case log.RagdollStopped() if event.cause is not StopCause.RESPAWN and performer.fallen(frame):
                bodies.get_up(performer, event, status)
            case log.Revived() if clips.forget(name):
                bodies.get_up(performer, event, status)
            case log.Respawned():
                clips.forget(name)
                bodies.respawn(performer, event)
            case cues.DeathClipStarted():
                clips.forget(name)
                clips.die(performer, event)
            case log.ActivityStarted():
                clips.start(performer, event, status)
            case log.ActivityStopped():
                clips.stop(performer, event, status)
            case log.ActiveChanged():
                bodies.set_present(performer, frame, event.value)
            case cues.LayerChanged():
                bodies.set_layer(performer, frame, status)

    def _act_on_prop(self, event: Logged, item: Object) -> None:
        things, frame = self.things, event.frame
        match event:
            case log.Damaged() | cues.Pushed() if any(event.impulse):
                things.hit(item, frame, event)
            case log.ActiveChanged(value=False):
                things.take_out(item, frame)
            case log.ActiveChanged():
                things.put_back(item, frame)
            case cues.LayerChanged():
                things.set_layer(item, frame, event.layer)
            case log.ActivityStarted() if event.action:
                self.troupe.warn(f"{event.target} is a prop, and only characters play an activity's action.")
            case log.Respawned() if event.place is not RespawnPlace.IN_PLACE:
                first = self.troupe.frames[0]
                matrix = self.troupe.animated(item, first)
                if event.position is not None:
                    foot = np.append(matrix[:2, 3], self.sight.bounds(event.target, first)[0, 2])
                    there = standing.upright(np.array(event.position), np.radians(event.heading or 0.0))
                    matrix = there @ translation(-foot) @ matrix
                things.put_back(item, frame, matrix)

    def _spawn(self, event: cues.ObjectSpawned) -> None:
        name, frame = event.target, event.frame
        is_prop, now = name not in self.troupe.characters, self.sight.stance(name, frame)[None]
        # A prop's debris goes on as it moved before the killing blow, and takes that blow itself.
        before = self.sight.stance(name, frame - 1)[None] if is_prop else now
        owner = State.between(now, before, now, self.arena.seconds_per_step)
        template, blow = bpy.data.objects[event.object], self._deaths[name]
        self.spawns.append(debris.spawn(self.troupe, event, template, owner, blow, grounded=not is_prop))


def _needs_ragdoll(event: Logged) -> bool:
    if isinstance(event, log.Respawned):
        return event.position is not None
    return isinstance(event, log.RagdollStarted) or bool(getattr(event, "action", None))
