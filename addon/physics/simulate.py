"""Runs one trial from its launch until everything rests."""

import math
from dataclasses import replace

import numpy as np

from ...core.control.settling import FAST
from ...core.dynamics.articulation import MotionState, RigidBody
from ...core.dynamics.contact import boxes, envelope, speeds, touching
from ...core.dynamics.job import Obstacle, SimJob
from ...core.math.transforms import CORNERS, Array, inverted, length, moved, translation
from ..blender.progress import checkpoint
from ..blender.scratch import scratch_world
from .articulation import SimArticulation
from .object_pool import ObjectPool
from .overlaps import Overlaps
from .world import World

SUBSTEP_RATE = 360  # per second
ITERATIONS = 20
LONGEST_STRIDE = 0.02  # m in a substep; more, and a hand passes through a thin wall
MOST_SUBSTEPS = 1000
FLOOR_REACH = 30.0  # m, and more for a fast body
FLOOR_DEPTH = 4.0
WAKING_GAP = 0.03  # m


def simulate(job: SimJob, pool: ObjectPool) -> list[Array]:
    """Each input's poses, from the start until it last moves."""
    if not job.steps:
        return [sim_input.state.poses[None] for sim_input in job.inputs]
    with scratch_world() as scratch:
        origin = job.inputs[0].state.poses[0, :3, 3]
        world = World(scratch.scene, pool, origin, job.gravity, job.seconds_per_step, ITERATIONS)
        try:
            run = _Run(world, job, origin)
            run.launch()
            for step in range(1, job.steps + 1):
                checkpoint()
                if not run.advance(step):
                    break
        finally:
            world.dismantle()
        return [member.result() for member in run.members]


def _floor_under(origin: Array, floor: Obstacle, reach: float) -> tuple[RigidBody, Array]:
    """A slab with the floor's top face, around the origin. A huge one would cost Bullet its precision."""
    (body,) = floor.articulation.bodies
    centre = moved(inverted(floor.track[0, 0]), origin)
    centre[2] = body.points[:, 2].max() - FLOOR_DEPTH / 2
    slab = replace(body, shape="BOX", points=CORNERS * (reach, reach, FLOOR_DEPTH / 2), triangles=None)
    return slab, floor.track @ translation(centre)


class _Run:
    def __init__(self, world: World, job: SimJob, origin: Array) -> None:
        self._world, self._seconds = world, job.seconds_per_step
        self._safe = any(sim_input.safe for sim_input in job.inputs)
        self._gravity = float(length(job.gravity))
        self.members = [
            SimArticulation(world, each, self._seconds, weighs=self._gravity > 0) for each in job.inputs
        ]
        self._overlaps = Overlaps(world, self.members)
        for member in self.members:
            member.add_balance()
        fastest = max(float(length(sim_input.state.linear).max()) for sim_input in job.inputs)
        farthest = max(float(length(member.poses[0, :3, 3] - origin)) for member in self.members)
        reach = FLOOR_REACH + farthest + fastest**2 / 4
        self._movers: list[tuple[Obstacle, list[int], Array]] = []
        for obstacle in job.obstacles:
            bodies, track = obstacle.articulation.bodies, obstacle.track
            if obstacle.endless:
                slab, track = _floor_under(origin, obstacle, reach)
                bodies = (slab,)
            indices = [
                world.add_body(*pair, fixed=len(track) == 1) for pair in zip(bodies, track[0], strict=True)
            ]
            if len(track) > 1:
                self._movers.append((obstacle, indices, track))

    def _substeps(self, speed: float) -> int:
        if not self._safe:
            return math.ceil(SUBSTEP_RATE / 2 * self._seconds)
        rate = max(SUBSTEP_RATE, (speed + self._gravity * self._seconds) / LONGEST_STRIDE)
        return min(math.ceil(rate * self._seconds - 1e-6), MOST_SUBSTEPS)

    def launch(self) -> None:
        """Blender has no way to set a velocity, but a body that is let go keeps that of its last step."""
        self._world.start()
        for member in self.members:
            member.level()
        self._free_from_obstacles()
        for lead in (-self._seconds, 0.0):
            for member in self.members:
                state = member.sim_input.state
                member.hold(MotionState(member.poses, state.linear, state.angular).after(lead))
            self._world.step(1)
        for member in self.members:
            state = member.sim_input.state
            member.rest.speed = float(
                (length(state.linear) + length(state.angular) * member.articulation.radii).max()
            )
            if not member.sim_input.asleep:
                member.wake()

    def _free_from_obstacles(self) -> None:
        """Let new ragdolls ooze out of the floor for a step. At full speed, it would throw them off it."""
        released = [m for m in self.members if m.sim_input.age == 0 and m.sim_input.muscles is not None]
        if not released:
            return
        for member in self.members:
            member.hold(member.poses)
        self._world.step(1)
        self._world.step(1)
        for member in released:
            member.damp(math.inf)
            member.wake()
        self._world.step(self._substeps(0.0))
        poses = self._world.poses()
        for member in released:
            member.damp(0.0)
            member.track[0] = poses[member.indices]

    def advance(self, step: int) -> bool:
        """Take one step, or return False where nothing will ever move again."""
        stirring = self._move_obstacles(step)
        self._choose_sleepers(stirring)
        awake = [member for member in self.members if member.awake]
        if not awake and all(step >= len(track) for _, _, track in self._movers):
            return False
        for member in awake:
            member.drive()
        fastest = max([member.rest.speed for member in awake] + [speed for _, speed in stirring], default=0)
        self._world.step(self._substeps(fastest) if awake else 1)
        poses = self._world.poses()
        for member in self.members:
            member.follow(poses)
        if step % 2 == 0:
            self._overlaps.follow(poses)
        return True

    def _move_obstacles(self, step: int) -> list[tuple[Array, float]]:
        """Returns the boxes and the speed of each obstacle that moves in this step."""
        stirring = []
        for obstacle, indices, track in self._movers:
            if step < len(track) and not np.array_equal(track[step], track[step - 1]):
                self._world.hold(indices, track[step])
                speed = speeds(obstacle.articulation, track[step - 1], track[step], self._seconds).max()
                around = np.array([[[-np.inf] * 3, [np.inf] * 3]])
                stirring.append(
                    (around if obstacle.endless else boxes(obstacle.articulation, track[step]), float(speed))
                )
        return stirring

    def _choose_sleepers(self, stirring: list[tuple[Array, float]]) -> None:
        """Freeze what is still and wake what is not. Things that touch sleep and wake together."""
        idle = {
            member: boxes(member.articulation, member.poses) for member in self.members if member.rest.still
        }
        if idle:
            stirring = stirring + [
                (boxes(member.articulation, member.poses), member.rest.speed)
                for member in self.members
                if member not in idle
            ]
        while stirring and idle:
            moving, speed = stirring.pop()
            gap = WAKING_GAP + 1.5 * speed * self._seconds
            near = touching(
                envelope(moving), np.concatenate([envelope(each) for each in idle.values()]), gap
            )[0]
            for member, is_near in zip(list(idle), near, strict=True):
                if is_near and touching(moving, idle[member], gap).any():
                    stirring.append((idle.pop(member), 0.0))
                    member.rest.calm *= speed < FAST
        for member in self.members:
            if member in idle and member.awake:
                member.hold(member.poses)
                member.rest.speed = 0.0
            elif member not in idle and not member.awake:
                member.wake()
