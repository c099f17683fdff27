"""Brings a fallen body to rest.

Bullet leaves a jointed body creeping and trembling for ever. So while one moves slowly and its muscles have
let go, its joint friction and its damping rise. They only ever take energy away.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..fall_context import FallContext
from ..signals import NEVER, TICK, Command, Controller, Observation

SLOW = 0.4  # m/s, averaged over the body's mass
FAST = 0.8
CALMING_TIME = 0.45  # s
ROUSING_TIME = 0.1
DESCENT = 0.3  # m/s: a body that is in the air, or tumbling down a slope, is not hurried
LAG = 0.3  # s
PATIENCE = 0.5  # s
LANDED = 0.35  # s before the last muscle lets go
CALM_DAMPING = 9.0  # 1/s
ROLLING_DAMPING = 6.0  # flesh does not roll about on the spot as a hull does


def create(context: FallContext) -> list[Controller]:
    return [Settling()]


@dataclass(frozen=True)
class SettlingState:
    calm: float = 0.0
    grounded_for: float = 0.0  # s
    recent_height: float = NEVER  # of the centre of mass, lagging behind it


class Settling:
    order = 100
    initial = SettlingState()

    def update(
        self, seen: Observation, state: SettlingState, command: Command
    ) -> tuple[Command, SettlingState]:
        if not seen.gravity.any():  # nothing tells drifting from lying
            return command, state
        context, height = seen.context, float(seen.centre[2])
        recent = height if state.recent_height == NEVER else state.recent_height
        is_level = abs(height - recent) < DESCENT * LAG and command.remaining < LANDED * context.pace
        grounded_for = state.grounded_for + TICK if is_level else 0.0
        patience = grounded_for / PATIENCE
        mean = float(np.average(seen.speeds, weights=context.articulation.masses)) / (1 + min(patience, 2))
        calm = 0.0 if seen.jolt or command.roll[1] else state.calm
        if mean > FAST or command.remaining > 0:
            calm = max(calm - TICK / ROUSING_TIME, 0.0)
        elif mean < SLOW:
            # An arm that is still on its way down must not be caught in the air.
            hurry = 1.0 if seen.speeds.max() < FAST * (1 + patience) else 0.3
            calm = min(calm + hurry * TICK / CALMING_TIME, 1.0)
        # A body with a huge round head would roll on, so the damping grows further, unless it is dragged.
        rolling = min(patience, 1.0)
        if patience > 1 and not seen.touches_others():
            rolling += 3 * min(patience - 1, 1.0)
        command = replace(
            command,
            friction=command.friction + calm**2,
            damping=CALM_DAMPING * calm**2,
            spin_damping=ROLLING_DAMPING * rolling,
            calm=calm,
        )
        grounded_for *= not seen.jolt
        return command, SettlingState(calm, grounded_for, recent + (height - recent) * TICK / LAG)
