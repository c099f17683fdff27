"""Measures the skin that each bone moves."""

from dataclasses import dataclass

import numpy as np

from ..math.vectors import TINY, Array, Mask, diameter
from .skeleton import Skeleton

_HOLDS = 0.2  # the weight from which a bone counts as moving a vertex


@dataclass(frozen=True, eq=False)
class Flesh:
    """Measurements of the skin. Each array has one row per bone."""

    weighted: Mask  # moves any skin at all
    fleshed: Mask  # moves enough skin to have a shape
    is_block: Mask  # all that it moves is rigid objects
    tips: Array  # the far end of that skin; the bone's tail where it has none
    centres: Array  # the mean of that skin
    covariances: Array
    bulk: Array  # its share of the skin's volume, roughly
    is_body: bool  # false if there is no skin, or only a hat or a sword
    span: float  # the skin's diameter, without what is worn or held
    is_partial: bool = False  # the skin covers only some parts, so the bones are read without it

    def girth(self, bone: int, axis: Array) -> float:
        """The mean square radius of the bone's skin about an axis through its centre."""
        return float(np.trace(self.covariances[bone]) - axis @ self.covariances[bone] @ axis)

    def top(self, bone: int, up: Array) -> float:
        """About how far the bone's skin reaches in a direction."""
        return float(self.centres[bone] @ up + 1.5 * np.sqrt(abs(up @ self.covariances[bone] @ up)))


def measure_flesh(skeleton: Skeleton) -> Flesh:
    skin, heads, count = skeleton.skin, skeleton.heads, len(skeleton.names)
    weighted = np.bincount(skin.bones, minlength=count) > 0
    rigid = np.zeros(len(skin.points), bool)
    for attachment in skin.attachments:
        rigid[attachment.start : attachment.stop] = True
    firm = skin.weights >= _HOLDS
    soft = np.bincount(skin.bones[firm & ~rigid[skin.vertices]], minlength=count) > 0
    # A rigid object on a bone that also has skin is clothing or equipment. On any other bone it is part of
    # the body.
    rows = firm & ~(rigid[skin.vertices] & soft[skin.bones])
    bones, points = skin.bones[rows], skin.points[skin.vertices[rows]]
    counts = np.bincount(bones, minlength=count)
    fleshed = counts > 0

    def mean(values: Array) -> Array:
        sums = [np.bincount(bones, column, count) for column in values.T]
        return np.stack(sums, axis=1) / np.maximum(counts, 1)[:, None]

    offsets = points - heads[bones]
    centres = mean(offsets)
    directions = centres / np.maximum(np.linalg.norm(centres, axis=1), TINY)[:, None]
    extents = np.zeros(count)
    np.maximum.at(extents, bones, (offsets * directions[bones]).sum(1))
    spread = offsets - centres[bones]
    covariances = mean((spread[:, :, None] * spread[:, None, :]).reshape(-1, 9)).reshape(-1, 3, 3)
    bulk = np.sqrt(np.abs(np.linalg.det(covariances)))

    parents = np.array(skeleton.parents)
    slots = fleshed & ~soft & (parents >= 0) & soft[parents]
    # An object on an attachment bone may be a spear. Limit its length, so that it is not taken for part of
    # the limb.
    extents[slots] = np.minimum(extents, np.linalg.norm(heads - heads[parents], axis=1))[slots]
    own = points[~slots[bones]]
    is_body = fleshed.sum() >= min(5, max(1, sum(skeleton.deform) // 2))
    return Flesh(
        weighted=weighted,
        fleshed=fleshed,
        is_block=fleshed & ~soft & ~slots,
        tips=np.where(fleshed[:, None], heads + directions * extents[:, None], skeleton.tails),
        centres=heads + centres,
        covariances=covariances,
        bulk=bulk / max(bulk.sum(), TINY**2),
        is_body=bool(is_body),
        span=diameter(own) if is_body and len(own) else 0.0,
    )
