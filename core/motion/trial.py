"""One run of the physics, described in full, so that equal trials give equal tracks."""

from collections.abc import Callable
from dataclasses import dataclass

from .doll import Doll, State
from .muscle import Muscles
from .transforms import Array


@dataclass(frozen=True, eq=False)
class Entrant:
    """A doll that physics moves."""

    doll: Doll
    state: State
    muscles: Muscles | None = None
    age: float = 0.0  # s since physics took it over
    asleep: bool = False
    safe: bool = True  # against tunnelling


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A doll that physics does not move."""

    doll: Doll
    track: Array  # (steps, solids, 4, 4); it stays at the last
    endless: bool = False  # a floor, whose top face has no edges


@dataclass(frozen=True, eq=False)
class Trial:
    entrants: tuple[Entrant, ...]
    obstacles: tuple[Obstacle, ...]
    gravity: Array
    seconds_per_step: float
    steps: int  # the most; it ends sooner when everything is at rest


Simulate = Callable[[Trial], list[Array]]
"""Gives each entrant's poses, (steps, solids, 4, 4), from the start until it last moves."""
