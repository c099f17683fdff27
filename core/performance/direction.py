"""What is asked of a death, by the artist and by the shot around it."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..dynamics.impulse import Push
from ..math.vectors import Array
from ..model.behavior import Behavior
from . import key_poses
from .layers import Reach
from .marks import FallMark
from .passing import KeyPose
from .paths import FloorPlan
from .record import Performance

MARK_STEPS = 16  # the most that a performance takes to its mark


@dataclass(frozen=True)
class Neighbour:
    """One who is dying nearby."""

    performs: str
    is_down_at: float
    lands: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Direction:
    """All that is asked of one death. Times are in seconds from its beginning."""

    hit: Push | None = None  # with no impulse it only says where the wound is
    name: str = ""  # of a performance, or `auto`. With none, only the behaviors act
    library: tuple[Performance, ...] = ()  # the artist's own
    uses_built_in: bool = True
    behavior: Behavior = field(default_factory=Behavior)
    collapses: bool = False  # The preset takes over as the legs give way.
    slumps: bool = False  # The preset lets it slide down a wall, if there is one.
    balance: float = 1.0  # the share of its usual time for which it stays up
    mark: FallMark = FallMark()
    reaches: tuple[Reach, ...] = ()
    poses: tuple[KeyPose, ...] = ()
    neighbours: tuple[Neighbour, ...] = ()
    # Points on the other characters within a distance, as it would meet them in a walk of so many seconds.
    others: Callable[[float, float], Array] = lambda _distance, _seconds: np.zeros((0, 3))
    floor: FloorPlan = field(default_factory=FloorPlan)  # round its way to the mark
    is_under_way: bool = False  # it goes on from the middle of a fall
    seed: str = ""

    def chance(self, purpose: str) -> random.Random:
        """A stream of random numbers for one purpose, so that no draw disturbs another."""
        return random.Random(f"{self.seed}/{purpose}")

    @property
    def most_steps(self) -> int:
        return MARK_STEPS if self.name else self.behavior.stagger.steps


def find(name: str, direction: Direction) -> Performance | None:
    """The artist's own performance comes before a built-in of the same name."""
    own = next((each for each in direction.library if each.name == name), None)
    return own or (key_poses.built_in(name) if name in key_poses.names() else None)
