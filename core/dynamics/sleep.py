"""Decides when an articulation is still enough to be frozen."""

from collections import deque

import numpy as np

from ..math.vectors import Array
from .articulation import Articulation
from .contact import speeds

STILL = 0.025  # m/s, of the fastest point, over the window
TREMBLING = 0.2  # m/s, averaged over the mass
WINDOW = 0.25  # s
STARTING = 0.001  # m/s: a prop that is faster may be only beginning to topple or to drift
STARTING_TIME = 2.0  # s that it is given for that
DOUBLING = 0.12  # s in which the allowed speed doubles, since a round head would roll on for ever


class SleepTest:
    """Follows one articulation tick by tick."""

    def __init__(self, articulation: Articulation, poses: Array, tick: float, *, still: bool) -> None:
        self.still = still
        self.speeds = np.zeros(len(poses))  # per body: how fast its fastest point moved in the last tick
        self._articulation, self._tick, self._calm_for = articulation, tick, 0.0
        self._slow_for = STARTING_TIME if still else 0.0
        count = max(round(WINDOW / tick), 2) + 1
        self._recent = deque([poses] * (count if still else 1), maxlen=count)

    def restart(self) -> None:
        """Forget how still it has been, so that it has time to start moving after a keyed change."""
        self.still, self._calm_for, self._slow_for = False, 0.0, 0.0
        self._recent = deque([self._recent[-1]], maxlen=self._recent.maxlen)

    def follow(self, poses: Array, calm: float, *, is_busy: bool) -> None:
        """`calm` is that of the `Settling` stage. While muscles are busy, nothing counts as still."""
        self.speeds = speeds(self._articulation, self._recent[-1], poses, self._tick)
        self._recent.append(poses)
        self._calm_for = self._calm_for + self._tick if calm == 1 else 0.0
        if is_busy or len(self._recent) != self._recent.maxlen:
            self.still = False
            return
        allowed = STILL * (1 + calm) * 2 ** min(self._calm_for / DOUBLING, 4)
        # Trembling in place counts as still. A fast swing that returns to its start does not.
        drift = speeds(self._articulation, self._recent[0], poses, (len(self._recent) - 1) * self._tick).max()
        mean = np.average(self.speeds, weights=self._articulation.masses)
        self.still = bool(drift < allowed and mean < TREMBLING * (1 + 2 * calm))
        if self._articulation.assembled is not None:
            self._slow_for = self._slow_for + self._tick if self.still else 0.0
            self.still &= bool(drift < STARTING or self._slow_for > STARTING_TIME)
