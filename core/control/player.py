"""The player: on every tick it works out what one ragdoll's muscles do, and which bodies are carried.

A performance is played from its keys for as long as `keyed_for` allows, with no physics at all. From then on
the stages below run, each on the command of those before it.
"""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..dynamics.acting import Acting
from ..math.transforms import moved, smoothstep
from ..math.vectors import LEVEL, UP, Array, length, unit
from .brace import Bracing
from .creatures import CurlLegs, KeelOver
from .fall_context import LEG_JOINTS, FallContext
from .helping import LowerLimbs, Straighten, Tipping
from .presets import MuscleTone
from .settling import Settling
from .signals import NEVER, QUICK, TICK, Command, FallState, Observation
from .slump import Slump
from .writhe import Writhing

ON_KEYS = 0.015  # of its size: a body that is further than this from its keys has been disturbed
STOPPED = 0.08  # of its size: a head that is further from its keys, among obstacles, has met one
BORNE = 0.15  # of its size: ground that is this near below a part bears it
BREAKING_JOLT = 1.0  # m/s
STRAIN = 0.01  # of its size, by which the trunk is torn from the pelvis, as when a car runs into it
FIRM, FIRM_LEGS = 4.0, 2.5  # the strength of a firm muscle
TRACKING_GAIN = 0.75 / TICK  # 1/s
STRAYING_TIME = 0.7  # s for which the muscles play on after an upset
RESTED = 0.6  # a calm at which limbs still drop the last way to the ground
POSE_STRENGTH, POSE_GAIN = 2.0, 4.5
POSE_START = 0.35  # s after the legs give way, so that they do not kick the body off the ground


class Stage(Protocol):
    def __init__(self, context: FallContext) -> None: ...

    @staticmethod
    def applies(context: FallContext) -> bool: ...

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]: ...


class _Performing:
    @staticmethod
    def applies(context: FallContext) -> bool:
        return context.release.acting is not None

    def __init__(self, context: FallContext) -> None:
        assert context.release.acting
        self._context: FallContext = context
        self._acting: Acting = context.release.acting


class Carry(_Performing):
    """Carries the hips and the legs along the performance, since Bullet's motors cannot balance a body.

    It lets go where the performance does, or as soon as anything else takes hold of the body.
    """

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        acting = self._acting
        if state.let_go_at < acting.ages[0] - TICK / 2:  # That was an earlier performance.
            state = FallState()
        if state.let_go_at == NEVER and (seen.age > acting.lets_go - TICK / 2 or self._is_upset(seen)):
            state = replace(state, let_go_at=seen.age)
            if seen.age > acting.ages[-1] - TICK / 2 and not seen.jolt:
                # It has been carried to rest in a pose that is to last, such as on its side.
                state = replace(state, calm=RESTED, lowering_for=NEVER)
        if state.let_go_at == NEVER:
            (poses,) = acting.at(seen.age + TICK)
            guides = {body: poses[body] for body in acting.carried}
            return replace(command, guides=guides, collapse=acting.lets_go, is_acted=True), state
        is_acted = acting.is_whole and state.let_go_at > acting.lets_go - TICK
        angles = (
            command.angles if is_acted else self._context.articulation.angles(acting.at(state.let_go_at)[0])
        )
        return replace(command, angles=angles, collapse=state.let_go_at, is_acted=is_acted), state

    def _is_upset(self, seen: Observation) -> bool:
        context, acting = self._context, self._acting
        if self._is_carried_off(seen):
            return True
        if acting.firmness == np.inf:
            return False
        on_parents, on_children = context.articulation.joint_frames(seen.poses)
        strain = length((on_parents - on_children)[context.layout.spine, :3, 3]).max(initial=0)
        if seen.jolt > BREAKING_JOLT * acting.firmness or seen.gravity[2] >= 0:
            return True
        if seen.age <= acting.ages[0]:
            return False
        if acting.is_propped or seen.age < acting.arrives:
            return bool(strain > 3 * STRAIN * context.size)
        return bool(
            strain > STRAIN * context.size * acting.firmness
            or seen.is_held_up
            or self._kicks_wall(seen)
            or self._bumps_head(seen)
        )

    def _is_carried_off(self, seen: Observation) -> bool:
        """What he sits or stands on is moving, as a horse or a trapdoor does, and the keys are not."""
        if not seen.terrain.moving.any():
            return False
        centres = seen.poses[list(self._acting.carried), :3, 3]
        ground = seen.terrain.under(centres)
        return bool((ground.moving & (centres[:, 2] - ground.heights < BORNE * self._context.size)).any())

    def _bumps_head(self, seen: Observation) -> bool:
        """Hips that were carried on would jam the trunk under a head that the set has stopped."""
        context, (keyed,) = self._context, self._acting.at(seen.age)
        if context.release.strengths or (context.tones < 1).any():  # Weak muscles let it lag anyway.
            return False
        gap = length((seen.poses - keyed)[context.layout.head, :3, 3])
        return bool(
            gap > STOPPED * context.size * self._acting.firmness and seen.terrain.ground_height == np.inf
        )

    def _kicks_wall(self, seen: Observation) -> bool:
        """A carried foot or knee would go straight through. The riser of a stair ends just above."""
        context = self._context
        if seen.terrain.ground_height < np.inf:
            return False
        (poses,) = self._acting.at(seen.age + TICK)
        for body in (body for leg in context.layout.legs for body in leg.bodies[1:]):
            start, points = seen.poses[body, :3, 3], moved(poses[body], context.articulation.points[body])
            way = (points[(points @ (poses[body, :3, 3] - start)).argmax()] - start) * LEVEL
            reach = float(length(way))
            if all(
                seen.terrain.cast(start + UP * rise * context.size, unit(way), reach) for rise in (0, 0.2)
            ):
                return True
        return False


