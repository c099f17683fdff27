"""The legs of a character who acts: they give way under it, and take some of the fall as they do.

Going backwards it sits down and rolls on to its back. Going forwards it drops on to its knees.
"""

from dataclasses import dataclass

import numpy as np

from ...math.transforms import smoothstep
from ...math.vectors import LEVEL, unit
from ...model.ragdoll import Preset
from ..fall_context import FallContext
from ..signals import NEVER, Command, Controller, Observation

# Degrees of flexion at the hip, the knee and the ankle, and then over the whole spine.
SITTING = np.array([100.0, 120.0, 15.0, 55.0])
KNEELING = np.array([35.0, 85.0, 15.0, 12.0])
STRENGTHS = np.array([1.6, 1.1, 0.15])
LONGEST = 1.4  # s


def create(context: FallContext) -> list[Controller]:
    behavior, layout = context.behavior, context.layout
    acts = behavior.stagger.enabled or behavior.clutch.enabled or behavior.brace.enabled
    stands = layout.is_humanoid and layout.orientation(context.release.state.poses, 0)[2, 2] > 0.6
    return [Crumple(context)] if acts and stands and context.ragdoll.preset is Preset.NATURAL else []


@dataclass(frozen=True)
class CrumpleState:
    backwards: float = NEVER  # from 0 to 1, once the legs have given way


class Crumple:
    order = 17
    initial = CrumpleState()

    def __init__(self, context: FallContext) -> None:
        self._context = context

    def update(
        self, seen: Observation, state: CrumpleState, command: Command
    ) -> tuple[Command, CrumpleState]:
        context, layout = self._context, self._context.layout
        time = (seen.age - command.collapse) / context.pace
        if command.guides or time > LONGEST:
            return command, state
        if state.backwards == NEVER:
            going = np.average(seen.state.linear, axis=0, weights=context.articulation.masses) * LEVEL
            back = unit(seen.orientation(0)[:, 1] * LEVEL)
            state = CrumpleState(float(smoothstep(going @ back / (0.8 * context.pace) + 0.4)))
        height = seen.height(layout.chest)
        share = float(smoothstep((height - 0.13) / 0.2) * (1 - smoothstep((time - LONGEST + 0.5) / 0.5)))
        if not share or seen.is_held_up or not len(seen.contacts.bodies):
            return command, state
        *bends, curl = KNEELING + state.backwards * (SITTING - KNEELING)
        # Once the hips are down, the feet slide out from under the body.
        seated = 1 - float(smoothstep((seen.height(0) - 0.1) / 0.12))
        for leg in layout.legs:
            joints, is_weak = leg.joints[:3], leg.side == context.weak_side
            degrees = np.array(bends) * (1.0, 1 - (0.35 if is_weak else 0.7) * seated, 1.0)
            degrees[0] *= 1 - 0.35 * seated
            angles = context.flexed(layout.rest_angles[joints], degrees[: len(joints)], joints)
            strengths = STRENGTHS[: len(joints)] * context.tones[joints]
            command = command.driving(joints, angles, strengths, share, 4.5 if is_weak else 3.0)
        if joints := layout.spine:
            angles = context.flexed(layout.rest_angles[joints], curl / len(joints), joints)
            command = command.driving(
                joints, angles, 2.5 * context.tones[joints], share * state.backwards, 7.0
            )
        return command, state
