"""The preset `slump`: the legs lower the body slowly, and it stays wherever the set supports it."""

import math
from dataclasses import replace

import numpy as np

from ..dynamics.layout import FORWARD, LEFT
from ..dynamics.terrain import WALKABLE
from ..math.transforms import compose, from_rotation_vectors, inverted, smoothstep, turned_about_z
from ..math.vectors import LEVEL, UP, Array, unit
from ..model.ragdoll import Preset
from .fall_context import FallContext
from .signals import NEVER, Command, FallState, Observation

SINKING_TIME = 1.6  # s
BENDS = (55.0, 95.0)  # degrees at the hip and the knee, on open ground
RECLINE = 0.15  # rad by which the pelvis leans back against a wall
FOOTING = 0.5  # of a leg's length, from the hips to the feet
FOOT_GRIP = 0.25  # of their own friction, as the feet slide out from a wall
SLIPPING = 1.0  # s without support, after which the legs go on sinking
STIFFENING = 0.7  # the friction in the joints of a body that the set holds up


class Slump:
    @staticmethod
    def applies(context: FallContext) -> bool:
        acting = context.release.acting
        return bool(context.ragdoll.tone) and (
            context.ragdoll.preset is Preset.SLUMP or bool(acting and acting.is_propped)
        )

    def __init__(self, context: FallContext) -> None:
        self._context, layout = context, context.layout
        self._legs = layout.legs if layout.is_humanoid else []
        self._time = context.ragdoll.fade or SINKING_TIME * context.pace
        self._bent = context.start_angles.copy()
        for leg in layout.legs:
            joints = leg.joints[:2]
            self._bent[joints] = context.flexed(
                layout.rest_angles[joints], np.array(BENDS[: len(joints)]), joints
            )
        self._leg_joints = [joint for leg in layout.legs for joint in leg.joints[:2]]

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, joints = self._context, self._leg_joints
        if command.guides:
            return command, state
        if command.is_acted:
            is_propped = context.release.acting and context.release.acting.is_propped
            return replace(self._stay(seen, command, 1.0), grips={0: 2.0}) if is_propped else command, state
        if state.leaned_at == NEVER and self._legs and (wall := self._wall_behind(seen)) is not None:
            height = self._hips(seen)[2] - seen.lowest
            if height > 0.45 * context.layout.leg_length:
                state = replace(
                    state,
                    leaned_at=seen.age,
                    lean_height=float(height),
                    wall_yaw=math.atan2(wall[0], -wall[1]),
                )
        if state.leaned_at != NEVER:
            return self._slide_down(seen, state, command), state
        progress = (seen.age - command.collapse) / self._time
        state = replace(state, held_at=seen.age) if seen.is_held_up else state
        if seen.age < state.held_at + SLIPPING * context.pace:
            return self._stay(seen, command, float(smoothstep(progress - 0.5))), state
        angles = context.start_angles + smoothstep(progress) * (self._bent - context.start_angles)
        share = 1 - float(smoothstep((progress - 0.8) / 0.4))
        strengths = command.strengths.copy()
        strengths[joints] *= share
        return replace(command, strengths=strengths).driving(
            joints, angles[joints], 2.5 * context.tones[joints], share, 6.0
        ), state

    def _hips(self, seen: Observation) -> Array:
        return np.mean([self._context.root(leg, seen.poses) for leg in self._legs], axis=0)

    def _wall_behind(self, seen: Observation) -> Array | None:
        """The direction in which a wall faces that the back leans on. A chair has a seat as well."""
        layout, contacts = self._context.layout, seen.contacts
        if seen.orientation(layout.chest)[2, 2] < 0.6:
            return None
        forward = unit(seen.orientation(layout.chest) @ FORWARD * LEVEL)
        pelvis = seen.poses[0, :3, 3]
        behind = np.isin(contacts.bodies, layout.trunk) & (contacts.normals @ forward > WALKABLE)
        if not behind.any() or seen.terrain.under(pelvis).heights > pelvis[2] - 0.17 * self._context.size:
            return None
        return unit(contacts.normals[behind].mean(0) * LEVEL)

    def _stay(self, seen: Observation, command: Command, share: float) -> Command:
        """The joints stiffen. Friction only ever resists, so it cannot lift the body or push it off."""
        context, layout = self._context, self._context.layout
        added, strengths = np.zeros(len(command.friction)), command.strengths.copy()
        added[layout.spine] = share
        for leg in layout.legs:
            if seen.contacts.touch(leg.bodies[-1:]):  # a leg in the air is left to drop
                added[leg.joints] = 2 * (context.loads / context.weights)[leg.joints]
                added[leg.joints[0]] *= share
        for arm in layout.arms:
            if seen.contacts.touch(arm.bodies[1:]):
                added[arm.joints] = 2 * share
        strengths[self._leg_joints] = 0.0
        friction = command.friction + STIFFENING * min(context.ragdoll.tone, 1) * added
        return replace(command, friction=friction, strengths=strengths)

    def _slide_down(self, seen: Observation, state: FallState, command: Command) -> Command:
        """The legs lower the body down the wall, the feet slide out, and the hands go to the ground."""
        context, layout = self._context, self._context.layout
        progress, leg = (seen.age - state.leaned_at) / self._time, layout.leg_length
        command = command.lasting((1.6 - progress) * self._time)
        facing, hips = turned_about_z(state.wall_yaw), self._hips(seen)
        height = float(hips[2] - seen.lowest)
        seated = 1 - float(smoothstep(height / leg * 2 - 0.45))
        landed = 1 - float(smoothstep(height / leg * 10 - 1.6)) if progress < 1.3 else 1.0
        if landed:
            command = self._stay(seen, command, landed)
        effort = 1 - float(smoothstep((progress - 0.9) / 0.5))
        if joints := layout.spine:
            angles = context.flexed(layout.rest_angles[joints], 30 * seated / len(joints), joints)
            command = command.driving(joints, angles, 3.0 * context.tones[joints], effort, 6.0)
        for arm in context.hinged_arms:
            joints, side = arm.joints, arm.side
            target = hips + facing @ (LEFT * side * 0.55 + FORWARD * 0.05 - UP * 0.08) * leg
            angles = context.reaching(arm, seen.poses, target, facing @ (side * LEFT - FORWARD))
            strengths = 0.5 * (context.tones * context.body_loads / context.loads)[joints]
            command = command.driving(joints, angles, strengths, seated * effort, 5.0)
        if landed == 1:
            return command
        # The hips are turned against the trunk's lean, so that it stays over them and they stay at the wall.
        trunk = unit(seen.poses[layout.chest, :3, 3] - hips) @ facing
        aside = np.clip(trunk @ LEFT, -0.3, 0.3)
        recline = np.clip(2 * RECLINE + trunk @ FORWARD, 0.05, 0.6)
        easing = float(smoothstep(progress / 0.35))
        recline = float(-trunk @ FORWARD) * (1 - easing) + recline * easing
        turn = from_rotation_vectors(facing @ (FORWARD * aside - LEFT * recline))
        pelvis = compose(turn @ facing @ layout.rest[0, :3, :3], np.zeros(3))
        wanted = max(state.lean_height * (1 - float(smoothstep(progress / 0.9))), height - 0.12 * leg)
        footings = [float((each.tip_position(seen.poses) - hips) @ facing @ FORWARD) for each in layout.legs]
        grips = {0: 2.0}
        wanted_poses = pelvis @ inverted(layout.rest[0]) @ layout.rest
        for limb, footing in zip(self._legs, footings, strict=True):
            side, joints = limb.side, limb.joints[:2]
            ahead = max(footings) + easing * (FOOTING * leg - max(footings))
            ahead += seated * leg * 0.4
            out = facing @ (FORWARD * ahead + LEFT * side * leg * (0.12 + 0.28 * seated))
            target = context.root(limb, wanted_poses) + out - UP * max(wanted - 0.1 * leg, 0.12 * leg)
            angles = context.reaching(limb, wanted_poses, target, unit(out) + UP)[:2]
            angles = seen.angles[joints] + min(0.3 + easing, 1) * (angles - seen.angles[joints])
            command = command.driving(joints, angles, 4.0 * context.tones[joints], 1 - landed, 7.0)
            if seated > 0.1 or footing < max(footings) - 0.15 * leg:
                grips[limb.bodies[-1]] = FOOT_GRIP
        return replace(command, grips=grips)
