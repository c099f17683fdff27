"""Brings a fallen body to rest.

Bullet leaves a jointed body creeping and trembling for ever. So while one moves slowly and its muscles have
let go, its joint friction and its damping rise. They only ever take energy away.
"""

from dataclasses import replace

import numpy as np

from ..math.transforms import smoothstep
from .fall_context import FallContext
from .signals import NEVER, TICK, Command, FallState, Observation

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
SWINGING_TIME = 3.5  # s for which a hanging body swings after its holder has stopped
SLIDING_TIME = 0.5  # s, for a body that the set supports
LEAST_DAMPING = 0.4  # 1/s
MOST_DAMPING = 3.5
HELD_VISCOSITY = 0.1  # of the joints, or the limbs of a body that is jolted along would whip about


class Settling:
    @staticmethod
    def applies(context: FallContext) -> bool:
        return True

    def __init__(self, context: FallContext) -> None:
        self._context = context

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        if not seen.gravity.any():  # nothing tells drifting from lying
            return command, state
        context, height = self._context, float(seen.centre[2])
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
        recent += (height - recent) * TICK / LAG
        return command, replace(state, calm=calm, grounded_for=grounded_for, recent_height=recent)


def held_command(seen: Observation, command: Command, still_for: float) -> Command:
    """Settles a body that is held. `still_for` is the seconds since its holder last moved.

    The usual settling would stiffen a body that is dragged slowly, and would stop a hanging one in mid-swing.
    """
    context = seen.context
    is_lying = still_for > 0 and seen.contacts.touch(context.layout.trunk)
    waited = still_for / context.pace / (SLIDING_TIME if is_lying else SWINGING_TIME)
    calm = min(command.calm, float(smoothstep(2 * (waited - 1))))
    kept = (calm / command.calm) ** 2 if command.calm else 0.0
    swing_damping = LEAST_DAMPING + (MOST_DAMPING - LEAST_DAMPING) * min(waited, 1.0) ** 2
    return replace(
        command,
        friction=command.friction - command.calm**2 + calm**2,
        viscosity=np.maximum(command.viscosity, HELD_VISCOSITY),
        damping=max(command.damping * kept, swing_damping),
        spin_damping=max(command.spin_damping * kept, 2 * swing_damping),
        calm=calm,
    )
