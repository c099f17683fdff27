"""One input of a job inside a private world: its bodies, its joints, and the motors that are its muscles."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from bpy.types import RigidBodyConstraint

from ...core.control.fall_context import FallContext
from ...core.control.player import Player
from ...core.control.presets import launch
from ...core.control.servo import ASSIST_FRAMES, MOTOR_FRAMES, motor_commands
from ...core.control.settling import held_command
from ...core.control.signals import TICK, Command, FallState, Observation
from ...core.dynamics.articulation import MotionState, RigidBody, only_layer
from ...core.dynamics.impulse import LOCKED, pushed
from ...core.dynamics.job import Change, SimInput, on_frame
from ...core.dynamics.sleep import SleepTest
from ...core.dynamics.terrain import Terrain
from ...core.math.curves import resampled
from ...core.math.transforms import blend, compose, smoothstep, translation
from ...core.math.vectors import Array, length
from ...core.rules.strength import STANDING_STRENGTH
from ..blender.rigid_body_settings import limit_settings
from .world import World

MOTOR = (
    ("type", "MOTOR"),
    ("use_motor_ang", True),
    ("motor_ang_max_impulse", 0.0),
    ("motor_ang_target_velocity", 0.0),
)
ANCHOR = RigidBody("SPHERE", 0.01 * np.eye(3), 1.0, (("collision_collections", only_layer(0)),))
EASING_TIME = 0.25  # s over which the step out of an overlap at the start is shown
TOPPLING_TIME = 1.2  # s that an upright arm needs to fall over when it is let go
NUDGE = 0.01  # m/s: a jolt that undoes the settling, and is too slight for any behavior to react to
DAMPING_STEP = 2.5  # 1/s: damping is set again once it is this far off, since that costs a third of a tick
_BETWEEN_FRAMES = 1e-6  # s

ReadTerrain = Callable[[FallContext, Array, float], Terrain]
"""Gives the set around a character, from its poses and its speed."""


def _set_motor(motor: RigidBodyConstraint, speed: float, torque: float) -> None:
    # Bullet's motors turn against the right-hand rule, and what Blender calls their impulse is a torque.
    motor.motor_ang_target_velocity, motor.motor_ang_max_impulse = -speed, torque


class SimArticulation:
    """Keeps its state when the world is rebuilt, which happens when a body nears the edge of the floor."""

    def __init__(self, sim_input: SimInput, step_seconds: float, terrain: ReadTerrain) -> None:
        self.input, self.articulation = sim_input, sim_input.articulation
        articulation, state, release = self.articulation, sim_input.state, sim_input.release
        self.player = None
        if release and articulation.joints:
            self.player = Player(FallContext(articulation, release))
        self.is_new = release is not None and sim_input.age == 0
        self.was_keyed = False
        pushes = sim_input.pushes
        if self.is_new and self.player:
            context = self.player.context
            state = launch(context, partial(terrain, context, state.poses, 0.0))
        elif self.is_new and release and release.push:
            pushes = (release.push, *pushes)
        for push in pushes:
            state = pushed(articulation, state, push)
        self.state, self.track, self._terrain = state, [state.poses], terrain
        self.awake, self.indices = False, list[int]()
        self.sleep = SleepTest(articulation, state.poses, TICK, still=sim_input.asleep)
        self.sleep.speeds = length(state.linear) + length(state.angular) * articulation.radii
        self.jolt = float(sum(length(push.impulse) for push in sim_input.pushes) / articulation.masses.sum())
        self.command: Command | None = None
        self.is_held, self.holder_still_for = False, 0.0  # by a link
        self.settings = [dict[str, Any](body.settings) for body in articulation.bodies]
        self._fall_state = FallState.from_row(None if self.is_new else sim_input.memory)
        self._memories: list[Array] = []
        self.step_seconds, self._last_move = step_seconds, 0
        self._awake_for = 0.0  # s
        if sim_input.hold_changed:
            self.keep_awake()

    @property
    def poses(self) -> Array:
        return self.state.poses

    @property
    def speed(self) -> float:
        """The speed of its fastest point."""
        return float(self.sleep.speeds.max())

    @property
    def age(self) -> float:
        return self.input.age + (len(self.track) - 1) * self.step_seconds

    def keys_ahead(self, most: int, split: int) -> Array:
        """Its poses after each of the coming steps that need no physics, in whole ticks of `split` steps."""
        is_free = self.player is not None and not (self.input.pushes or self.input.links)
        seconds = self.player.keyed_for(self.age, self.poses, self._fall_state) if is_free else 0.0
        count = min(int(seconds / TICK + 1e-6) * split, most - most % split)
        ages = self.age + self.step_seconds * np.arange(1, count + 1)
        return self.input.release.acting.at(*ages) if count else np.zeros((0, *self.poses.shape))

    def play_keys(self, poses: Array) -> None:
        """Go through these poses, a step each, and on with the performance's velocities."""
        self.track += list(poses)
        self._memories += [self._fall_state.as_row()] * len(poses)
        before, after = self.input.release.acting.at(self.age - TICK / 2, self.age + TICK / 2)
        self.state = MotionState.between(poses[-1], before, after, TICK)
        self.is_new, self.was_keyed = False, True
        self._last_move = len(self.track) - 1
        self.sleep = SleepTest(self.articulation, self.poses, TICK, still=False)
        self.sleep.speeds = length(self.state.linear) + length(self.state.angular) * self.articulation.radii

    def enter(self, world: World) -> None:
        self._world, self.awake = world, False
        self._guided: set[int] = set()
        self._rates, self._grips = (0.0, 0.0), dict[int, float]()
        self._motors: list[tuple[int, int, RigidBodyConstraint]] = []
        self._joints: list[RigidBodyConstraint] = []
        self._assists: list[RigidBodyConstraint] = []
        articulation = self.articulation
        neutral = articulation.neutral(self.poses[0])
        self.indices = [world.add_body(*pair) for pair in zip(articulation.bodies, neutral, strict=True)]
        frames = articulation.joint_frames(neutral)[0]
        for row, (joint, frame) in enumerate(zip(articulation.joints, frames, strict=True)):
            pair = self.indices[joint.parent], self.indices[joint.child]
            settings = joint.settings + limit_settings(joint.lower, joint.upper)
            self._joints.append(world.add_constraint(*pair, frame, settings))
            if self.player and joint.holds:
                for axis in np.flatnonzero(joint.upper - joint.lower >= LOCKED).tolist():
                    motor_frame = frame @ compose(MOTOR_FRAMES[axis], np.zeros(3))
                    self._motors.append((row, axis, world.add_constraint(*pair, motor_frame, MOTOR)))

    def add_assist_motors(self) -> None:
        """Call this after all articulations have entered the world, because it adds an extra anchor body."""
        if self.player:
            layout, neutral = self.player.context.layout, self.articulation.neutral(self.poses[0])
            frame = compose(layout.orientation(neutral, layout.chest), neutral[layout.chest, :3, 3])
            self._anchor = self._world.add_body(ANCHOR, frame)
            self._assists = [
                self._world.add_constraint(self._anchor, self.indices[layout.chest], each, MOTOR)
                for each in frame @ compose(ASSIST_FRAMES, np.zeros(3))
            ]

    def level_assist_motors(self) -> None:
        """Align the anchor with the world's axes. Call this after the world has started."""
        if self._assists:
            self._world.hold([self._anchor], translation(self.poses[:1, :3, 3]))

    def start_from(self, poses: Array) -> None:
        """Replace the poses that it was given with nearby ones, in which it overlaps no obstacle."""
        self.track[0], self.is_new = poses, False
        self.state = MotionState(poses, self.state.linear, self.state.angular)

    def hold(self, poses: Array) -> None:
        self._world.hold(self.indices, poses)
        self.awake, self._guided = False, set()

    def wake(self) -> None:
        anchors = self.articulation.anchors
        self._world.let_go([index for row, index in enumerate(self.indices) if row not in anchors])
        self.awake = True

    def keep_awake(self, seconds: float = TOPPLING_TIME) -> None:
        """Keep it from settling for this long. A settled body's friction would hold a limb in the air."""
        self.sleep.restart()
        self._awake_for = max(self._awake_for, seconds)

    def freeze(self) -> None:
        self.hold(self.poses)
        self.state, self.sleep.speeds = MotionState.still(self.poses), np.zeros(len(self.poses))

    def change(self, change: Change) -> None:
        """Apply keyed settings. Bullet fixes a joint's limits when the world is built."""
        if change.is_joint:
            settings = tuple(each for each in change.settings if each[0] != "limits")
            self._world.change_constraint(self._joints[change.index], settings)
            return
        self.settings[change.index] |= dict(change.settings)
        self._world.change(self.indices[change.index], change.settings)
        self._rates, self._grips = (math.nan, math.nan), {}

    def damp(self, rate: float, spin_rate: float = 0.0) -> None:
        """Slow every body at this rate, in 1/s, and its spin by more, on top of its own damping."""
        rates = rate, rate + spin_rate
        is_near = all(
            new == old or (new and abs(new - old) < max(DAMPING_STEP, old / 4))
            for new, old in zip(rates, self._rates, strict=True)
        )
        if not is_near:
            self._rates = rates
            kept = math.exp(-rates[0]), math.exp(-rates[1])
            for index, own in zip(self.indices, self.settings, strict=True):
                linear, angular = 1 - own["linear_damping"], 1 - own["angular_damping"]
                self._world.damp(index, 1 - kept[0] * linear, 1 - kept[1] * angular)

    def control(self, gravity: Array, others: Callable[[], bool]) -> None:
        """Run the player, and set the motors for the coming tick."""
        if self.player is None:
            return
        age = self.age
        if self._awake_for > 0:
            self.sleep.restart()
            self._awake_for, self.jolt = self._awake_for - TICK, max(self.jolt, NUDGE)
        if self._guided and self.player.context.support(age) < STANDING_STRENGTH:
            self.jolt = math.inf  # Legs that are too weak let go of their steps, as after a hard hit.
        terrain = partial(self._terrain, self.player.context, self.poses, self.speed)
        seen = Observation(
            self.player.context, age, self.state, self.sleep.speeds, gravity, terrain, others, self.jolt
        )
        command, self._fall_state = self.player.update(seen, self._fall_state)
        if self.is_held:
            command = held_command(seen, command, self.holder_still_for)
            self.holder_still_for += TICK
        self.command, self.jolt = command, 0.0
        speeds, torques = motor_commands(seen, command)
        speed_rows, most = speeds.tolist(), torques.tolist()
        for row, axis, motor in self._motors:
            _set_motor(motor, speed_rows[row][axis], most[row])
        for motor, (speed, torque) in zip(self._assists, (command.roll, command.pitch), strict=True):
            _set_motor(motor, speed, torque)
        self.damp(command.damping, command.spin_damping)
        self._set_grips(command.grips)
        self._world.let_go([self.indices[body] for body in self._guided - command.guides.keys()])
        self._guided = set(command.guides)

    def _set_grips(self, grips: Mapping[int, float]) -> None:
        for body in grips.keys() | self._grips.keys():
            friction = self.settings[body]["friction"] * grips.get(body, 1.0)
            self._world.change(self.indices[body], (("friction", friction),))
        self._grips = dict(grips)

    def guide(self, share: float) -> None:
        """Carry the guided bodies this share of the way through the tick, during the world's next step."""
        if self._guided and self.command:
            bodies, poses = list(self.command.guides), np.array(list(self.command.guides.values()))
            poses = poses if share == 1 else blend(self.poses[bodies], poses, share)
            self._world.hold([self.indices[body] for body in bodies], poses)

    def record(self, all_poses: Array | None) -> None:
        """Record its poses after the world's last step, which one that sleeps does not need."""
        self._memories.append(self._fall_state.as_row())
        self.track.append(all_poses[self.indices] if self.awake and all_poses is not None else self.poses)
        self._last_move = len(self.track) - 1 if self.awake else self._last_move

    def end_tick(self, *, has_weight: bool) -> None:
        if self.awake:
            self.state = MotionState.between(self.track[-1], self.poses, self.track[-1], TICK)
            command = self.command if has_weight else None
            is_busy = command is not None and command.remaining > 0
            self.sleep.follow(self.poses, command.calm if command else 0.0, is_busy=is_busy)

    def result(self, times: Array) -> tuple[Array, Array]:
        """Its poses and its `FallState` at the frames' times, until it last moved."""
        track = np.array(self.track[: self._last_move + 1])
        steps = np.arange(len(track)) * self.step_seconds
        given, start = self.input.state.poses, track[0].copy()
        if not np.array_equal(given, start):
            easing = steps < EASING_TIME
            shares = smoothstep(steps[easing] / EASING_TIME)[:, None, None]
            track[easing] = blend(track[easing] @ np.linalg.inv(start) @ given, track[easing], shares)
        times = times[: np.searchsorted(times, steps[-1] - _BETWEEN_FRAMES) + 1]
        track = self.articulation.tightened(resampled(track, steps, times))
        track[times == 0] = given
        memories = np.array(self._memories or [self._fall_state.as_row()])
        return track, on_frame(memories, np.round(times / self.step_seconds).astype(int) - 1)
