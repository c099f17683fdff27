"""One articulation inside a private world: its bodies, joints and muscles."""

import math
from typing import Any

import numpy as np
from bpy.types import RigidBodyConstraint

from ...core.control.assist_torque import AXES, Tipping
from ...core.control.muscles import MOTOR_FRAMES
from ...core.control.settling import Settling
from ...core.dynamics.articulation import MotionState, RigidBody
from ...core.dynamics.impulse import LOCKED
from ...core.dynamics.job import SimInput
from ...core.math.transforms import Array, blend, compose, smoothstep, translation
from ..blender.rigid_body_settings import limit_settings, only_layer
from .world import World

MOTOR = (("type", "MOTOR"), ("use_motor_ang", True), ("motor_ang_max_impulse", 0.0))
ANCHOR = RigidBody("SPHERE", 0.01 * np.eye(3), 1.0, (("collision_collections", only_layer(0)),))
CALM_DAMPING = 9.0  # 1/s
ROLLING_DAMPING = 6.0
EASING_TIME = 0.25  # s over which the step out of an overlap at the start is shown


def _command(motor: RigidBodyConstraint, speed: float, torque: float) -> None:
    # Bullet's motors turn against the right-hand rule, and what Blender calls their impulse is a torque.
    motor.motor_ang_target_velocity, motor.motor_ang_max_impulse = -speed, torque


class SimArticulation:
    def __init__(self, world: World, sim_input: SimInput, seconds: float, *, weighs: bool) -> None:
        self.sim_input, self.articulation = sim_input, sim_input.articulation
        self.track = [sim_input.state.poses]
        self.awake = False
        self.rest = Settling(self.articulation, sim_input.state.poses, seconds, still=sim_input.asleep)
        self._world, self._seconds, self._weighs = world, seconds, weighs
        self._last_move = 0
        self._spins = sim_input.state.angular
        self._kept = {"linear": 1.0, "angular": 1.0}
        self._tipping: tuple[Tipping, int, list[RigidBodyConstraint]] | None = None
        neutral = self.articulation.neutral(sim_input.state.poses[0])
        self.indices = [world.add_body(*pair) for pair in zip(self.articulation.bodies, neutral, strict=True)]
        self._motors: list[tuple[int, int, RigidBodyConstraint]] = []
        for row, (joint, frame) in enumerate(
            zip(self.articulation.joints, self.articulation.joint_frames(neutral)[0], strict=True)
        ):
            pair = self.indices[joint.parent], self.indices[joint.child]
            world.add_constraint(*pair, frame, joint.settings + limit_settings(joint.lower, joint.upper))
            if sim_input.muscles is not None and joint.holds:
                for axis in np.flatnonzero(joint.upper - joint.lower >= LOCKED).tolist():
                    motor_frame = frame @ compose(MOTOR_FRAMES[axis], np.zeros(3))
                    self._motors.append((row, axis, world.add_constraint(*pair, motor_frame, MOTOR)))

    def add_balance(self) -> None:
        """Call once all articulations are in the world, since it adds a body that belongs to none."""
        balance = self.sim_input.muscles.balance if self.sim_input.muscles and self._weighs else None
        if balance:
            frame = self.articulation.neutral(self.poses[0])[balance.chest] @ balance.frame
            anchor = self._world.add_body(ANCHOR, frame)
            frames = frame @ compose(AXES[: 2 if balance.steady else 1], np.zeros(3))
            motors = [
                self._world.add_constraint(anchor, self.indices[balance.chest], each, MOTOR)
                for each in frames
            ]
            self._tipping = (
                Tipping(balance, self.articulation, self._seconds, self.sim_input.age),
                anchor,
                motors,
            )

    def level(self) -> None:
        """Call once the world has started."""
        if self._tipping:
            self._world.hold([self._tipping[1]], translation(self.poses[:1, :3, 3]))

    @property
    def poses(self) -> Array:
        return self.track[-1]

    def hold(self, poses: Array) -> None:
        self._world.hold(self.indices, poses)
        self.awake = False

    def wake(self) -> None:
        self._world.let_go(
            [index for row, index in enumerate(self.indices) if row not in self.articulation.anchors]
        )
        self.awake = True

    def damp(self, rate: float, spin_rate: float = 0.0) -> None:
        """Slow every body at this rate, in 1/s, and its spin by more, on top of its own damping."""
        kept = {"linear": math.exp(-rate), "angular": math.exp(-rate - spin_rate)}
        if kept != self._kept:
            self._kept = kept
            for index, body in zip(self.indices, self.articulation.bodies, strict=True):
                own: dict[str, Any] = dict(body.settings)
                linear, angular = (1 - share * (1 - own[f"{way}_damping"]) for way, share in kept.items())
                self._world.damp(index, linear, angular)

    def _age(self) -> float:
        return self.sim_input.age + (len(self.track) - 1) * self._seconds

    def drive(self) -> None:
        """Set the muscles for the coming step."""
        if self.sim_input.muscles is None:
            return
        speeds, torques = self.sim_input.muscles.command(
            self.articulation, self.poses, self._spins, self._age(), self.rest.calm
        )
        for row, axis, motor in self._motors:
            _command(motor, speeds.item(row, axis), torques.item(row))
        if self._tipping:
            tipping, _, motors = self._tipping
            commands = tipping.command(self.track[-2:][0], self.poses, self._age())
            for motor, (speed, torque) in zip(motors, commands, strict=False):
                _command(motor, speed, torque)
                self.rest.calm *= not torque
        self.damp(CALM_DAMPING * self.rest.calm**2, ROLLING_DAMPING * self.rest.rolling_resistance)

    def follow(self, all_poses: Array) -> None:
        """Note where the last step has left it."""
        if not self.awake:
            self.track.append(self.poses)
            return
        poses = all_poses[self.indices]
        self._spins = MotionState.between(poses, self.poses, poses, self._seconds).angular
        self._last_move = len(self.track)
        self.track.append(poses)
        muscles = self.sim_input.muscles
        # Without gravity, nothing tells drifting from lying.
        self.rest.follow(poses, self._age() / muscles.duration if muscles and self._weighs else None)

    def result(self) -> Array:
        """The track until it last moved, starting from exactly the poses that it was given."""
        track = np.array(self.track[: self._last_move + 1])
        given, start = self.sim_input.state.poses, track[0].copy()
        if not np.array_equal(given, start):
            offsets = np.linalg.inv(start) @ given
            for step in range(1, min(len(track), round(EASING_TIME / self._seconds))):
                share = float(smoothstep(step * self._seconds / EASING_TIME))
                track[step] = blend(track[step] @ offsets, track[step], share)
        track = self.articulation.tightened(track)
        track[0] = given
        return track
