"""Acts out the logged events with bodies: who falls, flinches, is pushed or gets up, and when."""

import random
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core import rules
from ...core.model import Scenario
from ...core.model.ragdoll import Quality, Ragdoll
from ...core.motion.arena import Actor, Arena, Role
from ...core.motion.doll import Doll, State
from ...core.motion.impulse import Push
from ...core.motion.performer import Clip, Performer
from ...core.motion.take import Take
from ...core.motion.transforms import Array, inverted, length, moved, rigid, translation
from ...core.motion.trial import Simulate
from ...core.rules import Blow, Clock, Logged, log
from ...core.scenario import resolve_hitbox
from ..physics.records import only_layer
from ..rig.ragdoll import BODY, has_ragdoll
from ..rig.reading import read_rigging
from ..sampling import BoneSamples, sample_clip
from .scenery import Piece, Scenery, gravity, read_solids

PROP_DENSITY = 300.0  # kg per m³ of a dropped object's bounding box
PROP_MASSES = (0.3, 15.0)


class Director:
    """Give it the log in order through `follow`. It reads nothing from the scene until an event needs it."""

    def __init__(
        self, scene: Scene, scenario: Scenario, objects: Mapping[str, Object], simulate: Simulate
    ) -> None:
        self.warnings: list[str] = []
        self._scene, self._scenario, self._objects, self._simulate = scene, scenario, objects, simulate
        self._characters = {character.name: character for character in scenario.characters}
        self._clock = clock = Clock.of(scenario)
        # One frame more, so that motion blur on the last frame has somewhere to go.
        self._frames = range(min(clock.first_frame, clock.start_frame), clock.last_frame + 2)
        self._performers: dict[str, Performer | None] = {}
        self._walkers: dict[str, Actor] = {}
        self._dropped: dict[str, list[Piece]] = {}
        self.arena = Arena(simulate, gravity(scene), 1 / clock.fps, self._frames[-1])

    @cached_property
    def scenery(self) -> Scenery:
        characters = [self._objects[name] for name in self._characters]
        for name, character in self._characters.items():
            if character.ragdoll.animated_layer:
                self._walk(name, self._frames[0], character.ragdoll)
        scenery = Scenery(self._scene, self.arena, self._frames, characters)
        self.warnings += scenery.warnings
        return scenery

    def performer(self, name: str) -> Performer | None:
        """None for a prop, and for a character with no ragdoll."""
        if name not in self._performers:
            item, character = self._objects[name], self._characters.get(name)
            self._performers[name] = None
            if character and has_ragdoll(item):
                animation = BoneSamples(self._scene, item)
                rigging = read_rigging(item, character)
                self._performers[name] = Performer(
                    name, rigging, animation, self.arena, self._clock.first_frame
                )
        return self._performers[name]

    def follow(self, events: Iterable[Logged]) -> None:
        for event in events:
            match event:
                case rules.RagdollStarted():
                    self._fall(event)
                case rules.Damaged() | rules.KnockedDown() if any(event.impulse):
                    self._hit(event, event)
                case rules.Died():
                    self._drop(event)
                case rules.RagdollStopped() if event.cause is not rules.Recovery.RESPAWN:
                    self._get_up(event)
                case log.Respawned():
                    self._respawn(event)

    def takes(self) -> dict[Object, Take]:
        """For every object that is not simply animated throughout."""
        if any(character.ragdoll.animated_layer for character in self._characters.values()):
            _ = self.scenery
        self.arena.settle()
        last = self._frames[-1]
        found = {self._objects[name]: each.take(last) for name, each in self._performers.items() if each}
        if "scenery" in vars(self):
            found |= {
                item: each.take(last) for item, each in self.scenery.pieces.items() if each.actor.disturbed
            }
        takes = {item: take for item, take in found.items() if take}
        for piece in (piece for pieces in self._dropped.values() for piece in pieces):
            takes[piece.item] = piece.take(last).after(takes.get(piece.item))
        return takes

    def _ragdoll(self, event: Logged) -> Ragdoll:
        return self._characters[event.target].ragdoll

    def _push(self, performer: Performer, frame: int, blow: Blow) -> Push | None:
        if not any(blow.impulse):
            return None
        rigging = performer.rigging
        bones = performer.bones(frame)
        doll, poses = rigging.doll(bones), rigging.poses(bones)
        names = [rigging.bone_names[bone] for bone in rigging.solid_bones]
        if blow.body in names:
            solid = names.index(blow.body)
        elif blow.position is not None:
            solid = int(length(moved(poses[:, None], doll.points) - blow.position).min(1).argmin())
        else:
            chest = resolve_hitbox("chest", dict(zip(names, rigging.hitboxes, strict=True)))
            solid = names.index(chest) if chest else 0
        return _push_on(doll, poses, solid, blow)

    def _fall(self, event: rules.RagdollStarted) -> None:
        performer, ragdoll = self.performer(event.target), self._ragdoll(event)
        if performer is None:
            self._warn(
                f"{event.target} has no ragdoll, so it cannot fall. Tag its hitboxes and generate one."
            )
            return
        if not self.scenery.obstacles and self.arena.gravity.any():
            self._warn(
                f"{event.target} has nothing to land on. Add a floor, or make the ground a rigid body."
            )
        self._stop_walking(event.target, event.frame)
        side = random.Random(self._scenario.seed).randrange(2)
        push = self._push(performer, event.frame, event)
        performer.fall(event.frame, push, ragdoll, side, safe=ragdoll.quality is Quality.SAFE)

    def _hit(self, event: Logged, blow: Blow) -> None:
        if performer := self.performer(event.target):
            if push := self._push(performer, event.frame, blow):
                performer.hit(event.frame, push, self._ragdoll(event).flinch)
        elif piece := self.scenery.pieces.get(self._objects[event.target]):
            self.arena.settle(event.frame)
            push = _push_on(piece.actor.doll, piece.actor.poses(event.frame), piece.solid, blow)
            self.arena.push(piece.actor, max(event.frame, piece.actor.first), push)

    def _get_up(self, event: Logged) -> None:
        performer, ragdoll = self.performer(event.target), self._ragdoll(event)
        if performer and performer.fallen(event.frame):
            action = (
                ragdoll.get_up_face_up if performer.lies_face_up(event.frame) else ragdoll.get_up_face_down
            )
            performer.get_up(event.frame, ragdoll, self.clip(event.target, action))
            self._walk(event.target, event.frame, ragdoll)

    def clip(self, name: str, action: str) -> Clip | None:
        if not action:
            return None
        return Clip(sample_clip(self._scene, self._objects[name], bpy.data.actions[action]))

    def _respawn(self, event: Logged) -> None:
        if performer := self._performers.get(event.target):
            performer.jump(event.frame)
            self._walk(event.target, event.frame, self._ragdoll(event))
        for piece in self._dropped.get(event.target, ()):
            if piece.actor.gone is None:
                self.arena.remove(piece.actor, event.frame)

    def _walk(self, name: str, frame: int, ragdoll: Ragdoll) -> None:
        """From this frame, let the animated character push what is on its animated layer."""
        performer = self.performer(name) if ragdoll.animated_layer else None
        if performer is None:
            return
        self._stop_walking(name, frame)
        frames = range(frame, self._frames.stop)
        performer.animation(frames)
        bones = np.array([performer.bones(each) for each in frames])
        layer = {"collision_collections": only_layer(ragdoll.animated_layer)}
        solids = performer.rigging.doll(bones[0]).solids
        doll = Doll(
            tuple(replace(each, settings=tuple((dict(each.settings) | layer).items())) for each in solids)
        )
        self._walkers[name] = Actor(name, Role.OBSTACLE, doll, frame, performer.rigging.poses(bones))
        self.arena.add(self._walkers[name])

    def _stop_walking(self, name: str, frame: int) -> None:
        if walker := self._walkers.pop(name, None):
            self.arena.remove(walker, frame)

    def _drop(self, event: Logged) -> None:
        """Hand the character's held objects to physics."""
        performer = self.performer(event.target) if event.target in self._characters else None
        lying = {piece.item for piece in self._dropped.get(event.target, ()) if piece.actor.gone is None}
        held = [bpy.data.objects[name] for name in self._ragdoll(event).drop if name] if performer else []
        held = [item for item in held if item.type == "MESH" and item not in lying]
        if performer is None or not held:
            return
        _ = self.scenery
        frame, rigging = event.frame, performer.rigging
        state, animated = performer.state(frame), rigging.poses(performer.animation([frame])[0])
        for item, (solid, matrix) in zip(held, read_solids(self._scene, held, frame), strict=True):
            centre = (solid.points.min(0) + solid.points.max(0)) / 2
            pose = rigid(matrix) @ translation(centre)
            hand = int(length(animated[:, :3, 3] - matrix[:3, 3]).argmin())
            if item.parent_bone in rigging.bone_names:
                hand = rigging.carriers[rigging.bone_names.index(item.parent_bone)]
            start = (state.poses[hand] @ inverted(animated[hand]) @ pose)[None]
            mass = float(np.clip(PROP_DENSITY * 8 * solid.half_size.prod(), *PROP_MASSES))
            layer = ("collision_collections", only_layer(self._ragdoll(event).layer))
            loose = replace(solid, shape="CONVEX_HULL", points=solid.points - centre, triangles=None)
            loose = replace(loose, mass=solid.mass if item.rigid_body else mass, settings=(*BODY, layer))
            actor = Actor(item.name, Role.PROP, Doll((loose,), assembled=start), frame, start)
            arm = start[:, :3, 3] - state.poses[hand, :3, 3]
            spin = state.angular[[hand]]
            self.arena.add(actor, State(start, state.linear[hand] + np.cross(spin, arm), spin))
            self._dropped.setdefault(event.target, []).append(Piece(item, actor, 0, inverted(pose) @ matrix))

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def _push_on(doll: Doll, poses: Array, solid: int, blow: Blow) -> Push:
    """A position far from the solid, as after a start delay, would be a lever of any length."""
    if blow.position is None:
        return Push(solid, np.array(blow.impulse))
    centre = poses[solid, :3, 3]
    arm = blow.position - centre
    return Push(
        solid, np.array(blow.impulse), centre + arm / max(float(length(arm)) / doll.radii[solid], 1.0)
    )
