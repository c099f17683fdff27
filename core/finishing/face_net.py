"""Moves the jaw and the eyelids of a film rig, whose face is a net of many small bones.

The constraints that hold such a net together are off during a fall, so turning one bone would tear it.
Instead both ends of every bone follow a smooth bend of the space around the mouth or the eye.
"""

import re
from dataclasses import dataclass

import numpy as np

from ..math.transforms import about, from_rotation_vectors, smoothstep, turned
from ..math.vectors import TINY, Array, Mask, cross
from .rig import FinishingRig, PoseRun

LONGEST = 0.02  # of the body's size. An importer's guess of a bone's length can be far longer.
HINGE = (0.7, 0.2)  # how far the jaw's hinge is behind and above the lips, as shares of the depth of the face
EYE_DEPTH = 0.4  # of the width of the lids, by which the middle of the eye lies behind them
LID = r"\b(?:eye ?)?lids?\b"
_UPPER = r"\b(?:up|upper|top|t)\b"
_LOWER = r"\b(?:low|lower|bottom|bot|b|down|under)\b"
_ON_JAW = r"\b(?:jaw|mandible|maxi|chin|tongue)\b"


@dataclass(frozen=True, eq=False)
class Warp:
    """How bones move, at rest, for each radian that the jaw or the lids turn."""

    head: int
    bones: list[int]
    shifts: Array
    turns: Array


class FaceNet:
    def __init__(self, rig: FinishingRig, head: int, bones: list[int]) -> None:
        self._head, self._bones, self._left = head, np.array(bones), rig.left
        self._words = [rig.words(bone) for bone in bones]
        self._axes = np.array([rig.left, cross(rig.left, rig.up), rig.up])  # left, forwards and up
        lengths = np.clip(rig.lengths[bones], 1e-3 * rig.size, LONGEST * rig.size)
        self._spans = rig.binding.rest[bones, :3, 1] * lengths[:, None]
        # (bones, head and tail, axes), from the head's own joint
        self._ends = (
            np.stack([0 * self._spans, self._spans], 1) + rig.heads[bones, None] - rig.heads[head]
        ) @ self._axes.T

    def _named(self, pattern: str) -> Mask:
        return np.array([bool(re.search(pattern, words)) for words in self._words])

    def jaw(self) -> Warp | None:
        """None unless the names say where the lips are."""
        lips = self._named(r"\blips?\b")
        upper = lips & self._named(_UPPER)
        lower = self._named(rf"\b(?:lips?|teeth)\b.*{_LOWER}|{_LOWER}.*\b(?:lips?|teeth)\b")
        if not (upper.any() and (lips & lower).any()):
            return None
        rim = self._ends[lips, 0]
        middle, half = (rim[:, 0].min() + rim[:, 0].max()) / 2, max(np.ptp(rim[:, 0]) / 2, TINY)
        mouth = np.array(
            [
                middle,
                rim[:, 1].max(),
                (self._ends[upper, 0, 2].min() + self._ends[lips & lower, 0, 2].max()) / 2,
            ]
        )
        hinge = mouth + mouth[1] * np.array([0, -HINGE[0], HINGE[1]])
        aside, ahead, above = np.moveaxis(self._ends - hinge, -1, 0)
        aside = np.abs(aside) / half
        # The line between what opens and what stays is sharp at the lips, and broad on the cheeks.
        below = -(above + ahead * HINGE[1] / HINGE[0]) / (half * (0.3 + aside))
        weights = smoothstep(0.5 + below) * smoothstep(ahead / half)
        parted = 0.5 * np.clip(1 - aside**2, 0, 1)
        weights[upper] = np.minimum(weights, 0.5 - parted)[upper]
        weights[lower] = np.maximum(weights, 0.5 + parted)[lower]
        weights[self._named(_ON_JAW) & (aside.max(1) < 0.5)] = 1
        weights[self._named(rf"teeth.*{_UPPER}|{_UPPER}.*teeth|{_UPPER} jaw|palate")] = 0
        return self._warp(weights, hinge)

    def lids(self) -> Warp | None:
        """None unless each eye has several bones that are named as its upper lid."""
        lids = self._named(LID)
        upper = lids & self._named(_UPPER)
        weights = np.zeros(self._ends.shape[:2])
        centres = np.zeros(self._ends.shape)
        for side in (self._ends[:, 0, 0] > 0, self._ends[:, 0, 0] < 0):
            if (upper & side).sum() < 2:
                return None
            rim = self._ends[lids & side, 0]
            width = max(np.ptp(rim[:, 0]), TINY)
            centres[side] = (rim.min(0) + rim.max(0)) / 2 - (0, EYE_DEPTH * width, 0)
            aside = 2 * (self._ends - centres)[upper & side, :, 0] / width
            weights[upper & side] = np.clip(1 - aside**2, 0, 1)
        return self._warp(weights, centres)

    def _warp(self, weights: Array, centres: Array) -> Warp:
        """Turn each end about the left axis through its centre, by its weight."""
        moves = np.cross(self._left, (self._ends - centres) @ self._axes) * weights[..., None]
        rolls = np.outer(weights.mean(1), self._left)
        missing = moves[:, 1] - moves[:, 0] - np.cross(rolls, self._spans)
        turns = rolls + np.cross(self._spans, missing) / (self._spans**2).sum(1, keepdims=True)
        kept = weights.max(1) > 0.01
        return Warp(self._head, self._bones[kept].tolist(), moves[kept, 0], turns[kept])


def apply_warp(run: PoseRun, warp: Warp, angles: Array) -> None:
    if not (warp.bones and angles.any()):
        return
    rotations, angles = run.rotations([warp.head]), angles[:, None, None]
    changes = about(from_rotation_vectors(turned(rotations, warp.turns) * angles), run.heads(warp.bones))
    stretches = run.matrices[:, [warp.head], :3, :3] @ run.rig.unrest[warp.head, :3, :3]
    changes[..., :3, 3] += turned(stretches, warp.shifts) * angles
    run.move_alone(warp.bones, changes)
