"""Finds where a grab takes hold: on the part, and on a holder that takes up room itself."""

from dataclasses import dataclass

import numpy as np

from ..dynamics.articulation import Articulation, RigidBody
from ..dynamics.contact import gaps_to
from ..dynamics.layout import Layout
from ..dynamics.sweeps import balls
from ..math.transforms import inverted, moved
from ..math.vectors import UP, Array, length, spiral_directions, unit

PALM = 0.06  # m from the wrist
PLACES = 192  # directions in which a place beside a holder is looked for
FAR_SIDE = 2.0  # times its distance, that a place counts more for each right angle from the wanted side


@dataclass(frozen=True, eq=False)
class Carrier:
    """A character, who holds with this body."""

    articulation: Articulation
    poses: Array
    body: int
    is_hand: bool

    def place_beside(self, point: Array, radius: float, side: Array) -> Array:
        """The nearest place to the point, and most to that side of it, at which a ball is clear of him."""
        ways = spiral_directions(PLACES)
        distances = np.linspace(0, radius + 2 * self.articulation.radii[self.body], 40)[:, None]
        places = point + distances[..., None] * ways
        gaps = gaps_to(moved(self.poses[:, None], self.articulation.points), places).min(-1)
        costs = distances * (1 + FAR_SIDE * (1 - ways @ unit(side)))
        return places.reshape(-1, 3)[np.where(gaps >= radius, costs, np.inf).argmin()]


def limb_end(articulation: Articulation, layout: Layout | None, body: int) -> Array | None:
    """In the body: the wrist or the ankle, if the body ends a limb."""
    limb = layout.limb_of(body) if layout else None
    if limb is None or body != limb.bodies[-1]:
        return None
    return articulation.joints[body - 1].in_child[:3, 3] if len(limb.bodies) > 2 else limb.tip


def _on_skin(body: RigidBody, pose: Array, point: Array) -> Array:
    """In the body: about where its surface is, on the side of a point in the world."""
    towards = moved(inverted(pose), point)
    return towards / max(float(length(towards / body.half_size)), 1.0)


def carried_at(
    carrier: Carrier, point: Array, held: Articulation, pose: Array, body: int, end: Array | None
) -> tuple[Array, Array]:
    """The held point in the body, and where it goes in the world, for a character who holds at `point`.

    A hand closes round a wrist or an ankle, or takes a fistful of any other part. Nothing else can close, so
    the part lies on it, or against it.
    """
    if carrier.is_hand and end is not None:
        return end, point
    if carrier.is_hand:
        to_middle = carrier.poses[carrier.body, :3, 3] - point
        palm = point + unit(to_middle) * min(float(length(to_middle)), PALM)
        return _on_skin(held.bodies[body], pose, point), palm
    if end is not None:
        return end, carrier.place_beside(point, PALM, moved(pose, end) - point)
    side = 2 * UP + unit(pose[:3, 3] - point)
    return np.zeros(3), carrier.place_beside(point, float(balls(held)[1][body]), side)
