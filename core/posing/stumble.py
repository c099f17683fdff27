"""A survivor's stagger: steps along the hit, with the arms out, that end in the pose of its animation."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.binding import RagdollBinding
from ..dynamics.layout import FORWARD, LEFT, Limb, read_layout
from ..dynamics.terrain import Terrain
from ..math.transforms import (
    compose,
    from_rotation_vectors,
    smoothstep,
    to_rotation_vectors,
    translation,
)
from ..math.vectors import LEVEL, UP, Array, length, unit
from .feet import Foot
from .ik import LimbSolver
from .planting import FootTarget, foot_rotation, leg_reach, planted
from .route import Route, gait_pace, hips_position, leg_length, stepping_time, stopped_by_walls
from .stepping import StepPlan, standing_level

MOST_STEPS = 5
QUICKNESS = 0.85  # of the time that a dying character's steps take
LATEST = 1.4  # times the usual duration, within which a walk puts both feet on the ground
FASTEST = 2.5  # m/s: a harder hit carries a person no further
SHORTEST = 0.12  # of a leg's length, as are the next two
STRIDE = 0.42
UNEVEN = 0.06  # by which the ground may differ under the feet of the pose that it ends in
DISTANCES = (1.0, 0.9, 1.1, 0.8, 1.2, 0.7, 1.3, 0.6, 0.5)  # shares of the route, tried for a place to stand


@dataclass(frozen=True, eq=False)
class StumbleInputs:
    binding: RagdollBinding
    start: Array  # the bones on the first frame, without any flinch
    animation: Array  # the bones from that frame on, where they would be without the steps
    velocity: Array  # of the pelvis before the hit
    kick: Array  # the level velocity that the hit adds
    terrain: Terrain
    fps: float
    seed: str

    def key(self) -> object:
        """The artist's inputs, by which saved steps are found again."""
        poses = self.binding.poses(self.start), self.binding.poses(self.animation)
        return "stumble", *poses, self.velocity, self.kick, self.terrain, self.fps, self.seed


def longest_stumble(pace: float) -> float:
    """In seconds."""
    return LATEST * QUICKNESS * stepping_time(MOST_STEPS, pace)


def plan_stumble(given: StumbleInputs, version: int) -> list[Array]:
    """The shift of the animation afterwards, and the bones on each frame until then.

    The list is empty for a body that cannot step.
    """
    planner = _Planner(given)
    found = planner.plan() if version > 1 else None
    return [found[1], _Performance(planner, *found).bones()] if found else []


