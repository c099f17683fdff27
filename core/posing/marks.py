"""Where a fall is asked to end, and how near a pose is to that."""

import math
from dataclasses import dataclass

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.job import Release
from ..dynamics.layout import FORWARD, read_layout
from ..math.vectors import LEVEL, UP, Array, length, unit
from .route import HUMAN_LEG, hips_position, leg_length, turn_between

# A mark counts as reached within these.
REACHED = 0.25  # m for a person
REACHED_ANGLE = math.radians(30)
REACHED_FACE = 0.4  # 1 is flat on the side that was asked for, and 0 is lying on one shoulder


@dataclass(frozen=True, eq=False)
class FallMark:
    """Any part may be left open."""

    position: Array | None = None
    face: int = 0  # 1 for up and -1 for down
    head_towards: Array | None = None

    def head_direction(self, pelvis: Array) -> Array | None:
        if self.head_towards is None:
            return None
        way = unit((self.head_towards - (pelvis if self.position is None else self.position)) * LEVEL)
        return way if way.any() else None


@dataclass(frozen=True, eq=False)
class Miss:
    """How a pose differs from a mark. What the mark leaves open counts as met."""

    offset: Array  # level, from the pelvis to the mark
    turn: float  # rad about the vertical, from where the head lies to where it should
    face: float

    @property
    def distance(self) -> float:
        return float(length(self.offset))


class MarkGauge:
    """Measures one character's poses against one mark."""

    def __init__(self, articulation: Articulation, release: Release, mark: FallMark) -> None:
        self._articulation, self._mark = articulation, mark
        self.layout = layout = read_layout(articulation, release.rest_angles)
        span = float(np.ptp(layout.rest[:, :3, 3], axis=0).max() + articulation.radii[0])
        self.leg = leg_length(layout) if layout.is_humanoid else span / 2
        self.tolerance = REACHED * max(self.leg / HUMAN_LEG, 1.0)

    def pelvis(self, poses: Array) -> Array:
        is_humanoid = self.layout.is_humanoid
        return hips_position(self._articulation, self.layout, poses) if is_humanoid else poses[0, :3, 3]

    def miss(self, poses: Array) -> Miss:
        mark, layout, pelvis = self._mark, self.layout, self.pelvis(poses)
        offset = np.zeros(3) if mark.position is None else (mark.position - pelvis) * LEVEL
        wanted, lies = mark.head_direction(pelvis), (poses[layout.head, :3, 3] - pelvis) * LEVEL
        belly = FORWARD if layout.is_humanoid else -UP
        face = mark.face * float((layout.orientation(poses, 0) @ belly)[2]) if mark.face else 1.0
        return Miss(offset, 0.0 if wanted is None else turn_between(lies, wanted), face)

    def error(self, miss: Miss) -> float:
        """At most 1 where the mark is reached. The wrong side counts for more than a near miss."""
        misses = miss.distance * HUMAN_LEG / (REACHED * self.leg), abs(miss.turn) / REACHED_ANGLE
        wrong_side = max(REACHED_FACE - miss.face, 0.0)
        return max(*misses, (1 - miss.face) / (1 - REACHED_FACE)) + 3 * wrong_side
