"""Plans real steps along a route: the path of the hips, and where and when each foot is planted.

Balancing a ragdoll on its muscles alone is beyond Bullet's motors. So the pelvis and the legs follow this
plan, in which a planted foot never slides.
"""

import random
from dataclasses import dataclass

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, LEFT, Layout
from ..dynamics.terrain import Terrain
from ..math.transforms import compose, from_rotation_vectors, smoothstep
from ..math.vectors import LEVEL, UP, Array, length, unit
from .feet import Foot, Foothold, turned_about_z
from .ik import LimbSolver
from .route import (
    REACTION,
    SLOWING,
    STAGGER_SPEED,
    TAIL,
    Route,
    gait_pace,
    hips_position,
    leg_length,
    yaw_of,
)

RATE = 48  # samples a second
LONGEST_SWING = 0.34  # s
LIFT = 0.085  # of a leg's length, as are the next five
STANCE = 0.16  # from the hips' path to each foot
NARROWEST = 0.17  # sideways between the feet, so that the legs do not cross
AHEAD = 0.4  # the farthest that a foot lands from under the hips
SWAY = 0.035
DIP = 0.035
STRAIGHTEST = 0.985


def standing_level(
    articulation: Articulation, layout: Layout, poses: Array, terrain: Terrain
) -> float | None:
    """The height of the ground under a humanoid who is on its feet. None for one who sits, lies or flies."""
    if not layout.is_humanoid or layout.orientation(poses, 0)[2, 2] < 0.6:
        return None
    leg, hips = leg_length(layout), hips_position(articulation, layout, poses)
    lower = min((each.tip_position(poses) for each in layout.legs), key=lambda ankle: float(ankle[2]))
    ground = terrain.ground(lower, 0.2 * leg, 0.6 * leg)
    seat = terrain.ground(hips, 0.0, 0.4 * leg)
    if ground is None or ground.moving or seat or hips[2] - ground.point[2] < 0.7 * leg:
        return None
    return float(ground.point[2])


@dataclass(frozen=True)
class Step:
    side: int
    start: float  # s
    end: float


