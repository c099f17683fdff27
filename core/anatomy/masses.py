"""Divides a character's mass among its bodies."""

import numpy as np

from ..math.vectors import Array, norm
from .parts import HUMANOID_PARTS, SIDES, resolve_part, split_part
from .shapes import measure_solid, outline, thickened
from .volumes import Segment, Volume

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
_PERSON_MASS = 76.0  # kg
_PERSON_STATURE = 1.5  # m from that person's ankles, through the hips, to the joint of the head
# Bulk beyond a person's adds mass only with this exponent, because most of it is clothes, kit and hair.
_BUILD = 0.15
_HUGE_HEAD = 0.2  # of the volume. Such a figure is a cartoon of a person, and weighs about what one does.
_WHOLE = 0.7  # A mesh that covers this share of the body's volume is a whole body or a whole suit.


def undressed(volumes: list[Volume], sizes: Array) -> Array:
    """Return the bodies' volumes in the slimmest mesh that covers most of them. The others are clothes."""
    options = [sizes]
    for mesh in sorted({mesh for volume in volumes for mesh in volume.layers}):
        covered = [index for index, volume in enumerate(volumes) if mesh in volume.layers]
        if sizes[covered].sum() > _WHOLE * sizes.sum():
            options.append(sizes.copy())
            for index in covered:
                points = thickened(outline(volumes[index].layers[mesh]), 0.1 * np.cbrt(sizes[index]))
                options[-1][index] = min(measure_solid(points).volume, sizes[index])
    return min(options, key=np.sum)


def share_mass(segments: list[Segment], volumes: Array, upright: bool, total: float | None) -> Array:
    shares, found = volumes / volumes.sum(), DENSITY * float(volumes.sum())
    head = float(shares[[segment.stem == "head" for segment in segments]].sum())
    if upright and (_is_human(segments, shares) or head >= _HUGE_HEAD):
        usual = _usual_mass(segments) or found
        found = min(found, usual * (found / usual) ** _BUILD)
    if upright and _is_human(segments, shares):
        shares = _human_shares(segments, shares)
    shares = np.maximum(shares, min(_LEAST_SHARE, 0.25 / len(shares)))
    joints = [(index, segment.parent) for index, segment in enumerate(segments) if segment.parent >= 0]
    for child, parent in reversed(joints):
        shares[parent] = max(shares[parent], shares[child] / MOST_MASS_RATIO)
    for child, parent in joints:
        shares[child] = max(shares[child], shares[parent] / MOST_MASS_RATIO)
    return shares / shares.sum() * (found if total is None else total)


def _usual_mass(segments: list[Segment]) -> float:
    """Return what a person of this stature weighs, or 0 if a part that shows it is missing."""
    at = {segment.part: segment for segment in segments}
    for side in SIDES:
        if {f"thigh.{side}", f"shin.{side}", "head"} <= at.keys():
            leg, head = (at[f"thigh.{side}"], at[f"shin.{side}"]), at["head"].start
            stature = sum(norm(each.end - each.start) for each in leg) + norm(head - leg[0].start)
            return _PERSON_MASS * (stature / _PERSON_STATURE) ** 3
    return 0.0


def _is_human(segments: list[Segment], shares: Array) -> bool:
    def share(*stems: str) -> float:
        return float(shares[[segment.stem in stems for segment in segments]].sum())

    return 0 < share("head") < _HUGE_HEAD and share("thigh", "shin") > 0.12 and share("upper_arm") > 0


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
