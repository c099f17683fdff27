"""The mannequin's poses, as functions of the phase (0 to 1) of a cycle.

Feet are placed first and the legs solved to reach them, so a planted foot cannot slide.
"""

from dataclasses import dataclass
from math import cos, radians, sin, sqrt, tau
from typing import cast

import numpy as np
from mathutils import Euler, Matrix, Quaternion, Vector

from .skeleton import ANKLE, BALL, BONES, FORWARD, HEEL_RADIUS, HEEL_Y, SIDES

WALK_SECONDS = 1.08
IDLE_SECONDS = 4.0
STRIDE = 1.32  # metres per cycle, which is two steps
REACH = 0.3  # how far ahead of the hips a foot lands

# The phases of one foot, from its heel strike.
FOOT_FLAT, HEEL_OFF, TOE_OFF = 0.11, 0.3, 0.61
STRIKE_PITCH, PUSH_PITCH = radians(-20), radians(56)
TOE_OUT = 5.0  # degrees


@dataclass(frozen=True)
class Pose:
    pelvis_shift: Vector
    # rotations from the rest pose in armature space; other bones follow their parents
    turns: dict[str, Quaternion]


@dataclass(frozen=True)
class GaitFoot:
    """A foot seen from the side. Positive pitch points the toes down."""

    y: float  # the ankle's offset from the footprint
    z: float
    pitch: float
    toe_pitch: float
    travel: float = 0  # along Y, towards the next footprint


def _turn(pitch: float = 0, roll: float = 0, yaw: float = 0) -> Quaternion:
    return Euler((radians(pitch), radians(roll), radians(yaw))).to_quaternion()


def _cross(a: Vector, b: Vector) -> Vector:
    return cast(Vector, a.cross(b))


def _pivoted(y: float, z: float, pitch: float) -> tuple[float, float]:
    """Where the ankle of a flat foot goes when the foot pitches about the point y, z."""
    back, up = ANKLE[1] - y, ANKLE[2] - z
    return y + back * cos(pitch) - up * sin(pitch), z + back * sin(pitch) + up * cos(pitch)


def _planted(phase: float) -> GaitFoot:
    """The foot rolls over its heel, lies flat, and then rises over toes that stay down."""
    if phase < FOOT_FLAT:
        pitch = STRIKE_PITCH * (1 - phase / FOOT_FLAT) ** 1.5
        y, z = _pivoted(HEEL_Y, HEEL_RADIUS, pitch)
        return GaitFoot(y - HEEL_RADIUS * pitch, z, pitch, pitch)
    pitch = PUSH_PITCH * (max(phase - HEEL_OFF, 0) / (TOE_OFF - HEEL_OFF)) ** 2.2
    return GaitFoot(*_pivoted(BALL[1], BALL[2], pitch), pitch, 0)


def _curve(t: float, *controls: float) -> float:
    """A Bézier curve of any degree."""
    points = np.array(controls)
    while len(points) > 1:
        points = points[:-1] + t * np.diff(points)
    return float(points[0])


def _swinging(phase: float) -> GaitFoot:
    t = (phase - TOE_OFF) / (1 - TOE_OFF)
    start, end = _planted(TOE_OFF), _planted(0)
    pitch = _curve(t, start.pitch, start.pitch + 0.6, 0.1, -0.1, end.pitch - 0.1, end.pitch)
    return GaitFoot(
        y=_curve(t, start.y, end.y),
        z=_curve(t, start.z, start.z + 0.1, 0.17, 0.06, end.z + 0.03, end.z),
        pitch=pitch,
        toe_pitch=pitch - start.pitch * (1 - t) ** 3,
        travel=-STRIDE * _curve(t, 0, 0.11, 0.38, 0.83, 1, 1),
    )


def _aim(bone: str, direction: Vector, hinge: Vector) -> Quaternion:
    def axes(along: Vector, across: Vector) -> Quaternion:
        return Matrix([across[:], along[:], _cross(across, along)[:]]).transposed().to_quaternion()

    rest = axes(BONES[bone].direction, Vector((1, 0, 0)))
    return axes(direction.normalized(), hinge) @ rest.inverted()


