"""The layer that braces. It needs to see each tick, so it is played through muscles.

The hands go out to the ground or to the obstacle ahead and give way, and the head is kept from hitting.
In a long flight the arms windmill and the legs pedal.
"""

import math
from dataclasses import replace

import numpy as np

from ..dynamics.layout import FORWARD, LEFT, Limb
from ..dynamics.terrain import WALKABLE
from ..math.transforms import smoothstep
from ..math.vectors import EARTH_GRAVITY, LEVEL, UP, Array, length, unit
from .fall_context import FallContext
from .signals import NEVER, TICK, Command, FallState, Observation

REACTION = 0.06  # s
LONGEST = 1.6  # s of bracing for a landing that does not come, as when the set holds the body up
GIVING_WAY = 0.45  # s from the hands landing until the arms are folded
LETTING_GO = 0.45  # s more until they are limp
LONG_FLIGHT = 0.4  # s still to fall
FLAILING = 11.0  # rad/s
ARM_STRENGTH = 2.5  # of what it takes to carry the body
NECK_STRENGTH = 10.0


class Bracing:
    @staticmethod
    def applies(context: FallContext) -> bool:
        return context.behavior.brace.enabled and context.layout.is_humanoid

    def __init__(self, context: FallContext) -> None:
        self._context = context
        self._hands = [body for arm in context.layout.arms for body in arm.bodies[1:]]
        strength = ARM_STRENGTH * context.behavior.brace.strength * context.tones
        self._carrying = np.maximum(strength * context.body_loads / context.loads, 2.0 * context.tones)
        chance = context.chance("brace")
        self._widths = {side: chance.uniform(0.15, 0.3) for side in (1, -1)}

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, age, pace = self._context, seen.age, self._context.pace
        if (
            command.is_acted
            or age > state.braced_at + (GIVING_WAY + LETTING_GO) * pace
            or not seen.gravity.any()
        ):
            return command, state
        state = self._follow(seen, state, command)
        if age < state.bracing_from:
            return command, state
        since = max(age - state.braced_at, 0.0) / pace
        share = float(smoothstep((age - state.bracing_from + TICK) / (0.12 * pace)))
        share *= 1 - float(smoothstep((since - GIVING_WAY) / LETTING_GO))
        way, given = self._way(seen), float(smoothstep(since / GIVING_WAY))
        for arm in context.hinged_arms:
            joints = arm.joints
            angles = self._reach(seen, arm, way, given, state.flailing)
            strengths = self._carrying[joints] * (1 - 0.85 * given)
            strengths[2:] = 1.0  # the wrist folds back flat
            command = command.driving(joints, angles, strengths, share)
        command = self._protect_head(
            seen, command, share * (1 - float(smoothstep(since / GIVING_WAY - 0.5))) ** 2
        )
        if state.flailing:
            command = self._pedal(seen, command, state.flailing)
        return command.lasting((GIVING_WAY + LETTING_GO - since) * pace), state

    def _follow(self, seen: Observation, state: FallState, command: Command) -> FallState:
        context, age, chest = self._context, seen.age, self._context.layout.chest
        began_at, landed_at = state.bracing_from, state.braced_at
        is_flying = not command.guides and self._seconds_to_ground(seen) > LONG_FLIGHT * context.pace
        is_flying = is_flying and not seen.touches_others()  # one who hangs or is carried does not flail
        if began_at == NEVER and age >= max(command.collapse - 0.1 * context.pace, REACTION * context.pace):
            is_falling = length(seen.state.linear[chest]) > 0.7 * context.pace
            began_at = age if is_falling or is_flying else NEVER
        if began_at != NEVER and landed_at == NEVER and not is_flying:
            is_low = seen.height(chest) < 0.4
            is_down = is_low and (seen.contacts.touch([chest]) or seen.contacts.touch(self._hands))
            if is_down or (age > began_at + LONGEST * context.pace and seen.speeds[chest] < context.pace):
                landed_at = age
        flailing = min(max(state.flailing + (1 if is_flying else -1) * TICK / 0.15, 0.0), 1.0)
        return replace(state, bracing_from=began_at, braced_at=landed_at, flailing=flailing)

    def _seconds_to_ground(self, seen: Observation) -> float:
        """0 where anything touches the set."""
        if len(seen.contacts.bodies):
            return 0.0
        velocity = seen.state.linear[0]
        ground = float(seen.terrain.under(seen.centre + 0.2 * velocity * LEVEL).heights)
        drop = max(seen.lowest - ground, 0.0)
        return float(velocity[2] + math.sqrt(velocity[2] ** 2 + 2 * EARTH_GRAVITY * drop)) / EARTH_GRAVITY

    def _way(self, seen: Observation) -> Array:
        """The direction from the shoulders to where the hands will meet the set."""
        context, chest = self._context, self._context.layout.chest
        place, velocity = seen.poses[chest, :3, 3], seen.state.linear[chest]
        onward = unit((place - seen.poses[0, :3, 3] + 0.3 * context.pace * velocity) * LEVEL)
        wall = seen.terrain.cast(place, onward, 0.5 * context.size)
        if wall and wall.normal[2] < WALKABLE and velocity @ onward > 0.2:
            return -wall.normal
        height = (place[2] - seen.lowest) / context.size
        return unit(onward * (0.45 + 0.8 * max(height - 0.3, 0.0)) - UP)

    def _reach(self, seen: Observation, limb: Limb, way: Array, given: float, flailing: float) -> Array:
        context = self._context
        chest = seen.orientation(context.layout.chest)
        # The arms cannot reach straight back, so in a backward fall they are flung out to the sides.
        backwards = float(smoothstep((way @ chest[:, 1] + 0.2) / 0.7))
        outward = chest @ LEFT * limb.side
        way = unit(
            way
            + outward * (self._widths[limb.side] + 0.8 * backwards + 0.5 * given)
            - chest[:, 2] * 0.5 * backwards
        )
        extension = 0.97 - 0.42 * given * (1 - backwards)
        if flailing:
            phase = FLAILING * seen.age / context.pace + limb.side * 1.2
            circling = outward + 0.8 * chest @ (FORWARD * math.cos(phase) + UP * (math.sin(phase) + 0.3))
            way = unit(way + flailing * (unit(circling) - way))
        pole = 0.8 * outward - chest @ (0.7 * UP + 0.3 * FORWARD)
        target = context.root(limb, seen.poses) + way * extension * limb.length
        return context.reaching(limb, seen.poses, target, pole)

    def _protect_head(self, seen: Observation, command: Command, share: float) -> Command:
        """The neck and the back bend away from the ground."""
        context, layout = self._context, self._context.layout
        left, back, _ = seen.orientation(layout.chest)[2]
        low = 1 - float(smoothstep(seen.height(layout.chest) * 4 - 1.6))
        for joints, strength, bend in (
            (layout.neck, NECK_STRENGTH, 0.7),
            (layout.spine, 2.5, 0.25 if back > 0 else 0.8),
        ):
            if joints:
                away = np.array([0.0, 0.6 * left, -back]) * bend / len(joints)
                angles = context.limited(layout.rest_angles[joints] + away, joints)
                command = command.driving(joints, angles, strength * context.tones[joints], share * low)
        return command

    def _pedal(self, seen: Observation, command: Command, share: float) -> Command:
        context = self._context
        for leg in context.layout.legs:
            joints, phase = leg.joints[:2], 0.7 * FLAILING * seen.age / context.pace + leg.side * math.pi / 2
            bends = np.array([35 + 35 * math.sin(phase), 55 + 40 * math.sin(phase + 1.2)])
            angles = context.flexed(context.layout.rest_angles[joints], bends, joints)
            command = command.driving(joints, angles, context.tones[joints], share, 9.0)
        return command
