"""Tracks all that may strike a character: keyed and simulated objects, weapons, and other characters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import Articulation
from ..dynamics.contact import swept_boxes
from ..dynamics.job import on_frame
from ..dynamics.sweeps import bearing_masses
from ..math.transforms import rigid
from ..math.vectors import Array, length
from ..posing.timeline import PoseTimeline
from .object_motion import ObjectMotion, carriers_of
from .records import SceneReader, ShotObject
from .riders import Riders
from .scene_context import SceneContext

DENSITY = 300.0  # kg per m³ of a keyed object's bounding box
ARM = 3.0  # kg behind a weapon
PUNCHING, TACKLING = 2.0, 10.0  # times its mass that a keyed blow counts, since nothing slows the keys
BOOM = 1.0  # m: a keyed object this long is no missile, and counts as a tackle does
BOOM_MASS = 300.0  # kg up to which it does
CUT = 4.0  # A step that is this many times as long as all near it is a jump cut.
NEAR_STEPS = 4
CHUNK = 24  # frames that are posed at once, of a character whose motion may still change


@dataclass(eq=False)
class Striker:
    """Something that may strike or be struck, on the frames from `first` to before `stop`."""

    name: str
    item: ShotObject | None
    articulation: Articulation
    first: int
    stop: int
    track: Array
    masses: Array  # of each body, as they count in a blow
    actor: Actor | None = None  # if it is in the physics
    is_character: bool = False
    is_fallen: bool = False  # by the rules, so also in a bake
    shape_on: Callable[[int], Articulation] | None = None  # with the hulls of that frame, such as a fist's

    def poses(self, frame: int) -> Array:
        return on_frame(self.track, frame - self.first)

    @cached_property
    def boxes(self) -> Array:
        return swept_boxes(self.articulation, self.track)

    @cached_property
    def extents(self) -> Array:
        return np.stack([self.boxes[..., 0, :].min(1), self.boxes[..., 1, :].max(1)], axis=1)

    def mass_behind(self, body: int, shares: Array, pile: float) -> float:
        """What strikes with that body, where each body has this share of its speed, and a pile is on it."""
        if not self.is_character:
            return float(self.masses[body])
        most, whole = bearing_masses(self.articulation)[body], float(self.masses.sum())
        # A punch has only the arm behind it. A tackle has the whole body.
        mass = float(np.clip(self.masses @ shares, self.masses[body], most))
        if self.is_fallen:
            return mass + (pile if most >= whole else 0.0)
        return mass * (TACKLING if mass > whole / 2 else PUNCHING)

    def is_cut(self, frame: int) -> bool:
        """Whether it jumps from this frame to the next, as at a cut or where a cycle begins again."""
        rows = np.arange(-NEAR_STEPS, NEAR_STEPS + 2) + frame - self.first
        steps = length(np.diff(on_frame(self.track, rows)[:, 0, :3, 3], axis=0))
        return bool(steps[NEAR_STEPS] > CUT * np.delete(steps, NEAR_STEPS).max() + 0.2)


class Strikers:
    def __init__(self, context: SceneContext, objects: ObjectMotion, riders: Riders) -> None:
        self._context, self._objects, self._riders = context, objects, riders
        self._scheduler = context.scheduler
        self._strikers: dict[object, Striker] = {}
        self._eventful: set[str] = set(riders.mounts)

    def forget(self, name: str) -> None:
        """An event may change how its character moves, and so its riders and weapons."""
        self._eventful.add(name)
        for each in (name, *self._riders.mounts):
            for key in (each, *self._weapons.get(each, ())):
                self._strikers.pop(key, None)

    def name(self, item: ShotObject) -> str:
        return self._context.names.get(item, item.name)

    def _of_actor(self, actor: Actor, item: ShotObject | None) -> Striker:
        found = self._strikers.get(actor)
        if found is None or found.track is not actor.track:
            name, masses = self.name(item) if item else actor.name, actor.articulation.masses
            is_character = name in self._context.characters
            # Blender gives every rigid body 1 kg, which means nothing for one that is keyed.
            if not (actor.moves or is_character) and (masses == 1).all():
                halves = np.maximum(actor.articulation.local_boxes[1], 0.01)
                masses = DENSITY * 8 * halves.prod(1)
                masses = np.maximum(
                    masses, np.minimum(TACKLING * masses, BOOM_MASS) * (halves.max(1) >= BOOM / 2)
                )
            found = self._strikers[actor] = Striker(
                name, item, actor.articulation, actor.first, 2**31, actor.track, masses, actor, is_character
            )
        return found

    def character(self, name: str, frame: int) -> Striker | None:
        context = self._context
        if (timeline := context.timeline(name)) is None:
            if context.characters[name].impacts.enabled:
                context.warn(
                    f"{name} has no ragdoll, so nothing can strike it. Tag its hitboxes and generate one."
                )
            return None
        if fallen := timeline.fallen(frame):
            return self._of_actor(fallen, context.objects[name])
        if name not in self._strikers or frame >= self._strikers[name].stop:
            self._strikers[name] = self._posed(timeline, frame)
        return self._strikers[name]

    def _posed(self, timeline: PoseTimeline, frame: int) -> Striker:
        context, name = self._context, timeline.name
        stop = min(frame + CHUNK, context.frames.stop) if name in self._eventful else context.frames.stop
        frames = range(frame - NEAR_STEPS - 1, stop + NEAR_STEPS + 1)
        bones = timeline.animation(frames)
        if name in self._eventful:
            bones = np.array([timeline.bones(each) for each in frames])
        shape = timeline.binding.shaped(bones[frame - frames.start])
        track, item = timeline.binding.poses(bones), context.objects[name]
        skinned = cache(lambda on: timeline.binding.articulation(bones[on - frames.start], skinned=True))
        return Striker(
            name, item, shape, frames.start, stop, track, shape.masses, is_character=True, shape_on=skinned
        )

    @cached_property
    def _weapons(self) -> dict[str, list[ShotObject]]:
        """The rigid bodies that each character carries on a bone. One on its armature is a mere capsule."""
        context = self._context
        return {
            name: [
                each
                for each in context.family(context.objects[name])
                if each.has_body and each.is_mesh and carriers_of(each).get(context.objects[name])
            ]
            for name in context.characters
        }

    def _weapon(self, holder: str, item: ShotObject, frame: int) -> Striker:
        """It strikes in its holder's name, so that it and the hand make one collision."""
        context = self._context
        if item not in self._strikers or frame >= self._strikers[item].stop:
            frames = range(frame - NEAR_STEPS - 1, frame + CHUNK + NEAR_STEPS + 1)
            context.animated_on(item, frames)  # Sampling all frames at once is much cheaper.
            context.own_animation(holder)(frames)
            ((body, _),) = context.read(SceneReader.hulls, (item,), context.frames[0])
            self._objects.simulate(frames[-1], item)
            track = rigid(np.array([self._objects.matrix(item, each) for each in frames]))[:, None]
            shape = Articulation((body,))
            self._strikers[item] = Striker(
                holder, item, shape, frames.start, frame + CHUNK, track, shape.masses + ARM
            )
        return self._strikers[item]

    def things(self, frame: int) -> Iterator[Striker]:
        """All that moves from this frame to the next, except characters."""
        context, objects = self._context, self._objects
        context.add_set()
        for actor in self._scheduler.actors:
            is_there = actor.first <= frame and (actor.gone is None or frame < actor.gone)
            is_thing = actor.kind is not ActorKind.FLOOR and actor.name not in context.characters
            if is_there and is_thing and frame <= actor.last > actor.first:
                yield self._of_actor(actor, self._items.get(actor.name))
        for holder, items in self._weapons.items():
            held = (each for each in items if each not in objects.dropped and each not in objects.removed)
            yield from (self._weapon(holder, each, frame) for each in held)

    @cached_property
    def _items(self) -> dict[str, ShotObject]:
        context, bodies = self._context, self._context.add_set()
        held = (each for name in context.characters for each in context.family(context.objects[name]))
        return {item.name: item for item in (*held, *bodies.obstacles, *bodies.pieces)}
