"""Simulates several takes of a fall, without changing the scene."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Scene

from ...core.dynamics.articulation import Articulation
from ...core.dynamics.job import on_frame
from ...core.errors import InputError
from ...core.math.vectors import Array, length
from ...core.model.marks import LAST_TAKE
from ...core.saved.cache import ResultCache, SavedResult
from ...core.shot.directed_falls import DirectedFall
from ...core.shot.records import SceneRecords
from ...core.shot.scene_context import ReadMore
from ...core.shot.solve import solve
from ...core.shot.surfaces import ShotSolver
from ...core.shot.units import scaled_world
from ..blender.progress import run_through
from ..effects.kick import kicks_off
from ..playback import Plan
from ..playback.fall_cache import BlenderSolver, UsedFalls, file_falls, used_falls
from ..playback.session import working
from ..reading.reader import reading
from ..workers.pool import POLL_SECONDS, workers
from .directing import end_of, take_events

USUAL_COUNT = 4
MOST_TAKES = 9
TRIES = 2  # for each take that is asked for
DISTINCT = 0.25  # of the body's reach: how far its parts must get from those of another take, on average
ALIKE = 0.02


@dataclass(frozen=True, eq=False)
class TakePreview:
    """One variation of a fall."""

    number: int
    first_frame: int
    poses: Array  # (frames, bodies, 4, 4) in the world, from `first_frame` until it rests
    articulation: Articulation
    head: int  # among the bodies, of which the first is the pelvis

    def distance_from(self, other: "TakePreview") -> float:
        """The mean distance between the two takes' bodies, on the frame where that is largest."""
        rows = np.arange(max(len(self.poses), len(other.poses)))
        apart = (on_frame(self.poses, rows) - on_frame(other.poses, rows))[..., :3, 3]
        return float(length(apart).mean(1).max())


def trying_takes(
    scene: Scene,
    plan: Plan,
    fall: DirectedFall,
    count: int = USUAL_COUNT,
    after: int | None = None,
    *,
    pauses: bool = False,
) -> Generator[float, None, list[TakePreview]]:
    """Yield the progress, and return the takes. Their numbers follow `after`, or else the one that plays.

    Takes that look like the present fall, or like each other, are passed over while there are tries left.
    If it `pauses`, workers do all the solving, so that a window stays responsive.
    """
    if not isinstance(count, int) or not 1 <= count <= MOST_TAKES:
        raise InputError(f"count: {count!r} takes cannot be made. Ask for 1 to {MOST_TAKES}.")
    take_events(plan, fall, 0)  # It refuses a fall that can have no takes.
    with working(scene), reading(scene, plan.scenario, set()) as reader, kicks_off(scene):
        records = reader.records()
    (present,) = _previews(scene, records, plan, fall, [None])
    poses, articulation = scaled_world(present.poses[0], records.unit), present.articulation
    reach = float((length(poses[:, :3, 3] - articulation.centre(poses)) + articulation.radii).max())
    chosen: list[TakePreview] = []
    passed_over: list[TakePreview] = []

    def novelty(take: TakePreview) -> float:
        return min(take.distance_from(other) for other in (present, *chosen)) * records.unit / reach

    first = fall.take if after is None else after
    numbers = [(first + tried) % LAST_TAKE + 1 for tried in range(TRIES * count)]
    while numbers and (lacking := count - len(chosen)):
        share = max(len(chosen) / count, 1 - len(numbers) / (TRIES * count))
        yield share
        if pauses and workers.start():
            width = lacking
            found = yield from _in_workers(scene, records, plan, fall, numbers[:width], share)
        else:
            width = min(workers.width(lacking), lacking)
            found = _previews(scene, records, plan, fall, numbers[:width])
        for take in found:
            (chosen if novelty(take) >= DISTINCT else passed_over).append(take)
        numbers = numbers[width:]
    while len(chosen) < count and novelty(best := max(passed_over, key=novelty)) > ALIKE:
        chosen.append(best)
    if not chosen:
        fix = "Lengthen the shot" if fall.kept_until is None else "Keep fewer of its frames"
        raise InputError(f"Too little of the fall of {fall.name} is left to vary. {fix}.")
    return sorted(chosen, key=lambda take: take.number)


def make_takes(scene: Scene, plan: Plan, fall: DirectedFall, count: int = USUAL_COUNT) -> list[TakePreview]:
    """Like `trying_takes`, without pausing."""
    return run_through(trying_takes(scene, plan, fall, count))


def _task(records: SceneRecords, plan: Plan, fall: DirectedFall, number: int | None) -> "_Task":
    old, new = ([], []) if number is None else take_events(plan, fall, number)
    events = (*(each for each in plan.scenario.events if each not in old), *new)
    trial = replace(records, scenario=replace(plan.scenario, events=events))
    return _Task(trial, fall, fall.take if number is None else number, end_of(plan, fall) - 1)


def _in_workers(
    scene: Scene, records: SceneRecords, plan: Plan, fall: DirectedFall, numbers: Sequence[int], share: float
) -> Generator[float, None, list[TakePreview]]:
    """Yield that share of the progress while it waits. What a worker fails at is solved here."""
    known, found = file_falls.likely(scene), list[TakePreview]()
    calls = [workers.call(_preview_in_worker, _task(records, plan, fall, each), known) for each in numbers]
    try:
        for number, call in zip(numbers, calls, strict=True):
            while not call.done():
                yield share + (1 - share) * len(found) / (len(numbers) + 1)
                time.sleep(POLL_SECONDS)
                workers.poll()
            if call.exception():
                found += _previews(scene, records, plan, fall, [number])
            else:
                found.append(call.result()[0])
                file_falls.learn(call.result()[1], known)
    finally:
        for call in calls:
            call.stop()
    return found


def _previews(
    scene: Scene, records: SceneRecords, plan: Plan, fall: DirectedFall, numbers: Sequence[int | None]
) -> list[TakePreview]:
    """Solve the whole shot with each take, or as it is, so that a preview is what keeping the take gives."""
    known = file_falls.likely(scene)
    with working(scene), reading(scene, plan.scenario, set()) as reader, kicks_off(scene):
        found: list[tuple[TakePreview, UsedFalls]] = workers.map(
            [_task(records, plan, fall, each) for each in numbers],
            lambda each: (each.preview(file_falls.solver(scene), reader.read), []),
            lambda each: (_preview_in_worker, each, known),
        )
    for _, used in found:
        file_falls.learn(used, known)
    return [preview for preview, _ in found]


@dataclass(frozen=True)
class _Task:
    records: SceneRecords
    fall: DirectedFall
    number: int
    last: int

    def preview(self, solver: ShotSolver, read_more: ReadMore) -> TakePreview:
        first, last = self.fall.first, self.last
        timeline = solve(self.records, solver, read_more)[1].timeline(self.fall.name)
        assert timeline is not None
        actor = timeline.fallen(last)
        frames = range(first, max(min(last, actor.last if actor else last), first) + 1)
        bones = np.array([timeline.bones(frame) for frame in frames])
        articulation = timeline.binding.articulation(bones[0])
        head = timeline.layout(bones[0]).head if articulation.joints else 0
        poses = scaled_world(timeline.binding.poses(bones), 1 / self.records.unit)
        return TakePreview(self.number, first, poses, articulation, head)


def _preview_in_worker(task: _Task, known: list[SavedResult]) -> tuple[TakePreview, UsedFalls]:
    """A take that needs more than the present fall did fails here, and is then solved by the caller."""
    solver = BlenderSolver(ResultCache(known))
    with workers.not_sharing():
        return task.preview(solver, task.records.answers.__getitem__), used_falls(solver, known)
