"""Decides when a fallen body is calmed, and when it has come to rest."""

from collections import deque

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.contact import speeds
from ..math.transforms import Array

SLOW = 0.4  # m/s, averaged over the body's mass
FAST = 0.8
CALMING_TIME = 0.45  # s
ROUSING_TIME = 0.1
DESCENT = 0.3  # m/s
LANDED = 0.75  # of the time that the muscles take to let go
PATIENCE = 0.5  # s
DOUBLING = 0.12  # s: a round head would roll on slowly for ever, so more and more counts as still
STILL = 0.025  # m/s, of the fastest point, over the window
WINDOW = 0.25  # s


class Settling:
    """Follows one articulation step by step.

    Bullet leaves a jointed body creeping and trembling for ever. So while one moves slowly, its joint
    friction and damping rise with `calm`, and once it is `still` it can be frozen.
    """

    def __init__(
        self, articulation: Articulation, poses: Array, seconds_per_step: float, *, still: bool
    ) -> None:
        self.calm = float(still)
        self.still = still
        self.speed = 0.0  # of the fastest point
        self._calm_for = self._grounded_for = 0.0
        self._articulation = articulation
        self._step = seconds_per_step
        steps = max(round(WINDOW / seconds_per_step), 2) + 1
        self._recent = deque([poses] * (steps if still else 1), maxlen=steps)
        self._heights: deque[float] = deque(maxlen=2 * steps)

    @property
    def rolling_resistance(self) -> float:
        """From 0 to 1. Flesh does not roll about on the spot as a hull does."""
        return min(self._grounded_for / PATIENCE, 1.0)

    def follow(self, poses: Array, fading: float | None) -> None:
        """`fading` reaches 1 when the muscles have let go. It is None for a prop, which is never calmed."""
        now = speeds(self._articulation, self._recent[-1], poses, self._step)
        self._recent.append(poses)
        self.speed = float(now.max())
        mean = float(np.average(now, weights=self._articulation.masses))
        allowed = STILL
        if fading is not None:
            self._follow_height(poses, fading)
            mean /= 1 + min(self._grounded_for / PATIENCE, 2)
            self._calm_down(mean, fading)
            allowed *= (1 + self.calm) * 2 ** min(self._calm_for / DOUBLING, 4)
        # Trembling goes nowhere, so it counts as still; a swing that happens to come back does not.
        drift = speeds(self._articulation, self._recent[0], poses, (len(self._recent) - 1) * self._step).max()
        is_ready = len(self._recent) == self._recent.maxlen and (fading is None or fading >= 1)
        self.still = bool(is_ready and drift < allowed and mean < SLOW / 2)

    def _follow_height(self, poses: Array, fading: float) -> None:
        """A body that is in the air, or tumbling down a slope, is not hurried."""
        self._heights.append(float(self._articulation.centre(poses)[2]))
        is_level = max(self._heights) - min(self._heights) < DESCENT * len(self._heights) * self._step
        self._grounded_for = self._grounded_for + self._step if is_level and fading > LANDED else 0.0

    def _calm_down(self, mean: float, fading: float) -> None:
        if mean > FAST or fading < 1:
            self.calm = max(self.calm - self._step / ROUSING_TIME, 0.0)
        elif mean < SLOW:
            # An arm that is still on its way down must not be caught in the air.
            hurry = 1.0 if self.speed < FAST * (1 + self._grounded_for / PATIENCE) else 0.3
            self.calm = min(self.calm + hurry * self._step / CALMING_TIME, 1.0)
        self._calm_for = self._calm_for + self._step if self.calm == 1 else 0.0