class StepPlan:
    """`ending` is the pose that a survivor steps into, as it is before it is moved to the route's end."""

    def __init__(
        self,
        articulation: Articulation,
        layout: Layout,
        poses: Array,
        velocity: Array,
        terrain: Terrain,
        level: float,
        route: Route,
        chance: random.Random,
        ending: Array | None = None,
    ) -> None:
        self.route, self.duration = route, route.duration
        self.is_cut = False  # by a ledge, or by ground that it trips on
        self._articulation, self._layout, self._poses = articulation, layout, poses
        self._terrain, self._chance, self._level = terrain, chance, level
        self._leg, self._pace = leg_length(layout), gait_pace(layout)
        self._feet = {leg.side: Foot(articulation, layout, leg) for leg in layout.legs}
        self._solvers = {leg.side: LimbSolver(articulation, leg) for leg in layout.legs}
        self._start = hips_position(articulation, layout, poses)
        self._yaw = yaw_of(layout.orientation(poses, 0))
        self._times: Array = np.arange(round((route.duration + 0.3) * RATE), dtype=float) / RATE
        self.steps = self._time_steps()
        self._plan_path(velocity * LEVEL, recovers=ending is not None)
        self._plan_feet(ending)
        self._plan_heights(ending)

    def _height_over_ground(self, side: int) -> float:
        foot = self._feet[side]
        ground = self._terrain.ground(foot.leg.tip_position(self._poses), 0.2 * self._leg, 0.6 * self._leg)
        return foot.sole(self._poses) - (float(ground.point[2]) if ground else self._level)

    def _time_steps(self) -> list[Step]:
        route, leftward = self.route, turned_about_z(self._yaw) @ LEFT
        heights = {side: self._height_over_ground(side) for side in self._feet}
        airborne = [side for side in heights if heights[side] > 0.05 * self._leg]
        behind = {s: -(foot.leg.tip_position(self._poses) @ route.heading) for s, foot in self._feet.items()}

        def urge(side: int) -> float:
            """Going sideways the leading foot steps first, and otherwise the trailing one."""
            return float(behind[side] + 0.7 * self._leg * side * (leftward @ route.heading))

        side = airborne[0] if len(airborne) == 1 else route.first_side or max(self._feet, key=urge)
        steps, now = [], 0.0 if airborne else REACTION * self._pace
        if len(airborne) == 2 or (airborne and not route.steps):
            # A foot that is in the air comes down first: for a runner in flight, the one in front.
            landing = min(airborne, key=behind.__getitem__)
            steps, side = [Step(landing, 0.0, 0.14 * self._pace)], -landing
            if len(airborne) == 2 and not route.steps:
                steps.append(Step(side, 0.0, 0.3 * self._pace))
        slots = np.array([self._chance.uniform(0.85, 1.15) * (1 + 0.08 * n) for n in range(route.steps)])
        for slot in slots / max(slots.sum(), 1e-9) * (route.duration - TAIL * self._pace - now):
            swing = min(0.85 * slot, LONGEST_SWING * self._pace)
            start, now = now + slot - swing, now + slot
            is_up = side in airborne and all(step.side != side for step in steps)
            steps.append(Step(side, 0.0 if is_up else start, max(now, 0.05)))
            side = -side
        return steps

    def _pulse(self, time: float, width: float) -> Array:
        return np.exp(-(((self._times - time) / (width * self._pace)) ** 2))

    def _plan_path(self, velocity: Array, *, recovers: bool) -> None:
        """The hips lurch: they are fastest as a foot lands, and slowest while they pass over it."""
        route, times, pace = self.route, self._times, self._pace
        late = np.minimum(times / route.duration, 1.0)
        speed = max(float(velocity @ route.heading) / (STAGGER_SPEED * pace), 0.6)
        pulses = sum((self._pulse(step.end - 0.04 * pace, 0.15) for step in self.steps), 0 * times)
        steady = np.exp(-times / (SLOWING * pace))
        rates = (0.3 + 0.9 * pulses + 0.5 * self._pulse(0, 0.25)) + (speed - 1) * steady * (speed > 1)
        rates *= 1 - smoothstep((late - 0.6) / 0.4) * recovers
        progress = np.concatenate([[0], np.cumsum(rates[:-1])])
        self._progress = progress = progress / np.interp(route.duration, times, progress)
        share, third = np.minimum(progress, 1)[:, None], length(route.travel) / 3
        controls = route.heading * third, route.travel - route.fall * third
        path = (
            3 * share * (1 - share) * ((1 - share) * controls[0] + share * controls[1])
            + share**3 * route.travel
        )
        path += (progress[:, None] - share) * 3 * third * route.fall
        # It sets off with the velocity that it has, and ends by toppling.
        path += (velocity - path[1] * RATE) * (times * np.exp(-times / (0.16 * pace)) * (1 - late**2))[
            :, None
        ]
        toppling = min(0.45 * pace, route.duration)
        falling = np.maximum(times - route.duration + toppling, 0)
        self._path = self._start * LEVEL + path
        self._yaws = self._yaw + route.turn * smoothstep(0.5 * (progress + late))
        swings = sum(
            (step.side * self._pulse((step.start + step.end) / 2, 0.2) for step in self.steps), 0 * times
        ) * smoothstep(times / (0.25 * pace))
        swings = swings * (1 - smoothstep((late - 0.8) / 0.2) * recovers)
        self._swings = np.asarray(swings, float)
        leftward = turned_about_z(self._yaws) @ LEFT
        self._hips = self._path - leftward * (SWAY * self._leg * swings)[:, None]
        self._hips += route.fall * (route.fall_speed * falling**3 / (3 * toppling**2))[:, None]
        kick = np.cross(UP, velocity) / pace * 0.12 / max(float(length(velocity)) / pace, 1.0)
        leaning = np.sin(np.pi * late) if recovers else 0.35 * late + 0.65 * (falling / toppling) ** 2
        self._tilts = (
            route.lean * leaning[:, None]
            + kick * (self._pulse(0.22 * pace, 0.16) * smoothstep(times / (0.2 * pace)))[:, None]
        )
        # The hip above a swinging leg drops, and is carried along with it.
        self._tilts -= (turned_about_z(self._yaws) @ FORWARD) * (0.07 * swings)[:, None]
        self._twists: Array = -0.14 * swings * float(turned_about_z(self._yaw) @ FORWARD @ route.heading)

    def _at(self, values: Array, time: float) -> Array:
        place = min(max(time * RATE, 0.0), len(values) - 1.000001)
        row = int(place)
        return values[row] + (place - row) * (values[row + 1] - values[row])

    def _aim(self, step: Step, standing: Foothold, *, is_last: bool) -> tuple[Array, float]:
        """The point on the ground for a step, and the foot's yaw. The last step of a fall comes too short."""
        leg, chance, landing = self._leg, self._chance, self._at(self._path, step.end)
        ahead = self._at(self._path, step.end + (-0.03 if is_last else 0.2) * self._pace) - landing
        yaw = float(self._at(self._yaws, step.end + 0.15 * self._pace))
        outward = turned_about_z(yaw) @ LEFT * step.side
        point = landing + ahead / max(float(length(ahead)) / (AHEAD * leg), 1.0)
        point = point + outward * STANCE * leg * chance.uniform(0.8, 1.3)
        point += outward * max(NARROWEST * leg - float((point - standing.ankle) @ outward), 0.0)
        foot, low = self._feet[step.side], UP * (standing.level + 0.45 * leg)
        way, room = unit(point - landing), max(foot.toe, -foot.heel)
        if wall := self._terrain.cast(landing + low, way, float(length(point - landing)) + room):
            point = landing + way * (wall.distance - room)
        return point + UP * standing.level, yaw + step.side * chance.uniform(0.05, 0.35)

    def _plan_feet(self, ending: Array | None) -> None:
        holds, times = {}, self._times
        self._rows: dict[int, Array] = {}
        for side, foot in self._feet.items():
            height = self._height_over_ground(side)
            level = foot.sole(self._poses) - height
            holds[side] = foot.as_posed(self._poses, self._solvers[side].pole(self._poses), level, self._yaw)
            self._rows[side] = np.tile(holds[side].as_row(), (len(times), 1))
            self._rows[side][:, 2] += min(max(-height, 0.0), 0.1 * self._leg) * smoothstep(times * 4)
        self._levels = [(0.0, self._level)]
        for number, step in enumerate(self.steps):
            foot, following = self._feet[step.side], self.steps[number + 1 :]
            point, yaw = self._aim(step, holds[-step.side], is_last=not following and self.route.steps > 0)
            final = None
            if ending is not None and all(later.side != step.side for later in following):
                final = self._final_hold(step.side, ending)
                point, yaw = final.ankle * LEVEL + UP * point[2], final.yaw
            hold = foot.find_hold(self._terrain, point, yaw, self.route.heading)
            if hold is None:
                hold, self.is_cut = foot.flat(point, yaw), True
                self.duration, self.steps = step.end, self.steps[: number + 1]
            elif final and abs(hold.level - holds[-step.side].level) < 0.03 * self._leg:
                rise = UP * (hold.level - final.level)
                hold = Foothold(final.ankle + rise, final.yaw, final.tilt, final.pole, hold.level)
            after = times > step.start
            shares = np.minimum((times[after] - step.start) / (step.end - step.start), 1.0)
            # The legs weaken, and lift each foot less than the one before.
            lift = (
                LIFT
                * self._leg
                * (0.6 + 0.5 * 0.7**number)
                * min((step.end - step.start) / (0.25 * self._pace), 1.0)
            )
            self._rows[step.side][after] = foot.swing(self._terrain, holds[step.side], hold, shares, lift)
            holds[step.side] = hold
            self._levels.append(
                (step.end + 0.1 * self._pace * (hold.level > self._levels[-1][1]), hold.level)
            )
            if self.is_cut:
                break
        for side, foot in self._feet.items():
            rows = self._rows[side]
            behind = ((self._hips - rows[:, :3]) * (turned_about_z(rows[:, 3]) @ FORWARD)).sum(1) / self._leg
            bent = behind + 1.2 * self.route.sink * smoothstep(times / self.route.duration)
            flat = np.maximum(0.75 - length(rows[:, 4:7]), 0.0)
            raised = np.minimum(np.maximum(1.8 * (bent - 0.22), 0), flat) * smoothstep(
                times / (0.2 * self._pace)
            )
            self._rows[side] = foot.with_heel_raised(rows, raised)

    def _final_hold(self, side: int, ending: Array) -> Foothold:
        shift = self.ending_shift(ending) * LEVEL
        moved = ending.copy()
        moved[:, :3, 3] += shift
        level = self._articulation.lowest(moved)
        return self._feet[side].as_posed(moved, self._solvers[side].pole(moved), level, self._yaw)

    def ending_shift(self, ending: Array) -> Array:
        """What takes the ending pose to the end of the route, and to the level of the ground there."""
        hips = hips_position(self._articulation, self._layout, ending)
        return (self._start + self.route.travel - hips) * LEVEL + UP * (self._levels[-1][1] - self._level)

    def _plan_heights(self, ending: Array | None) -> None:
        """As high as the weakening legs hold the hips, and no higher than both legs can reach."""
        route, times, leg, pace = self.route, self._times, self._leg, self._pace
        late = np.minimum(times / route.duration, 1.3)
        standing = self._start[2] - self._level
        sinking = (
            np.sin(np.pi * np.minimum(late, 1)) if ending is not None else 0.3 * np.sqrt(late) + 0.7 * late**3
        )
        heights = np.interp(times, *np.array(self._levels).T) + standing * (1 - route.sink * sinking)
        heights -= (
            DIP * leg * sum((self._pulse(step.end + 0.07 * pace, 0.1) for step in self.steps), 0 * times)
        )
        lowest = heights - 0.2 * leg
        turns = turned_about_z(self._yaws - self._yaw)
        for side, solver in self._solvers.items():
            offsets = turns @ (solver.root_position(self._poses[solver.limb.base]) - self._start)
            spans = length((self._hips + offsets - self._rows[side][:, :3]) * LEVEL)
            reach = np.sqrt(np.maximum((STRAIGHTEST * solver.limb.length) ** 2 - spans**2, 0))
            heights = np.minimum(heights, self._rows[side][:, 2] + reach - offsets[:, 2])
        width = max(round(0.06 * pace * RATE), 1)
        windows = np.lib.stride_tricks.sliding_window_view
        heights = windows(np.pad(np.maximum(heights, lowest), width, "edge"), 2 * width + 1).min(1)
        kernel = np.hanning(4 * width + 3)[1:-1]
        heights = windows(np.pad(heights, 2 * width, "edge"), 4 * width + 1) @ kernel / kernel.sum()
        self._hips[:, 2] = heights + (self._start[2] - heights[0]) * (1 - smoothstep(times / (0.25 * pace)))

    def swing(self, time: float) -> float:
        """Near 1 while the left foot is in the air, and near -1 while the right one is."""
        return float(self._at(self._swings, time))

    def pose(self, time: float, angles: Array) -> tuple[Array, Array]:
        """The pose of the pelvis, and these joint angles with those of the legs replaced."""
        yaw = self._at(self._yaws + self._twists, time) - self._yaw
        turn = from_rotation_vectors(self._at(self._tilts, time)) @ turned_about_z(yaw)
        root = compose(turn, self._at(self._hips, time) - turn @ self._start) @ self._poses[0]
        angles = angles.copy()
        for side, solver in self._solvers.items():
            row, limb = self._at(self._rows[side], time), solver.limb
            base = self._articulation.posed(root, angles)[limb.base] if limb.base else root
            end = self._feet[side].rotation(float(row[3]), row[4:7])
            angles[limb.joints[:3]] = solver.solve(base, row[:3], row[7:], end)[:3]
        return root, angles
