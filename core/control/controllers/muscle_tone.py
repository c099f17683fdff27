"""The preset's muscles: they hold the pose at death, bend it a little, and fade out."""

from dataclasses import replace

import numpy as np

from ...anatomy import JointKind
from ...math.transforms import smoothstep
from ...model.ragdoll import Preset
from ..fall_context import FallContext
from ..presets import STYLES
from ..signals import GAIN, Command, Controller, Observation, Stateless

FRICTION = 0.04  # left in a limp joint
VISCOSITY = 0.025
DROP_FADE = 0.3  # s, after a hit to the head
SHORTEST = 1.35  # s before any body may come to rest, so that a balanced one has time to topple


def create(context: FallContext) -> list[Controller]:
    return [MuscleTone(context)]


class MuscleTone:
    order = 10
    initial = Stateless()

    def __init__(self, context: FallContext) -> None:
        self._context, self._style = context, STYLES[context.ragdoll.preset]
        tones = [self._style.tones.get(kind, self._style.other) for kind in context.kinds]
        later = np.ones(len(tones))
        for leg in context.layout.legs:
            later[leg.joints] += self._style.uneven * (-1 if leg.side == context.weak_side else 1)
        lasts = np.array([tone.lasts for tone in tones]) * context.release.fades[1:]
        self._lasts = later * lasts * context.jitter("fade", 0.15)
        self._strengths = np.array([tone.strength for tone in tones]) * context.tones
        is_hip = [kind is JointKind.HIP for kind in context.kinds]  # a hip that bent sooner would kick
        bends = (
            np.array([tone.bend for tone in tones])
            / np.where(is_hip, 1, later)
            * context.jitter("bend", 0.35)
        )
        self._bent = context.flexed(context.start_angles, bends)
        self._bend_times = self._style.bend_time * context.pace * later
        self._friction = FRICTION * context.jitter("friction", 0.4)
        stands = context.layout.is_humanoid and context.ragdoll.preset is not Preset.STIFF
        self._dropping = [joint for leg in context.layout.legs for joint in leg.joints if stands]

    def _fade(self, command: Command) -> float:
        context = self._context
        if context.drops_at_once:
            return DROP_FADE * context.pace
        if context.ragdoll.fade is not None:
            return context.ragdoll.fade
        # A character who stays on its feet has spent its dying time there.
        if context.behavior.dying_time is not None and not command.collapse:
            return context.behavior.dying_time
        return self._style.fade * context.pace

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        context, time = self._context, seen.age - command.collapse
        fades = np.maximum(self._fade(command) * self._lasts, 1e-3)
        bending = smoothstep((time + 0.1) / self._bend_times)[:, None]
        strengths = self._strengths * (1 - smoothstep((time / fades - 0.4) / 0.6))
        # Legs that kept their bend once the trunk is down would stay in the air.
        strengths[self._dropping] *= smoothstep((seen.height(context.layout.chest) - 0.15) / 0.25)
        command = replace(
            command,
            angles=context.start_angles + bending * (self._bent - context.start_angles),
            strengths=strengths,
            gains=np.full(len(fades), GAIN / min(context.pace, 1.0)),
            friction=self._friction,
            viscosity=np.full(len(fades), VISCOSITY),
        )
        longest = float(fades.max()) if self._strengths.any() else 0.0
        return command.lasting(max(longest + 0.35 * context.pace, SHORTEST * context.pace) - time), state
