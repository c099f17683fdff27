"""Holds a shot's characters, props and colliders, and reads each from the scene when it is first needed."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import bpy
from bpy.types import Object, Scene

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.binding import RagdollBinding
from ...core.dynamics.job import Solver
from ...core.dynamics.scheduler import Scheduler
from ...core.dynamics.terrain import Terrain
from ...core.math.vectors import Array
from ...core.model import Damage, Explosion, MuscleGroup, Scenario, Shot
from ...core.posing.limp_limbs import LimpLimbs
from ...core.posing.timeline import Animation, PoseTimeline
from ...core.rules import Clock
from ...core.rules.strength import Strengths, strengths_on
from ..animation.keyed_muscles import read_keyed_strengths
from ..animation.sampling import BoneSamples, may_move, sample_clip, sample_objects
from ..blender import generated
from ..rig.ragdoll import has_ragdoll
from ..rig.reading import read_binding, read_ragdoll_changes
from .colliders import Colliders
from .environment import read_environment
from .ground import Ground

BATCH = 48  # frames that are sampled at once, since setting up a sampling costs far more than one frame


@dataclass(frozen=True, eq=False)
class ActionSamples:
    bones: Array  # (frames, bones, 4, 4)
    is_cyclic: bool


class SceneContext:
    def __init__(
        self, scene: Scene, scenario: Scenario, objects: Mapping[str, Object], solver: Solver
    ) -> None:
        self.scene, self.scenario, self.objects = scene, scenario, objects
        self.characters = {character.name: character for character in scenario.characters}
        self.names = {item: name for name, item in objects.items()}
        self.clock = clock = Clock.of(scenario)
        # One frame more, so that motion blur on the last frame has somewhere to go.
        self.frames = range(min(clock.first_frame, clock.start_frame), clock.last_frame + 2)
        self.scheduler = Scheduler(
            solver, read_environment(scene, self.frames, clock.fps), self.frames, clock.fps
        )
        self.timelines: dict[str, PoseTimeline | None] = {}
        self.warnings: list[str] = []
        self.reads: set[int] = set()  # the `session_uid` of all that has been sampled
        self._ground = Ground(self.scheduler)
        self.limp_limbs: dict[str, LimpLimbs] = {}
        self._keyed: dict[str, dict[MuscleGroup, list[float]]] = {}
        self._animations: dict[str, BoneSamples] = {}
        self._actions: dict[tuple[str, str], ActionSamples] = {}
        self._matrices: dict[tuple[Object, int], Array] = {}

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    @cached_property
    def colliders(self) -> Colliders:
        characters = [self.objects[name] for name in self.characters]
        colliders = Colliders(self.scene, self.scheduler, self.frames, characters, self.templates, self.reads)
        self.warnings += colliders.warnings
        return colliders

    @property
    def has_colliders(self) -> bool:
        return "colliders" in vars(self)

    def timeline(self, name: str) -> PoseTimeline | None:
        """Return the character's timeline, or None for a prop or a character with no ragdoll."""
        if name not in self.timelines:
            item, character = self.objects[name], self.characters.get(name)
            self.timelines[name] = None
            if character and has_ragdoll(item):
                changes = read_ragdoll_changes(self.scene, item, self.frames, self.reads)
                self.scheduler.ragdoll_changes[name] = changes
                binding = read_binding(item, character, changes)
                animation = self._with_limp_limbs(name, binding)
                terrain = partial(self._terrain, name, binding.bodies[0])
                self.timelines[name] = PoseTimeline(
                    name, binding, animation, self.scheduler, self.clock.first_frame, terrain
                )
        return self.timelines[name]

    def keyed_strengths(self, name: str) -> dict[MuscleGroup, list[float]]:
        if name not in self._keyed:
            self._keyed[name] = read_keyed_strengths(self.scene, self.objects[name], self.frames, self.reads)
        return self._keyed[name]

    def strengths(self, name: str) -> Strengths:
        """The character's muscle strengths on each of the frames."""
        return strengths_on(self.scenario, self.characters[name], self.frames, self.keyed_strengths(name))

    def _with_limp_limbs(self, name: str, binding: RagdollBinding) -> Animation:
        animation, strengths = self.own_animation(name), self.strengths(name)
        # A bake has the limp limbs in its keys already.
        if not strengths or not binding.joints or generated.is_baked(self.objects[name]):
            return animation
        self.limp_limbs[name] = LimpLimbs(name, binding, animation, self.scheduler, self.frames, strengths)
        return self.limp_limbs[name]

    def own_animation(self, name: str) -> BoneSamples:
        """The character's bones, as the artist's animation alone gives them."""
        if name not in self._animations:
            self._animations[name] = BoneSamples(self.scene, self.objects[name], self.reads)
        return self._animations[name]

    def action(self, name: str, action: str) -> ActionSamples:
        """Another action, played on the character from its rest pose."""
        if (name, action) not in self._actions:
            found = bpy.data.actions[action]
            bones = sample_clip(self.scene, self.objects[name], found, self.reads)
            self._actions[name, action] = ActionSamples(bones, found.use_cyclic)
        return self._actions[name, action]

    def object(self, name: str) -> Object:
        """An object that the scenario names."""
        return bpy.data.objects[name]

    def _terrain(self, name: str, body: RigidBody, frame: int, point: Array) -> Terrain:
        _ = self.colliders
        timeline = self.timelines[name]
        return self._ground.around(body, frame, point, timeline.fallen(frame) if timeline else None)

    def live(self, name: str) -> PoseTimeline | None:
        """Like `timeline`, but return None for a baked character, whose own animation shows its falls."""
        return None if generated.is_baked(self.objects[name]) else self.timeline(name)

    def bones(self, timeline: PoseTimeline, frame: int) -> Array:
        if not timeline.fallen(frame):
            timeline.animation(self._batch(frame))
        return timeline.bones(frame)

    def animated(self, item: Object, frame: int) -> Array:
        """An object's world matrix, as the artist's animation alone gives it."""
        frames = self._batch(frame) if may_move(item) else [frame := self.frames[0]]
        if (item, frame) not in self._matrices:
            sampled = sample_objects(self.scene, [item], frames, self.reads)[:, 0]
            self._matrices.update(zip(((item, each) for each in frames), sampled, strict=True))
        return self._matrices[item, frame]

    @cached_property
    def _asked(self) -> Sequence[int]:
        """The frames on which the rules are known to ask where things are."""
        clock = self.clock
        events = (
            event
            for event in self.scenario.events
            if isinstance(event, Shot | Explosion)
            or (isinstance(event, Damage) and not event.hitbox and event.position)
        )
        return sorted({clock.frame_at(clock.time_of(event)) for event in events})

    def _batch(self, frame: int) -> list[int]:
        """Return the frames to sample together with this one. With pickups, every frame is needed."""
        for asked in (self._asked, self.frames if self.scenario.pickups else ()):
            index = bisect_left(asked, frame)
            if index < len(asked) and asked[index] == frame:
                start = index - index % BATCH
                return list(asked[start : start + BATCH])
        return [frame]

    @cached_property
    def _children(self) -> dict[Object, list[Object]]:
        """Blender's own `children` looks through every object of the file each time."""
        found: dict[Object, list[Object]] = {}
        for item in bpy.data.objects:
            if item.parent and generated.role(item) not in (generated.Role.BODY, generated.Role.JOINT):
                found.setdefault(item.parent, []).append(item)
        return found

    def family(self, item: Object) -> list[Object]:
        """Return the object and its descendants, parents first, without other characters and props."""
        members = [item]
        for member in members:
            members += (child for child in self._children.get(member, ()) if child not in self.names)
        return members

    @cached_property
    def templates(self) -> set[Object]:
        """The originals of debris and hit effects, which take no part themselves."""
        roots = (bpy.data.objects[name] for name in self.scenario.templates)
        return {member for root in roots if root not in self.names for member in self.family(root)}
