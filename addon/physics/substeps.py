"""Decides how finely each step of a job is divided, so that nothing passes through a thin wall."""

import math
from functools import cached_property

import numpy as np

from ...core.control.signals import TICK
from ...core.dynamics.contact import boxes, envelope
from ...core.dynamics.job import SUBSTEP_RATE, SimJob
from ...core.math.transforms import CORNERS
from ...core.math.vectors import Array, length, unit
from .articulation import SimArticulation

LONGEST_STRIDE = 0.02  # m in a substep; with more, a hand passes through a thin wall
MOST_SUBSTEPS = 1000
PLUNGE = 10.0  # m/s: from this speed on, a fall may be one that never lands


class Substeps:
    def __init__(self, job: SimJob, seconds: float) -> None:
        """A step of the world takes so many seconds."""
        self._job, self._seconds = job, seconds
        self._safe = any(each.safe for each in job.inputs)
        self._least_rate = max((each.prop.substep_rate for each in job.inputs if each.prop), default=0.0)

    def at(self, speed: float, gravity: Array) -> int:
        """Return how many substeps one step of the world needs at this speed."""
        rate = max(SUBSTEP_RATE, (speed + float(length(gravity)) * TICK) / LONGEST_STRIDE)
        rate = max(rate if self._safe else SUBSTEP_RATE / 2, self._least_rate)
        return min(math.ceil(rate * self._seconds - 1e-6), MOST_SUBSTEPS)

    def closing_speed(self, awake: list[SimArticulation], fastest: float, gravity: Array) -> float:
        """Return how fast things may meet. Bodies that have dropped past the set can meet only each other."""
        if fastest < PLUNGE or self._set_corners is None:
            return fastest
        down = unit(gravity)
        highest = min(float((each.poses[:, :3, 3] @ down - each.articulation.radii).min()) for each in awake)
        if highest < (self._set_corners @ down).max(initial=-np.inf) + 2 * fastest * TICK:
            return fastest
        shared = awake[0].state.linear[0]
        own = (
            length(each.state.linear - shared) + length(each.state.angular) * each.articulation.radii
            for each in awake
        )
        return min(fastest, max(float(each.max()) for each in own))

    @cached_property
    def _set_corners(self) -> Array | None:
        """The corners of a box around wherever each obstacle goes; None if there is an endless floor."""
        if any(each.endless for each in self._job.obstacles):
            return None
        around = (envelope(boxes(each.articulation, each.track))[0] for each in self._job.obstacles)
        return np.array([np.where(CORNERS < 0, low, high) for low, high in around]).reshape(-1, 3)
