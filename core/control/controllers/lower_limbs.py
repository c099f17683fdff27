"""A helping force that unbends an elbow or a knee whose forearm or shin would stay standing in the air."""

from dataclasses import dataclass

from ...math.transforms import moved, smoothstep
from ...math.vectors import unit
from ...model.ragdoll import Preset
from ..fall_context import FallContext
from ..signals import TICK, Command, Controller, Observation

STEEP = 0.45  # the sine of the slope above which a limb counts as raised
STRENGTH = 0.9
PATIENCE = 1.5  # s
LYING = 0.17  # the chest's height, as a share of the character's size


def create(context: FallContext) -> list[Controller]:
    ragdoll = context.ragdoll
    is_wanted = (
        ragdoll.preset is not Preset.LIMP and ragdoll.tone * ragdoll.straighten and context.layout.is_humanoid
    )
    return [LowerLimbs(context)] if is_wanted else []


@dataclass(frozen=True)
class LowerLimbsState:
    tried: float = 0.0  # s


class LowerLimbs:
    order = 25
    initial = LowerLimbsState()

    def __init__(self, context: FallContext) -> None:
        self._context = context
        self._limbs = [limb for limb in context.layout.limbs if limb.has_hinge]

    def update(
        self, seen: Observation, state: LowerLimbsState, command: Command
    ) -> tuple[Command, LowerLimbsState]:
        context = self._context
        if state.tried > PATIENCE * context.pace or seen.height(context.layout.chest) > LYING:
            return command, state
        pulled = False
        for limb in self._limbs:
            row = limb.joints[1]
            hinge = moved(seen.poses[limb.bodies[1]], context.articulation.joints[row].in_child[:3, 3])
            share = float(smoothstep((unit(limb.tip_position(seen.poses) - hinge)[2] - STEEP + 0.15) / 0.3))
            if share and seen.angles[row, 2] > 0.25 and seen.gravity.any() and not seen.is_held_up:
                strength = STRENGTH * min(context.tones[row], 1) * context.ragdoll.straighten
                strength *= 1.5 * context.weights[row] / context.loads[row]
                command = command.driving([row], seen.angles[[row]] * (1, 0, 0), strength, share, 3.5)
                pulled |= share > 0.5
        is_last = pulled and command.remaining < 0.2  # it alone keeps the body from resting
        return command.lasting(0.1) if pulled else command, LowerLimbsState(state.tried + TICK * is_last)
