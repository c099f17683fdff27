"""As the body goes down, its muscles take it into a pose that the artist has chosen, and then let go."""

from ...dynamics.job import MuscleTarget
from ...math.transforms import smoothstep
from ..fall_context import FallContext
from ..signals import Command, Controller, Observation, Stateless

STRENGTH = 2.0
GAIN = 4.5  # 1/s
START = 0.35  # s after the legs give way, so that they do not kick the body off the ground
RISE_TIME = 0.7  # s
RELAXING_TIME = 0.5  # s


def create(context: FallContext) -> list[Controller]:
    target = context.release.target
    return [EndPose(context, target)] if target and target.is_pose else []


class EndPose:
    order = 90
    initial = Stateless()

    def __init__(self, context: FallContext, target: MuscleTarget) -> None:
        self._context, self._duration = context, target.duration
        self._angles = context.articulation.angles(target.poses[-1])

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        context, time = self._context, seen.age - command.collapse
        left = self._duration + RELAXING_TIME * context.pace - time
        share = smoothstep((time / context.pace - START) / RISE_TIME)
        share *= smoothstep(left / (RELAXING_TIME * context.pace))
        joints = range(len(self._angles))
        command = command.driving(joints, self._angles, STRENGTH * context.tones, float(share), GAIN)
        return command.lasting(left + 0.35 * context.pace), state
