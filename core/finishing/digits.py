"""Finds the fingers and toes, and the way that each of them curls."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..math.vectors import Array, angle_between, cross, norm, reject, unit
from .rig import FinishingRig

JOINTS = 3  # the most that a digit has
FINGER = np.radians([24.0, 36.0, 18.0])  # the bend of each joint in a relaxed hand
CASCADE = (0.75, 1.3)  # The index finger curls least, and the little finger most.
THUMB = np.radians([8.0, 12.0, 14.0])  # these two are added to the rest pose
FAN = math.radians(9)  # by which the outer fingers of a spread hand point away from the middle ones
THUMB_ANGLES = np.radians([30.0, 52.0])  # from the fingers, in a relaxed hand and in a spread one
TOE = np.radians([10.0, 6.0, 4.0])
_NO_DIGIT = r"slot|socket|attach|weapon|prop\b|twist|roll|\b(?:ik|fix|end|nub|leaf)\b"


@dataclass(frozen=True, eq=False)
class Digit:
    host: int  # the hitbox bone that it grows from
    bones: list[int]
    hinge: Array  # at rest. A positive turn about it curls the digit.
    relaxed: Array  # for each joint, the turn from the rest pose
    backwards: Array  # for each joint, how far the ground can bend it back from there
    sideways: float  # how far the ground can push it aside
    curl: Array = field(default_factory=lambda: np.zeros(JOINTS))  # each joint's relaxed bend, from straight
    swings: Array = field(default_factory=lambda: np.zeros((2, 3)))  # at its root, when relaxed and spread
    palm: Array = field(default_factory=lambda: np.zeros(3))  # the way that its hand faces, at rest


def find_fingers(rig: FinishingRig, loose: Collection[int]) -> Iterator[Digit]:
    for host, (stem, side) in rig.parts.items():
        ends_arm = stem == "forearm" and ("hand", side) not in rig.parts.values()
        if side and (stem == "hand" or ends_arm):
            yield from _hand(rig, host, list(_lines(rig, host, loose)), 1 if side == "L" else -1)


def find_toes(rig: FinishingRig, loose: Collection[int]) -> Iterator[Digit]:
    for host, (stem, _) in rig.parts.items():
        for start in rig.branches(host) if "foot" in stem else ():
            line = _digit_bones(rig, rig.line(start))[: JOINTS if len(rig.branches(start)) < 2 else 1]
            if line and start not in loose and not re.search(r"heel", rig.words(start)):
                hinge = cross(unit(rig.tips[line[-1]] - rig.heads[start]), -rig.up)
                if norm(hinge) > 0.3:
                    yield Digit(host, line, unit(hinge), TOE, np.zeros(JOINTS), 0.0)


def _digit_bones(rig: FinishingRig, line: list[int]) -> list[int]:
    stop = next((k for k, bone in enumerate(line) if re.search(_NO_DIGIT, rig.words(bone))), len(line))
    return line[:stop]


def _lines(rig: FinishingRig, palm: int, loose: Collection[int]) -> Iterator[list[int]]:
    """The lines of bones that grow from a hand.

    A bone from which several of them grow is part of the palm.
    """
    for start in rig.branches(palm):
        line = [] if start in loose else _digit_bones(rig, rig.line(start))
        if sum(rig.counts[child] > 1 or len(line) < 3 for child in rig.branches(start)) > 1:
            yield from _lines(rig, start, loose)
        elif line:
            yield line


def _hand(rig: FinishingRig, host: int, lines: list[list[int]], handedness: int) -> Iterator[Digit]:
    if sum(len(line) >= JOINTS for line in lines) > 1:  # Single bones among whole fingers shape the palm.
        lines = [line for line in lines if len(line) > 1 or "thumb" in rig.words(line[0])]
    if len(lines) < 2:
        return
    wrist = rig.heads[host]
    thumb = _thumb(rig, wrist, lines)
    fingers = [_from_knuckle(rig, wrist, line) for line in lines if line is not thumb]
    knuckles = rig.heads[[line[0] for line in fingers]]
    along = unit(knuckles.mean(0) - wrist)
    thumbward = reject(rig.tips[thumb[-1]] - knuckles.mean(0), along)
    if len(fingers) > 1:  # The row of knuckles gives the plane of the palm better than the thumb does.
        row = np.linalg.svd(knuckles - knuckles.mean(0))[2][0]
        thumbward = reject(row * np.sign(row @ (rig.heads[thumb[min(1, len(thumb) - 1)]] - wrist)), along)
    thumbward = unit(thumbward)
    palm = handedness * cross(along, thumbward)
    fingers.sort(key=lambda line: -float(rig.heads[line[0]] @ thumbward))
    ways = rig.tips[[line[-1] for line in fingers]] - rig.heads[[line[0] for line in fingers]]
    splays, aside = np.arcsin(unit(ways) @ thumbward), cross(along, thumbward)
    splays, fans = splays - splays.mean(), np.linspace(FAN, -FAN, len(fingers)) * (len(fingers) > 1)
    for line, curl, splay, fan in zip(
        fingers, np.linspace(*CASCADE, len(fingers)), splays, fans, strict=True
    ):
        directions = unit(rig.tips[line] - rig.heads[line])
        hinge = unit(cross(directions[0] + 0.2 * along, palm))
        bent = np.zeros(JOINTS)
        for joint, (before, after) in enumerate(zip([along, *directions], directions, strict=False)):
            bent[joint] = math.atan2(cross(before, after) @ hinge, before @ after)
        # The last tip is a guess from the skin. A finger bends no more there than at the joint before.
        bent[2] = np.clip(bent[2], -abs(bent[1]), abs(bent[1]))
        bend, swings = curl * FINGER, np.outer(np.clip([0.1 * fan - splay, fan - splay], -0.3, 0.3), aside)
        yield Digit(host, line, hinge, bend - bent, bend + np.radians([35, 3, 10]), 0.3, bend, swings, palm)
    thumb = thumb[:JOINTS]
    hinge = unit(cross(rig.tips[thumb[-1]] - rig.heads[thumb[0]], 0.4 * palm - thumbward))
    way = unit(rig.tips[thumb[-1]] - rig.heads[thumb[0]])
    closing = np.clip(angle_between(way, along) - THUMB_ANGLES, 0, 0.5)
    yield Digit(
        host,
        thumb,
        hinge,
        THUMB,
        THUMB + 0.3,
        0.9,
        THUMB / 2,
        np.outer(closing, unit(cross(way, along))),
        palm,
    )


def _thumb(rig: FinishingRig, wrist: Array, lines: list[list[int]]) -> list[int]:
    """The line that is named as the thumb, or else the one that ends least far along the hand."""
    named = [line for line in lines if re.search(r"thumb|親指", rig.words(line[-1]))]
    along = np.mean([rig.tips[line[-1]] - wrist for line in lines], axis=0)
    return min(named or lines, key=lambda line: float(rig.tips[line[-1]] @ along))


def _from_knuckle(rig: FinishingRig, wrist: Array, line: list[int]) -> list[int]:
    """The line without its bone in the palm, if it has one."""
    first = line[0]
    is_in_palm = re.search(r"palm|carpal", rig.words(first)) or (
        norm(rig.heads[first] - wrist) < 0.3 * norm(rig.tips[line[-1]] - wrist)
    )
    return (line[1:] if is_in_palm and len(line) > 1 else line)[:JOINTS]
