"""Sketches a death quickly enough to follow the mouse: the same choice and timing, but no feet or physics."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..body.figure import RagdollFigure
from ..dynamics.terrain import NO_GROUND, Terrain
from ..math.transforms import smoothstep
from ..math.vectors import UP, Array, length
from .deaths import Death
from .direction import Direction
from .marks import FallMark, Miss
from .measures import kneeling_time
from .performer import Performer
from .record import Performance, Posture
from .routes import Router
from .timing import timed

MOST_TRIANGLES = 300
ON_TIME = 0.09  # s: a beat that is this near counts as met, as the solver will correct it
STEP = 0.3  # of a leg's length: the ground where it ends may be this far above its hips


@dataclass(frozen=True, eq=False)
class Sketch:
    figure: RagdollFigure
    performance: Performance
    beats: dict[str, float]  # s

    def poses(self, seconds: float) -> Array:
        """(bodies, 4, 4) in the world."""
        performance, row = self.performance, [self.performance.row(seconds)]
        return np.asarray(self.figure.poses(performance.hips[row], performance.turns[row])[0])


@dataclass(eq=False)
class Rehearsal:
    """What a solved fall was planned from, so that it can be sketched with another mark or other beats."""

    performer: Performer
    direction: Direction
    first: int  # the frame on which it begins
    ages: Array  # s, of that frame and those after it
    unit: float  # the metres in one of the scene's units. All else here is in metres
    _dressed: dict[tuple[Performance, float], Performance] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A worker sends it, so it keeps little: no other characters, no clips, and a rough set."""
        terrain = _roughly(self.performer.terrain, self.performer.state.poses[0, :3, 3])
        self.performer = replace(self.performer, terrain=terrain)
        self.direction = replace(self.direction, library=(), others=_nobody)

    def sketch(self, mark: FallMark, library: tuple[Performance, ...] = ()) -> Sketch | None:
        """None where it would not go down from its feet by acting."""
        performer, direction = self.performer, replace(self.direction, mark=mark, library=library)
        is_up = performer.is_upright or performer.stance is Posture.CROUCHING
        death = Death.of(performer, direction) if is_up and direction.balance else None
        if death is None or death.choice.performance.traits.stance is Posture.AIRBORNE:
            return None
        self.direction = replace(self.direction, floor=death.direction.floor)
        if (key := (death.choice.performance, death.choice.entry)) not in self._dressed:
            whole = death.dressed()
            self._dressed[key] = whole.sampled(whole.times[::2], whole.rate / 2)
        performance, router = self._dressed[key], Router(performer, death.direction, death.choice)
        steps = router.steps(performance, Miss())
        performance, steps = timed(performance, performer, death.direction, steps, Miss())
        beats = {"knees": kneeling_time(performance), "ground": performance.lands}
        for name, asked in (("knees", mark.kneels), ("ground", mark.lands)):
            if asked is not None and abs((beats[name] or math.inf) - asked) < ON_TIME:
                beats[name] = asked
        route, placed = router.route(performance, steps, Miss()), router.placed(performance)
        shares = smoothstep(placed.times / route.seconds)
        way = route.places(shares)
        ground = performer.terrain.under(placed.hips[-1] + way[-1] + UP * STEP * performer.figure.leg).heights
        way += np.outer(shares, UP) * (0.0 if ground == NO_GROUND else ground - performer.level)
        return Sketch(
            performer.figure,
            placed.moved(route.yaws(shares), placed.hips[placed.row(route.seconds)], way),
            {name: time for name, time in beats.items() if time is not None},
        )


def _nobody(_distance: float, _seconds: float) -> Array:
    return np.zeros((0, 3))


def _roughly(terrain: Terrain, point: Array) -> Terrain:
    """Only the triangles that look largest from this point."""
    if len(terrain.triangles) <= MOST_TRIANGLES:
        return terrain
    gaps = length(terrain.triangles.mean(1) - point)
    kept = np.argpartition(gaps**2 / np.maximum(length(terrain.normals), 1e-12), MOST_TRIANGLES)
    return Terrain(terrain.triangles[kept[:MOST_TRIANGLES]], terrain.moving[kept[:MOST_TRIANGLES]])
