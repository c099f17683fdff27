"""Keeps a hull on the skin when bones inside it have moved: fingers, a neck, a hand slot with a sword."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..anatomy import RagdollPlan, Skeleton
from ..math.transforms import inverted, moved
from ..math.vectors import Array, length, spiral_directions
from ..model import Shape

PER_BONE = 20  # directions in which each bone's farthest skin is kept
MOST_POINTS = 100
TOLERANCE = 0.002  # m
INSIDE = 0.02  # of the hull's size


@dataclass(frozen=True, eq=False)
class HullSkin:
    """Points of the skin in one body's frame in the rest pose, each with the bone that moves it most."""

    points: Array
    bones: NDArray[np.intp]


def outline(points: Array, count: int) -> NDArray[np.intp]:
    """Choose at most `count` of the points, so that their hull is close to the hull of them all."""
    along = points @ spiral_directions(10 * count).T
    farthest, reach = along.argmax(0), along.max(0)
    chosen = [int(farthest[0])]
    covered, tolerance = along[chosen[0]], min(TOLERANCE, 0.01 * reach.max())
    while len(chosen) < count:
        gaps = reach - covered
        widest = gaps.argmax()
        if not gaps[widest] > tolerance:
            break
        chosen.append(int(farthest[widest]))
        covered = np.maximum(covered, along[chosen[-1]])
    return np.array(chosen)


@lru_cache(maxsize=4)
def skin_hulls(skeleton: Skeleton, plan: RagdollPlan) -> list[HullSkin | None]:
    """Return skin points for each hull that covers the skin of other bones besides its own."""
    skin = skeleton.skin
    order = np.argsort(skin.weights, kind="stable")
    strongest = np.zeros(len(skin.points), np.intp)
    strongest[skin.vertices[order]] = skin.bones[order]
    carriers = np.array(plan.carriers)[strongest]
    hull_skins: list[HullSkin | None] = []
    for index, body in enumerate(plan.bodies):
        bones, own = strongest[carriers == index], skeleton.names.index(body.bone)
        if body.shape is not Shape.HULL or (bones == own).all():
            hull_skins.append(None)
            continue
        points = moved(inverted(body.frame), skin.points[carriers == index])
        slack = INSIDE * np.ptp(body.points, axis=0).max()
        along = points @ spiral_directions(PER_BONE).T
        # Skin that was deliberately left outside the hull is not added back.
        inside = (along <= (body.points @ spiral_directions(PER_BONE).T).max(0) + slack).all(1)
        groups = [np.flatnonzero(inside & (bones == bone)) for bone in np.unique(bones[inside])]
        kept = np.unique([group[along[group].argmax(0)] for group in groups]).astype(np.intp)
        nearest = np.array([length(points - corner).argmin() for corner in body.points])
        corner_bones = np.where(length(points[nearest] - body.points) <= slack, bones[nearest], own)
        hull_skins.append(
            HullSkin(np.concatenate([body.points, points[kept]]), np.append(corner_bones, bones[kept]))
        )
    return hull_skins


def posed_hull(hull_skin: HullSkin, deformations: Array) -> Array:
    """The hull's points, given each bone's movement from rest in the body's frame."""
    points = moved(deformations[hull_skin.bones], hull_skin.points)
    return points[outline(points, MOST_POINTS)]
