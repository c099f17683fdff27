"""Finds the moments of a clip that a game hangs sounds and effects on: footfalls, ground contact and rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import Layout
from ..dynamics.terrain import Terrain
from ..math.transforms import moved
from ..math.vectors import Array, as_tuple, length
from ..model import Vector
from .quality import STILL, gait_size

# These heights above the ground are in metres, for a body of human size.
LIFTED = 0.02  # a foot has left the ground
PLANTED = 0.008  # it is down again
HOVER = 0.05  # the most by which a planted foot's collision shape may be off the ground
TOUCHING = 0.02
LANDED = 0.92  # the share of its drop by which a body has landed, whatever it lies on
PROPPED = 0.3  # a trunk that lies on its own limbs is no higher than this


class MomentType(StrEnum):
    HIT = "hit"
    FOOTFALL = "footfall"
    GROUND_CONTACT = "ground_contact"
    REST = "rest"


@dataclass(frozen=True)
class ClipMoment:
    type: str
    step: int  # frames since the clip began
    part: str
    position: Vector  # in the scene


class GroundContacts:
    """Follows how far each body is from the ground, on every frame of a (frames, bodies, 4, 4) track."""

    def __init__(
        self,
        articulation: Articulation,
        layout: Layout,
        parts: Sequence[str],
        track: Array,
        terrains: Sequence[Terrain],
        size: float,
    ) -> None:
        self._articulation, self._layout, self._parts = articulation, layout, parts
        self._track, self._terrains, self._size = track, terrains, size

    def _lowest(self, body: int) -> tuple[Array, Array]:
        """The body's lowest point on each frame, and its height above the ground at human size."""
        points = moved(self._track[:, body, None], self._articulation.points[body])
        lowest = points[np.arange(len(points)), points[..., 2].argmin(axis=1)]
        # The search starts at the body's centre, so that a table above it is not taken for the ground.
        starts, ground = np.column_stack([lowest[:, :2], self._track[:, body, 2, 3]]), np.empty(len(lowest))
        for terrain in set(self._terrains):
            steps = [step for step, each in enumerate(self._terrains) if each is terrain]
            ground[steps] = terrain.under(starts[steps]).heights
        return lowest, (lowest[:, 2] - ground) / self._size

    def footfalls(self) -> list[ClipMoment]:
        """Each time that a foot which was lifted comes down. One that only rolls on to its toes does not."""
        found, scale = [], self._size / gait_size(self._layout, self._size)
        for leg in self._layout.legs:
            foot = leg.bodies[:3][-1]
            points, gaps = self._lowest(foot)
            row = [joint.child for joint in self._articulation.joints].index(foot)
            ankles = self._articulation.joint_frames(self._track)[1][:, row, 2, 3]
            drops, is_lifted = (np.maximum.accumulate(ankles) - ankles) * scale / self._size, False
            for step, gap in enumerate((gaps - np.clip(gaps.min(), 0, HOVER)) * scale):
                if is_lifted and gap < PLANTED and drops[step] > PLANTED:
                    place = as_tuple(np.append(self._track[step, foot, :2, 3], points[step, 2]))
                    found.append(ClipMoment(MomentType.FOOTFALL, step, self._parts[foot], place))
                is_lifted = gap > LIFTED or (is_lifted and gap >= PLANTED)
        return sorted(found, key=lambda moment: moment.step)

    def dropped(self, first: int, share: float) -> int:
        """The step, from `first` on, by which the centre of mass has gone this share of its way down."""
        heights = self._articulation.centre(self._track[first:])[:, 2]
        return first + int((heights <= heights[0] + share * (heights.min() - heights[0])).argmax())

    def landing(self, first: int) -> ClipMoment | None:
        """When the trunk, a shoulder or the head first reaches the ground, from the step `first` on."""
        # A robe or a low belly is near the ground all along, so only the lower half of the fall counts.
        first, down = self.dropped(first, 0.5), self.dropped(first, LANDED)
        trunk = list(dict.fromkeys([*self._layout.trunk, self._layout.head]))
        bodies = trunk + [arm.bodies[0] for arm in self._layout.arms]
        points, gaps = (np.array(each)[:, first:] for each in zip(*map(self._lowest, bodies), strict=True))
        if gaps.min() > PROPPED:
            return None
        # An elbow may prop the body up, so an arm counts only once it is down, as when it lies on that arm.
        gaps[len(trunk) :, : down - first] = np.inf
        step = int((gaps.min(axis=0) < max(gaps.min(), 0) + TOUCHING).argmax())
        row = int(gaps[:, step].argmin())
        part = self._parts[bodies[row]]
        return ClipMoment(MomentType.GROUND_CONTACT, first + step, part, as_tuple(points[row, step]))

    def rest(self, fps: float) -> ClipMoment:
        """When the last movement that anyone would notice ends."""
        speeds = length(np.diff(self._track[..., :3, 3], axis=0)).max(axis=1) * fps / self._size
        step = int(np.flatnonzero(speeds > STILL).max(initial=-1)) + 1
        return ClipMoment(MomentType.REST, step, self._parts[0], as_tuple(self._track[step, 0, :3, 3]))