class _Planner:
    def __init__(self, given: StumbleInputs) -> None:
        self.given, binding = given, given.binding
        self.articulation = binding.articulation(given.start)
        self.layout = read_layout(self.articulation, binding.rest_angles())
        self.poses, self.animated = binding.poses(given.start), binding.poses(given.animation)

    def plan(self) -> tuple[StepPlan, Array] | None:
        """The steps, and the shift of the animation."""
        given, articulation, layout, poses = self.given, self.articulation, self.layout, self.poses
        level = standing_level(articulation, layout, poses, given.terrain)
        if level is None or not given.kick.any():
            return None
        chance, leg = random.Random(given.seed), leg_length(layout)
        hips, wanted = hips_position(articulation, layout, poses), self._route(chance)
        ending = self.animated[round(wanted.duration * given.fps)]
        behind = (hips - hips_position(articulation, layout, ending)) * LEVEL
        # The walls are looked for from a little further on, which leaves room for the trunk to lean.
        lookout, forward = hips + wanted.heading * 0.1 * leg, layout.orientation(poses, 0) @ FORWARD
        places = []
        for share in DISTANCES:
            route = replace(wanted, travel=wanted.travel * share)
            travel = stopped_by_walls(route, lookout, forward, leg, given.terrain).travel
            if length(travel) > SHORTEST * leg and (fit := self._fit(ending, behind + travel, level)):
                places.append((round(fit[1] / (0.01 * leg)), travel, fit[0]))
        for _, travel, rise in sorted(places, key=lambda place: place[0]):
            route = replace(wanted, travel=travel, steps=min(wanted.steps, self._steps(travel) + 1))
            velocity = given.velocity + given.kick * min(float(length(travel) / length(wanted.travel)), 1.0)
            plan = StepPlan(
                articulation, layout, poses, velocity, given.terrain, level, route, chance, ending
            )
            if not plan.is_cut:
                return plan, behind + travel + UP * rise
        return None

    def _steps(self, travel: Array) -> int:
        """The last step only brings the feet together."""
        return min(max(round(float(length(travel)) / (STRIDE * leg_length(self.layout))) + 1, 2), MOST_STEPS)

    def _route(self, chance: random.Random) -> Route:
        given, leg, pace = self.given, leg_length(self.layout), gait_pace(self.layout)
        heading, speed = unit(given.kick), min(float(length(given.kick)) / pace, FASTEST)
        velocity = given.velocity * LEVEL
        travel = heading * leg * (0.15 + 0.6 * speed) * chance.uniform(0.9, 1.1)
        travel += (0.15 * velocity + 0.6 * heading * max(float(velocity @ heading), 0.0)) * pace
        steps = self._steps(travel)
        seconds = QUICKNESS * stepping_time(steps, pace, float(length(velocity + given.kick)))
        return Route(
            travel=travel,
            heading=unit(travel),
            fall=unit(travel),
            steps=steps,
            duration=self._end_frame(seconds) / given.fps,
            sink=0.03 + 0.025 * speed,
            lean=np.cross(UP, heading) * 0.06 * speed,
        )

    def _end_frame(self, seconds: float) -> int:
        """A frame after about that long on which the animation has both feet down, as nearly as it does."""
        usual, last = seconds * self.given.fps, len(self.animated) - 2
        frames = range(min(math.ceil(0.9 * usual), last), min(math.ceil(LATEST * usual), last) + 1)
        feet = [Foot(self.articulation, self.layout, leg) for leg in self.layout.legs]

        def cost(frame: int) -> float:
            highest = max(foot.sole(self.animated[frame]) for foot in feet)
            return highest / leg_length(self.layout) + 0.03 * abs(frame / usual - 1)

        return min(frames, key=cost)

    def _fit(self, ending: Array, shift: Array, level: float) -> tuple[float, float] | None:
        """How much higher the ground is after this shift, and how uneven. None where it cannot stand."""
        terrain, leg = self.given.terrain, leg_length(self.layout)
        rises: list[float] = []
        overhangs: list[float] = []
        for limb in self.layout.legs:
            foot, ankle = Foot(self.articulation, self.layout, limb), limb.tip_position(ending)
            forward = unit(self.layout.orientation(ending, foot.body) @ FORWARD * LEVEL)
            under = terrain.ground(ankle, 0.2 * leg, 0.6 * leg)
            before = float(under.point[2]) if under else level
            for along in (0.0, 0.4 * foot.toe, 0.9 * foot.toe, 0.9 * foot.heel):
                point, reach = ankle + forward * along, 0.3 * leg + float(length(shift))
                here = terrain.ground(point, 0.2 * leg, 0.6 * leg)
                there = terrain.ground(point + shift, min(reach, leg), reach + 0.3 * leg)
                if there is None:
                    return None
                rise = float(there.point[2]) - (float(here.point[2]) if here else before)
                (rises if 0 <= along <= 0.4 * foot.toe else overhangs).append(rise)
        # Toes and heels may hang over an edge, but must not be inside the next stair.
        unevenness = max(rises + overhangs) - min(rises)
        return (float(np.mean(rises)), unevenness) if unevenness < UNEVEN * leg else None


