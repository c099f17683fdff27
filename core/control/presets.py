"""The passive fall of each preset: its numbers, the velocities that it starts with, and its muscles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy import JointKind
from ..dynamics.articulation import MotionState
from ..dynamics.impulse import Push, as_one_body, clamp_velocities, project_velocities, pushed, response
from ..dynamics.layout import leftward
from ..dynamics.terrain import Terrain
from ..math.transforms import smoothstep
from ..math.vectors import UP, length, unit
from ..model.ragdoll import Preset
from .fall_context import FallContext
from .signals import GAIN, Command, FallState, Observation

FRICTION = 0.04  # left in a limp joint
VISCOSITY = 0.025
DROP_FADE = 0.3  # s, after a hit to the head
SHORTEST = 1.35  # s before any body may come to rest, so that a balanced one has time to topple
# The muscles that were about to stop a faster limb are gone, and it would jerk the trunk.
SWING_SPEED = 3.0  # m/s
FASTEST_TUMBLE = 4.0  # rad/s head over heels, at which a person who is swept off his feet lands flat
AT_THE_WOUND = 0.4
TOPPLING_SPEED = 0.3  # m/s: a hit that gives the body less leaves it some of the preset's lean


@dataclass(frozen=True)
class Tone:
    strength: float  # 1 holds a limb out level, or a leg half bent
    lasts: float = 1.0  # share of the fade time
    bend: float = 0.0  # degrees of flexion that it adds to the pose at death


@dataclass(frozen=True)
class Style:
    fade: float  # s
    tones: Mapping[JointKind, Tone]
    other: Tone
    bend_time: float = 0.5  # s
    uneven: float = 0.0  # how much sooner one leg gives way than the other
    lean: float = 0.0  # m/s at the head, so that a body in perfect balance does not stay standing
    leans_with_hit: bool = False  # otherwise a hit with an impulse replaces the lean
    steady: float = 0.0  # share of the fade time for which the trunk keeps its balance
    throw: tuple[float, float] = (0.0, 0.0)  # m/s along the hit, and upwards
    helps: bool = True  # whether the body may be tipped over and straightened out


STYLES = {
    Preset.NATURAL: Style(
        fade=1.0,
        tones={
            JointKind.SPINE: Tone(0.8, 1.1, 12),
            JointKind.NECK: Tone(1.2, 1.1, 12),
            JointKind.HIP: Tone(0.9, 0.9, 45),
            JointKind.KNEE: Tone(0.8, 0.8, 50),
            JointKind.ANKLE: Tone(0.4, 0.6, 10),
            JointKind.ELBOW: Tone(0.8, 0.8, 20),
        },
        other=Tone(0.5, 0.8),
        uneven=0.4,
        lean=0.3,
    ),
    Preset.LIMP: Style(
        fade=0.2, tones={JointKind.KNEE: Tone(0.3, 1.0, 40)}, other=Tone(0.0), bend_time=0.1, helps=False
    ),
    Preset.BUCKLE: Style(
        fade=1.5,
        tones={
            JointKind.SPINE: Tone(1.2, 1.0, 4),
            JointKind.NECK: Tone(1.5, 1.0, 20),
            JointKind.HIP: Tone(3.5, 0.8, 0),
            JointKind.KNEE: Tone(3.5, 0.7, 105),
            JointKind.ANKLE: Tone(0.2, 0.4, -20),
        },
        other=Tone(0.25, 0.6),
        bend_time=0.2,
        steady=0.6,
    ),
    Preset.STIFF: Style(
        fade=2.2, tones={JointKind.ANKLE: Tone(0.15)}, other=Tone(5.0), lean=1.2, leans_with_hit=True
    ),
    Preset.BLOWN_BACK: Style(
        fade=0.9,
        tones={
            JointKind.SPINE: Tone(0.8, 1.0, 12),
            JointKind.NECK: Tone(1.5, 1.2, 15),
            JointKind.SHOULDER: Tone(2.0, 1.0, 70),
            JointKind.HIP: Tone(0.8, 1.0, 45),
            JointKind.KNEE: Tone(0.3, 1.0, 20),
        },
        other=Tone(0.6),
        bend_time=0.25,
        uneven=0.3,
        lean=1.5,
        leans_with_hit=True,
        throw=(2.6, 1.6),
    ),
    Preset.SLUMP: Style(
        fade=2.6,
        tones={
            JointKind.SPINE: Tone(1.2, 1.0, 14),
            JointKind.NECK: Tone(1.2, 0.6, 35),
            JointKind.HIP: Tone(2.0, 1.0, 0),
            JointKind.KNEE: Tone(2.0, 1.0, 0),
            JointKind.ANKLE: Tone(0.1, 0.5),
        },
        other=Tone(0.6, 0.4),
        bend_time=1.6,
        helps=False,
    ),
}


def launch(context: FallContext, read_terrain: Callable[[], Terrain] = Terrain) -> MotionState:
    """The animation's velocities, with the hit and the preset's lean and throw added."""
    articulation, ragdoll, style = context.articulation, context.ragdoll, STYLES[context.ragdoll.preset]
    state, push = context.release.state, context.release.push
    poses = state.poses
    left = unit(leftward(articulation, poses) * (1, 1, 0))
    forward = np.cross(left, UP)
    hit = unit(push.impulse * (1, 1, 0)) if push else np.zeros(3)
    if context.release.leans is not None:
        way = context.release.leans
    elif hit.any():
        way = hit
    elif any(style.throw):
        way = -forward
    else:
        way = unit(forward + left * style.uneven * context.weak_side * context.chance("lean").uniform(0.5, 3))
    is_carried = context.release.acting is not None and context.release.acting.lets_go > 0
    lean = style.lean * min(ragdoll.tone, 1) * ragdoll.tipping * (not is_carried)
    if not style.leans_with_hit:
        # A body that is hit hard for its weight, or is moving, is off balance already.
        shove = float(length(push.impulse)) / context.mass if push else 0.0
        lean *= max(1 - shove / TOPPLING_SPEED, 0.0) / (1 + length(state.linear).mean())
    if lean and Observation(context, 0.0, state, np.zeros(len(poses)), -UP, read_terrain).is_held_up:
        lean = 0.0
    # The lean turns the body about its centre, and so adds nothing to its momentum.
    arms = poses[:, :3, 3] - articulation.centre(poses)
    spin = np.cross(UP, way) * lean / (length(arms) + articulation.radii).max()
    linear = (
        state.linear + np.cross(spin, arms) + (style.throw[0] * way + style.throw[1] * UP) * (not is_carried)
    )
    state = project_velocities(articulation, MotionState(poses, linear, state.angular + spin))
    state = clamp_velocities(articulation, state, SWING_SPEED, np.inf)
    if push:
        share = _share_at_the_wound(context, push, is_carried=is_carried)
        state = replace(state, linear=state.linear + (1 - share) * push.impulse / context.mass)
        push = replace(push, impulse=share * push.impulse)
    return pushed(articulation, state, push) if push else state


def _share_at_the_wound(context: FallContext, push: Push, *, is_carried: bool) -> float:
    """The rest of a hit is taken with the whole body, or a hard one at the head would turn a somersault."""
    if (acting := context.release.acting) and acting.is_whole and acting.name and not is_carried:
        return AT_THE_WOUND
    articulation = context.articulation
    spin = as_one_body(articulation, response(articulation, context.release.state.poses, push)).angular[0]
    return 1 / max(float(length(spin[:2])) * context.pace / FASTEST_TUMBLE, 1.0)


class MuscleTone:
    """The preset's muscles hold the pose in which the legs gave way, bend it a little, and fade out."""

    @staticmethod
    def applies(context: FallContext) -> bool:
        return True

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
        self._bends = (
            np.array([tone.bend for tone in tones])
            / np.where(is_hip, 1, later)
            * context.jitter("bend", 0.35)
        )
        self._bend_times = self._style.bend_time * context.pace * later
        self._friction = FRICTION * context.jitter("friction", 0.4)
        stands = context.layout.is_humanoid and context.ragdoll.preset is not Preset.STIFF
        self._dropping = [joint for leg in context.layout.legs for joint in leg.joints if stands]

    def _fade(self, command: Command) -> float:
        context = self._context
        if context.release.drops_at_once:
            return DROP_FADE * context.pace
        if context.ragdoll.fade is not None:
            return context.ragdoll.fade
        # A character who stays on its feet has spent its dying time there.
        if context.behavior.dying_time is not None and not command.collapse:
            return context.behavior.dying_time
        return self._style.fade * context.pace

    def update(self, seen: Observation, state: FallState, command: Command) -> tuple[Command, FallState]:
        context, time = self._context, seen.age - command.collapse
        fades = np.maximum(self._fade(command) * self._lasts, 1e-3)
        bending = smoothstep((time + 0.1) / self._bend_times)[:, None]
        strengths = self._strengths * (1 - smoothstep((time / fades - 0.4) / 0.6))
        # Legs that kept their bend once the trunk is down would stay in the air.
        strengths[self._dropping] *= smoothstep((seen.height(context.layout.chest) - 0.15) / 0.25)
        command = replace(
            command,
            angles=command.angles + bending * (context.flexed(command.angles, self._bends) - command.angles),
            strengths=strengths * (not command.is_acted),
            gains=np.full(len(fades), GAIN / min(context.pace, 1.0)),
            friction=self._friction,
            viscosity=np.full(len(fades), VISCOSITY),
        )
        if command.is_acted:
            return command, state
        longest = float(fades.max()) if self._strengths.any() else 0.0
        return command.lasting(max(longest + 0.35 * context.pace, SHORTEST * context.pace) - time), state
