"""The legs of a dying spider or insect: they draw in one after another, and stiffen there."""

from dataclasses import replace

import numpy as np

from ...math.transforms import smoothstep
from ..fall_context import FallContext
from ..signals import Command, Controller, Observation, Stateless
from .keel_over import GIVING_WAY

CURL = np.array([35.0, 110.0, 75.0])  # degrees of flexion at the hip, the knee and the ankle
CURLING = 0.6  # s for each leg
LATEST = 0.25  # s by which a leg may start after the first
LASTS = 1.5  # s
STIFFENING = 0.4  # s
FRICTION = 1.5


def create(context: FallContext) -> list[Controller]:
    is_wanted = context.ragdoll.preset in GIVING_WAY and context.ragdoll.tone and not context.release.survives
    return [CurlLegs(context)] if context.layout.sprawls and is_wanted else []


class CurlLegs:
    order = 35
    initial = Stateless()

    def __init__(self, context: FallContext) -> None:
        self._context, chance = context, context.chance("curl")
        legs = [leg.joints[:3] for leg in context.layout.legs]
        self._joints = joints = [joint for leg in legs for joint in leg]
        bends = np.concatenate([CURL[: len(leg)] for leg in legs]) * context.jitter("curl bend", 0.3)[joints]
        self._curled = context.flexed(context.layout.rest_angles[joints], bends, joints)
        self._delays = np.concatenate([np.full(len(leg), chance.uniform(0, LATEST)) for leg in legs])

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        context, joints = self._context, self._joints
        time = (seen.age - command.collapse) / context.pace
        if time < 0 or command.guides:
            return command, state
        start, tones = context.start_angles[joints], context.tones[joints]
        angles = start + smoothstep((time - self._delays) / CURLING + 0.25)[:, None] * (self._curled - start)
        stiff = float(smoothstep((time - LASTS) / STIFFENING + 1))
        friction = command.friction.copy()
        friction[joints] += FRICTION * stiff * np.minimum(tones, 1)
        # A spider lies low already, so nothing needs to tip it over.
        command = replace(command, friction=friction, roll=(0.0, 0.0)).lasting((LASTS - time) * context.pace)
        return command.driving(joints, angles, (1 - stiff) * tones, 1.0, 5.0), state
