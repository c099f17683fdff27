"""Divides a character's mass among its bodies."""

import numpy as np

from ..math.vectors import Array
from .parts import HUMANOID_PARTS, resolve_part, split_part
from .volumes import Segment

# Percent of the body, per side: de Leva (1996), adult male.
_HUMAN_SHARES = {
    "pelvis": 11.17,
    "spine": 16.33,
    "chest": 15.96,
    "head": 6.94,
    "upper_arm": 2.71,
    "forearm": 1.62,
    "hand": 0.61,
    "thigh": 14.16,
    "shin": 4.33,
    "foot": 1.37,
}
DENSITY = 700.0  # kg/m³. This is less than for flesh, because hulls overlap and enclose empty space.
MOST_MASS_RATIO = 6.0  # between joined bodies; the solver lets a joint stretch when it is much higher
_LEAST_SHARE = 0.01


def share_mass(segments: list[Segment], volumes: Array, upright: bool, total: float | None) -> Array:
    shares = volumes / volumes.sum()
    if upright and _is_human(segments, shares):
        shares = _human_shares(segments, shares)
    shares = np.maximum(shares, min(_LEAST_SHARE, 0.25 / len(shares)))
    joints = [(index, segment.parent) for index, segment in enumerate(segments) if segment.parent >= 0]
    for child, parent in reversed(joints):
        shares[parent] = max(shares[parent], shares[child] / MOST_MASS_RATIO)
    for child, parent in joints:
        shares[child] = max(shares[child], shares[parent] / MOST_MASS_RATIO)
    return shares / shares.sum() * (DENSITY * volumes.sum() if total is None else total)


def _is_human(segments: list[Segment], shares: Array) -> bool:
    def share(*stems: str) -> float:
        return float(shares[[segment.stem in stems for segment in segments]].sum())

    return 0 < share("head") < 0.2 and share("thigh", "shin") > 0.12 and share("upper_arm") > 0


def _human_shares(segments: list[Segment], by_volume: Array) -> Array:
    """Return a person's mass shares.

    A missing part's share goes to the part that stands in for it, and a tail or a wing keeps its share by
    volume.
    """
    names = [segment.part for segment in segments]
    human = np.zeros(len(segments))
    for part in HUMANOID_PARTS:
        cover = resolve_part(part, names)
        holders = np.array([name == cover for name in names])
        human[holders] += (
            _HUMAN_SHARES[split_part(part)[0]] / 100 * by_volume[holders] / by_volume[holders].sum()
        )
    extra = human == 0
    return np.where(extra, np.minimum(by_volume, 0.05), human)
