"""Bends the legs of a finished pose so that the feet are where they belong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import Limb
from ..math.transforms import compose, from_rotation_vectors
from ..math.vectors import LEVEL, Array, length, unit

STRAIGHTEST = 0.985  # of a leg's length
MOST_DROP = 0.25  # of a leg's length, by which the body is lowered so that a foot can be reached
REVERSED = -0.3  # rad: a knee that is bent further backwards than this is built that way


@dataclass(frozen=True, eq=False)
class FootTarget:
    leg: Limb  # it must have a hinge
    ankle: Array
    rotation: Array  # of the foot's body, where the leg has one
    reach: float  # m from the hip to the ankle at the most


def foot_rotation(leg: Limb, poses: Array) -> Array:
    return poses[leg.bodies[:3][-1], :3, :3]


def leg_reach(articulation: Articulation, leg: Limb, poses: Array) -> float:
    """Nearly the leg's full length, or more where these poses have it straighter than that."""
    hip = articulation.joint_frames(poses)[0][leg.joints[0], :3, 3]
    return max(float(length(leg.tip_position(poses) - hip)), STRAIGHTEST * leg.length)


def planted(articulation: Articulation, poses: Array, targets: Sequence[FootTarget]) -> Array:
    """The poses with each foot at its target. A leg whose foot is there already does not change."""
    poses, pivots, drop = poses.copy(), articulation.joint_frames(poses)[0][:, :3, 3], 0.0
    for target in targets:
        offset = pivots[target.leg.joints[0]] - target.ankle
        highest = math.sqrt(max(target.reach**2 - float(length(offset * LEVEL)) ** 2, 0.0))
        drop = max(drop, min(float(offset[2]) - highest, MOST_DROP * target.leg.length))
    poses[:, 2, 3] -= drop
    frames = articulation.joint_frames(poses)[0]
    for target in targets:
        leg = target.leg
        hip, knee = frames[leg.joints[0], :3, 3], frames[leg.joints[1]]
        distance = min(float(length(target.ankle - hip)), target.reach)
        bend = _further_bend(hip, knee, leg.tip_position(poses), distance)
        _turn(poses, leg.bodies[1:], knee[:3, 3], from_rotation_vectors(knee[:3, 2] * bend))
        aim, wanted = unit(leg.tip_position(poses) - hip), unit(target.ankle - hip)
        axis = np.cross(aim, wanted)
        swing = unit(axis) * math.atan2(float(length(axis)), float(aim @ wanted))
        _turn(poses, leg.bodies, hip, from_rotation_vectors(swing))
        _turn(poses, leg.bodies[2:], leg.tip_position(poses), target.rotation @ foot_rotation(leg, poses).T)
    return poses


def _further_bend(hip: Array, knee: Array, ankle: Array, distance: float) -> float:
    """The turn about the knee's hinge that puts the ankle at this distance from the hip."""
    thigh, shin = knee[:3, :3].T @ (knee[:3, 3] - hip), knee[:3, :3].T @ (ankle - knee[:3, 3])
    along, across = float(thigh[:2] @ shin[:2]), float(thigh[0] * shin[1] - thigh[1] * shin[0])
    fixed = float(thigh @ thigh + shin @ shin + 2 * thigh[2] * shin[2])
    cosine = (distance**2 - fixed) / max(2 * math.hypot(along, across), 1e-12)
    now, wanted = math.atan2(across, along), math.acos(min(max(cosine, -1.0), 1.0))
    if now < REVERSED:
        return -wanted - now
    # A knee that is a little overstretched passes through straight gradually.
    return wanted - now if now >= 0 else max(min(wanted - now, 3 * (wanted + now)), 0.0)


def _turn(poses: Array, bodies: list[int], pivot: Array, rotation: Array) -> None:
    poses[bodies] = compose(rotation, pivot - rotation @ pivot) @ poses[bodies]
