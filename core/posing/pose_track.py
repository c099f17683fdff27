"""The result of a shot for one object: where it is on the frames on which its own animation does not say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..math.vectors import Array


@dataclass(frozen=True, eq=False)
class PoseTrack:
    frames: NDArray[np.int_]  # rising, with gaps where the animation shows
    matrices: Array  # (frames, n, 4, 4) in the world: an armature's bones, or the object alone
    cuts: tuple[int, ...] = ()  # frames that are jumped to, with no movement in between
    open_ended: bool = False  # the last pose holds beyond the last frame
    origins: Array | None = None  # (frames, 1, 4, 4): where an armature is shown, if its mount moves it

    def switches(self) -> tuple[list[int], list[float]]:
        """The frames on which the pose track goes on (1) or off (0), beginning with off."""
        gaps = np.flatnonzero(np.diff(self.frames) > 1)
        starts, stops = self.frames[[0, *(gaps + 1)]], self.frames[[*gaps, -1]] + 1
        frames = [int(starts[0]) - 1, *np.column_stack([starts, stops]).ravel().tolist()]
        frames = frames[:-1] if self.open_ended else frames
        return frames, [float(index % 2) for index in range(len(frames))]

    def after(self, earlier: "PoseTrack | None") -> "PoseTrack":
        """This pose track, following on from one that is over before it begins."""
        if earlier is None:
            return self
        kept = earlier.frames < self.frames[0]
        frames = np.concatenate([earlier.frames[kept], self.frames])
        matrices = np.concatenate([earlier.matrices[kept], self.matrices])
        return PoseTrack(frames, matrices, (*earlier.cuts, int(self.frames[0]), *self.cuts), self.open_ended)
