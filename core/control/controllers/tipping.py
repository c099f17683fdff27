"""Helping forces on the chest, which steady a body that sinks to its knees or tip over a propped-up one.

A living body that goes limp is never quite in balance. A simulated one can end up sitting, above all a toy
with a wide seat or an animal on four legs. So while it is still high and has stopped sinking, it is rolled
gently to one side. Neither force acts on a body that the set holds up.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...math.vectors import length
from ..fall_context import EARTH_GRAVITY, FallContext
from ..presets import STYLES
from ..signals import TICK, Command, Controller, Observation

ROLL_SPEED = 2.0  # rad/s
STRENGTH = 0.3  # of the body's weight, at the height of its head
RAMP = 0.25  # s
PATIENCE = 1.5  # s of trying, after which the body is left as it is
SINKING = 0.35  # of the head's first height, per second
HIGH = 0.62  # of the head's first height
HIGH_IF_UPRIGHT = 0.45
UPRIGHT = np.cos(np.radians(45))
STEADY_GAIN = 6.0  # 1/s
STOOP = 0.9  # rad forwards by the end of the steadying


def create(context: FallContext) -> list[Controller]:
    poses, head = context.release.state.poses, context.layout.head
    height = poses[head, 2, 3] - context.articulation.lowest(poses)
    is_lying = height < 0.4 * length(poses[:, :3, 3] - poses[head, :3, 3]).max()
    is_wanted = STYLES[context.ragdoll.preset].helps and context.ragdoll.tone
    return [Tipping(context, float(height))] if is_wanted and not is_lying else []


@dataclass(frozen=True)
class TippingState:
    tried: float = 0.0  # s
    way: float = 0.0  # 1 or -1, once it is chosen


class Tipping:
    order = 30
    initial = TippingState()

    def __init__(self, context: FallContext, height: float) -> None:
        self._context, self._height = context, height
        ragdoll, style = context.ragdoll, STYLES[context.ragdoll.preset]
        fade = style.fade * context.pace if ragdoll.fade is None else ragdoll.fade
        self._steady, self._start = style.steady * fade, max(style.steady + 0.15, 0.4) * fade
        self._torque = STRENGTH * EARTH_GRAVITY * context.mass * height * min(ragdoll.tone, 1)

    def update(
        self, seen: Observation, state: TippingState, command: Command
    ) -> tuple[Command, TippingState]:
        context, time = self._context, seen.age - command.collapse
        if time < 0 or not seen.gravity.any():
            return command, state
        left, back, up = seen.orientation(context.layout.chest)[2]
        if time < self._steady and not seen.is_held_up:
            torque, stoop = self._torque * context.ragdoll.balance, STOOP * (time / self._steady) ** 2
            roll, pitch = (-STEADY_GAIN * left, torque), (STEADY_GAIN * (stoop - back), torque)
            return replace(command, roll=roll, pitch=pitch), state
        if time < self._start or state.tried > PATIENCE * context.pace or not self._is_stuck(seen, up):
            return command, state
        way = state.way or (float(np.sign(left)) if abs(left) > 0.05 else -context.weak_side)
        torque = self._torque * context.ragdoll.tipping * min((state.tried + TICK) / RAMP, 1.0)
        command = replace(command, roll=(way * ROLL_SPEED / context.pace, torque))
        return command, TippingState(state.tried + TICK, way)

    def _is_stuck(self, seen: Observation, uprightness: float) -> bool:
        head = self._context.layout.head
        height = (seen.poses[head, 2, 3] - seen.lowest) / self._height
        sinking = abs(seen.state.linear[head, 2]) * self._context.pace / self._height
        is_high = height > (HIGH_IF_UPRIGHT if uprightness > UPRIGHT else HIGH)
        return bool(is_high and sinking < SINKING and not seen.is_held_up)
