"""Finds a place on the ground for the animation that a character rejoins."""

from dataclasses import dataclass

import numpy as np

from ...math.transforms import moved, translation
from ...math.vectors import UP, Array, length
from .ground import GroundMap

# Lengths are in metres for a person, and scale with the body.
SAME_LEVEL = 0.03  # a smaller difference from the height that it had is only the body's own unevenness
SOLE = 0.04  # the points this near to the lowest are those that it stands on
_STEPS = np.arange(-10, 11) * 0.035
_SHIFTS = np.array([(x, y, 0.0) for x in _STEPS for y in _STEPS])
_TOE_ROOM = 0.035 * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True, eq=False)
class RejoinedAnimation:
    poses: Array  # (frames, bodies, 4, 4) as animated, up to the frame on which it stands
    points: Array  # (bodies, n, 3) in each body
    size: float
    earlier_rise: float  # how far the animation was raised before the fall

    def placed(self, ground: GroundMap, placement: Array) -> Array:
        """A placement near this level one, at which the feet are on the ground and nothing is in it."""
        stride = moved(self.poses[len(self.poses) * 3 // 4 :, :, None], self.points)[..., 2]
        points = moved(placement, moved(self.poses[-1, :, None], self.points)).reshape(-1, 3)
        lowest = points[:, 2].min()
        shifted = points + self.size * _SHIFTS[:, None]
        needed = ground.under(shifted)[0] - points[:, 2]
        rises = needed.max(1)
        is_sole = points[:, 2] < lowest + SOLE * self.size
        hanging = (rises[:, None] - needed[:, is_sole]).mean(1) / self.size
        hanging += ground.is_drop(shifted[:, is_sole]).mean(1)
        in_wall = np.maximum(-ground.wall_gaps(shifted)[0].min(1), 0) / self.size
        # The map is coarse, so a toe that seems just clear of a riser may be inside it.
        beside = shifted[:, is_sole][:, :, None] + self.size * _TOE_ROOM
        steps = (ground.under(beside)[0].max((1, 2)) - lowest - rises) / self.size
        best = (hanging + 3 * in_wall + steps * (steps > SOLE) + 0.15 * length(_SHIFTS)).argmin()
        rise = rises[best] + lowest - stride.min()  # A runner may be in the air on the last frame.
        if (
            abs(rise - self.earlier_rise) < SAME_LEVEL * self.size
            and np.ptp((needed[best] + points[:, 2])[is_sole]) < 1e-3
        ):
            rise = self.earlier_rise
        return translation(self.size * _SHIFTS[best] + UP * rise) @ placement