def _leg(
    side: str, shift: Vector, pelvis: Quaternion, foot: GaitFoot, x: float, y: float
) -> dict[str, Quaternion]:
    """Return the rotations of the leg's bones that put the foot on the footprint at x, y."""
    thigh, shin = BONES[f"thigh.{side}"], BONES[f"shin.{side}"]
    splay = _turn(yaw=SIDES[side] * TOE_OUT)
    ankle = Vector((x, y + foot.travel, 0)) + splay @ Vector((0, foot.y, foot.z))
    centre = Vector(BONES["pelvis"].head)
    hip = centre + shift + pelvis @ (Vector(thigh.head) - centre)

    upper, lower = ((Vector(bone.tail) - Vector(bone.head)).length for bone in (thigh, shin))
    span, line = (ankle - hip).length, (ankle - hip).normalized()
    hinge = _cross(splay @ Vector(FORWARD), line).normalized()
    along = (upper**2 - lower**2 + span**2) / (2 * span)
    knee = hip + line * along + _cross(line, hinge) * sqrt(max(upper**2 - along**2, 0))
    return {
        thigh.name: _aim(thigh.name, knee - hip, hinge),
        shin.name: _aim(shin.name, ankle - knee, hinge),
        f"foot.{side}": splay @ Quaternion((1, 0, 0), foot.pitch),
        f"toe.{side}": splay @ Quaternion((1, 0, 0), foot.toe_pitch),
    }


def _arm(side: str, chest: Quaternion, swing: float, bend: float) -> dict[str, Quaternion]:
    """An arm that hangs by the side, swung forward and bent at the elbow by these degrees."""
    lowered = _turn(roll=SIDES[side] * 26)
    return {
        f"upper_arm.{side}": chest @ _turn(-swing) @ lowered,
        f"forearm.{side}": chest @ _turn(-swing - bend) @ lowered,
        f"hand.{side}": chest @ _turn(-swing - 1.15 * bend, SIDES[side] * 7) @ lowered,
    }


def walk(phase: float) -> Pose:
    """Return the walking pose, relative to a root that advances STRIDE per cycle.

    The left heel strikes at phase 0.
    """
    stride = cos(tau * phase)
    over_left = sin(tau * (phase - 0.04))
    bounce = cos(2 * tau * (phase - 0.265))
    shift = Vector((0.018 * over_left, 0, -0.027 + 0.018 * bounce))
    pelvis = _turn(2, -2.5 * sin(tau * (phase + 0.08)), -6 * stride)
    chest = _turn(3 - 0.6 * bounce, 1.2 * over_left, 5 * stride)
    head = _turn(1 + 0.5 * bounce, 0, stride)
    turns = {
        "pelvis": pelvis,
        "spine": pelvis.slerp(chest, 0.5),
        "chest": chest,
        "neck": chest.slerp(head, 0.5),
        "head": head,
    }
    for side, sign in SIDES.items():
        own = (phase + (0 if side == "L" else 0.5)) % 1
        foot = _planted(own) if own <= TOE_OFF else _swinging(own)
        turns |= _leg(side, shift, pelvis, foot, sign * 0.075, STRIDE * own - REACH)
        turns |= _arm(side, chest, -3 - 17 * cos(tau * (own - 0.02)), 14 - 11 * cos(tau * (own - 0.07)))
    return Pose(shift, turns)


def idle(phase: float) -> Pose:
    """Standing, with one breath and one shift of weight in a cycle."""
    sway, breath = sin(tau * phase), cos(tau * phase)
    shift = Vector((0.014 * sway, -0.015, -0.008))
    pelvis = _turn(1, -1.2 * sway)
    chest = _turn(0.8 * breath, 0.8 * sway, 1.5 * sway)
    turns = {
        "pelvis": pelvis,
        "spine": pelvis.slerp(chest, 0.5),
        "chest": chest,
        "head": _turn(1, 0, 4 * breath),
    }
    for side, sign in SIDES.items():
        turns |= _leg(side, shift, pelvis, _planted(FOOT_FLAT), sign * 0.115, 0)
        turns |= _arm(side, chest, -1 + breath, 6 + breath)
    return Pose(shift, turns)
