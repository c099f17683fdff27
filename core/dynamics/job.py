"""One run of the physics, described in full, so that equal trials give equal tracks."""

from collections.abc import Callable
from dataclasses import dataclass

from ..control.muscles import Muscles
from ..math.transforms import Array
from .articulation import Articulation, MotionState


@dataclass(frozen=True, eq=False)
class SimInput:
    """An articulation that physics moves."""

    articulation: Articulation
    state: MotionState
    muscles: Muscles | None = None
    age: float = 0.0  # s since physics took it over
    asleep: bool = False
    safe: bool = True  # against tunnelling


@dataclass(frozen=True, eq=False)
class Obstacle:
    """An articulation that physics does not move."""

    articulation: Articulation
    track: Array  # (steps, bodies, 4, 4); it stays at the last
    endless: bool = False  # a floor, whose top face has no edges


@dataclass(frozen=True, eq=False)
class SimJob:
    inputs: tuple[SimInput, ...]
    obstacles: tuple[Obstacle, ...]
    gravity: Array
    seconds_per_step: float
    steps: int  # the most; it ends sooner when everything is at rest


Simulate = Callable[[SimJob], list[Array]]
"""Gives each input's poses, (steps, bodies, 4, 4), from the start until it last moves."""
