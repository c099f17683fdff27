"""Fits recorded poses to a skeleton that has been edited since."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..dynamics.binding import RagdollBinding
from ..math.transforms import inverted
from ..math.vectors import Array, length

SAME_REST = 1e-4  # of the skeleton's size
NEARBY = 0.1


@dataclass(frozen=True, eq=False)
class RecordedSkeleton:
    names: NDArray[np.str_]
    parents: NDArray[np.int_]
    rest: Array  # (bones, 4, 4) in the armature's space

    @classmethod
    def of(cls, binding: RagdollBinding) -> "RecordedSkeleton":
        return cls(np.array(binding.bone_names), np.array(binding.bone_parents), binding.rest)

    def fit(self, binding: RagdollBinding) -> "SkeletonFit":
        """Recognise each bone by its name and its rest pose, by one of the two, or by its parent."""
        same_name = np.array(binding.bone_names)[:, None] == self.names
        rest = self._moved_rest(binding.rest, *np.nonzero(same_name))
        size = float(np.ptp(binding.rest[:, :3, 3], axis=0).max()) or 1.0
        distances = length(_landmarks(binding.rest, size)[:, None] - _landmarks(rest, size))
        same_rest = distances < SAME_REST
        columns, parents = np.full(len(binding.rest), -1), np.array(binding.bone_parents)

        def same_parent() -> NDArray[np.bool_]:
            found = np.where(parents < 0, -1, np.where(columns[parents] < 0, -2, columns[parents]))
            return np.asarray(found[:, None] == self.parents)

        def pair(allowed: Callable[[], NDArray[np.bool_]]) -> None:
            """Pair the free bones, the nearest first, until that gives no more children a known parent."""
            while True:
                free = (columns < 0)[:, None] & ~np.isin(np.arange(len(rest)), columns)
                pairs = np.argwhere(allowed() & free)
                if not len(pairs):
                    return
                for bone, column in pairs[np.argsort(distances[tuple(pairs.T)].round(5), kind="stable")]:
                    if columns[bone] < 0 and column not in columns:
                        columns[bone] = column

        pair(lambda: same_name & same_rest)
        pair(lambda: same_rest & same_parent())
        pair(lambda: same_rest)
        pair(lambda: same_name)
        pair(lambda: same_parent() & (distances < NEARBY))
        return SkeletonFit(binding, columns, inverted(rest[columns]) @ binding.rest, len(rest))

    def _moved_rest(self, now: Array, bones: NDArray[np.int_], columns: NDArray[np.int_]) -> Array:
        """The recorded rest pose, after what moved most bones alike, as applying a transform does."""
        if len(bones) < 2:
            return self.rest
        heads = now[bones, :3, 3], self.rest[columns, :3, 3]
        after, before = (length(each - np.roll(each, 1, 0)) for each in heads)
        scale = float(np.median(after[before > 0] / before[before > 0])) if before.any() else 1.0
        moves = now[bones] @ np.diag([*[scale or 1.0] * 3, 1.0]) @ inverted(self.rest[columns])
        move = moves[np.abs(moves - np.median(moves, axis=0)).max((1, 2)).argmin()]
        return move @ self.rest


def _landmarks(rest: Array, size: float) -> Array:
    """Each bone's head, as a share of the skeleton's size, and its axes."""
    axes = rest[:, :3, :2] / length(rest[:, :3, 0])[:, None, None]
    return np.concatenate([rest[:, :3, 3] / size, 0.1 * axes.reshape(-1, 6)], axis=1)


@dataclass(frozen=True, eq=False)
class SkeletonFit:
    binding: RagdollBinding
    columns: NDArray[np.int_]  # per bone: its place in the recording, or -1 for a new bone
    offsets: Array  # per bone: its rest pose in the recorded one, so that the skin moves as it did
    recorded_bones: int

    @property
    def is_same_skeleton(self) -> bool:
        return bool(np.mean(self.columns[list(self.binding.body_bones)] >= 0) >= 0.5)

    def poses(self, recorded: Array) -> Array:
        """Convert (frames, recorded bones, 4, 4). A new bone rides on its parent, or else on the pelvis."""
        binding, columns = self.binding, self.columns
        leaders = np.arange(len(columns))
        pelvis = next((bone for bone in binding.body_bones if columns[bone] >= 0), int(columns.argmax()))
        for bone in np.flatnonzero(columns < 0):
            while leaders[bone] >= 0 and columns[leaders[bone]] < 0:
                leaders[bone] = binding.bone_parents[leaders[bone]]
        leaders[leaders < 0] = pelvis
        offsets = self.offsets[leaders] @ inverted(binding.rest[leaders]) @ binding.rest
        return recorded[:, columns[leaders]] @ offsets

    def as_recorded(self, bones: Array) -> Array:
        """The reverse of `poses`, with NaN for the bones that are gone."""
        found, known = np.full((len(bones), self.recorded_bones, 4, 4), np.nan), self.columns >= 0
        found[:, self.columns[known]] = (bones @ inverted(self.offsets))[:, known]
        return found
