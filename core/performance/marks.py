"""Where and when a fall is asked to end, and how near a pose is to that."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..body.figure import HUMAN_LEG
from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, Layout, LimbKind
from ..math.transforms import turn_between
from ..math.vectors import LEVEL, UP, Array, length, unit
from .record import GROUND

# A mark counts as reached within these.
REACHED = 0.25  # m for a person
REACHED_ANGLE = math.radians(30)
REACHED_FACE = 0.4  # 1 is flat on the side that was asked for, and 0 is lying on one shoulder
# Lengths are shares of a leg's.
KNEELING = 0.14  # the height of a knee that is on the ground
STILL = 0.012  # that any part may still move after the last movement


@dataclass(frozen=True, eq=False)
class FallMark:
    """Any part may be left open."""

    position: Array | None = None
    face: int = 0  # 1 for up and -1 for down
    head_towards: Array | None = None
    kneels: float | None = None  # s after the fall begins, as are the next two
    lands: float | None = None
    stills: float | None = None

    @property
    def is_placed(self) -> bool:
        return self.position is not None or self.head_towards is not None or bool(self.face)

    @property
    def is_open(self) -> bool:
        return not self.is_placed and self.lands is None and self.kneels is None and self.stills is None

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
    late: float = 0.0  # s, of the landing
    lingers: float = 0.0  # s, of the last movement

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
        """The row on which the trunk lands: where the shoulders or the chest first come near the ground."""
        heights = self._between(LimbKind.ARM, track, self._layout.chest)[:, 2]
        heights = np.minimum(heights, track[:, self._layout.chest, 2, 3])
        # Whoever ends on his side or against a wall never gets them as low as one who lies flat.
        near = self._articulation.lowest(track[-1]) + GROUND * self._leg / HUMAN_LEG
        low = heights[-1] + np.array([0.06, 0.24]) * self._leg
        return int((heights < np.clip(near, *low)).argmax())

    def kneeling(self, track: Array) -> int | None:
        """The row on which a knee reaches the ground, if that is well before the trunk does."""
        rows = [leg.joints[1] for leg in self._layout.legs if len(leg.joints) > 1]
        if not (rows and self._layout.is_humanoid):
            return None
        track = track[: self.landing(track) + 1]
        lowest = np.array([self._articulation.lowest(each) for each in track])
        knees = self._articulation.joint_frames(track)[0][:, rows, 2, 3].min(1) - lowest
        shoulders = self._between(LimbKind.ARM, track, self._layout.chest)[:, 2] - lowest
        return first_kneeling(knees / self._leg, shoulders / self._leg)

    def stilling(self, track: Array) -> int:
        """The row from which nothing moves any more."""
        is_moving = length((track - track[-1])[..., :3, 3]).max(1) > STILL * self._leg
        return int(np.flatnonzero(is_moving).max(initial=-1)) + 1

    def beats(self, track: Array) -> dict[str, int]:
        """The row of each beat that the fall has."""
        rows = {"knees": self.kneeling(track), "ground": self.landing(track), "still": self.stilling(track)}
        return {name: row for name, row in rows.items() if row is not None}

    def miss(self, track: Array, ages: Array) -> Miss:
        mark, layout, poses = self._mark, self._layout, track[-1]
        pelvis = self._between(LimbKind.LEG, poses, 0)
        offset = np.zeros(3) if mark.position is None else (mark.position - pelvis) * LEVEL
        wanted, lies = mark.head_direction(pelvis), (poses[layout.head, :3, 3] - pelvis) * LEVEL
        belly = FORWARD if layout.is_humanoid else -UP
        face = mark.face * float((layout.orientation(poses, 0) @ belly)[2]) if mark.face else 1.0
        late = 0.0 if mark.lands is None else float(ages[self.landing(track)]) - mark.lands
        lingers = 0.0 if mark.stills is None else float(ages[self.stilling(track)]) - mark.stills
        return Miss(offset, 0.0 if wanted is None else turn_between(lies, wanted), face, late, lingers)

    def error(self, miss: Miss) -> float:
        """At most 1 where the mark is reached. The wrong side counts for more than a near miss."""
        misses = miss.distance * HUMAN_LEG / (REACHED * self._leg), abs(miss.turn) / REACHED_ANGLE
        wrong_side = max(REACHED_FACE - miss.face, 0.0)
        beats = 12 * abs(miss.late), 8 * abs(miss.lingers)
        return max(*misses, *beats, (1 - miss.face) / (1 - REACHED_FACE) * 0.6) + 3 * wrong_side


def first_kneeling(knees: Array, shoulders: Array) -> int | None:
    """Given the heights of the lower knee and of the shoulders, in legs."""
    kneels = (knees < KNEELING) & (shoulders > 0.75)
    return int(kneels.argmax()) if kneels.any() else None
