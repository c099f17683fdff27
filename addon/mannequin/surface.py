"""The mannequin's skin: carved pieces and ball joints, each a stack of rounded rings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ...core.math.vectors import Array
from .skeleton import ANKLE, BALL, BONES, HEEL_RADIUS, HEEL_Y

# Distance along the piece, half width, half depth, and how far the ring's centre lies forward.
Ring = tuple[float, float, float, float]

SEGMENTS = 16


class Finish(IntEnum):
    WOOD = 0
    JOINT = 1
    ACCENT = 2


@dataclass(frozen=True)
class Piece:
    """A closed tube of skin.

    With one bone it is rigid, and with several its weights blend from one to the next along its length.
    """

    points: Array  # rings × SEGMENTS × 3
    bones: tuple[str, ...]
    finish: Finish = Finish.WOOD

    def mirrored(self) -> "Piece":
        bones = tuple(name.removesuffix(".L") + ".R" for name in self.bones)
        return replace(self, points=self.points[:, ::-1] * (-1, 1, 1), bones=bones)

    def faces(self) -> list[list[int]]:
        index = np.arange(len(self.points) * SEGMENTS).reshape(-1, SEGMENTS)
        beside = np.roll(index, -1, axis=1)
        quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)
        return [*quads.tolist(), index[0, ::-1].tolist(), index[-1].tolist()]

    def ring_weights(self, bone: str) -> Array:
        place = np.linspace(0, len(self.bones) - 1, len(self.points))
        return np.clip(1 - np.abs(place - self.bones.index(bone)), 0, 1)


def _rounded(rings: Sequence[Ring]) -> Array:
    """Cut the corners of the profile once, keeping its ends."""
    rows = np.array(rings, float)
    cuts = np.stack([0.75 * rows[:-1] + 0.25 * rows[1:], 0.25 * rows[:-1] + 0.75 * rows[1:]], axis=1)
    return np.vstack([rows[:1], cuts.reshape(-1, 4), rows[-1:]])


def _tube(origin: ArrayLike, axis: ArrayLike, front: ArrayLike, rings: Array, squareness: float = 2) -> Array:
    along = np.array(axis, float) / np.linalg.norm(axis)
    across = np.cross(np.array(front, float), along)
    across /= np.linalg.norm(across)
    ahead = np.cross(along, across)
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    x, y = (np.sign(wave) * np.abs(wave) ** (2 / squareness) for wave in (np.cos(angles), np.sin(angles)))
    distance, width, depth, shift = rings.T[:, :, None, None]
    outline = width * x[:, None] * across + (depth * y[:, None] + shift) * ahead
    return np.array(origin, float) + distance * along + outline


def _upright(bones: tuple[str, ...], rings: Sequence[Ring], finish: Finish = Finish.WOOD) -> Piece:
    return Piece(_tube((0, 0, 0), (0, 0, 1), (0, -1, 0), _rounded(rings), 2.3), bones, finish)


def _limb(name: str, rings: Sequence[Ring]) -> Piece:
    bone = BONES[name]
    return Piece(_tube(bone.head, bone.direction[:], bone.z_axis, _rounded(rings)), (name,))


def _ball(bone: str, centre: ArrayLike, radii: ArrayLike, finish: Finish = Finish.JOINT) -> Piece:
    angles = np.linspace(0.2, np.pi - 0.2, 7)
    rings = np.stack([-np.cos(angles), np.sin(angles), np.sin(angles), 0 * angles], axis=1)
    points = _tube((0, 0, 0), (0, 0, 1), (0, -1, 0), rings) * np.array(radii) + np.array(centre)
    return Piece(points, (bone,), finish)


def _joint(bone: str, radius: float) -> Piece:
    return _ball(bone, BONES[bone].head, radius)


def _shoe(bone: str, sections: Sequence[tuple[float, float, float, float]]) -> Piece:
    """A flat-soled piece from sections of y, half width, bottom and top."""
    rings = np.array([(-y, width, (top - low) / 2, (top + low) / 2) for y, width, low, top in sections])
    return Piece(_tube((ANKLE[0], 0, 0), (0, -1, 0), (0, 0, 1), rings, 3.2), (bone,))


# fmt: off
def _trunk() -> list[Piece]:
    return [
        _upright(("pelvis",), [
            (0.865, 0.025, 0.04, 0), (0.88, 0.07, 0.08, -0.006), (0.95, 0.165, 0.118, -0.012),
            (1.02, 0.16, 0.106, -0.004), (1.085, 0.142, 0.094, 0.002), (1.09, 0.1, 0.07, 0.002),
        ]),
        _upright(("pelvis", "spine", "chest"), [
            (1.05, 0.125, 0.085, 0.002), (1.11, 0.126, 0.086, 0.004), (1.17, 0.126, 0.088, 0.006),
            (1.25, 0.135, 0.092, 0.006),
        ], Finish.JOINT),
        _upright(("chest",), [
            (1.185, 0.1, 0.07, 0.006), (1.19, 0.138, 0.098, 0.006), (1.28, 0.155, 0.114, 0.01),
            (1.38, 0.176, 0.122, 0.008), (1.47, 0.175, 0.088, -0.006), (1.51, 0.09, 0.06, -0.014),
            (1.525, 0.045, 0.04, -0.014),
        ]),
        _ball("chest", (0, -0.119, 1.36), (0.036, 0.014, 0.036), Finish.ACCENT),
        _upright(("chest", "neck", "head"), [
            (1.48, 0.054, 0.054, -0.014), (1.55, 0.045, 0.047, -0.008), (1.63, 0.047, 0.05, 0),
        ], Finish.JOINT),
        _upright(("head",), [
            (1.568, 0.016, 0.016, 0.055), (1.575, 0.042, 0.046, 0.045), (1.625, 0.066, 0.085, 0.018),
            (1.69, 0.079, 0.102, 0.005), (1.755, 0.076, 0.096, 0.002), (1.795, 0.044, 0.058, 0),
            (1.8, 0.012, 0.016, 0),
        ]),
        _ball("head", (0, -0.064, 1.694), (0.072, 0.053, 0.027), Finish.ACCENT),
        _ball("head", (0, -0.099, 1.658), (0.013, 0.018, 0.026), Finish.WOOD),
    ]


def _left_arm() -> list[Piece]:
    hand = BONES["hand.L"]
    along = np.array(hand.direction)
    thumb = [(0, 0.008, 0.008, 0), (0.02, 0.017, 0.019, 0), (0.085, 0.011, 0.012, 0), (0.1, 0.004, 0.004, 0)]
    thumb_axis = np.add(along, (-0.2, -0.65, -0.12))
    return [
        _ball("clavicle.L", BONES["upper_arm.L"].head, 0.054),
        _limb("upper_arm.L", [
            (0.012, 0.03, 0.03, 0), (0.022, 0.052, 0.054, 0), (0.1, 0.051, 0.056, 0),
            (0.19, 0.044, 0.05, 0.002), (0.275, 0.036, 0.038, 0), (0.282, 0.02, 0.02, 0),
        ]),
        _joint("forearm.L", 0.037),
        _limb("forearm.L", [
            (0.014, 0.02, 0.02, 0), (0.022, 0.037, 0.039, 0), (0.08, 0.043, 0.047, 0),
            (0.17, 0.029, 0.035, 0), (0.247, 0.022, 0.028, 0), (0.252, 0.012, 0.014, 0),
        ]),
        _joint("hand.L", 0.025),
        _limb("hand.L", [
            (0.01, 0.01, 0.014, 0), (0.02, 0.02, 0.032, 0), (0.085, 0.019, 0.048, 0),
            (0.14, 0.013, 0.043, 0), (0.183, 0.009, 0.03, 0.002), (0.19, 0.003, 0.012, 0.002),
        ]),
        Piece(_tube(0.025 * along + hand.head, thumb_axis, (0, 0, 1), _rounded(thumb)), ("hand.L",)),
    ]


def _left_leg() -> list[Piece]:
    arc = [(1.4, 0.014, 0.045), (0.9, 0.027, 0.064), (0.4, 0.032, 0.074), (0, 0.034, 0.08)]
    heel = [
        (HEEL_Y + HEEL_RADIUS * np.sin(angle), width, HEEL_RADIUS * (1 - np.cos(angle)), top)
        for angle, width, top in arc
    ]
    ball = BALL[1]
    return [
        _joint("thigh.L", 0.074),
        _limb("thigh.L", [
            (0.015, 0.04, 0.04, 0), (0.03, 0.078, 0.082, 0), (0.13, 0.083, 0.091, 0.004),
            (0.28, 0.066, 0.074, 0.006), (0.4, 0.051, 0.054, 0), (0.408, 0.03, 0.03, 0),
        ]),
        _joint("shin.L", 0.051),
        _limb("shin.L", [
            (0.02, 0.03, 0.03, 0), (0.03, 0.049, 0.051, 0), (0.13, 0.06, 0.066, -0.012),
            (0.29, 0.037, 0.041, -0.003), (0.405, 0.03, 0.033, 0), (0.412, 0.018, 0.018, 0),
        ]),
        _joint("foot.L", 0.034),
        _shoe("foot.L", [
            *heel, (-0.03, 0.038, 0, 0.08), (-0.075, 0.043, 0, 0.064), (-0.115, 0.047, 0, 0.049),
            (ball, 0.047, 0, 0.044), (ball - 0.008, 0.04, 0.008, 0.038),
        ]),
        _shoe("toe.L", [
            (ball + 0.008, 0.04, 0.006, 0.036), (ball - 0.006, 0.047, 0, 0.042), (-0.17, 0.044, 0, 0.034),
            (-0.192, 0.033, 0.001, 0.027), (-0.2, 0.018, 0.007, 0.02),
        ]),
    ]
# fmt: on


@cache
def pieces() -> tuple[Piece, ...]:
    left = _left_arm() + _left_leg()
    return (*_trunk(), *left, *(piece.mirrored() for piece in left))
