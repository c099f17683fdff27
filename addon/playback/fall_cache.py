"""The solved motion of the open file, and the custom property in which each scene saves its own."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from bpy.types import Scene

from ...core.dynamics.job import SimJob, SimResult
from ...core.saved.cache import CachedSolver, ResultCache, SavedResult, pack_results, unpack_results
from .. import data
from ..physics import simulate as simulate_job
from ..workers.pool import workers

SAVED = "deadweight_falls"


class FileFalls:
    def __init__(self) -> None:
        self._cache = ResultCache()
        self._to_save: dict[int, list[SavedResult]] = {}  # by the scene's `session_uid`
        self._learned: list[SavedResult] = []  # from a worker, since a shot was last planned
        self._only_saved = False
        self._last_solver: CachedSolver | None = None

    def forget(self) -> None:
        self._cache, self._to_save, self._learned, self._last_solver = ResultCache(), {}, [], None

    @contextmanager
    def only_saved(self) -> Iterator[None]:
        """Within the block, planning raises `Unsolved` where it would have to solve something."""
        self._only_saved = True
        try:
            yield
        finally:
            self._only_saved = False

    def learn(self, results: Iterable[SavedResult]) -> None:
        for result in results:
            self._cache.add(result)
            self._learned.append(result)

    def likely(self, scene: Scene) -> list[SavedResult]:
        """The results that the next plan of the scene may need again."""
        return list(dict.fromkeys([*self._to_save.get(scene.session_uid, ()), *self._learned]))

    def everything(self) -> list[SavedResult]:
        return list(self._cache)

    def share_solved(self, expected: int) -> float:
        """Roughly how far the current plan has got, if it needs about so many results."""
        done = len(self._last_solver.used) if self._last_solver else 0
        return done / max(expected, done + 1)

    def solver(self, scene: Scene, simulate: Callable[[SimJob], SimResult]) -> CachedSolver:
        """Return a solver for one pass over the shot, which knows the falls saved with the scene."""
        together = partial(workers.map, here=simulate, there=lambda job: (simulate_job, job))
        found = unpack_results(scene[SAVED]) if scene.get(SAVED) else []
        drop_packed(scene)
        for result in found:
            self._cache.add(result)
        self._to_save.setdefault(scene.session_uid, []).extend(found)
        self._last_solver = CachedSolver(
            self._cache, None if self._only_saved else together, width=workers.width
        )
        return self._last_solver

    def keep(self, scene: Scene, used: list[SavedResult], baked: Collection[str]) -> None:
        """Note what to save. A baked character keeps its fall too, for when it goes back to live."""
        earlier = self._to_save.get(scene.session_uid, []) if baked else []
        waiting = [each for each in earlier if any(name in baked for name in each.names)]
        self._to_save[scene.session_uid] = list(dict.fromkeys([*used, *waiting]))
        self._learned = []

    def note_older(self, names: Iterable[str]) -> None:
        pass

    def pack(self, scene: Scene) -> None:
        """Put the falls where saving the scene writes them."""
        if (results := self._to_save.get(scene.session_uid)) and not data.is_newer(scene):
            data.prepare_write(scene)  # which notes the release that solved them
            scene[SAVED] = pack_results(results)

    def after_save(self, scene: Scene) -> None:
        if self._to_save.get(scene.session_uid):
            drop_packed(scene)


file_falls = FileFalls()


def drop_packed(scene: Scene) -> None:
    """Remove the saved falls from the scene, which Blender copies at every edit and undo step."""
    if scene.get(SAVED):
        del scene[SAVED]
