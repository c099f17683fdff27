"""A fallen body curls and rolls, more and more weakly, and then is still. Only its muscles move it."""

import math
from dataclasses import dataclass

import numpy as np

from ...anatomy import JointKind
from ...math.transforms import smoothstep
from ..fall_context import FallContext
from ..signals import NEVER, Command, Controller, Observation
from .clutch import WoundedSpot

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


def create(context: FallContext) -> list[Controller]:
    writhe = context.behavior.writhe
    return [WritheController(context)] if writhe.enabled and writhe.duration else []


@dataclass(frozen=True)
class WritheState:
    landed_at: float = NEVER


class WritheController:
    order = 60
    initial = WritheState()

    def __init__(self, context: FallContext) -> None:
        self._context, chance = context, context.chance("writhe")
        table = np.array([SPASMS.get(kind, (0.5, 0, 10, 5, 5)) for kind in context.kinds], float)
        self._strengths = table[:, 0] * context.tones
        self._base, self._curl, self._sway, self._twist = np.radians(table[:, 1:].T)
        self._phases = np.zeros(len(table))
        for limb in context.layout.limbs:
            self._phases[limb.joints] = limb.side * chance.uniform(0.5, 1.1)
        self._period = PERIOD * context.pace * chance.uniform(0.85, 1.15)
        self._spot = WoundedSpot(context) if context.layout.is_humanoid else None

    def update(self, seen: Observation, state: WritheState, command: Command) -> tuple[Command, WritheState]:
        context, duration = self._context, self._context.behavior.writhe.duration
        if state.landed_at == NEVER:
            is_late = seen.age > command.collapse + LATEST * context.pace and seen.speeds[0] < context.pace
            is_down = seen.height(context.layout.chest) < LYING and len(seen.contacts.bodies)
            if command.guides or not (is_late or is_down):
                return command.lasting(duration), state
            state = WritheState(seen.age)
        time = seen.age - state.landed_at
        left = max(1 - time / duration, 0.0)
        share = float(smoothstep(time / (PAUSE * context.pace) - 0.5) * smoothstep(left / 0.2))
        if not share:
            return command.lasting(duration + 0.4 * context.pace - time), state
        vigour, phase = left, 2 * math.pi * time / self._period * (0.8 + 0.2 * left)
        spasms = vigour * (0.5 - 0.5 * np.cos(phase + self._phases))
        rolling = vigour * context.weak_side * math.sin(0.55 * phase)
        offsets = np.column_stack(
            [rolling * self._twist, rolling * self._sway, vigour * self._base + spasms * self._curl]
        )
        angles = context.layout.rest_angles + offsets
        for arm in context.layout.arms:  # the rest pose holds them straight out
            angles[arm.joints[0]] = context.start_angles[arm.joints[0]] + offsets[arm.joints[0]]
        if self._spot and (solver := self._spot.arm):
            angles[solver.limb.joints] = self._spot.arm_angles(seen, solver)
        joints = list(range(len(angles)))
        command = command.driving(
            joints, context.limited(angles), self._strengths * (0.4 + 0.6 * vigour), share, 5.0
        )
        return command.lasting(duration + 0.4 * context.pace - time), state
