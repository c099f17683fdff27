"""The muscles play an animation, so that a keyed death or a capture meets the set.

Muscles alone cannot keep a body on an animation's path, so a helping force of limited strength pulls each
body towards its place. The force ends for good once the set, a hit or a grab has taken the trunk off that
path. The muscles then play on, and fade.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...dynamics.job import MuscleTarget
from ...math.transforms import smoothstep
from ...math.vectors import Array, length
from ..fall_context import FallContext
from ..signals import NEVER, TICK, Command, Controller, Observation, Pull

STRENGTH = 4.0
STRAYING_STRENGTH = 1.2  # once it is off the path, where full strength would push it away from a wall
TRACKING_GAIN = 0.75 / TICK  # 1/s
OFF_PATH = 0.1  # of the character's size
BLOCKED = 0.025  # of its size, while the set holds the trunk
ASSIST_FADE = 0.15  # s
STRAYING_TIME = 0.7  # s for which the muscles last off the path
RELAXING_TIME = 0.5  # s after the animation's end


def create(context: FallContext) -> list[Controller]:
    target = context.release.target
    return [Follow(context, target)] if target and not target.is_pose else []


@dataclass(frozen=True)
class FollowState:
    strayed_at: float = NEVER


class Follow:
    order = 90
    initial = FollowState()

    def __init__(self, context: FallContext, target: MuscleTarget) -> None:
        self._context, self._target = context, target

    def update(self, seen: Observation, state: FollowState, command: Command) -> tuple[Command, FollowState]:
        context, target, age = self._context, self._target, seen.age
        if state.strayed_at == NEVER and not target.carried and self._has_strayed(seen):
            state = FollowState(age)
        astray = (age - state.strayed_at) / context.pace
        end = min(
            target.duration + RELAXING_TIME * context.pace, state.strayed_at + STRAYING_TIME * context.pace
        )
        share = float(smoothstep((end - age) / (RELAXING_TIME * context.pace)))
        command = command.lasting(end + 0.35 * context.pace - age)
        if not share:
            return command, state
        on_path = 1 - float(smoothstep(astray / ASSIST_FADE))
        strength = STRAYING_STRENGTH + on_path * (STRENGTH - STRAYING_STRENGTH)
        # A muscle lags behind its target by the inverse of its gain, so it aims that far ahead.
        angles = context.articulation.angles(target.at(age + 1 / TRACKING_GAIN))
        gain = TRACKING_GAIN * max(context.pace, 1.0)
        command = command.driving(range(len(angles)), angles, strength * context.tones, share, gain)
        following = target.at(age + TICK)
        assist = target.assist * on_path * share * self._vigour(age)
        pull = Pull(target.at(age)[:, :3, 3], following[:, :3, 3], assist * self._shares(age))
        return replace(
            command,
            roll=(0.0, 0.0),
            pitch=(0.0, 0.0),
            guides={body: following[body] for body in target.carried},
            pull=pull if assist else None,
        ), state

    def _vigour(self, age: float) -> float:
        """A body that cannot stand gets no help."""
        context = self._context
        return min(context.ragdoll.tone, 1.0) * min(context.support(age), 1.0)

    def _shares(self, age: float) -> Array:
        """Per body. A limp limb is not pulled either."""
        keys, tones = self._context.release.strengths, self._context.release.tones
        return np.minimum(tones * (np.append(1.0, keys.at(age)) if keys else 1.0), 1.0)

    def _has_strayed(self, seen: Observation) -> bool:
        trunk = self._context.layout.trunk
        gap = float(length((self._target.at(seen.age) - seen.poses)[trunk, :3, 3]).max()) / self._context.size
        return gap > OFF_PATH or (gap > BLOCKED and seen.is_held_up)
