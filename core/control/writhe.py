"""The layer that writhes: a fallen body of any kind curls and rolls by its muscles, more and more weakly."""

import math
from dataclasses import replace

import numpy as np

from ..anatomy import JointKind
from ..dynamics.layout import FORWARD, LEFT, Limb
from ..math.transforms import smoothstep
from ..math.vectors import UP, Array
from .fall_context import FallContext
from .signals import NEVER, Command, FallState, Observation

PAUSE = 0.35  # s of lying stunned
PERIOD = 1.5  # s of each spasm, at first
LYING = 0.19  # the chest's height, as a share of the character's size
LATEST = 2.0  # s after the legs give way, for a body that never lies flat
# The strength, then in degrees: the flexion between spasms, what a spasm adds, the sway and the twist.
SPASMS = {
    JointKind.SPINE: (2.2, -3, 22, 14, 20),
    JointKind.NECK: (1.8, -8, 30, 8, 35),
    JointKind.HIP: (1.5, 18, 66, 34, 22),
    JointKind.KNEE: (1.2, 35, 90, 0, 0),
    JointKind.ANKLE: (0.2, -15, 20, 0, 0),
    JointKind.SHOULDER: (2.0, 0, 45, 25, 10),
    JointKind.ELBOW: (1.6, 25, 65, 0, 0),
    JointKind.TAIL: (1.2, 0, 10, 25, 0),
}


class Writhing:
    @staticmethod
    def applies(context: FallContext) -> bool:
        return context.behavior.writhe.enabled and bool(context.behavior.writhe.duration)

    def __init__(self, context: FallContext) -> None:
        self._context, chance = context, context.chance("writhe")
        table = np.array([SPASMS.get(kind, (0.5, 0, 10, 5, 5)) for kind in context.kinds], float)
        self._strengths = table[:, 0] * context.tones
        self._base, self._curl, self._sway, self._twist = np.radians(table[:, 1:].T)
        self._phases = np.zeros(len(table))
        for limb in context.layout.limbs:
            self._phases[limb.joints] = limb.side * chance.uniform(0.5, 1.1)
        self._period = PERIOD * context.pace * chance.uniform(0.85, 1.15)
        self._arm = next((arm for arm in context.hinged_arms if arm is not context.wounded_limb), None)

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, duration = self._context, self._context.behavior.writhe.duration
        if state.writhing_from == NEVER:
            is_late = seen.age > command.collapse + LATEST * context.pace and seen.speeds[0] < context.pace
            is_down = seen.height(context.layout.chest) < LYING and len(seen.contacts.bodies)
            if command.guides or not (is_late or is_down):
                return command.lasting(duration), state
            state = replace(state, writhing_from=seen.age)
        time = seen.age - state.writhing_from
        left = max(1 - time / duration, 0.0)
        share = float(smoothstep(time / (PAUSE * context.pace) - 0.5) * smoothstep(left / 0.2))
        if not share:
            return command.lasting(duration + 0.4 * context.pace - time), state
        effort, phase = left, 2 * math.pi * time / self._period * (0.8 + 0.2 * left)
        spasms = effort * (0.5 - 0.5 * np.cos(phase + self._phases))
        rolling = effort * context.weak_side * math.sin(0.55 * phase)
        offsets = np.column_stack(
            [rolling * self._twist, rolling * self._sway, effort * self._base + spasms * self._curl]
        )
        angles = context.layout.rest_angles + offsets
        for arm in context.layout.arms:  # the rest pose holds them straight out
            angles[arm.joints[0]] = context.start_angles[arm.joints[0]] + offsets[arm.joints[0]]
        if self._arm:
            angles[self._arm.joints] = self._holding_belly(seen, self._arm)
        if (
            context.layout.is_humanoid
        ):  # Face down, a hip that flexed or a back that curled would lift the hips.
            prone = float(smoothstep(2 * seen.orientation(0)[2, 1]))
            bending = [*context.layout.spine, *(leg.joints[0] for leg in context.layout.legs)]
            angles[bending, 2] -= prone * 0.85 * offsets[bending, 2]
        joints = list(range(len(angles)))
        command = command.driving(
            joints, context.limited(angles), self._strengths * (0.4 + 0.6 * effort), share, 5.0
        )
        return command.lasting(duration + 0.4 * context.pace - time), state

    def _holding_belly(self, seen: Observation, arm: Limb) -> Array:
        context, belly = self._context, self._context.layout.trunk[:2][-1]
        turn, size = seen.orientation(belly), context.size
        target = seen.poses[belly, :3, 3] + turn @ (0.09 * FORWARD + 0.05 * arm.side * LEFT) * size
        if turn[2, 1] > 0.3:  # It lies on its belly, so the hand claws at the ground beside its head.
            target = (
                context.root(arm, seen.poses)
                + turn @ (0.03 * FORWARD + 0.12 * arm.side * LEFT + 0.12 * UP) * size
            )
        return context.reaching(arm, seen.poses, target, turn @ (arm.side * LEFT - 0.6 * UP))
