"""Takes a simulated motion into the space of its clip: the file's axes and units, as an engine plays it."""

from dataclasses import dataclass, replace

import numpy as np

from ..clips.keyer import Keyer
from ..clips.motion import Motion
from ..clips.tracks import Clip
from ..math.transforms import moved
from ..math.vectors import LEVEL, Array, unit
from ..model.export import RootMotion


@dataclass(frozen=True, eq=False)
class ClipSpace:
    keyer: Keyer
    motion: Motion
    lead: Array
    """The first pose of the clip that this one follows, as (1, bones, 4, 4), or else no pose at all.

    A get-up is moved just as its knockdown is, so that it begins exactly where that one ends.
    """

    @property
    def _whole(self) -> Motion:
        return replace(self.motion, bones=np.concatenate([self.lead, self.motion.bones]))

    @property
    def shift(self) -> Array:
        return self.keyer.shift(self._whole)

    def clip(self) -> Clip:
        return self.keyer.clip(self.motion, self.lead[0] if len(self.lead) else None)

    def position(self, point: Array, step: int) -> Array:
        """Where a point of the scene is in the clip, this many frames after its start."""
        pelvis = self._whole.bones[:, self.keyer.figure.pelvis, :3, 3]
        travel = (pelvis[len(self.lead) + step] - pelvis[0]) * LEVEL
        is_in_place = self.keyer.root_motion is RootMotion.IN_PLACE
        return moved(self.keyer.nodes.from_scene, point + self.shift - travel * is_in_place)

    def direction(self, direction: Array) -> Array:
        return unit(self.keyer.nodes.from_scene[:3, :3] @ direction)
