"""The solved motion of the open file, and the custom property in which each scene saves its own."""

from collections.abc import Collection
from functools import partial

from bpy.types import Scene

from ...core.digest import clear_memos
from ...core.saved.cache import CachedSolver, ResultCache, SavedResult, pack_results, unpack_results
from ...core.shot.surfaces import Surface
from .. import data, physics
from ..blender.surfaces import BlenderSurface
from ..physics import simulate as simulate_job
from ..workers.pool import workers

SAVED = "deadweight_falls"
RECENT_BYTES = 8_000_000  # of the falls of earlier edits, which an undo may bring back

UsedFalls = list[SavedResult | int]
"""What a worker has used. A fall that it was sent is given by its place among those."""


class BlenderSolver(CachedSolver):
    """The solver for one pass over a shot: Blender's rigid body world, behind a cache."""

    surfaces: type[Surface] = BlenderSurface

    def __init__(self, cache: ResultCache) -> None:
        together = partial(workers.map, here=physics.simulate, there=lambda job: (simulate_job, job))
        super().__init__(cache, together)


def used_falls(solver: CachedSolver, known: list[SavedResult]) -> UsedFalls:
    places = {result: place for place, result in enumerate(known)}
    return [places.get(result, result) for result in dict.fromkeys(solver.used)]


class FileFalls:
    def __init__(self) -> None:
        self._cache = ResultCache()
        self._to_save: dict[int, list[SavedResult]] = {}  # by the scene's `session_uid`

    def forget(self) -> None:
        self._cache, self._to_save = ResultCache(), {}
        clear_memos()

    def _unpack(self, scene: Scene) -> None:
        found = unpack_results(scene[SAVED]) if scene.get(SAVED) else []
        drop_packed(scene)
        for result in found:
            self._cache.add(result)
        self._to_save.setdefault(scene.session_uid, []).extend(found)

    def solver(self, scene: Scene) -> BlenderSolver:
        """Return a solver that knows the falls saved with the scene."""
        self._unpack(scene)
        return BlenderSolver(self._cache)

    def likely(self, scene: Scene) -> list[SavedResult]:
        """The falls to send to a worker, because it may need them again."""
        self._unpack(scene)
        return list(dict.fromkeys([*self._to_save[scene.session_uid], *self._cache.latest(RECENT_BYTES)]))

    def learn(self, used: UsedFalls, known: list[SavedResult]) -> list[SavedResult]:
        """Take in what a worker has solved, and return all that it used."""
        for each in used:
            if not isinstance(each, int):
                self._cache.add(each)
        return [known[each] if isinstance(each, int) else each for each in used]

    def keep(self, scene: Scene, used: list[SavedResult], baked: Collection[str]) -> None:
        """Note what to save. A baked character keeps its fall too, for when it goes back to live."""
        earlier = self._to_save.get(scene.session_uid, []) if baked else []
        waiting = [each for each in earlier if any(name in baked for name in each.names)]
        self._to_save[scene.session_uid] = list(dict.fromkeys([*used, *waiting]))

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
