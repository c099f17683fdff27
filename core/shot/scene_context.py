"""Holds a shot's characters, props and colliders, and finds in the scene's records what the solve needs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from typing import Any, Concatenate, TypeVar

import numpy as np

from ..dynamics.articulation import Articulation, RigidBody
from ..dynamics.binding import RagdollBinding
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.transforms import inverted, moved, rigid
from ..math.vectors import Array
from ..posing.keyed import Animation
from ..posing.limp_limbs import LimpLimbs
from ..posing.timeline import PoseTimeline
from ..rules import Clock
from ..rules.strength import Strengths, strengths_on
from ..saved.own_clips import library_of
from .records import (
    ActionSamples,
    Arguments,
    Need,
    SceneBodies,
    SceneReader,
    SceneRecords,
    ShotObject,
    aimed_frames,
    around,
    frames_of,
)
from .surfaces import Ground, ShotSolver

BATCH = 48  # frames that are sampled at once, since setting up a sampling costs far more than one frame
PER_FRAME = (SceneReader.bones.__name__, SceneReader.matrices.__name__)

Answer = TypeVar("Answer")
ReadMore = Callable[[Need], Any]
WithRecording = Callable[[str, RagdollBinding, Animation], Animation]


class SceneContext:
    def __init__(
        self, records: SceneRecords, solver: ShotSolver, read_more: ReadMore, with_recording: WithRecording
    ) -> None:
        """`read_more` is asked for whatever the records lack, and its answers are added to them."""
        self.records, self._read_more = records, read_more
        self._with_recording = with_recording
        self.scenario, self.objects = records.scenario, records.owners
        self.characters = {character.name: character for character in self.scenario.characters}
        self.names = {item: name for name, item in self.objects.items()}
        self.clock, self.frames = Clock.of(self.scenario), frames_of(self.scenario)
        self.scheduler = Scheduler(solver, records.environment, self.frames, self.clock.fps)
        self.surfaces = solver.surfaces
        self.colliders: SceneBodies | None = None  # set by `add_set`
        self.timelines: dict[str, PoseTimeline | None] = {}
        self.warnings: list[str] = []
        self._ground = Ground(self.scheduler, solver.surfaces)
        self.limp_limbs: dict[str, LimpLimbs] = {}
        self._aimed = aimed_frames(self.scenario)
        self._rows: dict[tuple[str, ShotObject], dict[int, Array]] = {}
        for need in records.answers:
            self._index(need)

    def read(
        self,
        method: Callable[Concatenate[SceneReader, Arguments], Answer],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Answer:
        need, answers = Need(method.__name__, arguments), self.records.answers
        if need not in answers:
            answers[need] = self._read_more(need)
            self._index(need)
        answer: Answer = answers[need]
        return answer

    def _index(self, need: Need) -> None:
        if need.method in PER_FRAME:
            item, frames = need.arguments
            rows = self._rows.setdefault((need.method, item), {})
            rows.update(zip(frames, self.records.answers[need], strict=True))

    def _on_frames(
        self,
        method: Callable[[SceneReader, ShotObject, tuple[int, ...]], Array],
        item: ShotObject,
        frames: Sequence[int],
    ) -> Array:
        rows = self._rows.setdefault((method.__name__, item), {})
        if not rows.keys() >= set(frames):
            self.read(method, item, tuple(int(frame) for frame in around(frames) if frame not in rows))
        return np.array([rows[frame] for frame in frames])

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def add_set(self) -> SceneBodies:
        """Put the scene's own rigid bodies into the shot, unless they are in it, and simulate its props."""
        if self.colliders:
            return self.colliders
        # Physics changes the actors, and the records may be solved again.
        self.colliders = found = deepcopy(self.read(SceneReader.scene_bodies))
        for item, (body, matrix) in found.reshaped.items():
            found.obstacles[item].shape_on = cache(partial(self._shape_on, item, body, matrix))
        self.scheduler.add_set(found.actors)
        self.warnings += found.warnings
        return found

    def _shape_on(self, item: ShotObject, body: RigidBody, matrix: Array, frame: int) -> Articulation:
        """The body with the mesh of that frame, at the scale of the matrix."""
        points, triangles = self.read(SceneReader.shape_on, item, frame)
        points = moved(inverted(rigid(matrix)) @ matrix, points) if len(points) else np.zeros((1, 3))
        return Articulation(
            (replace(body, points=points, triangles=triangles if body.shape == "MESH" else None),)
        )

    def timeline(self, name: str) -> PoseTimeline | None:
        """Return the character's timeline, or None for a prop or a character with no ragdoll."""
        if name not in self.timelines:
            self.timelines[name] = None
            if self.objects[name].has_ragdoll:
                binding, self.scheduler.ragdoll_changes[name] = self.read(SceneReader.ragdoll, name)
                animation = self._with_recording(name, binding, self._with_limp_limbs(name, binding))
                terrain = partial(self._terrain, name, binding.bodies[0])
                library = partial(library_of, self.characters[name].performance)
                self.timelines[name] = PoseTimeline(
                    name, binding, animation, self.scheduler, self.clock.first_frame, terrain, library
                )
        return self.timelines[name]

    def strengths(self, name: str) -> Strengths:
        """The character's muscle strengths on each of the frames."""
        return strengths_on(
            self.scenario, self.characters[name], self.frames, self.records.keyed_strengths[name]
        )

    def _with_limp_limbs(self, name: str, binding: RagdollBinding) -> Animation:
        animation, strengths = self.own_animation(name), self.strengths(name)
        # A bake has the limp limbs in its keys already.
        if not strengths or not binding.joints or self.objects[name].is_baked:
            return animation
        self.limp_limbs[name] = LimpLimbs(name, binding, animation, self.scheduler, self.frames, strengths)
        return self.limp_limbs[name]

    def own_animation(self, name: str) -> Animation:
        """The character's bones, as the artist's animation alone gives them."""
        return partial(self._on_frames, SceneReader.bones, self.objects[name])

    def action(self, name: str, action: str) -> ActionSamples:
        """Another action, played on the character from its rest pose."""
        return self.read(SceneReader.action, self.objects[name], action)

    def object(self, name: str) -> ShotObject:
        """An object that the scenario names."""
        return self.read(SceneReader.named, name)

    def family(self, item: ShotObject) -> list[ShotObject]:
        return self.read(SceneReader.family, item)

    def _terrain(self, name: str, body: RigidBody, frame: int, point: Array) -> Terrain:
        self.add_set()
        timeline = self.timelines[name]
        return self._ground.around(body, frame, point, timeline.fallen(frame) if timeline else None)

    def live(self, name: str) -> PoseTimeline | None:
        """Like `timeline`, but return None for a baked character, whose own animation shows its falls."""
        return None if self.objects[name].is_baked else self.timeline(name)

    def bones(self, timeline: PoseTimeline, frame: int) -> Array:
        if not timeline.fallen(frame):
            timeline.animation(self._batch(frame))
        return timeline.bones(frame)

    def animated(self, item: ShotObject, frame: int) -> Array:
        """An object's world matrix, as the artist's animation alone gives it."""
        rows = self._rows.setdefault((SceneReader.matrices.__name__, item), {})
        frame = frame if item.may_move else self.frames[0]
        if frame not in rows:
            self.animated_on(item, self._batch(frame))
        return rows[frame]

    def animated_on(self, item: ShotObject, frames: Sequence[int]) -> Array:
        return self._on_frames(SceneReader.matrices, item, frames)

    def _batch(self, frame: int) -> list[int]:
        """Return the frames to sample together with this one. With pickups, every frame is needed."""
        for asked in (self._aimed, self.frames if self.scenario.pickups else ()):
            index = bisect_left(asked, frame)
            if index < len(asked) and asked[index] == frame:
                start = index - index % BATCH
                return list(asked[start : start + BATCH])
        return [frame]
