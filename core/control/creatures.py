"""The legs of a dying animal. Only the muscles of its own joints move them."""

from dataclasses import replace

import numpy as np

from ..dynamics.layout import FORWARD, Limb
from ..math.transforms import from_angles, rotation, smoothstep, to_angles
from ..math.vectors import Array
from ..model.ragdoll import Preset
from .fall_context import FallContext
from .signals import NEVER, Command, FallState, Observation

GIVING_WAY = (Preset.NATURAL, Preset.BUCKLE, Preset.BLOWN_BACK)
PATIENCE = 1.6  # s of pushing, after which the legs slide out and leave it on its belly
ON_ITS_SIDE = np.radians(70)
ON_ITS_NOSE = 0.6  # the sine of the pitch at which more pushing would only hold the rump in the air
RELAXING = 1.0  # s
HOLDING = 1.4  # s for which the back and the neck resist, since a head on the ground would prop the body up
PUSH, FOLD, HOLD = 2.5, 2.0, 3.0  # the strengths of the legs that push, those that give way, and the back
LEAD = np.radians(30)  # by which the legs that push try to turn the trunk further than it has rolled
STRETCH = np.radians(35)  # by which their knees straighten
TUCK = np.radians(35)  # by which the legs that give way swing in under the belly
# A leg that gives way lifts its foot, and then trails: folded under the body, it would be a pillar.
TIMES = (0.1, 0.35, 0.7)  # s
TRAILS = np.radians([-35, 75, 75])  # of the thigh, in the direction that the knee bends
KNEES = np.radians([120, 100, 20])
BUCKLING = 0.65  # s for which a four-legged body goes down at the front, before it keels over
BUCKLED = np.radians([-25, 125])  # the trail and the knee of a front leg then
STAND = 5.0  # the strength of the hind legs then
LAG = 0.12  # s by which the second front leg follows the first
SLACK_TRAIL = np.radians(35)
SLACK_KNEE = np.radians(40)

CURL = np.array([35.0, 110.0, 75.0])  # degrees of flexion at the hip, the knee and the ankle
CURLING = 0.6  # s for each leg
LATEST = 0.25  # s by which a leg may start after the first
LASTS = 1.5  # s
STIFFENING = 0.4  # s
FRICTION = 1.5


def _gives_way(context: FallContext) -> bool:
    return (
        context.ragdoll.preset in GIVING_WAY and bool(context.ragdoll.tone) and not context.release.survives
    )


