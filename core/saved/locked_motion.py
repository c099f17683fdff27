"""A fall as the poses of the bones, in a form that an event can store.

It depends on nothing but the skeleton, so it outlasts edits of the hitboxes, the ragdoll and the solver.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dynamics.binding import RagdollBinding
from ..math.transforms import inverted, rigid
from ..math.vectors import Array
from .skeleton import RecordedSkeleton
from .storage import pack, unpack

TOGETHER = 1e-5  # Bones whose movements differ by less than this share one.


@dataclass(frozen=True, eq=False)
class Recording:
    skeleton: RecordedSkeleton
    lead_in: Array  # (2, bones, 4, 4): the frame before the fall, and its first frame
    movements: Array  # (frames, groups, 4, 4): what takes a group of bones from the first frame to each
    groups: NDArray[np.int_]  # per bone
    beats: tuple[int, ...] = (0, 0)  # frames until the hands let go, and until the acting is over

    @classmethod
    def of(cls, skeleton: RecordedSkeleton, before: Array, bones: Array) -> "Recording":
        """`bones` has the poses from the fall's first frame on, and `before` the one before that."""
        unscaled = rigid(bones)
        movements = unscaled @ inverted(unscaled[0])
        groups, leaders = np.full(len(before), -1), list[int]()
        while (left := np.flatnonzero(groups < 0)).size:
            apart = np.abs(movements[:, left] - movements[:, left[:1]]).max((0, 2, 3))
            groups[[left[0], *left[apart < TOGETHER]]] = len(leaders)
            leaders.append(int(left[0]))
        return cls(skeleton, np.array([before, bones[0]]), movements[:, leaders], groups)

    def bones(self, binding: RagdollBinding) -> Array:
        """The poses of this skeleton, from the frame before the fall on."""
        recorded = np.concatenate([self.lead_in[:1], self.movements[:, self.groups] @ self.lead_in[1]])
        return self.skeleton.fit(binding).poses(recorded)

    def fits(self, binding: RagdollBinding) -> bool:
        """False if it was recorded on another skeleton."""
        return self.skeleton.fit(binding).is_same_skeleton

    def as_text(self) -> str:
        return pack(replace(self, movements=self.movements.astype(np.float32)))


@lru_cache(maxsize=256)
def read_recording(text: str) -> Recording | None:
    """None where the text is empty or damaged."""

    def build(found: dict[str, Any]) -> Recording:
        skeleton, movements = RecordedSkeleton(**found["skeleton"]), found["movements"].astype(float)
        beats = tuple(map(int, found.get("beats", (0, 0))))
        return Recording(skeleton, found["lead_in"], movements, found["groups"], beats)

    return unpack(text, build)
