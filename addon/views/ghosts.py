"""The takes that are on offer in the viewport. They are plain arrays, and nothing of them is in the file."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ...core.dynamics.articulation import Articulation
from ...core.math.transforms import moved
from ...core.math.vectors import UP, Array, length
from ..blender.surfaces import BlenderSurface
from ..takes import TakePreview

LABEL_RADIUS = 12  # px at a UI scale of 1, as is the next
PICKING_RADIUS = 40
LABEL_HEIGHT = 0.3  # of the body's length, above its head


@dataclass(eq=False)
class Offer:
    """The takes of one fall."""

    takes: list[TakePreview]
    hovered: TakePreview | None = None
    played: int = 0  # frames of the hovered take

    def labels(self, region: Any, view: Any, scale: float) -> dict[TakePreview, Array]:
        """Where each take's number is drawn in the region. All can be seen, and no two overlap."""
        places: dict[TakePreview, Array] = {}
        low, high = _uncovered(region) + np.array([[1], [-1]]) * 1.5 * LABEL_RADIUS * scale
        for take in self.takes:
            centres = take.poses[-1, :, :3, 3]
            above = centres[take.head] + UP * LABEL_HEIGHT * length(np.ptp(centres, axis=0))
            if (found := location_3d_to_region_2d(region, view, above.tolist())) is not None:
                place = np.minimum(np.maximum(np.array(found), low), high)
                step = 2 if place[1] < (low[1] + high[1]) / 2 else -2
                while any(length(place - other) < 2.2 * LABEL_RADIUS * scale for other in places.values()):
                    place[1] += step
                places[take] = place
        return places

    def under(self, region: Any, view: Any, scale: float, pixel: Array) -> TakePreview | None:
        """The take whose number is at this pixel, or else the one whose resting body is nearest to it."""
        for take, place in self.labels(region, view, scale).items():
            if length(place - pixel) <= LABEL_RADIUS * scale:
                return take

        def gap(take: TakePreview) -> float:
            points = moved(take.poses[-1][:, None], take.articulation.points).reshape(-1, 3)
            points = np.concatenate([points, take.poses[-1, :, :3, 3]])
            matrix = np.array(view.perspective_matrix)
            seen = points @ matrix[:, :3].T + matrix[:, 3]
            seen = seen[seen[:, 3] > 0]
            pixels = (seen[:, :2] / seen[:, 3:] + 1) / 2 * (region.width, region.height)
            return float(length(pixels - pixel).min(initial=np.inf))

        nearest = min(self.takes, key=gap)
        return nearest if gap(nearest) <= PICKING_RADIUS * scale else None


def _uncovered(region: Any) -> Array:
    """The lower left and upper right corners of the part of a viewport that no toolbar or sidebar covers."""
    corners = np.array([[0, 0], [region.width, region.height]], float)
    area = next(each for each in bpy.context.screen.areas if region in each.regions[:])
    for other in area.regions:
        start = other.x - region.x
        if other.type in ("UI", "TOOLS") and other.alignment == "LEFT":
            corners[0, 0] = max(corners[0, 0], start + other.width)
        elif other.type in ("UI", "TOOLS") and other.width > 1:
            corners[1, 0] = min(corners[1, 0], start)
        elif other.type in ("HEADER", "TOOL_HEADER") and other.alignment == "TOP" and other.height > 1:
            corners[1, 1] = min(corners[1, 1], other.y - region.y)
    return corners


@lru_cache(maxsize=2)
def hulls(articulation: Articulation) -> list[Array]:
    """The corners of each body's triangles, (triangles, 3, 3), in its own space."""
    meshes = (BlenderSurface(body.points).mesh for body in articulation.bodies)
    return [points[triangles] for points, triangles in meshes]


_offers: list[Offer] = []


def offered() -> Offer | None:
    return _offers[0] if _offers else None


def offer(takes: list[TakePreview]) -> None:
    """Show these takes in place of any others. An empty list shows none."""
    _offers[:] = [Offer(takes)] if takes else []