class _Performance:
    """Puts the animation's upper body on the planned legs, and joins both ends without a jump."""

    def __init__(self, planner: _Planner, plan: StepPlan, shift: Array) -> None:
        self._given, self._layout, self._plan, self._shift = planner.given, planner.layout, plan, shift
        self._articulation, self._start = planner.articulation, planner.poses
        self._pace, self._frames = gait_pace(self._layout), round(plan.duration * self._given.fps)
        before, self._ending, after = translation(shift) @ planner.animated[self._frames - 1 :][:3]
        self._end_velocity = (after - before)[0, :3, 3] * LEVEL * self._given.fps / 2
        self._angles = self._articulation.angles(self._start)
        self._first, self._last = self._planned(0.0), self._planned(plan.duration)
        chance = random.Random(f"{self._given.seed}/arms")
        self._spreads = {side: chance.uniform(0.6, 1.2) for side in (1, -1)}
        self._force = min(0.45 + 0.4 * float(length(self._given.kick)) / self._pace, 1.0)

    def _planned(self, time: float) -> Array:
        return self._articulation.posed(*self._plan.pose(time, self._angles))

    def bones(self) -> Array:
        return np.array([self._given.start, *map(self._bones, range(1, self._frames))])

    def _bones(self, frame: int) -> Array:
        given, binding, duration = self._given, self._given.binding, self._plan.duration
        time = frame / given.fps
        begun, late = float(smoothstep(time / (0.3 * self._pace))), time / duration
        bones = binding.blend(given.start, given.animation[frame], begun)
        bones = translation(self._shift * float(smoothstep(late))) @ bones
        articulation, planned = binding.articulation(bones), self._planned(time)
        angles, recovered = articulation.angles(binding.poses(bones)), float(smoothstep((late - 0.5) / 0.5))
        legs = [joint for leg in self._layout.legs for joint in leg.joints[:3]]
        stepped, first, last, ending = map(
            self._articulation.angles, (planned, self._first, self._last, self._ending)
        )
        angles[legs] = (stepped + (1 - begun) * (self._angles - first) + recovered * (ending - last))[legs]
        root = _corrected(planned[0], self._last[0], self._ending[0], recovered)
        # A walker is up to speed again as the animation takes over.
        root[:3, 3] += self._end_velocity * (time - duration) * math.exp((time - duration) / 0.2) * begun
        effort = self._force * begun * (1 - float(smoothstep((late - 0.45) / 0.55)))
        poses = articulation.posed(root, self._balancing(root, angles, time, effort))
        targets = [self._target(leg, planned, time) for leg in self._layout.legs]
        return binding.carried(bones, planted(articulation, poses, targets))

    def _target(self, leg: Limb, planned: Array, time: float) -> FootTarget:
        """A foot makes up its difference from the animation in its last step, so that it does not slide."""
        step = [each for each in self._plan.steps if each.side == leg.side][-1]
        share = float(smoothstep((time - step.start) / (step.end - step.start)))
        now, last, ending = (
            compose(foot_rotation(leg, poses), leg.tip_position(poses))
            for poses in (planned, self._last, self._ending)
        )
        foot = _corrected(now, last, ending, share)
        reach = max(leg_reach(self._articulation, leg, poses) for poses in (self._start, self._ending))
        return FootTarget(leg, foot[:3, 3], foot[:3, :3], reach)

    def _balancing(self, root: Array, angles: Array, time: float, effort: float) -> Array:
        """The angles with the trunk hunched and the arms out, by this share."""
        layout, articulation, swing = self._layout, self._articulation, self._plan.swing(time)
        angles = angles.copy()
        for joints, bend in ((layout.spine, 0.35), (layout.neck, 0.1)):
            angles[joints] += effort * np.array([0.1 * swing, 0.08 * swing, bend]) / max(len(joints), 1)
        poses = articulation.posed(root, angles)
        chest = layout.orientation(poses, layout.chest)
        backwards = float(chest[:, 1] @ self._plan.route.heading)
        for arm in (arm for arm in layout.arms if arm.has_hinge):
            solver, side, joints = LimbSolver(articulation, arm), arm.side, arm.joints[:2]
            outward = LEFT * side * (self._spreads[side] + 0.25 * side * swing)
            way = unit(chest @ (outward + FORWARD * (0.4 + 0.3 * backwards - 0.35 * side * swing)) - 0.6 * UP)
            base = poses[arm.base]
            target = solver.root_position(base) + way * 0.88 * arm.length
            wanted = solver.solve(base, target, chest @ (LEFT * side * 0.5 - FORWARD - 0.4 * UP))[:2]
            angles[joints] += effort * ((wanted - angles[joints] + np.pi) % (2 * np.pi) - np.pi)
        return angles


def _corrected(pose: Array, found: Array, wanted: Array, share: float) -> Array:
    """The pose, moved and turned by a share of the difference from `found` to `wanted`."""
    turn = from_rotation_vectors(share * to_rotation_vectors(wanted[:3, :3] @ found[:3, :3].T))
    return compose(turn @ pose[:3, :3], pose[:3, 3] + share * (wanted - found)[:3, 3])
