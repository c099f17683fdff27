"""The trunk curls, a free hand goes to the wound, and the head looks at it."""

import math

import numpy as np

from ...dynamics.layout import FORWARD, LEFT
from ...math.transforms import inverted, moved, smoothstep
from ...math.vectors import UP, Array, length
from ...posing.ik import LimbSolver
from ..fall_context import FallContext
from ..signals import Command, Controller, Observation, Stateless

START = 0.1  # s after the hit
REACH_TIME = 0.2
HOLD = 0.9  # s after the legs give way
LOOK_TIME = 0.8
CURL = 42  # degrees, over the whole spine
LADEN = 1.5  # a hand that is this many times as large as the other holds something


def create(context: FallContext) -> list[Controller]:
    is_wanted = context.behavior.clutch.enabled and context.layout.is_humanoid
    return [ClutchController(context)] if is_wanted else []


class WoundedSpot:
    """The place that a hand presses on, and the arm that reaches it best."""

    def __init__(self, context: FallContext) -> None:
        self._context, layout, poses = context, context.layout, context.release.state.poses
        wound = context.release.wound
        self._body = body = wound.body if wound else layout.chest
        limb, turn, centre = layout.limb_of(body), layout.orientation(poses, body), poses[body, :3, 3]
        if limb in layout.legs and limb:
            self._body = body = limb.bodies[0]  # nobody reaches a shin while standing
            turn, centre = layout.orientation(poses, body), poses[body, :3, 3]
        position = context.wound_position(poses) if wound and wound.body == body else None
        # A wound in the back cannot be reached, so the hand goes to the front at the same height.
        points = (moved(poses[body], context.articulation.bodies[body].points) - centre) @ turn
        spot = (
            np.zeros(3)
            if position is None
            else np.clip((position - centre) @ turn, *(0.7 * np.array([points.min(0), points.max(0)])))
        )
        spot[1] = points[:, 1].min() - 0.015 * context.size
        self._spot = moved(inverted(poses[body]), centre + turn @ spot)
        self.aside = float(
            (centre + turn @ spot - poses[layout.chest, :3, 3])
            @ layout.orientation(poses, layout.chest)[:, 0]
        )
        arms = [arm for arm in context.hinged_arms if arm.limb is not limb]
        self.arm = min(arms, key=self._awkwardness, default=None)

    def _awkwardness(self, arm: LimbSolver) -> tuple[bool, float]:
        context = self._context
        sizes = [context.articulation.radii[each.limb.bodies[-1]] for each in context.hinged_arms]
        is_laden = context.articulation.radii[arm.limb.bodies[-1]] > LADEN * min(sizes)
        return bool(is_laden), -arm.limb.side * (self.aside - 0.02 * context.size * context.weak_side)

    def arm_angles(self, seen: Observation, arm: LimbSolver) -> Array:
        """The wrist stops short of the wound, so that the palm lies on it."""
        context, limb = self._context, arm.limb
        chest, base = seen.orientation(context.layout.chest), seen.poses[limb.base]
        target = moved(seen.poses[self._body], self._spot) + chest @ LEFT * limb.side * 0.045 * context.size
        # A hand that is behind the wound goes round the side of the body, and not through it.
        front = seen.orientation(self._body)
        behind = float((target - limb.tip_position(seen.poses)) @ front @ FORWARD) / context.size
        detour = float(smoothstep((behind - 0.03) / 0.06)) * context.size
        target += front @ (0.1 * limb.side * LEFT + 0.05 * FORWARD) * detour
        reach = target - arm.root_position(base)
        target -= reach * max(1 - 0.95 * limb.length / float(length(reach)), 0.0)
        angles = arm.solve(base, target, chest @ (LEFT * limb.side - 0.6 * UP + 0.15 * FORWARD))
        return context.limited(angles, limb.joints)


class ClutchController:
    order = 40
    initial = Stateless()

    def __init__(self, context: FallContext) -> None:
        self._context, self._spot = context, WoundedSpot(context)

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        context, layout = self._context, self._context.layout
        time = seen.age / context.pace
        end = command.collapse / context.pace + HOLD
        if not command.collapse and context.behavior.dying_time is not None:
            end = context.behavior.dying_time / context.pace
        share = float(smoothstep((time - START) / REACH_TIME) * (1 - smoothstep((time - end + 0.3) / 0.6)))
        command = command.lasting((end + 0.3 - time) * context.pace)
        if not share:
            return command, state
        if joints := layout.spine:
            curl = CURL * context.behavior.clutch.curl * (1 - 0.3 * float(smoothstep((time - 0.6) / 1.5)))
            angles = context.flexed(context.start_angles[joints], curl / len(joints), joints)
            standing = float(smoothstep(seen.height(layout.chest) * 6 - 1))
            command = command.driving(
                joints, angles, 3.0 * context.tones[joints], 0.85 * share * standing, 8.0
            )
        if joints := layout.neck:
            looking = share * (1 - float(smoothstep((time - LOOK_TIME) / 0.35)))
            twist = math.atan2(self._spot.aside, 0.12 * context.size)
            angles = layout.rest_angles[joints] + np.array([0.7 * twist, 0, 0.65]) / len(joints)
            command = command.driving(
                joints, context.limited(angles, joints), 3.0 * context.tones[joints], looking, 9.0
            )
        if arm := self._spot.arm:
            joints = arm.limb.joints
            command = command.driving(
                joints, self._spot.arm_angles(seen, arm), 5.0 * context.tones[joints], share
            )
        return command, state
