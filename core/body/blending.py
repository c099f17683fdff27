"""The one way to go from one source of motion to another: inertialization.

The new source plays at once. Its difference from the old one, in pose and in velocity, is added joint by
joint and dies away, so nothing changes its length and nothing pops.
"""

from collections.abc import Sequence

import numpy as np

from ..math.transforms import (
    compose,
    decompose,
    from_rotation_vectors,
    inverted,
    smoothstep,
    to_rotation_vectors,
    transposed,
)
from ..math.vectors import Array


def eased_from(parents: Sequence[int], old: Array, track: Array, samples: float) -> Array:
    """The track, (samples, n, 4, 4) in the world, beginning as `old` and itself again after `samples`.

    `old` holds the old source on the track's first sample and on the next. With only the first, the track
    keeps its own velocity.
    """
    count = min(int(np.ceil(samples)), len(track))
    before, own = _local(parents, old), _local(parents, track[: max(count, 2)])
    steps = np.arange(count, dtype=float)[:, None, None]
    kept, drift = 1 - smoothstep(steps / samples), steps * (1 - steps / samples) ** 2
    (old_places, old_turns, old_sizes), (places, turns, sizes) = decompose(before), decompose(own)
    turn = from_rotation_vectors(kept * to_rotation_vectors(old_turns[0] @ transposed(turns[0])))
    shift = kept * (old_places[0] - places[0])
    if min(len(before), len(own)) > 1:
        spin, own_spin = (to_rotation_vectors(each[1] @ transposed(each[0])) for each in (old_turns, turns))
        turn = from_rotation_vectors(drift * spin) @ turn @ from_rotation_vectors(-drift * own_spin)
        shift += drift * (old_places[1] - old_places[0] - places[1] + places[0])
    scales = sizes[:count] + kept * (old_sizes[0] - sizes[0])
    eased = compose(turn @ turns[:count] * scales[..., None, :], places[:count] + shift)
    eased += kept[..., None] * (before[0] - eased[0])  # the shear that the bones of a stretchy rig may have
    for index in _parents_first(parents):
        if parents[index] >= 0:
            eased[:, index] = eased[:, parents[index]] @ eased[:, index]
    return np.concatenate([eased, track[count:]])


def eased_into(parents: Sequence[int], track: Array, new: Array, samples: float) -> Array:
    """The track, ending as `new`, which holds the new source on the last two samples, or on the last."""
    return eased_from(parents, new[::-1], track[::-1], samples)[::-1]


def _local(parents: Sequence[int], track: Array) -> Array:
    roots = (np.array(parents) < 0)[:, None, None]
    return np.where(roots, track, inverted(track[:, list(parents)]) @ track)


def _parents_first(parents: Sequence[int]) -> list[int]:
    def depth(index: int) -> int:
        return 0 if parents[index] < 0 else 1 + depth(parents[index])

    return sorted(range(len(parents)), key=depth)
