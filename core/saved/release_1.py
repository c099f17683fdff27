"""Adopts the falls in a file that release 0.1.0 saved.

That release found a fall by a hash of its own solver's numbers, which no longer exist. So the shot is worked
out once as the file opens, before it can be edited, and each job takes the saved fall that starts in its
pose.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..dynamics.job import SimJob, SimResult
from ..math.vectors import Array
from .fingerprint import ROUNDING, sums

SAME_POSE = 1e-3


@dataclass(eq=False)
class _OldFall:
    numbers: Array  # sums over its inputs, among them those of each obstacle's track
    tracks: list[Array]
    is_taken: bool = False


class FirstReleaseFalls:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        """The arrays are named by the fall's index, a hash and their place. The first is `numbers`."""
        rows: dict[str, list[Array]] = {}
        for name, array in arrays.items():
            index, _, _ = name.split()
            rows.setdefault(index, []).append(array)
        self._falls = [_OldFall(each[0], each[1:]) for each in rows.values()]

    def find(self, job: SimJob) -> SimResult | None:
        """The falls were saved in the order in which they were asked for, and several may start alike."""
        alike = [fall for fall in self._falls if _starts_like(fall, job) and _had_floors(fall, job)]
        found = next((fall for fall in alike if not fall.is_taken), alike[-1] if alike else None)
        if found is None:
            return None
        found.is_taken = True
        return SimResult(found.tracks, [])


def _starts_like(fall: _OldFall, job: SimJob) -> bool:
    return len(fall.tracks) == len(job.inputs) and all(
        track.shape[1:] == each.state.poses.shape and np.abs(track[0] - each.state.poses).max() < SAME_POSE
        for track, each in zip(fall.tracks, job.inputs, strict=True)
    )


def _had_floors(fall: _OldFall, job: SimJob) -> bool:
    """False where the floor was moved while the add-on was off."""
    pairs = np.column_stack([fall.numbers[:-1], fall.numbers[1:]])
    floors = (each.track for each in job.obstacles if each.endless and len(each.track) == 1)
    return all(np.abs(pairs - sums(track.ravel())).max(1).min() < ROUNDING for track in floors)
