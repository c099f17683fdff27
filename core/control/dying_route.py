"""Decides how many steps a dying character takes, where they lead, and which way it then falls."""

import math

import numpy as np

from ..dynamics.job import Steering
from ..dynamics.layout import FORWARD, LEFT
from ..math.vectors import LEVEL, UP, Array, length, unit
from ..posing import route as routes
from ..posing.route import Route
from .fall_context import FallContext

THROWN = 3.2  # m/s: a hit that adds more than this takes the character off its feet
UNSTEADY = 0.9  # m/s: a character who takes no steps cannot stay up above this
DESCENT = 0.6  # s from the legs giving way until the body is on the ground
CLUTCHING_TIME = 0.9  # s
USUAL_STEP = 0.45  # of a leg's length
LONGEST_STEP = 0.8
TURN_PER_STEP = math.radians(60)
ABOUT_TURN = math.radians(135)  # beyond this it turns whichever way the hit spins it


def dying_route(context: FallContext, velocity: Array) -> Route | None:
    """None where it falls at once. `velocity` includes the hit."""
    behavior, release, chance = context.behavior, context.release, context.chance("route")
    pace, facing = routes.gait_pace(context.layout), context.layout.orientation(release.state.poses, 0)
    forward, left = unit(facing @ FORWARD * LEVEL), unit(facing @ LEFT * LEVEL)
    push = release.push.impulse / context.mass / pace if release.push else np.zeros(3)
    vigour = min(context.ragdoll.tone, 1) * context.ragdoll.balance
    speed = float(length(velocity * LEVEL))
    if not vigour or length(push) > THROWN or abs(velocity[2]) > 2 * pace:
        return None
    if release.survives and not release.steering:
        return None
    drift = forward * chance.uniform(0.1, 0.3) + left * chance.uniform(-0.2, 0.2)
    heading = unit(velocity * LEVEL / pace + 0.6 * unit(push * LEVEL) + drift * (0.3 if push.any() else 1))
    steps = math.ceil(behavior.stagger.steps * vigour) if behavior.stagger.enabled else 0
    if release.steering and steps:
        return _steered_route(context, release.steering, heading, speed, steps)
    steps = min(steps, 1) if length(push) > 0.75 * THROWN else steps
    leg = context.wounded_limb if context.wounded_limb in context.layout.legs else None
    steps = min(steps, 2 if speed > pace else 1) if leg else steps
    duration = (
        routes.stepping_time(steps, pace, speed)
        if steps
        else CLUTCHING_TIME * pace * behavior.clutch.enabled * vigour
    )
    if behavior.dying_time is not None:
        duration = (behavior.dying_time - DESCENT * pace) * vigour
        while steps and routes.stepping_time(steps, pace, speed) > 1.2 * duration:
            steps -= 1
    if duration < 0.2 * pace or (not steps and speed > UNSTEADY * pace):
        return None
    fall = unit(heading + np.cross(UP, heading) * chance.uniform(-0.35, 0.35))
    if leg:
        fall = unit(0.6 * heading + left * leg.side)
    elif not steps and behavior.clutch.enabled and length(push) < 0.5:
        fall = unit(forward + left * context.weak_side * chance.uniform(0.3, 0.9))  # it doubles over
    distance = routes.stagger_distance(speed, routes.stepping_time(steps, pace, speed), pace)
    travel = (
        unit(2 * heading + fall) * distance * chance.uniform(0.85, 1.1) if steps else velocity * LEVEL * 0.1
    )
    return Route(
        travel=travel,
        heading=heading,
        fall=fall,
        steps=steps,
        duration=duration,
        turn=routes.turn_for(forward, heading, chance) * min(steps / 3, 1),
        sink=chance.uniform(0.13, 0.19) * (1.5 if leg else 1),
        lean=np.cross(UP, fall) * (0.2 if fall @ forward < 0 else 0.35),
        fall_speed=0.55 * pace,
        first_side=-leg.side if leg else 0,
    )


def _steered_route(
    context: FallContext, steering: Steering, heading: Array, speed: float, most: int
) -> Route:
    """As few steps as the distance and the turn need. They end short of a mark that is too far."""
    layout, release, chance = context.layout, context.release, context.chance("route")
    leg, pace, poses = routes.leg_length(layout), routes.gait_pace(layout), release.state.poses
    fall, distance = unit(steering.fall), float(length(steering.travel))
    turn = routes.turn_between(unit(layout.orientation(poses, 0) @ FORWARD * LEVEL), -steering.face * fall)
    if abs(turn) > ABOUT_TURN and (push := release.push):
        point = poses[push.body, :3, 3] if push.position is None else push.position
        lever = float(np.cross(point - context.articulation.centre(poses), unit(push.impulse))[2])
        if lever * np.sign(turn) < -0.1 * leg:
            turn -= math.copysign(math.tau, turn)
    steps = min(max(math.ceil(distance / (USUAL_STEP * leg)), math.ceil(abs(turn) / TURN_PER_STEP), 2), most)
    duration = routes.stepping_time(steps, pace, speed) * chance.uniform(1.0, 1.12)
    if context.behavior.dying_time is not None:
        duration = max(context.behavior.dying_time - DESCENT * pace, 0.85 * duration)
    longest = steps * LONGEST_STEP * leg + max(speed - pace, 0.0) * routes.SLOWING * pace
    travel = unit(steering.travel) * min(distance, longest)
    return Route(
        travel=travel,
        heading=unit(heading + 0.8 * unit(travel)),
        fall=fall,
        steps=steps,
        duration=duration,
        turn=float(np.clip(turn, -1.5 * steps * TURN_PER_STEP, 1.5 * steps * TURN_PER_STEP)),
        sink=chance.uniform(0.13, 0.19),
        lean=np.cross(UP, fall) * (0.2 if steering.face > 0 else 0.35),
        fall_speed=0.55 * pace,
    )
