"""The preset `slump`: the legs lower the body slowly, and it stays wherever the set supports it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...dynamics.layout import FORWARD, LEFT
from ...dynamics.terrain import WALKABLE
from ...math.transforms import compose, from_rotation_vectors, smoothstep
from ...math.vectors import LEVEL, UP, Array, unit
from ...model.ragdoll import Preset
from ...posing.feet import turned_about_z
from ...posing.ik import LimbSolver
from ...posing.route import hips_position, leg_length
from ..fall_context import FallContext
from ..signals import NEVER, Command, Controller, Observation

SINKING_TIME = 1.6  # s
BENDS = (55.0, 95.0)  # degrees at the hip and the knee, on open ground
RECLINE = 0.2  # rad by which the pelvis leans back against a wall
FOOT_GRIP = 0.25  # of their own friction, as the feet slide out from a wall
STIFFENING = 0.7  # the friction in the joints of a body that the set holds up


def create(context: FallContext) -> list[Controller]:
    return [Slump(context)] if context.ragdoll.preset is Preset.SLUMP and context.ragdoll.tone else []


@dataclass(frozen=True)
class SlumpState:
    leaned_at: float = NEVER  # when its back met a wall
    height: float = 0.0  # of the hips at that moment
    yaw: float = 0.0  # of the way that the wall faces


class Slump:
    order = 16
    initial = SlumpState()

    def __init__(self, context: FallContext) -> None:
        self._context, layout = context, context.layout
        self._legs = [LimbSolver(context.articulation, leg) for leg in layout.legs if layout.is_humanoid]
        self._time = context.ragdoll.fade or SINKING_TIME * context.pace
        self._bent = context.start_angles.copy()
        for leg in layout.legs:
            joints = leg.joints[:2]
            self._bent[joints] = context.flexed(
                layout.rest_angles[joints], np.array(BENDS[: len(joints)]), joints
            )
        self._leg_joints = [joint for leg in layout.legs for joint in leg.joints[:2]]

    def update(self, seen: Observation, state: SlumpState, command: Command) -> tuple[Command, SlumpState]:
        context, joints = self._context, self._leg_joints
        if command.guides:
            return command, state
        if state.leaned_at == NEVER and self._legs and (wall := self._wall_behind(seen)) is not None:
            height = hips_position(context.articulation, context.layout, seen.poses)[2] - seen.lowest
            if height > 0.45 * leg_length(context.layout):
                state = SlumpState(seen.age, float(height), math.atan2(wall[0], -wall[1]))
        if state.leaned_at != NEVER:
            return self._slide_down(seen, state, command), state
        progress = (seen.age - command.collapse) / self._time
        if seen.is_held_up:
            return self._stay(command, float(smoothstep(progress - 0.5))), state
        angles = context.start_angles + smoothstep(progress) * (self._bent - context.start_angles)
        share = 1 - float(smoothstep((progress - 0.8) / 0.4))
        strengths = command.strengths.copy()
        strengths[joints] *= share
        return replace(command, strengths=strengths).driving(
            joints, angles[joints], 2.5 * context.tones[joints], share, 6.0
        ), state

    def _wall_behind(self, seen: Observation) -> Array | None:
        """The direction in which a wall faces that the back leans on. A chair has a seat as well."""
        layout, contacts = self._context.layout, seen.contacts
        forward = unit(seen.orientation(layout.chest) @ FORWARD * LEVEL)
        behind = np.isin(contacts.bodies, layout.trunk) & (contacts.normals @ forward > WALKABLE)
        if not behind.any() or seen.terrain.ground(seen.poses[0, :3, 3], 0.0, 0.17 * self._context.size):
            return None
        return unit(contacts.normals[behind].mean(0) * LEVEL)

    def _stay(self, command: Command, share: float) -> Command:
        """The joints stiffen. Friction only ever resists, so it cannot lift the body or push it off."""
        context, layout = self._context, self._context.layout
        friction = command.friction.copy()
        friction[layout.spine] += STIFFENING * share
        knees = [joint for leg in layout.legs for joint in leg.joints[1:]]
        friction[knees] += 2 * STIFFENING * (context.loads / context.weights)[knees]
        friction[[leg.joints[0] for leg in layout.legs]] += 2 * STIFFENING * share
        strengths = command.strengths.copy()
        strengths[self._leg_joints] = 0.0
        return replace(command, friction=friction * min(context.ragdoll.tone, 1), strengths=strengths)

    def _slide_down(self, seen: Observation, state: SlumpState, command: Command) -> Command:
        """The legs take the pose that they would have lower down the wall, and the feet slide out."""
        context, layout = self._context, self._context.layout
        progress, leg = (seen.age - state.leaned_at) / self._time, leg_length(layout)
        height = state.height + (0.1 * leg - state.height) * float(
            smoothstep(0.15 + 0.85 * progress) - smoothstep(0.15)
        ) / float(1 - smoothstep(0.15))
        facing = turned_about_z(state.yaw)
        turn = from_rotation_vectors(facing @ LEFT * -RECLINE * (1 + min(progress, 1)))
        pelvis = compose(turn @ facing @ layout.rest[0, :3, :3], np.zeros(3))
        share = 1 - float(smoothstep((progress - 1.05) / 0.5))
        for solver in self._legs:
            side, joints = solver.limb.side, solver.limb.joints[:2]
            span = leg * (0.93 if side == context.weak_side else 0.82 + 0.1 * max(1 - progress, 0))
            drop = min(height - 0.1 * leg, 0.98 * span)
            out = facing @ unit(FORWARD + LEFT * side * 0.35) * math.sqrt(span**2 - drop**2)
            angles = solver.solve(pelvis, solver.root_position(pelvis) + out - UP * drop, unit(out) + UP)
            command = command.driving(
                joints, context.limited(angles[:2], joints), 4.0 * context.tones[joints], share, 8.0
            )
        if joints := layout.spine:
            angles = context.flexed(layout.rest_angles[joints], 14.0 / len(joints), joints)
            command = command.driving(joints, angles, 2.5 * context.tones[joints], share, 6.0)
        if progress > 1.05:
            command = self._stay(command, 1.0)
        grips = (
            {body: FOOT_GRIP for limb in layout.legs for body in limb.bodies[2:]} if progress < 1.05 else {}
        )
        return replace(command, grips=grips).lasting((1.6 - progress) * self._time)
