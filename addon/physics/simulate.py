"""Solves one job in a private rigid body world, from its start until everything rests."""

import math
from copy import copy
from functools import partial
from itertools import product

import numpy as np

from ...core.control.fall_context import FallContext
from ...core.control.signals import TICK
from ...core.dynamics.articulation import Articulation
from ...core.dynamics.contact import boxes, swept_boxes, touching
from ...core.dynamics.job import Obstacle, SimJob, SimResult, on_frame
from ...core.dynamics.terrain import Terrain
from ...core.math.curves import resampled
from ...core.math.vectors import Array, length
from ...core.shot.surfaces import ObstacleShape
from ..blender.progress import checkpoint
from ..blender.surfaces import BlenderSurface
from .articulation import SimArticulation
from .keyed_characters import SimKeyedCharacter
from .links import SimGrab, SimLink, wake_held
from .obstacles import SimObstacle
from .overlaps import Overlaps, clear_of
from .props import SimFields, SimSwitches, within_locks
from .sleepers import WAKING_GAP, sleepers
from .substeps import Substeps
from .world import World, private_world

ITERATIONS = 20
LINKED_ITERATIONS = 150  # a whole body that hangs from a light hand would stretch the arm
FLOOR_REACH = 30.0  # m, and more for a fast body
SIGHT = 1.0  # of a character's size: how far around it its player sees the set
SPLITS = (1, 2, 5, 10)  # steps in a tick. Each divides its substeps, so the split does not change the fall


def simulate(job: SimJob) -> SimResult:
    run = _Run(job)
    run.play_keys()
    run.play_physics()
    tracks, memories = zip(*(member.result(run.times) for member in run.members), strict=True)
    return SimResult(list(tracks), list(memories))


def _solver(job: SimJob) -> tuple[int, bool]:
    """The iterations, and Split Impulse, without which a ragdoll that starts in the set is thrown."""
    props = [each.prop for each in job.inputs if each.prop]
    if len(props) == len(job.inputs):
        return props[0].iterations, props[0].split_impulse
    is_held = any(each.links for each in job.inputs if not each.prop)
    return max([LINKED_ITERATIONS if is_held else ITERATIONS, *(each.iterations for each in props)]), True


def _in_world(obstacle: Obstacle, track: Array) -> SimObstacle:
    kind = SimKeyedCharacter if len(obstacle.articulation.bodies) > 1 else SimObstacle
    return kind(ObstacleShape(obstacle, BlenderSurface), track)


