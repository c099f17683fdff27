"""Brings a body that is held to rest, in place of the usual settling.

The usual settling would stiffen a body that is dragged slowly, and would stop a hanging one in mid-swing.
"""

from dataclasses import replace

from ..math.transforms import smoothstep
from .signals import Command, Observation

SWINGING_TIME = 3.5  # s for which a hanging body swings after its holder has stopped
SLIDING_TIME = 0.5  # s, for a body that the set supports
LEAST_DAMPING = 0.4  # 1/s
MOST_DAMPING = 3.5


def held_command(seen: Observation, command: Command, still_for: float) -> Command:
    """`still_for` is the seconds since the holder last moved."""
    context = seen.context
    is_lying = still_for > 0 and seen.contacts.touch(context.layout.trunk)
    waited = still_for / context.pace / (SLIDING_TIME if is_lying else SWINGING_TIME)
    calm = min(command.calm, float(smoothstep(2 * (waited - 1))))
    kept = (calm / command.calm) ** 2 if command.calm else 0.0
    swing_damping = LEAST_DAMPING + (MOST_DAMPING - LEAST_DAMPING) * min(waited, 1.0) ** 2
    return replace(
        command,
        friction=command.friction - command.calm**2 + calm**2,
        damping=max(command.damping * kept, swing_damping),
        spin_damping=max(command.spin_damping * kept, 2 * swing_damping),
        calm=calm,
    )
