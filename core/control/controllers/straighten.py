"""A helping force that eases a fallen body's legs and back out straight, where they would stay folded."""

import numpy as np

from ...anatomy import JointKind
from ...math.transforms import smoothstep
from ...math.vectors import length
from ..fall_context import LEG_JOINTS, FallContext
from ..presets import STYLES
from ..signals import Command, Controller, Observation, Stateless

TIMES = (-0.95, -0.65, -0.3, 0.0)  # s before the last muscle lets go: the pull grows, holds and fades out
EASE = np.radians(30)  # the pull lets go over this last stretch, so that it holds no limb in the air
PULLS = {  # the strength, and the degrees of flexion that it pulls towards
    JointKind.SPINE: (0.25, 0),
    JointKind.NECK: (0.3, 0),
    JointKind.HIP: (0.3, 20),
    JointKind.KNEE: (1.1, 25),
}


def create(context: FallContext) -> list[Controller]:
    ragdoll = context.ragdoll
    return [Straighten(context)] if STYLES[ragdoll.preset].helps and ragdoll.tone * ragdoll.straighten else []


class Straighten:
    order = 20
    initial = Stateless()

    def __init__(self, context: FallContext) -> None:
        self._context = context
        strengths, bends = np.array([PULLS.get(kind, (0, 0)) for kind in context.kinds], float).T
        for leg in context.layout.legs:
            bends[leg.joints] *= 2.0 if leg.side == context.weak_side else 0.5
        self._strengths = strengths * np.minimum(context.tones, 1) * context.ragdoll.straighten
        self._angles = context.flexed(context.layout.rest_angles, bends)
        self._in_legs = np.array([kind in LEG_JOINTS for kind in context.kinds])

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        share = float(np.interp(-command.remaining / self._context.pace, TIMES, (0, 1, 1, 0)))
        if not share or seen.is_held_up:
            return command, state
        folded = seen.angles - self._angles
        folded[:, 2] = np.where(self._in_legs, np.maximum(folded[:, 2], 0), folded[:, 2])
        return command.adding(
            self._angles, share * self._strengths * smoothstep(length(folded) / EASE)
        ), state