class KeelOver:
    """The front legs buckle. Then one side gives way while the other pushes it on to its flank."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        layout = context.layout
        has_legs = len({leg.side for leg in layout.legs if leg.has_hinge}) == 2
        stands = layout.orientation(context.release.state.poses, 0)[2, 2] > 0.5
        return has_legs and not layout.is_humanoid and not layout.sprawls and stands and _gives_way(context)

    def __init__(self, context: FallContext) -> None:
        self._context, layout = context, context.layout
        self._legs = [leg for leg in layout.legs if leg.has_hinge]
        hind = max(float(layout.rest[leg.bodies[0], 1, 3]) for leg in self._legs)
        self._front = [leg for leg in self._legs if layout.rest[leg.bodies[0], 1, 3] < hind - leg.length / 2]
        self._frames = context.articulation.joint_frames(layout.rest)[0][:, :3, :3]  # in standing axes

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context = self._context
        time = (seen.age - command.collapse) / context.pace
        if time < 0 or command.guides or not seen.gravity.any():
            return command, state
        side = state.keel_side or self._falling_side(seen)
        left, back, up = seen.orientation(0)[2]
        roll = float(np.arctan2(-side * left, up))
        is_down = abs(roll) > ON_ITS_SIDE or back > ON_ITS_NOSE
        time -= BUCKLING * bool(self._front)
        if state.keeled_at == NEVER and not is_down and time < PATIENCE and not seen.is_held_up:
            toppled = self._topple(command, side, max(roll, 0.0), max(time, 0.0))
            command, down_at = toppled if time >= 0 else self._buckle(command, side, time + BUCKLING), NEVER
        else:
            down_at = min(state.keeled_at, time)
            command = self._relax(command, roll, (time - down_at) / RELAXING)
        left_to_do = RELAXING - max(time - down_at, 0.0)
        if left_to_do > 0:  # The Tipping force waits until the muscles have had their turn.
            command = replace(command, roll=(0.0, 0.0)).lasting(left_to_do * context.pace)
        return command, replace(state, keel_side=side, keeled_at=down_at)

    def _falling_side(self, seen: Observation) -> int:
        """The side of a wounded leg, or else the side that the body is already moving to."""
        context = self._context
        velocity = np.average(seen.state.linear, axis=0, weights=context.articulation.masses)
        drift = float(velocity @ seen.orientation(0)[:, 0]) / context.pace
        if context.wounded_limb in self._legs or abs(drift) < 0.15:
            return context.weak_side
        return 1 if drift > 0 else -1

    def _leg_angles(self, leg: Limb, leftwards: float, trail: float, knee: float) -> Array:
        """The leg's angles with its thigh swung sideways and along the body, and its knee at this angle."""
        joints = leg.joints[:3]
        angles, frame = self._context.layout.rest_angles[joints], self._frames[joints[0]]
        angles[0] = to_angles(frame.T @ rotation(FORWARD, leftwards) @ frame @ from_angles(angles[0]))
        hanging = np.arctan2(-frame[2, 1], -frame[2, 0])  # the flexion at which the thigh is vertical
        way = np.sign(frame[:, 2] @ self._frames[joints[1], :, 2])
        angles[0, 2] += way * trail
        angles[2:, 2] += way * max(trail, 0.0) / 2  # The toes point, or a long foot would be a prop.
        angles[0, 2] += hanging * max(trail, 0.0) / TRAILS[-1]
        angles[1, 2] = knee
        return self._context.limited(angles, joints)

    def _buckle(self, command: Command, side: float, time: float) -> Command:
        """The back and the hind legs stay firm, while the front legs fold one after the other."""
        context, layout = self._context, self._context.layout
        back = [*layout.spine, *layout.neck]
        command = command.driving(back, context.start_angles[back], HOLD * context.tones[back], 1.0, 4.0)
        for leg in self._legs:
            joints = leg.joints[:3]
            if leg in self._front and time >= LAG * (leg.side != side):
                angles, strength, gain = self._leg_angles(leg, 0.0, *BUCKLED), HOLD, 8.0
            else:
                angles, strength, gain = layout.rest_angles[joints], STAND, 7.0
            command = command.driving(joints, angles, strength * context.tones[joints], 1.0, gain)
        return command

    def _topple(self, command: Command, side: float, roll: float, time: float) -> Command:
        context, layout = self._context, self._context.layout
        back, holding = [*layout.spine, *layout.neck], 1 - float(smoothstep(2 * time / HOLDING - 1))
        command = command.driving(back, context.start_angles[back], HOLD * context.tones[back], holding, 4.0)
        share = float(smoothstep(time / 0.2 + 0.3))
        for leg in self._legs:
            joints = leg.joints[:3]
            if leg.side == side:
                trail, knee = (float(np.interp(time, TIMES, angles)) for angles in (TRAILS, KNEES))
                angles = self._leg_angles(leg, -side * TUCK * float(smoothstep(2 * roll)), trail, knee)
                command = command.driving(joints, angles, FOLD * context.tones[joints], share, 8.0)
            else:
                knee = max(layout.rest_angles[joints[1], 2] - STRETCH, 0.1)
                angles = self._leg_angles(leg, side * (roll + LEAD), 0.0, knee)
                command = command.driving(joints, angles, PUSH * context.tones[joints], share, 4.0)
        return command

    def _relax(self, command: Command, roll: float, progress: float) -> Command:
        """Ease the legs out from under the body, and let go of them."""
        context, effort = self._context, 1 - float(smoothstep(2 * progress - 1))
        upright = 1 - float(smoothstep(abs(roll) / ON_ITS_SIDE * 3 - 2))
        for leg in self._legs:
            joints = leg.joints[:3]
            angles = self._leg_angles(leg, 0.0, SLACK_TRAIL * (1 + upright), SLACK_KNEE * (1 - 0.5 * upright))
            strengths = np.maximum(0.7 * (context.weights / context.loads)[joints], FOLD * upright)
            command = command.driving(joints, angles, effort * strengths * context.tones[joints], 1.0, 3.0)
        return command


class CurlLegs:
    """The legs of a spider or an insect draw in one after another, and stiffen there."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        return context.layout.sprawls and _gives_way(context)

    def __init__(self, context: FallContext) -> None:
        self._context, chance = context, context.chance("curl")
        legs = [leg.joints[:3] for leg in context.layout.legs]
        self._joints = joints = [joint for leg in legs for joint in leg]
        bends = np.concatenate([CURL[: len(leg)] for leg in legs]) * context.jitter("curl bend", 0.3)[joints]
        self._curled = context.flexed(context.layout.rest_angles[joints], bends, joints)
        self._delays = np.concatenate([np.full(len(leg), chance.uniform(0, LATEST)) for leg in legs])

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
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
