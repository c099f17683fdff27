"""Finds the joints of each group of muscles."""

from collections.abc import Mapping

import numpy as np

from ..math.vectors import Array
from ..model.muscles import MuscleGroup
from .layout import Layout, LimbKind

_LIMBS = {
    MuscleGroup.LEFT_ARM: (LimbKind.ARM, 1),
    MuscleGroup.RIGHT_ARM: (LimbKind.ARM, -1),
    MuscleGroup.LEFT_LEG: (LimbKind.LEG, 1),
    MuscleGroup.RIGHT_LEG: (LimbKind.LEG, -1),
}


def joints_of(layout: Layout, group: MuscleGroup) -> list[int]:
    if group in _LIMBS:
        return [
            row for limb in layout.limbs if (limb.kind, limb.side) == _LIMBS[group] for row in limb.joints
        ]
    named = {MuscleGroup.TRUNK: layout.spine, MuscleGroup.NECK: layout.neck}
    return named.get(group, list(range(len(layout.rest_angles))))


def per_joint(layout: Layout, strengths: Mapping[MuscleGroup, Array], frames: int) -> Array:
    """(frames, joints): the product of the strengths of the groups that each joint is in."""
    values = np.ones((frames, len(layout.rest_angles)))
    for group, curve in strengths.items():
        values[:, joints_of(layout, group)] *= curve[:, None]
    return values
