"""Where and when a fall is asked to end, and how near a pose is to that."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..body.figure import HUMAN_LEG
from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, Layout, LimbKind
from ..math.transforms import turn_between
from ..math.vectors import LEVEL, UP, Array, length, unit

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
    lands: float | None = None  # s after the fall begins

    @property
    def is_placed(self) -> bool:
        return self.position is not None or self.head_towards is not None or bool(self.face)

    @property
    def is_open(self) -> bool:
        return not self.is_placed and self.lands is None

    def head_direction(self, pelvis: Array) -> Array | None:
        if self.head_towards is None:
            return None
        way = unit((self.head_towards - (pelvis if self.position is None else self.position)) * LEVEL)
        return way if way.any() else None


@dataclass(frozen=True, eq=False)
class Miss:
    """How a fall differs from a mark. What the mark leaves open counts as met."""

    offset: Array = field(default_factory=lambda: np.zeros(3))  # level, from the pelvis to the mark
    turn: float = 0.0  # rad about the vertical, from where the head lies to where it should
    face: float = 1.0
    late: float = 0.0  # s

    @property
    def distance(self) -> float:
        return float(length(self.offset))


class MarkGauge:
    """Measures one character's falls against one mark."""

    def __init__(self, articulation: Articulation, layout: Layout, mark: FallMark) -> None:
        self._articulation, self._layout, self._mark = articulation, layout, mark
        span = float(np.ptp(layout.rest[:, :3, 3], axis=0).max() + articulation.radii[0])
        self._leg = sum(leg.length for leg in layout.legs) / 2 if layout.is_humanoid else span / 2
        self.tolerance = REACHED * max(self._leg / HUMAN_LEG, 1.0)

    def _between(self, kind: LimbKind, poses: Array, otherwise: int) -> Array:
        rows = [limb.joints[0] for limb in self._layout.limbs if limb.kind is kind]
        if not (rows and self._layout.is_humanoid):
            return poses[..., otherwise, :3, 3]
        return np.asarray(self._articulation.joint_frames(poses)[0][..., :3, 3][..., rows, :].mean(-2))

    def landing(self, track: Array) -> int:
        """The row on which the trunk lands: where the shoulders first come near their last height."""
        heights = self._between(LimbKind.ARM, track, self._layout.chest)[:, 2]
        return int((heights < heights[-1] + 0.19 * self._leg).argmax())

    def miss(self, track: Array, ages: Array) -> Miss:
        mark, layout, poses = self._mark, self._layout, track[-1]
        pelvis = self._between(LimbKind.LEG, poses, 0)
        offset = np.zeros(3) if mark.position is None else (mark.position - pelvis) * LEVEL
        wanted, lies = mark.head_direction(pelvis), (poses[layout.head, :3, 3] - pelvis) * LEVEL
        belly = FORWARD if layout.is_humanoid else -UP
        face = mark.face * float((layout.orientation(poses, 0) @ belly)[2]) if mark.face else 1.0
        late = 0.0 if mark.lands is None else float(ages[self.landing(track)]) - mark.lands
        return Miss(offset, 0.0 if wanted is None else turn_between(lies, wanted), face, late)

    def error(self, miss: Miss) -> float:
        """At most 1 where the mark is reached. The wrong side counts for more than a near miss."""
        misses = miss.distance * HUMAN_LEG / (REACHED * self._leg), abs(miss.turn) / REACHED_ANGLE
        wrong_side = max(REACHED_FACE - miss.face, 0.0)
        return max(*misses, abs(miss.late) * 12, (1 - miss.face) / (1 - REACHED_FACE) * 0.6) + 3 * wrong_side
