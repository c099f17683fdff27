"""Finds the way to a mark: round walls, furniture and other characters, and through doorways."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..dynamics.terrain import WALKABLE, Terrain
from ..math.curves import smoothed
from ..math.transforms import turned_about_z
from ..math.vectors import LEVEL, UP, Array, length, norm, unit

# Lengths are shares of a leg's.
CELL = 0.1
MARGIN = 4.5  # round the start and the goal, in which a way is looked for
FARTHEST = 12.0
NEAR = 2.2  # Whatever is further from the straight line can neither bend the way nor stop the fall.
STAIR = 0.3  # What is lower is stepped on.
TIGHT, ROOMY = 0.25, 0.75  # from the hips to a wall: the least, and what is preferred
SHOULDER = 0.42  # Nearer to a wall, an arm brushes it.
LYING = 0.55  # Another body is stepped over where it is lower than this.
ELBOW_ROOM = 0.5  # from the hips to another character
VEERS = np.radians([0, 20, -20, 40, -40, 60, -60])
PERSON_COST, CORPSE_COST = 25.0, 7.0  # times as much as open ground, which is what a detour may cost
SQUEEZE_COST = 150.0  # for each leg's length by which a wall is nearer than that
_MOVES = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def _no_points() -> Array:
    return np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """What stands and lies around a character, seen from above. Points are given from the ground under it."""

    goal: Array = field(default_factory=lambda: np.zeros(3))
    leg: float = 1.0
    walls: Array = field(default_factory=_no_points)  # points along them
    bodies: Array = field(default_factory=_no_points)  # points on other characters

    @classmethod
    def of(
        cls, terrain: Terrain, start: Array, mark: Array, leg: float, bodies: Array, headroom: float
    ) -> "FloorPlan":
        """From points in the world. It is empty where nothing is near the straight way."""
        ground = float(terrain.under(mark * LEVEL + UP * (max(mark[2], start[2]) + STAIR * leg)).heights)
        goal = (mark - start) * LEVEL
        goal *= min(FARTHEST * leg / max(norm(goal), 1e-9), 1.0)
        low, high = np.minimum(goal, 0) - MARGIN * leg, np.maximum(goal, 0) + MARGIN * leg
        high[2] = max(ground - start[2], 0) + headroom
        # A ledge is in the way like a wall, unless the mark is below it.
        low[2] = STAIR * leg if ground < start[2] - STAIR * leg else -STAIR * leg
        walls = _wall_points(terrain, start + low, start + high, leg, headroom) - start * LEVEL
        bodies = bodies[np.abs(bodies[:, 2] - start[2] - 0.5 * leg) < 1.3 * leg] - start
        points = np.concatenate([walls, bodies * LEVEL])
        along = np.clip(points @ unit(goal), 0, norm(goal))
        is_near = (length(points - np.outer(along, unit(goal))) < NEAR * leg).any()
        return cls(goal, leg, walls, bodies) if is_near else cls(goal, leg)

    @property
    def is_empty(self) -> bool:
        return not (len(self.walls) or len(self.bodies))

    @property
    def hurdles(self) -> Array:
        return self.bodies[self.bodies[:, 2] < LYING * self.leg]

    def clearances(self, points: Array) -> Array:
        """The distance from each to a wall or to someone who stands, up to `ROOMY`."""
        if self.is_empty:
            return np.full(points.shape[:-1], ROOMY * self.leg)
        cells = self._cells(points)
        return np.asarray(np.minimum(self._to_walls[cells], self._to_people[cells]))

    def distances(self, points: Array) -> Array:
        """About how far it is to walk to each."""
        if self.is_empty:
            return length(points)
        return np.clip(0.85 * self._efforts[self._cells(points)], length(points), 2 * FARTHEST * self.leg)

    def nearest(self, point: Array) -> Array:
        """The point itself, unless it is in a wall or shut off."""
        if self.is_empty or math.isfinite(self._efforts[self._cells(point)]):
            return point
        gaps = length(self._centres - point) + 0.01 * self._efforts
        return np.asarray(self._centres.reshape(-1, 3)[gaps.argmin()])

    def way_to(self, point: Array) -> Array:
        """Evenly spaced points from the start to there, or as near as one can get. Two, if it is straight."""
        end = self.nearest(point)
        if self.is_empty or self._line_effort(0 * end, end) <= self._efforts[self._cells(end)] + self._cell:
            return np.array([0 * end, end])
        trail = self._trail(end)
        efforts, corners = self._efforts[self._cells(trail)], [0]
        # Pull it taut, which takes out the zigzag of the grid.
        while (first := corners[-1]) < len(trail) - 1:
            shortcuts = (
                last
                for last in range(len(trail) - 1, first + 1, -2)
                if self._line_effort(trail[first], trail[last]) <= efforts[last] - efforts[first]
            )
            corners.append(next(shortcuts, first + 1))
        way = resampled_way(trail[corners], np.linspace(0, way_length(trail[corners]), len(trail) + 4))
        way = smoothed(np.pad(way, ((4, 4), (0, 0)), "reflect", reflect_type="odd"), 4)[4:-4]
        return resampled_way(way, np.linspace(0, way_length(way), len(way)))

    @property
    def _cell(self) -> float:
        return CELL * self.leg

    @cached_property
    def _centres(self) -> Array:
        """(columns, rows, 3). One of them is the start."""
        low, high = (
            np.round(each(self.goal, 0) / self._cell) + side * round(MARGIN / CELL)
            for each, side in ((np.minimum, -1), (np.maximum, 1))
        )
        axes = np.arange(low[0], high[0] + 1), np.arange(low[1], high[1] + 1), np.zeros(1)
        return np.asarray(np.stack(np.meshgrid(*axes, indexing="ij"), -1)[:, :, 0] * self._cell)

    def _cells(self, points: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        cells = np.rint((points - self._centres[0, 0])[..., :2] / self._cell).astype(np.intp)
        cells = np.clip(cells, 0, np.array(self._centres.shape[:2]) - 1)
        return cells[..., 0], cells[..., 1]

    def _gaps(self, points: Array) -> Array:
        """For each cell, the distance to the nearest of the points, up to `ROOMY`."""
        gaps, span = np.full(self._centres.shape[:2], ROOMY * self.leg), math.ceil(ROOMY / CELL)
        points = np.unique(np.round(points * LEVEL * 3 / self._cell), axis=0) * self._cell / 3
        for point, x, y in zip(points, *self._cells(points), strict=True):
            near = np.s_[max(x - span, 0) : x + span + 1, max(y - span, 0) : y + span + 1]
            gaps[near] = np.minimum(gaps[near], length(self._centres[near] - point))
        return gaps

    @cached_property
    def _to_walls(self) -> Array:
        return self._gaps(self.walls)

    @cached_property
    def _to_people(self) -> Array:
        return self._gaps(self.bodies[self.bodies[:, 2] >= LYING * self.leg])

    @cached_property
    def _costs(self) -> Array:
        """Of crossing each cell, as a multiple of open ground."""
        walls, people, corpses = (
            each / self.leg for each in (self._to_walls, self._to_people, self._gaps(self.hurdles))
        )
        costs = 1 + 4 * (1 - walls / ROOMY) ** 2 + SQUEEZE_COST * np.maximum(SHOULDER - walls, 0)
        costs += PERSON_COST * (1 - people / ROOMY) ** 3 + CORPSE_COST * np.clip(1.5 - corpses / 0.35, 0, 1)
        # One who starts against a wall may step away from it, but not through it.
        is_leaving = length(self._centres) < 2 * TIGHT * self.leg
        return np.where(walls < np.where(is_leaving, CELL, TIGHT), np.inf, costs)

    @cached_property
    def _efforts(self) -> Array:
        """For each cell, the least sum of costs from the start. It is infinite where there is no way."""
        padded = np.full(np.add(self._costs.shape, 2), np.inf)
        efforts, (columns, rows) = padded[1:-1, 1:-1], self._costs.shape
        efforts[self._cells(np.zeros(3))] = 0.0
        moves = [
            (padded[1 + x :, 1 + y :][:columns, :rows], self._costs * self._cell * math.hypot(x, y))
            for x, y in _MOVES
        ]
        while True:
            before = efforts.copy()
            for neighbours, costs in moves:
                np.minimum(efforts, neighbours + costs, out=efforts)
            if np.array_equal(before, efforts):
                return efforts

    def _trail(self, end: Array) -> Array:
        """The cells of the best way."""
        padded, (x, y), cells = np.pad(self._efforts, 1, constant_values=np.inf), self._cells(end), [end]
        while self._efforts[x, y]:
            step = self._costs[x, y] * self._cell
            totals = [padded[x + 1 + i, y + 1 + j] + step * math.hypot(i, j) for i, j in _MOVES]
            x, y = np.add((x, y), _MOVES[int(np.argmin(totals))])
            cells.append(self._centres[x, y])
        return np.array([0 * end, *cells[-2:0:-1], end])

    def _line_effort(self, start: Array, end: Array) -> float:
        points = np.linspace(start, end, math.ceil(2 * norm(end - start) / self._cell) + 2)[1:]
        return float(self._costs[self._cells(points)].mean()) * (norm(end - start) + 1e-9)


def freest(travel: Array, others: Array, leg: float) -> tuple[float, float]:
    """The turn of a straight way that best avoids points given from the hips, and the share left free."""
    points, wanted, clear = others[np.abs(others[:, 2]) < 1.3 * leg] * LEVEL, norm(travel), ELBOW_ROOM * leg
    points = points[length(points) > 0.7 * clear]  # Whoever touches him already has pushed him.
    along = turned_about_z(VEERS) @ unit(travel) @ points.T
    across = length(points) ** 2 - along**2
    meets = along - np.sqrt(np.maximum(clear**2 - across, 0))
    free = np.where((along > 0) & (across < clear**2), meets, wanted).min(1, initial=wanted)
    best = int((free - 0.4 * np.abs(VEERS) * wanted).argmax())
    return float(VEERS[best]), max(float(free[best]), 0.0) / max(wanted, 1e-9)


def way_length(way: Array) -> float:
    return float(length(np.diff(way, axis=0)).sum())


def resampled_way(way: Array, distances: Array) -> Array:
    """The points that are so far along it. Beyond its ends it goes straight on."""
    ends = np.append(0.0, np.cumsum(length(np.diff(way, axis=0))))
    points = np.column_stack([np.interp(distances, ends, each) for each in way.T])
    points += np.outer(np.minimum(distances, 0), unit(way[1] - way[0]))
    return points + np.outer(np.maximum(distances - ends[-1], 0), unit(way[-1] - way[-2]))


def _wall_points(terrain: Terrain, low: Array, high: Array, leg: float, headroom: float) -> Array:
    """Level points along what is in this box, too high to step on and too low to pass under."""
    near = terrain.within(low, high)
    normals = unit(near.normals)
    is_steep = (np.abs(normals[:, 2]) < WALKABLE) & ~near.moving & normals.any(1)
    triangles, aside = near.triangles[is_steep], unit(normals[is_steep] * LEVEL) * 0.5 * CELL * leg
    if not len(triangles):
        return _no_points()
    bottoms, tops = triangles[..., 2].min(1), triangles[..., 2].max(1)
    above = triangles.mean(1) * LEVEL + UP * (tops + STAIR * leg)[:, None]
    feet = terrain.under(np.array([above + aside, above - aside])).heights.min(0)
    starts = triangles[(tops - feet > STAIR * leg) & (bottoms - feet < headroom)] * LEVEL
    starts, edges = starts.reshape(-1, 3), (np.roll(starts, 1, axis=1) - starts).reshape(-1, 3)
    counts = np.ceil(length(edges) / (0.7 * CELL * leg)).astype(int) + 1
    rows = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]) / counts[rows]
    points = starts[rows] + edges[rows] * shares[:, None]
    return np.asarray(points[((points > low) & (points < high))[:, :2].all(1)])
