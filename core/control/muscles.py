"""Muscle tone: what each joint pulls towards, and how hard, as a body falls.

A muscle is a motor about each axis of a joint, with a speed and a most torque. It holds any pose, brakes
without bouncing, and with nothing left to pull towards it is the friction that brings a body to rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..anatomy import JointKind
from ..dynamics.articulation import Articulation
from ..math.transforms import (
    Array,
    Mask,
    from_angles,
    length,
    smoothstep,
    to_angles,
    to_rotation_vectors,
    transposed,
    unit,
)
from ..model.ragdoll import Hitbox, Preset, Ragdoll
from .assist_torque import Balance, plan_balance

# The frames of a joint's three motors in the joint's own, each with the motor's axis as its X.
MOTOR_FRAMES = np.array(
    [np.eye(3), [[0, -1, 0], [1, 0, 0], [0, 0, 1]], [[0, 0, 1], [0, -1, 0], [1, 0, 0]]], dtype=float
)
GRAVITY = 9.81  # muscles are sized for Earth, whatever the scene's gravity
GAIN = 7.0  # 1/s: the speed asked for, per radian still to go
FRICTION = 0.04  # of a joint's load, left in a limp joint
VISCOSITY = 0.025  # of a joint's load, per rad/s
SLACK = (0.4, 0.7, 1.05, 1.35)  # s: the pull towards the rest pose grows, holds and fades
SLACK_EASE = np.radians(30)  # the pull lets go over this last stretch, so that it holds no limb in the air
HUMAN_SPREAD = 0.42  # m: the root mean square distance of a standing person's mass from its centre

LEGS = (JointKind.HIP, JointKind.KNEE, JointKind.ANKLE)


@dataclass(frozen=True)
class Tone:
    strength: float  # against the joint's load: 1 holds a limb out level, or a leg half bent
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
    Preset.LIMP: Style(fade=0.2, tones={JointKind.KNEE: Tone(0.3, 1.0, 40)}, other=Tone(0.0), bend_time=0.1),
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
}
# A fallen body's legs and back stretch out rather than stay folded: the strength, and degrees of flexion.
SLACK_PULL = {
    JointKind.SPINE: (0.25, 0),
    JointKind.NECK: (0.3, 0),
    JointKind.HIP: (0.3, 20),
    JointKind.KNEE: (1.1, 25),
}


@dataclass(frozen=True, eq=False)
class Muscles:
    """A row per joint of one articulation."""

    weights: Array  # N·m: the torque that holds all beyond the joint out level
    loads: Array  # N·m: the same, or in a leg what it takes to carry the body
    in_legs: Mask
    strengths: Array
    fades: Array  # s
    held: Array  # (joints, 3): the angles at death
    bent: Array
    bend_times: Array
    slack: Array  # (joints, 3): the angles that the fallen body eases towards
    slack_strengths: Array
    slack_start: float  # s
    pace: float  # large bodies take longer over everything
    balance: Balance | None

    @property
    def duration(self) -> float:
        """When the last muscle has all but let go."""
        return self.slack_start + SLACK[-1] * self.pace

    def command(
        self, articulation: Articulation, poses: Array, spins: Array, age: float, calm: float
    ) -> tuple[Array, Array]:
        """Each motor's speed, (joints, 3) in rad/s, and each joint's most torque in N·m."""
        tone = self.strengths * (1 - smoothstep((age / self.fades - 0.4) / 0.6))
        slack = self.slack_strengths * np.interp((age - self.slack_start) / self.pace, SLACK, (0, 1, 1, 0))
        on_parent, on_child = (frames[:, :3, :3] for frames in articulation.joint_frames(poses))
        folded = to_angles(transposed(on_parent) @ on_child) - self.slack
        folded[:, 2] = np.where(self.in_legs, np.maximum(folded[:, 2], 0), folded[:, 2])
        slack *= smoothstep(length(folded) / SLACK_EASE)
        pull = tone + slack
        wanted = self.held + smoothstep((age + 0.1) / self.bend_times)[:, None] * (self.bent - self.held)
        wanted += (slack / np.maximum(pull, 1e-9))[:, None] * (self.slack - wanted)
        spin = length(articulation.across_joints(spins))
        drag = VISCOSITY * spin * self.pace + (FRICTION + calm**2) * self.weights / self.loads
        error = to_rotation_vectors(on_parent @ from_angles(wanted) @ transposed(on_child))
        velocity = error * (GAIN / self.pace * pull / (pull + drag))[:, None]
        return (_motor_axes(on_parent, on_child) * velocity[:, None]).sum(-1), self.loads * (pull + drag)


def _motor_axes(on_parent: Array, on_child: Array) -> Array:
    """(joints, 3, 3). Bullet turns a motor about the child's X, flattened against the parent's Z."""
    axes = MOTOR_FRAMES[:, :, 0] @ transposed(on_child)
    poles = MOTOR_FRAMES[:, :, 2] @ transposed(on_parent)
    return unit(axes - poles * (axes * poles).sum(-1, keepdims=True))


def _loads(articulation: Articulation, poses: Array) -> Array:
    """The `weights` and the `loads` of `Muscles`."""
    beyond = np.eye(len(poses))
    for joint in reversed(articulation.joints):
        beyond[joint.parent] += beyond[joint.child]
    loads = []
    for joint, frame in zip(articulation.joints, articulation.joint_frames(poses)[1], strict=True):
        reach = length(poses[:, :3, 3] - frame[:3, 3])
        least = 0.3 * articulation.masses[joint.child] * articulation.radii[joint.child]
        weight = max((beyond[joint.child] * articulation.masses * reach).sum(), least)
        loads.append(
            (weight, max(weight, (joint.kind in LEGS) * 0.3 * articulation.masses.sum() * reach[joint.child]))
        )
    return GRAVITY * np.array(loads).T


def _leg_sides(articulation: Articulation, poses: Array, weak: int) -> Array:
    """Per joint: -1 in the legs that give way first, 1 in the others, and 0 outside the legs."""
    hips = [joint.child for joint in articulation.joints if joint.kind is JointKind.HIP]
    sides = np.zeros(len(poses))
    for index, hip in enumerate(hips):
        sides[hip] = -1 if (index + weak) % 2 else 1
    for joint in articulation.joints:
        sides[joint.child] += sides[joint.parent]
    return sides[[joint.child for joint in articulation.joints]]


def plan_muscles(
    articulation: Articulation,
    poses: Array,
    rest_angles: Array,
    ragdoll: Ragdoll,
    hitboxes: Sequence[Hitbox],
    weak_leg: int,
) -> Muscles:
    """The muscles of an articulation that dies in these poses. `hitboxes` has one for each body."""
    style = STYLES[ragdoll.preset]
    kinds = [joint.kind or JointKind.OTHER for joint in articulation.joints]
    tones = [style.tones.get(kind, style.other) for kind in kinds]
    parts = [hitboxes[joint.child] for joint in articulation.joints]
    spread = (
        np.average(length(poses[:, :3, 3] - articulation.centre(poses)) ** 2, weights=articulation.masses)
        ** 0.5
    )
    pace = float(np.clip(np.sqrt(spread / HUMAN_SPREAD), 0.6, 3))
    fade = style.fade * pace if ragdoll.fade is None else ragdoll.fade
    later = 1 + style.uneven * _leg_sides(articulation, poses, weak_leg)
    fades = fade * later * [tone.lasts * part.fade for tone, part in zip(tones, parts, strict=True)]
    strengths = ragdoll.tone * np.array(
        [t.strength * part.tone for t, part in zip(tones, parts, strict=True)]
    )
    slack_strengths, slack_bends = np.array([SLACK_PULL.get(kind, (0, 0)) for kind in kinds], float).T

    def flexed(angles: Array, degrees: Array) -> Array:
        bent = angles + np.radians(degrees)[:, None] * (0, 0, 1)
        return np.clip(
            bent,
            [joint.lower for joint in articulation.joints],
            [joint.upper for joint in articulation.joints],
        )

    held = articulation.angles(poses)
    weights, loads = _loads(articulation, poses)
    return Muscles(
        weights=weights,
        loads=loads,
        in_legs=np.array([kind in LEGS for kind in kinds]),
        strengths=strengths,
        fades=np.maximum(fades, 1e-3),
        held=held,
        bent=flexed(held, np.array([tone.bend for tone in tones]) / later),
        bend_times=style.bend_time * pace * later,
        slack=flexed(rest_angles, slack_bends / later**2),
        slack_strengths=slack_strengths,
        slack_start=max(float(fades.max()) - pace, 1.3 * style.steady * fade),
        pace=pace,
        balance=plan_balance(
            articulation,
            poses,
            GRAVITY * articulation.masses.sum(),
            style.steady * fade,
            max(style.steady + 0.15, 0.4) * fade,
            pace,
            weak_leg,
        ),
    )
