"""Finds a saved result by the artist's inputs, and solves only what has none."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from ..dynamics.job import SimJob, SimResult
from ..math.vectors import Array
from .fingerprint import ROUNDING, Fingerprint
from .storage import pack, unpack

MOST_BYTES = 200_000_000
ALL_FRAMES = 2**31

Simulate = Callable[[Sequence[SimJob]], list[SimResult]]
Obstacles = tuple[Fingerprint, ...]


@dataclass(frozen=True, eq=False)
class SavedResult:
    """A job's result, or a motion such as getting up."""

    names: Sequence[str]  # the characters in it
    inputs: Fingerprint  # of a job, without its obstacles
    obstacles: tuple[Fingerprint, ...]
    frames: int  # how many it is good for
    tracks: list[Array]
    memories: list[Array]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in (*self.tracks, *self.memories))


class ResultCache:
    """The results known for one file. The longest unused go first when there are too many."""

    def __init__(self, results: Iterable[SavedResult] = ()) -> None:
        self._by_form: dict[str, list[SavedResult]] = {}
        self._ages: dict[SavedResult, None] = {}
        self._size = 0
        for result in results:
            self.add(result)

    def add(self, result: SavedResult) -> None:
        self._by_form.setdefault(result.inputs.form, []).append(result)
        self._ages[result] = None
        self._size += result.size
        spare = iter(list(self._ages)[:-1])
        while self._size > MOST_BYTES and (oldest := next(spare, None)):
            self._by_form[oldest.inputs.form].remove(oldest)
            self._size -= oldest.size
            del self._ages[oldest]

    def candidates(self, inputs: Fingerprint, frames: int) -> list[SavedResult]:
        """The results with these inputs. The most exact come first."""
        alike = (each for each in self._by_form.get(inputs.form, ()) if each.inputs.may_equal(inputs))
        scored = [(each.inputs.difference(inputs, frames), each) for each in alike]
        scored.sort(key=lambda pair: pair[0])
        return [each for difference, each in scored if difference < ROUNDING and frames <= each.frames]

    def latest(self, size: int) -> list[SavedResult]:
        """Those that were used last, as many as fit in so many bytes."""
        results = list(reversed(self._ages))
        return results[: bisect_right(list(accumulate(each.size for each in results)), size)]

    def touch(self, result: SavedResult) -> None:
        self._ages[result] = self._ages.pop(result, None)


class CachedSolver:
    """The `Solver` for one pass over a shot. `used` lists what that pass needed, which is what is saved."""

    def __init__(self, cache: ResultCache, simulate: Simulate) -> None:
        self.used: list[SavedResult] = []
        self._cache, self._simulate = cache, simulate

    def simulate(self, jobs: Sequence[SimJob]) -> list[SimResult]:
        keys = [
            (Fingerprint.of(replace(job, obstacles=())), tuple(map(Fingerprint.of, job.obstacles)))
            for job in jobs
        ]
        found = [self._find(job, *key) for job, key in zip(jobs, keys, strict=True)]
        if missing := [index for index, each in enumerate(found) if each is None]:
            for index, result in zip(missing, self._simulate([jobs[i] for i in missing]), strict=True):
                found[index] = self._save(jobs[index], *keys[index], result)
        return [self._result(job, each) for job, each in zip(jobs, found, strict=True) if each]

    def _find(self, job: SimJob, inputs: Fingerprint, obstacles: Obstacles) -> SavedResult | None:
        alike = self._cache.candidates(inputs, job.frames)
        return next((each for each in alike if _has_obstacles(each, job, obstacles)), None)

    def _save(self, job: SimJob, inputs: Fingerprint, obstacles: Obstacles, result: SimResult) -> SavedResult:
        rests = all(len(track) <= job.frames for track in result.tracks)
        saved = SavedResult(
            names=tuple(each.name for each in job.inputs if each.release),
            inputs=inputs,
            obstacles=obstacles,
            frames=ALL_FRAMES if rests else job.frames,
            tracks=result.tracks,
            memories=result.memories,
        )
        self._cache.add(saved)
        return saved

    def _result(self, job: SimJob, found: SavedResult) -> SimResult:
        self._use(found)
        return SimResult([track[: job.frames + 1] for track in found.tracks], found.memories)

    def remembered(self, name: str, inputs: object, compute: Callable[[], list[Array]]) -> list[Array]:
        fingerprint = Fingerprint.of(inputs)
        found = next(iter(self._cache.candidates(fingerprint, 0)), None)
        if found is None:
            found = SavedResult((name,), fingerprint, (), ALL_FRAMES, compute(), [])
            self._cache.add(found)
        self._use(found)
        return found.tracks

    def _use(self, result: SavedResult) -> None:
        self._cache.touch(result)
        self.used.append(result)


def _has_obstacles(saved: SavedResult, job: SimJob, obstacles: Obstacles) -> bool:
    return len(saved.obstacles) == len(obstacles) and all(
        any(old.difference(new, job.frames) < ROUNDING for old in saved.obstacles) for new in obstacles
    )


def pack_results(results: Iterable[SavedResult]) -> str:
    return pack(list(dict.fromkeys(results)))


def unpack_results(text: str) -> list[SavedResult]:
    """Gives no results where the text is damaged, so that they are solved again."""

    def build(found: dict[str, Any]) -> SavedResult:
        inputs, *obstacles = (Fingerprint(**each) for each in (found["inputs"], *found["obstacles"]))
        return replace(SavedResult(**found), inputs=inputs, obstacles=tuple(obstacles))

    return unpack(text, lambda found: list(map(build, found))) or []
