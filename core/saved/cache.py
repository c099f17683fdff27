"""Finds a saved result by the artist's inputs, and solves only what has none."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.contact import meet, swept_boxes
from ..dynamics.job import SOLVER_VERSION, Compute, SimJob, SimResult
from ..math.vectors import Array
from .fingerprint import ROUNDING, Fingerprint
from .release_1 import FirstReleaseFalls

MOST_BYTES = 200_000_000
ALL_FRAMES = 2**31

Simulate = Callable[[Sequence[SimJob]], list[SimResult]]
Obstacles = tuple[Fingerprint, ...]


@dataclass(frozen=True, eq=False)
class SavedResult:
    """A job's result, or a motion such as getting up."""

    version: int  # of the solver that made it
    names: tuple[str, ...]  # the characters in it
    inputs: Fingerprint  # of a job, without its obstacles
    obstacles: tuple[Fingerprint, ...]
    met: tuple[bool, ...]  # per obstacle: whether anything came near it
    frames: int  # how many it is good for
    tracks: list[Array]
    memories: list[Array]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in (*self.tracks, *self.memories))


class Unsolved(BaseException):
    """A result is needed that is not saved. It is no `Exception`, since it is no fault of the shot."""


class ResultCache:
    """The results known for one file. The longest unused go first when there are too many."""

    def __init__(self) -> None:
        self._by_form: dict[str, list[SavedResult]] = {}
        self._ages: dict[SavedResult, None] = {}
        self._size = 0
        self.older_names: set[str] = set()  # the characters who have a result from an older solver

    def add(self, result: SavedResult) -> None:
        self._by_form.setdefault(result.inputs.form, []).append(result)
        self._ages[result] = None
        self._size += result.size
        if result.version < SOLVER_VERSION:
            self.older_names.update(result.names)
        # What another solver made cannot be made again.
        spare = (each for each in list(self._ages)[:-1] if each.version == SOLVER_VERSION)
        while self._size > MOST_BYTES and (oldest := next(spare, None)):
            self._by_form[oldest.inputs.form].remove(oldest)
            self._size -= oldest.size
            del self._ages[oldest]

    def candidates(self, inputs: Fingerprint, frames: int) -> list[SavedResult]:
        """The results with these inputs. Those of older solvers come first, and then the most exact."""
        alike = (each for each in self._by_form.get(inputs.form, ()) if each.inputs.may_equal(inputs))
        scored = [(each.inputs.difference(inputs, frames), each) for each in alike]
        scored.sort(key=lambda pair: (pair[1].version, pair[0]))
        return [each for difference, each in scored if difference < ROUNDING and frames <= each.frames]

    def __iter__(self) -> Iterator[SavedResult]:
        return iter(self._ages)

    def touch(self, result: SavedResult) -> None:
        self._ages[result] = self._ages.pop(result, None)


class CachedSolver:
    """The `Solver` for one pass over a shot. `used` lists what that pass needed, which is what is saved."""

    def __init__(
        self,
        cache: ResultCache,
        simulate: Simulate | None,
        adopting: FirstReleaseFalls | None = None,
        width: Callable[[int], int] = lambda _: 1,
    ) -> None:
        """Without `simulate`, it raises `Unsolved` for whatever is not saved.

        `width` tells how many of some number of jobs can be simulated at once.
        """
        self.used: list[SavedResult] = []
        self._cache, self._simulate, self._adopting, self._width = cache, simulate, adopting, width

    def simulate(self, jobs: Sequence[SimJob]) -> list[SimResult]:
        keys = [
            (Fingerprint.of(replace(job, obstacles=())), tuple(map(Fingerprint.of, job.obstacles)))
            for job in jobs
        ]
        found = [self._find(job, *key) for job, key in zip(jobs, keys, strict=True)]
        if missing := [index for index, each in enumerate(found) if each is None]:
            if self._simulate is None:
                raise Unsolved
            for index, result in zip(missing, self._simulate([jobs[i] for i in missing]), strict=True):
                found[index] = self._save(jobs[index], *keys[index], result, SOLVER_VERSION)
        return [self._result(job, each) for job, each in zip(jobs, found, strict=True) if each]

    def _find(self, job: SimJob, inputs: Fingerprint, obstacles: Obstacles) -> SavedResult | None:
        for each in self._cache.candidates(inputs, job.frames):
            if _has_obstacles(each, job, obstacles):
                return each
        adopted = self._adopting.find(job) if self._adopting else None
        return self._save(job, inputs, obstacles, adopted, 1) if adopted else None

    def _save(
        self, job: SimJob, inputs: Fingerprint, obstacles: Obstacles, result: SimResult, version: int
    ) -> SavedResult:
        rests = all(len(track) <= job.frames for track in result.tracks)
        saved = SavedResult(
            version=version,
            names=tuple(each.name for each in job.inputs if each.release),
            inputs=inputs,
            obstacles=obstacles,
            met=_met(job, result.tracks),
            frames=ALL_FRAMES if rests else job.frames,
            tracks=result.tracks,
            memories=result.memories,
        )
        self._cache.add(saved)
        return saved

    def _result(self, job: SimJob, found: SavedResult) -> SimResult:
        self._use(found)
        # Another solver's controllers kept their state in another form.
        memories = found.memories if found.version == SOLVER_VERSION else [np.zeros((1, 0))] * len(job.inputs)
        return SimResult([track[: job.frames + 1] for track in found.tracks], memories)

    def rehearse(self, jobs: Sequence[SimJob]) -> Iterator[SimResult]:
        assert self._simulate
        while jobs:
            count = self._width(len(jobs))
            yield from self._simulate(jobs[:count])
            jobs = jobs[count:]

    def remembered(self, name: str, inputs: object, compute: Compute) -> list[Array]:
        fingerprint = Fingerprint.of(inputs)
        found = next(iter(self._cache.candidates(fingerprint, 0)), None)
        if found is None:
            if self._simulate is None:
                raise Unsolved
            version = 1 if self._adopting else SOLVER_VERSION
            found = SavedResult(version, (name,), fingerprint, (), (), ALL_FRAMES, compute(version), [])
            self._cache.add(found)
        self._use(found)
        return found.tracks

    def _use(self, result: SavedResult) -> None:
        self._cache.touch(result)
        self.used.append(result)

    def renewed(self) -> list[str]:
        """The characters whose saved motion came from an older solver, and has now been solved again."""
        names = {name for each in self.used if each.version == SOLVER_VERSION for name in each.names}
        return sorted(names & self._cache.older_names)


def _met(job: SimJob, tracks: Sequence[Array]) -> tuple[bool, ...]:
    swept = [swept_boxes(each.articulation, track) for each, track in zip(job.inputs, tracks, strict=True)]
    return tuple(
        each.endless or any(meet(boxes, swept_boxes(each.articulation, each.track)) for boxes in swept)
        for each in job.obstacles
    )


def _has_obstacles(saved: SavedResult, job: SimJob, obstacles: Iterable[Fingerprint]) -> bool:
    """An older solver's fall is kept through edits of obstacles that it never comes near."""
    before, now = list(saved.obstacles), list(obstacles)
    if saved.version != SOLVER_VERSION:
        before = [each for each, met in zip(before, saved.met, strict=True) if met]
        now = [each for each, met in zip(now, _met(job, saved.tracks), strict=True) if met]
    return len(before) == len(now) and all(
        any(old.difference(new, job.frames) < ROUNDING for old in before) for new in now
    )