class _Run:
    def __init__(self, job: SimJob) -> None:
        self._job, self.times = job, job.environment.times(job.frames)
        # Where frames are much closer than ticks, as in slow motion, poses are also read within a tick.
        shortest = min(job.environment.seconds[job.environment.seconds > 0], default=TICK)
        self._split = next((each for each in SPLITS if TICK / each < 1.35 * shortest), SPLITS[-1])
        self.step_seconds = TICK / self._split
        self._step, self._steps = 0, math.ceil(self.times[-1] / self.step_seconds - 1e-6)
        self.is_over = not self._steps
        self._obstacles = [_in_world(each, self._per_step(each.track)) for each in job.obstacles]
        self.members = [SimArticulation(each, self.step_seconds, self._terrain) for each in job.inputs]
        holders: list[SimArticulation | SimObstacle] = [*self.members, *self._obstacles]
        self._links = [
            (SimGrab if link.draw else SimLink)(
                link, member, None if link.holder is None else holders[link.holder], self._per_step
            )
            for member in self.members
            for link in member.input.links
        ]
        self._fields = SimFields(job.environment.fields, self.members)
        props = [(each.input.prop, each) for each in self.members if each.input.prop]
        self._switches = {
            member: SimSwitches(prop, member, self._per_step) for prop, member in props if prop.movers.any()
        }
        self._deactivated = {member for prop, member in props if prop.is_deactivated}
        self._substeps = Substeps(job, self.step_seconds)
        for member in self.members:
            if any(each.locks for each in member.articulation.bodies):
                member.state = within_locks(member)

    def _per_step(self, track: Array) -> Array:
        end = on_frame(self.times, len(track) - 1)
        return resampled(
            track, self.times, np.arange(math.ceil(end / self.step_seconds - 1e-6) + 1) * self.step_seconds
        )

    def _frame(self) -> int:
        """The frame, counted from the job's start, that the coming step begins in."""
        return int(np.searchsorted(self.times, self._step * self.step_seconds + 1e-6)) - 1

    def _frame_reached(self, step: int) -> int:
        """The first frame that is not before the end of that step."""
        return int(np.searchsorted(self.times, step * self.step_seconds - 1e-6))

    def origin(self) -> Array:
        """Noisy and textured force fields depend on the place in the world."""
        return np.zeros(3) if self._job.environment.fields else self.members[0].poses[0, :3, 3]

    def gravity(self) -> Array:
        return on_frame(self._job.environment.gravity, self._frame())

    def play_keys(self) -> None:
        """Skip the world for as long as every body plays a performance that nothing comes near."""
        awake = [member for member in self.members if not (member.input.asleep or member.input.is_dropped)]
        dropped = [member for member in self.members if member.input.is_dropped]
        keys = {member: member.keys_ahead(self._steps, self._split) for member in awake}
        count = min(map(len, keys.values()), default=0)
        if not count or self._links or self._switches:
            return
        steps = np.arange(1, count + 1)
        paths = [boxes(member.articulation, poses[:count]) for member, poses in keys.items()]
        others = [
            boxes(each.articulation, each.poses) for each in self.members if each not in [*keys, *dropped]
        ]
        moving = (each for each in self._obstacles if len(each.track) > 1)
        others += [swept_boxes(each.obstacle.articulation, on_frame(each.track, steps)) for each in moving]
        is_near = np.zeros(count, bool)
        for index, path in enumerate(paths):
            for other in paths[:index] + others:
                is_near |= touching(path, other, 3 * WAKING_GAP).any((1, 2))
        count = max(int(is_near.argmax()) // self._split - 1, 0) * self._split if is_near.any() else count
        if count and dropped:
            self._drop_beside(dropped, keys, count)
        for member in self.members if count else ():
            if member in keys:
                member.play_keys(keys[member][:count])
            else:
                member.track += [member.poses] * (count + 1 - len(member.track))
        self._step, self.is_over = count, count >= self._steps

    def _drop_beside(
        self, dropped: list[SimArticulation], keys: dict[SimArticulation, Array], steps: int
    ) -> None:
        """Simulate what has been dropped by itself. It bounces off the performers, and cannot move them."""
        part = copy(self)
        part.members, part._steps, part._obstacles = dropped, steps, list(self._obstacles)
        part._fields = SimFields(self._job.environment.fields, dropped)
        for member, poses in keys.items():
            if solid := clear_of(member, dropped):
                track = np.concatenate([member.poses[None], poses[:steps]])[:, solid]
                shape = Articulation(tuple(member.articulation.bodies[body] for body in solid))
                part._obstacles.append(_in_world(Obstacle(shape, track), track))
        part.play_physics()

    def play_physics(self) -> None:
        while not self.is_over:
            with private_world(
                self.origin(), self.gravity(), self.step_seconds, *_solver(self._job)
            ) as world:
                self.fill(world)
                self.start()
                while self.tick():
                    checkpoint()

    def fill(self, world: World) -> None:
        self._world, self._gravity, self._changed_until = world, self.gravity(), -1
        origin, self._is_behind = self.members[0].poses[0, :3, 3], False
        for member in self.members:
            member.enter(world)
        self._overlaps = Overlaps(world, self.members)
        for member in self.members:
            member.add_assist_motors()
        fastest = max(float(length(member.state.linear).max()) for member in self.members)
        farthest = max(float(length(member.poses[:, :3, 3] - origin).max()) for member in self.members)
        props = [index for member in self.members if member.input.prop for index in member.indices]
        ours = [index for member in self.members if not member.input.prop for index in member.indices]
        for obstacle in self._obstacles:
            obstacle.enter(world, self._step, origin, FLOOR_REACH + farthest + fastest, props, ours)
        self._characters = [each for each in self._obstacles if isinstance(each, SimKeyedCharacter)]
        for character, member in product(self._characters, self.members):
            if member.player:
                character.let_out(member, self._overlaps)
        for switches in self._switches.values():
            switches.enter(world)
        self._fields.enter(world)
        for link in self._links:
            link.enter(world, self._step)
            if isinstance(link, SimGrab):
                link.close_on(self._characters, self._step)

    def start(self) -> None:
        """Start the filled world, and give every body its velocity."""
        world = self._world
        self._apply_keys()
        world.start()
        for link in self._links:
            link.join()
            link.move(self._step)
        for member in self.members:
            member.level_assist_motors()
        self._free_from_obstacles()
        # Blender has no way to set a velocity, but a body that is let go keeps that of its last step.
        for lead in (-self.step_seconds, 0.0):
            for member in self.members:
                member.hold(member.state.after(lead))
            world.step(1)
        for member in self.members:
            if not member.sleep.still:
                member.wake()

    def _free_from_obstacles(self) -> None:
        """Push new ragdolls out of obstacles under full damping, so that an overlap does not throw them."""
        released = [member for member in self.members if member.is_new]
        if not released:
            return
        for member in self.members:
            member.hold(member.poses)
        self._world.step(1)
        self._world.step(1)
        for member in released:
            member.damp(math.inf)
            member.wake()
        for _ in range(self._split):
            self._world.step(self._substeps.at(0.0, self._gravity))
        poses = self._world.poses()
        for member in released:
            member.damp(0.0)
            member.start_from(poses[member.indices])

    def _apply_keys(self) -> None:
        """Bring keyed gravity, force fields and settings of bodies up to the current frame."""
        frame, gravity = self._frame(), self.gravity()
        self._fields.follow(frame)
        frame += 1  # Blender takes each step with the values at its end.
        if not np.array_equal(gravity, self._gravity):
            self._world.set_gravity(gravity)
            self._gravity = gravity
            for member in set(self.members) - self._deactivated:
                member.sleep.restart()
        for member in self.members:
            for change in member.input.changes:
                if self._changed_until < change.frame <= frame:
                    member.change(change)
                    member.sleep.restart()
        for link in self._links:
            for change in link.link.changes:
                if self._changed_until < change.frame <= frame:
                    link.change(change)
                    link.member.keep_awake()
        for obstacle in self._obstacles:
            changes = [
                each for each in obstacle.obstacle.changes if self._changed_until < each.frame <= frame
            ]
            for change in changes:
                obstacle.change(change)
            if obstacle.deform(frame) or changes:
                for member in self.members:
                    if obstacle.is_near(boxes(member.articulation, member.poses)):
                        member.sleep.restart()
        self._changed_until = frame

    def _is_set_still(self) -> bool:
        """Return whether gravity, keyed settings and obstacles have all stopped changing."""
        job = self._job
        keyed = [change.frame for each in (*job.inputs, *job.obstacles) for change in each.changes]  # type: ignore[attr-defined]
        keyed += [change.frame for each in self._links for change in each.link.changes]
        keyed += [self._fields.last_change, *(each.last_change for each in self._switches.values())]
        keyed += [len(each.vertices) - 1 for each in job.obstacles if each.vertices is not None]
        if any(self._step < each.last_step for each in self._links):
            return False
        last_key = max([len(job.environment.gravity) - 1, *keyed])
        return self._frame() >= last_key and all(
            self._step + 1 >= len(each.track) for each in self._obstacles
        )

    def tick(self) -> bool:
        """Run the player and the physics for one tick. Return False when this world is finished."""
        self._apply_keys()
        sweeps = (each.sweep(self._step, self._split, TICK) for each in self._obstacles)
        movers = [each for each in sweeps if each]
        wake_held(self._links, self._step, self._split)
        for member, switches in self._switches.items():
            if switches.is_moving(self._step, self._split, self._frame_reached(self._step + self._split)):
                member.sleep.restart()
        self._choose_sleepers(movers)
        awake = [member for member in self.members if member.awake]
        if not awake and self._is_set_still():
            self.is_over = True
            return False
        if not awake:
            return self._skip_tick()
        for character in self._characters:
            character.soften(self._frame())
        for member in awake:
            member.control(self._gravity, partial(self._touches_others, member))
        fastest = max([member.speed for member in awake] + [speed for _, speed in movers], default=0)
        is_free = not self._links and len(awake) == len(self.members)
        closing = self._substeps.closing_speed(awake, fastest, self._gravity) if is_free else fastest
        for part in range(self._split):
            self._step += 1
            for obstacle in self._obstacles:
                obstacle.move(self._step)
            for link in self._links:
                link.move(self._step)
            for member, switches in self._switches.items():
                if member.awake:
                    switches.move(self._step, self._frame_reached(self._step))
            for member in awake:
                member.guide((part + 1) / self._split)
            self._world.step(self._substeps.at(closing, self._gravity))
            poses = self._world.poses()
            for member in self.members:
                member.record(poses)
        for member in awake:
            member.end_tick(has_weight=bool(self._gravity.any()))
        if self._step // self._split % 2 == 0:
            self._overlaps.follow(poses)
        self.is_over = self._step >= self._steps
        return not self.is_over and not self._nears_floor_edge(fastest)

    def _skip_tick(self) -> bool:
        """While everything sleeps, the world is left as it is."""
        self._step, self._is_behind = self._step + self._split, True
        for member in self.members * self._split:
            member.record(None)
        self.is_over = self._step >= self._steps
        return not self.is_over

    def _catch_up(self) -> None:
        """Bring the obstacles to where they are, with the speed that they have, before anything wakes."""
        for character in self._characters:
            character.harden()
        for step in (self._step - 1, self._step):
            for obstacle in self._obstacles:
                obstacle.move(step)
            for link in self._links:
                link.move(step)
            self._world.step(1)
        self._is_behind = False

    def _nears_floor_edge(self, speed: float) -> bool:
        points = np.array([member.poses[0, :3, 3] for member in self.members])
        return any(obstacle.is_left_behind(points, speed) for obstacle in self._obstacles)

    def _terrain(self, context: FallContext, poses: Array, speed: float) -> Terrain:
        reach = (SIGHT + 0.5) * context.size + 0.5 * speed
        box = poses[0, :3, 3] + np.array([[-reach], [reach]])
        found = (each.terrain(context.articulation.bodies[0], box) for each in self._obstacles)
        return Terrain.joined([each for each in found if each])

    def _touches_others(self, member: SimArticulation) -> bool:
        if member.is_held or len(self.members) == 1:
            return member.is_held
        assert member.player is not None
        trunk = boxes(member.articulation, member.poses)[member.player.context.layout.trunk]
        # A light prop or a dropped weapon holds nobody up.
        least = 0.03 * member.player.context.mass
        others = (
            each
            for each in self.members
            if each is not member and each.articulation.masses.sum() > least and not each.input.is_dropped
        )
        return any(touching(trunk, boxes(each.articulation, each.poses)).any() for each in others)

    def _choose_sleepers(self, movers: list[tuple[Array, float]]) -> None:
        """Freeze what is still and wake what is not."""
        idle = sleepers(self.members, movers, self._deactivated)
        if self._is_behind and len(idle) < len(self.members):
            self._catch_up()
        for member in self.members:
            if member in idle and member.awake:
                member.freeze()
            elif member not in idle and not member.awake:
                member.wake()
        self._deactivated &= idle