class Follow(_Performing):
    """The muscles aim at the performance's joint angles, through the landing too."""

    def __init__(self, context: FallContext) -> None:
        super().__init__(context)
        self._firm = np.where([kind in LEG_JOINTS for kind in context.kinds], FIRM_LEGS, FIRM) * context.tones

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, acting = self._context, self._acting
        strengths, left = self._firm * acting.strength(seen.age), float(acting.ages[-1]) - seen.age
        if (
            state.let_go_at < acting.lets_go - TICK
        ):  # Full strength would push it away from what has upset it.
            left = min(left, state.let_go_at + STRAYING_TIME * context.pace - seen.age)
            strengths *= 0.3 * smoothstep(left / (0.5 * context.pace))
        if left < 0:
            return command, state
        # A muscle lags behind its target by the inverse of its gain, so it aims that far ahead.
        angles = context.articulation.angles(acting.at(seen.age + 1 / TRACKING_GAIN)[0])
        shares = strengths / np.maximum(command.strengths + strengths, 1e-9)
        gains = command.gains + shares * (TRACKING_GAIN * max(context.pace, 1.0) - command.gains)
        command = replace(command.adding(angles, strengths), gains=gains)
        return command.lasting(left) if strengths.any() or command.guides else command, state


class SettleIntoPose:
    """As the body goes down, its muscles take it into a pose that the artist has chosen, and then let go."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        return context.release.end_pose is not None

    def __init__(self, context: FallContext) -> None:
        assert context.release.end_pose
        self._context, self._pose = context, context.release.end_pose

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, time = self._context, seen.age - command.collapse
        left = self._pose.duration + 0.5 * context.pace - time
        share = smoothstep((time / context.pace - POSE_START) / 0.7) * smoothstep(left / (0.5 * context.pace))
        joints, strengths = range(len(self._pose.angles)), POSE_STRENGTH * context.tones
        command = command.driving(joints, self._pose.angles, strengths, float(share), POSE_GAIN)
        return command.lasting(left + 0.35 * context.pace), state


class PassThroughPoses:
    """The muscles take a body that is no longer carried through the artist's key poses."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        return bool(context.release.key_poses)

    def __init__(self, context: FallContext) -> None:
        self._context = context

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, poses = self._context, self._context.release.key_poses
        for pose in poses:
            share = float(smoothstep(np.interp(seen.age + 1 / QUICK, pose.ages, (0.0, 1.0, 1.0, 0.0))))
            command = command.driving(
                range(len(pose.angles)), pose.angles, FIRM * context.tones, share, QUICK
            )
        return command.lasting(poses[-1].ages[-1] - seen.age), state


STAGES: tuple[type[Stage], ...] = (
    # What holds the body up.
    Carry,
    # The passive fall, which shows wherever no performance does.
    *(MuscleTone, Slump, Straighten, LowerLimbs, Tipping, KeelOver, CurlLegs),
    # The performance, and the layers that are played through muscles.
    *(Follow, Bracing, Writhing, SettleIntoPose, PassThroughPoses),
    # Coming to rest.
    Settling,
)


class Player:
    def __init__(self, context: FallContext) -> None:
        self.context = context
        self._stages = [stage(context) for stage in STAGES if stage.applies(context)]

    def keyed_for(self, age: float, poses: Array, state: FallState) -> float:
        """The seconds for which a body in these poses can play from the keys, if nothing comes near it."""
        context, acting, keys = self.context, self.context.release.acting, self.context.release.strengths
        if (
            acting is None
            or acting.ages[0] - TICK / 2 <= state.let_go_at < NEVER
            or (context.tones < 1).any()
        ):
            return 0.0
        if length((acting.at(age)[0] - poses)[:, :3, 3]).max() > ON_KEYS * context.size:
            return 0.0
        weakens = keys.ages[(keys.values < 1).any(1)].min(initial=np.inf) - TICK if keys else np.inf
        return max(min(acting.keyed_until, weakens) - age, 0.0)

    def update(self, seen: Observation, state: FallState) -> tuple[Command, FallState]:
        command = Command.limp(self.context.start_angles)
        for stage in self._stages:
            command, state = stage.update(seen, state, command)
        if keys := self.context.release.strengths:
            command = replace(command, strengths=command.strengths * keys.at(seen.age))
        return command, state
