"""Lays the flinches of a living character over its poses."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..digest import Memo, digest
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push
from ..dynamics.layout import read_layout
from ..math.transforms import inverted
from ..math.vectors import Array
from ..performance.flinch import DURATION, Flinch, flinched, plan_flinch

_planned, _moved = Memo[Flinch](4096), Memo[Array](30_000)


class Flinches:
    """A flinch is worked out only if it shows, which that of a killing hit never does."""

    def __init__(self, binding: RagdollBinding, fps: float) -> None:
        self.hits: list[int] = []  # their frames, in order
        self._plans: list[tuple[str, Callable[[], Flinch]]] = []
        self._binding, self._fps, self._length = binding, fps, max(round(DURATION * fps), 1)

    def add(self, frame: int, bones: Array, push: Push, amount: float, *, capped: bool) -> None:
        binding, place = self._binding, bisect_right(self.hits, frame)

        def plan() -> Flinch:
            articulation = binding.articulation(bones)
            layout = read_layout(articulation, binding.rest_angles())
            return plan_flinch(articulation, layout, binding.poses(bones), push, amount, capped=capped)

        self.hits.insert(place, frame)
        self._plans.insert(place, (digest([bones, push, amount, capped, binding.key]), plan))

    def end(self, frame: int) -> None:
        """Forget those that begin on this frame or later."""
        place = bisect_left(self.hits, frame)
        del self.hits[place:], self._plans[place:]

    def frames(self) -> set[int]:
        """Those that must be keyed."""
        return {hit + step for hit in self.hits for step in range(self._length + 1)}

    def added(self, bones: Array, frames: Sequence[int]) -> Array:
        """These bones on those frames, as they flinch. The array is changed in place."""
        changes = {}
        for row, frame in enumerate(frames if self.hits else ()):
            if felt := range(bisect_right(self.hits, frame - self._length), bisect_left(self.hits, frame)):
                ages = tuple((frame - self.hits[each]) / self._fps for each in felt)
                key = digest(bones[row]), ages, *(self._plans[each][0] for each in felt)
                changes[row] = _moved.get(key, partial(self._changes, bones[row], felt, ages))
        if rows := list(changes):
            bones[rows] = self._binding.moved(bones[rows], np.array(list(changes.values())))
        return bones

    def _changes(self, bones: Array, felt: range, ages: Sequence[float]) -> Array:
        """How these flinches, at those ages, move each body."""
        binding, flinches = self._binding, [_planned.get(*self._plans[each]) for each in felt]
        articulation, poses = binding.shaped(bones), binding.poses(bones)
        layout = read_layout(articulation, binding.rest_angles())
        return flinched(articulation, layout, poses, flinches, np.array(ages)) @ inverted(poses)
