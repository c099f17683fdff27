"""Simulates several takes of a fall, without changing the scene."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bpy.types import Scene

from ...core.dynamics.articulation import Articulation
from ...core.dynamics.job import on_frame
from ...core.errors import InputError
from ...core.math.vectors import Array, length
from ...core.model import Scenario
from ...core.model.takes import LAST_TAKE
from ...core.saved.cache import SavedResult
from ..pipeline.takes import DirectedFall
from ..playback import Plan
from ..playback.copies import ShotCopy
from ..playback.fall_cache import file_falls
from ..playback.plan import rehearsed
from ..playback.session import working
from ..workers.pool import workers
from .choosing import take_events
from .finding import end_of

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
    scene: Scene, plan: Plan, fall: DirectedFall, count: int = USUAL_COUNT, after: int | None = None
) -> Generator[float, None, list[TakePreview]]:
    """Yield the progress, and return the takes. Their numbers follow `after`, or else the one that plays.

    Takes that look like the present fall, or like each other, are passed over while there are tries left.
    """
    if not isinstance(count, int) or not 1 <= count <= MOST_TAKES:
        raise InputError(f"count: {count!r} takes cannot be made. Ask for 1 to {MOST_TAKES}.")
    take_events(plan, fall, 0)  # It refuses a fall that can have no takes.
    present = _preview(scene, plan, fall, None)
    poses, articulation = present.poses[0], present.articulation
    reach = float((length(poses[:, :3, 3] - articulation.centre(poses)) + articulation.radii).max())
    chosen: list[TakePreview] = []
    passed_over: list[TakePreview] = []

    def novelty(take: TakePreview) -> float:
        return min(take.distance_from(other) for other in (present, *chosen)) / reach

    first = fall.take if after is None else after
    numbers = [(first + tried) % LAST_TAKE + 1 for tried in range(TRIES * count)]
    while numbers and (lacking := count - len(chosen)):
        yield max(len(chosen) / count, 1 - len(numbers) / (TRIES * count))
        width = min(workers.width(lacking), lacking)
        for take in _previews(scene, plan, fall, numbers[:width]):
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
    steps = trying_takes(scene, plan, fall, count)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return list(end.value)


def _with_take(plan: Plan, fall: DirectedFall, number: int | None) -> Scenario:
    old, new = ([], []) if number is None else take_events(plan, fall, number)
    return replace(plan.scenario, events=(*(each for each in plan.scenario.events if each not in old), *new))


def _previews(scene: Scene, plan: Plan, fall: DirectedFall, numbers: list[int]) -> list[TakePreview]:
    """Workers solve some of the takes on a copy of the scene. Each preview is still worked out here."""
    found: dict[int, TakePreview] = {}

    def here(number: int) -> list[SavedResult]:
        found[number] = _preview(scene, plan, fall, number)
        return []

    if len(numbers) > 1:
        # Without a temporary file, the takes are solved here.
        with (
            suppress(OSError),
            TemporaryDirectory(prefix="deadweight-", ignore_cleanup_errors=True) as folder,
        ):
            copy = ShotCopy.write(scene, Path(folder))
            solved = workers.map(
                numbers, here, lambda each: (rehearse_copy, copy, _with_take(plan, fall, each))
            )
            file_falls.learn(result for results in solved for result in results)
    return [found.get(number) or _preview(scene, plan, fall, number) for number in numbers]


def rehearse_copy(copy: ShotCopy, scenario: Scenario) -> list[SavedResult]:
    """What a worker runs."""
    scene = copy.open()
    with workers.not_sharing(), working(scene), rehearsed(scene, scenario):
        return copy.new_falls()


def _preview(scene: Scene, plan: Plan, fall: DirectedFall, number: int | None) -> TakePreview:
    """Solve the whole shot with this take, or as it is, so that the preview is what keeping it gives."""
    with working(scene), rehearsed(scene, _with_take(plan, fall, number)) as dispatcher:
        timeline, last = dispatcher.timeline(fall.name), end_of(plan, fall) - 1
        assert timeline is not None
        actor = timeline.fallen(last)
        frames = range(fall.first, max(min(last, actor.last if actor else last), fall.first) + 1)
        bones = np.array([timeline.bones(frame) for frame in frames])
        articulation = timeline.binding.articulation(bones[0])
        head = timeline.layout(bones[0]).head if articulation.joints else 0
    poses = timeline.binding.poses(bones)
    return TakePreview(fall.take if number is None else number, fall.first, poses, articulation, head)
