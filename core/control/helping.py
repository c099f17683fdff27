"""The helping forces of a passive fall. None acts on a body that the set holds up."""

from dataclasses import replace

import numpy as np

from ..anatomy import JointKind
from ..math.transforms import moved, smoothstep
from ..math.vectors import EARTH_GRAVITY, length, unit
from ..model.ragdoll import Preset
from .fall_context import LEG_JOINTS, FallContext
from .presets import STYLES
from .signals import TICK, Command, FallState, Observation

TIMES = (-0.95, -0.65, -0.3, 0.0)  # s before the last muscle lets go: the pull grows, holds and fades out
EASE = np.radians(30)  # the pull lets go over this last stretch, so that it holds no limb in the air
PULLS = {  # the strength, and the degrees of flexion that it pulls towards
    JointKind.SPINE: (0.25, 0),
    JointKind.NECK: (0.3, 0),
    JointKind.HIP: (0.3, 20),
    JointKind.KNEE: (1.1, 25),
}

STEEP = 0.45  # the sine of the slope above which a limb counts as raised
LOWERING_STRENGTH = 0.9
LYING = 0.17  # the chest's height, as a share of the character's size

ROLL_SPEED = 2.0  # rad/s
TIPPING_STRENGTH = 0.3  # of the body's weight, at the height of its head
RAMP = 0.25  # s
PATIENCE = 1.5  # s of trying, after which the body is left as it is
SINKING = 0.35  # of the head's first height, per second
HIGH = 0.62  # of the head's first height
HIGH_IF_UPRIGHT = 0.45
UPRIGHT = np.cos(np.radians(45))
STEADY_GAIN = 6.0  # 1/s
STOOP = 0.9  # rad forwards by the end of the steadying


class Straighten:
    """Eases a fallen body's legs and back out straight, where they would stay folded."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        ragdoll = context.ragdoll
        return STYLES[ragdoll.preset].helps and bool(ragdoll.tone * ragdoll.straighten)

    def __init__(self, context: FallContext) -> None:
        self._context = context
        strengths, bends = np.array([PULLS.get(kind, (0, 0)) for kind in context.kinds], float).T
        for leg in context.layout.legs:
            bends[leg.joints] *= 2.0 if leg.side == context.weak_side else 0.5
        self._strengths = strengths * np.minimum(context.tones, 1) * context.ragdoll.straighten
        self._angles = context.flexed(context.layout.rest_angles, bends)
        self._in_legs = np.array([kind in LEG_JOINTS for kind in context.kinds])

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        share = float(np.interp(-command.remaining / self._context.pace, TIMES, (0, 1, 1, 0)))
        if not share or command.is_acted or seen.is_held_up:
            return command, state
        folded = seen.angles - self._angles
        folded[:, 2] = np.where(self._in_legs, np.maximum(folded[:, 2], 0), folded[:, 2])
        return command.adding(
            self._angles, share * self._strengths * smoothstep(length(folded) / EASE)
        ), state


class LowerLimbs:
    """Unbends an elbow or a knee whose forearm or shin would stay standing in the air."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        ragdoll = context.ragdoll
        is_helped = ragdoll.preset is not Preset.LIMP and bool(ragdoll.tone * ragdoll.straighten)
        return is_helped and context.layout.is_humanoid

    def __init__(self, context: FallContext) -> None:
        self._context = context
        self._limbs = [limb for limb in context.layout.limbs if limb.has_hinge]

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context = self._context
        if state.lowering_for > PATIENCE * context.pace or seen.height(context.layout.chest) > LYING:
            return command, state
        pulled = False
        for limb in self._limbs:
            row = limb.joints[1]
            hinge = moved(seen.poses[limb.bodies[1]], context.articulation.joints[row].in_child[:3, 3])
            share = float(smoothstep((unit(limb.tip_position(seen.poses) - hinge)[2] - STEEP + 0.15) / 0.3))
            if share and seen.angles[row, 2] > 0.25 and seen.gravity.any() and not seen.is_held_up:
                strength = LOWERING_STRENGTH * min(context.tones[row], 1) * context.ragdoll.straighten
                strength *= 1.5 * context.weights[row] / context.loads[row]
                command = command.driving([row], seen.angles[[row]] * (1, 0, 0), strength, share, 3.5)
                pulled |= share > 0.5
        is_last = pulled and command.remaining < 0.2  # it alone keeps the body from resting
        return command.lasting(0.1) if pulled else command, replace(
            state, lowering_for=state.lowering_for + TICK * is_last
        )


class Tipping:
    """Steadies a body that sinks to its knees, or tips over a propped-up one, by a force on the chest.

    A living body that goes limp is never quite in balance. A simulated one can end up sitting, above all a
    toy with a wide seat or an animal on four legs. So while it is still high and has stopped sinking, it is
    rolled gently to one side.
    """

    @staticmethod
    def applies(context: FallContext) -> bool:
        poses, head = context.release.state.poses, context.layout.head
        is_lying = _head_height(context) < 0.4 * length(poses[:, :3, 3] - poses[head, :3, 3]).max()
        return STYLES[context.ragdoll.preset].helps and bool(context.ragdoll.tone) and not is_lying

    def __init__(self, context: FallContext) -> None:
        self._context, self._height = context, (height := _head_height(context))
        ragdoll, style = context.ragdoll, STYLES[context.ragdoll.preset]
        fade = style.fade * context.pace if ragdoll.fade is None else ragdoll.fade
        self._steady, self._start = style.steady * fade, max(style.steady + 0.15, 0.4) * fade
        self._torque = TIPPING_STRENGTH * EARTH_GRAVITY * context.mass * height * min(ragdoll.tone, 1)

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, time = self._context, seen.age - command.collapse
        acting = context.release.acting
        is_acting = acting and command.is_acted and (acting.is_propped or seen.age < acting.ages[-1] - 0.6)
        if time < 0 or is_acting or not seen.gravity.any():
            return command, state
        left, back, up = seen.orientation(context.layout.chest)[2]
        if time < self._steady and not seen.is_held_up:
            torque, stoop = self._torque * context.ragdoll.balance, STOOP * (time / self._steady) ** 2
            roll, pitch = (-STEADY_GAIN * left, torque), (STEADY_GAIN * (stoop - back), torque)
            return replace(command, roll=roll, pitch=pitch), state
        if time < self._start or state.tipping_for > PATIENCE * context.pace or not self._is_stuck(seen, up):
            return command, state
        way = state.tipping_way or (float(np.sign(left)) if abs(left) > 0.05 else -context.weak_side)
        torque = self._torque * context.ragdoll.tipping * min((state.tipping_for + TICK) / RAMP, 1.0)
        command = replace(command, roll=(way * ROLL_SPEED / context.pace, torque))
        return command, replace(state, tipping_for=state.tipping_for + TICK, tipping_way=way)

    def _is_stuck(self, seen: Observation, uprightness: float) -> bool:
        head = self._context.layout.head
        height = (seen.poses[head, 2, 3] - seen.lowest) / self._height
        sinking = abs(seen.state.linear[head, 2]) * self._context.pace / self._height
        is_high = height > (HIGH_IF_UPRIGHT if uprightness > UPRIGHT else HIGH)
        return bool(is_high and sinking < SINKING and not seen.is_held_up)


def _head_height(context: FallContext) -> float:
    poses = context.release.state.poses
    return float(poses[context.layout.head, 2, 3] - context.articulation.lowest(poses))
