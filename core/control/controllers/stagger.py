"""Keeps a dying humanoid on its feet for a while: it takes steps along the hit, or sinks where it stands.

The pelvis and the legs are carried along a plan of steps, which is a helping force. Everything above them is
moved by muscles. The legs are let go when the plan ends, or as soon as anything else takes hold of the body.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...dynamics.layout import FORWARD, LEFT
from ...math.transforms import smoothstep
from ...math.vectors import UP, length, unit
from ...model.ragdoll import Preset
from ...posing import route as routes
from ...posing.stepping import StepPlan, standing_level
from ..dying_route import dying_route
from ..fall_context import FallContext
from ..launch import launch
from ..signals import GAIN, NEVER, TICK, Command, Controller, Observation, Stateless

BREAKING_JOLT = 1.0  # m/s
STRAIN = 0.02  # of a leg's length by which the trunk is torn from the pelvis, as when a car runs into it


def create(context: FallContext) -> list[Controller]:
    plan = plan_steps(context)
    return [Legs(context, plan), UpperBody(context, plan)] if plan else []


def plan_steps(context: FallContext) -> StepPlan | None:
    """None where the character falls at once."""
    release, layout, articulation = context.release, context.layout, context.articulation
    terrain, poses = release.terrain, release.state.poses
    if terrain is None or not context.behavior.is_active or context.ragdoll.preset is Preset.BLOWN_BACK:
        return None
    level = standing_level(articulation, layout, poses, terrain)
    if level is None:
        return None
    velocity = np.average(launch(context).linear, axis=0, weights=articulation.masses)
    route = dying_route(context, velocity)
    if route is None:
        return None
    hips = routes.hips_position(articulation, layout, poses)
    route = routes.stopped_by_walls(
        route, hips, layout.orientation(poses, 0) @ FORWARD, routes.leg_length(layout), terrain
    )
    return StepPlan(articulation, layout, poses, velocity, terrain, level, route, context.chance("steps"))


@dataclass(frozen=True)
class LegsState:
    let_go_at: float = NEVER


class Legs:
    order = 0
    initial = LegsState()

    def __init__(self, context: FallContext, plan: StepPlan) -> None:
        self._context, self._plan = context, plan
        legs = context.layout.legs
        self._bodies = sorted(
            {0, *(leg.base for leg in legs), *(body for leg in legs for body in leg.bodies)}
        )

    def update(self, seen: Observation, state: LegsState, command: Command) -> tuple[Command, LegsState]:
        if state.let_go_at == NEVER and (seen.age >= self._plan.duration or self._is_overpowered(seen)):
            state = LegsState(seen.age)
        if state.let_go_at != NEVER:
            return replace(command, collapse=state.let_go_at), state
        poses = self._context.articulation.posed(
            *self._plan.pose(seen.age + TICK, self._context.start_angles)
        )
        guides = {body: poses[body] for body in self._bodies}
        return replace(command, guides=guides, collapse=self._plan.duration), state

    def _is_overpowered(self, seen: Observation) -> bool:
        context = self._context
        on_parents, on_children = context.articulation.joint_frames(seen.poses)
        strain = length((on_parents - on_children)[context.layout.spine, :3, 3]).max(initial=0)
        is_torn = seen.age > 0 and strain > STRAIN * routes.leg_length(context.layout)
        return bool(
            is_torn or seen.jolt > BREAKING_JOLT or seen.gravity[2] >= 0 or (seen.age > 0 and seen.is_held_up)
        )


class UpperBody:
    """The trunk goes loose at the hit, then firms up and hunches. The arms go out for balance."""

    order = 15
    initial = Stateless()

    def __init__(self, context: FallContext, plan: StepPlan) -> None:
        self._context, self._plan = context, plan
        chance = context.chance("arms")
        self._spreads = {side: chance.uniform(0.55, 1.1) for side in (1, -1)}

    def update(self, seen: Observation, state: Stateless, command: Command) -> tuple[Command, Stateless]:
        context, layout = self._context, self._context.layout
        time, since = seen.age / context.pace, (seen.age - command.collapse) / context.pace
        share = 1 - float(smoothstep((since - 0.15) / 0.5))
        if not share:
            return command, state
        firmness = 0.25 + 0.75 * float(smoothstep((time - 0.08) / 0.35))
        swing, hunch = self._plan.swing(seen.age), float(smoothstep((time - 0.1) / 0.5))
        for joints, strength, bend in ((layout.spine, 3.0, 26), (layout.neck, 2.5, 10)):
            if joints:
                angles = context.flexed(context.start_angles[joints], hunch * bend / len(joints), joints)
                angles[:, :2] += np.array([0.12, 0.1]) * swing / len(joints)
                command = command.driving(
                    joints, angles, strength * firmness * context.tones[joints], share, GAIN
                )
        chest = seen.orientation(layout.chest)
        backwards = float(chest[:, 1] @ self._plan.route.heading)
        for arm in context.hinged_arms if self._plan.route.steps else ():
            side, joints = arm.limb.side, arm.limb.joints
            spread = self._spreads[side] + 0.25 * side * swing + 0.5 * float(smoothstep(since / 0.3 + 1))
            way = unit(
                chest @ (LEFT * side * spread + FORWARD * (0.35 + 0.3 * backwards - 0.35 * side * swing))
                - 0.75 * UP
            )
            base = seen.poses[arm.limb.base]
            target = arm.root_position(base) + way * 0.88 * arm.limb.length
            angles = context.limited(
                arm.solve(base, target, chest @ (LEFT * side * 0.5 - FORWARD - 0.4 * UP)), joints
            )
            command = command.driving(joints, angles, 2.6 * firmness * context.tones[joints], share, GAIN)
        return command, state
