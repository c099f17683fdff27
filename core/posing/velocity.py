"""How fast an animated character is moving on one frame."""

from collections.abc import Callable, Sequence

import numpy as np

from ..dynamics.articulation import MotionState
from ..dynamics.layout import Layout
from ..math.transforms import inverted
from ..math.vectors import Array, length

Poses = Callable[[Sequence[int]], Array]
"""Gives the bodies' poses on those frames."""

CUT = 10.0  # m/s: a step that is this much faster than the next one is a jump cut, not a movement
LONGEST_HOLD = 8  # frames, in animation on twos, threes or fours
UNCHANGED = 1e-5
PLANTED = 0.04  # of a leg's length above the lowest that the foot gets


def animated_state(poses_on: Poses, frame: int, seconds: float, *, is_first: bool) -> MotionState:
    """Moving as in the step that led to this frame, or as in the next where that one was a cut."""
    before, poses, after = near = poses_on([frame - 1, frame, frame + 1])
    if not _changes(near).all() and (span := _hold_span(poses_on, frame)):
        first, last = poses_on(span)
        return MotionState.between(poses, first, last, seconds * (span[1] - span[0]))
    arriving = MotionState.between(poses, before, poses, seconds)
    leaving = MotionState.between(poses, poses, after, seconds)
    is_cut = length(arriving.linear).min() > length(leaving.linear).max() + CUT
    return leaving if is_cut or (is_first and np.array_equal(before, poses)) else arriving


def _changes(track: Array) -> Array:
    """(2, steps): whether the pelvis moves in each step, and whether the pose around it does."""
    signals = track[:, :1], inverted(track[:, :1]) @ track
    return np.array([np.abs(np.diff(each, axis=0)).max((1, 2, 3)) > UNCHANGED for each in signals])


def _hold_span(poses_on: Poses, frame: int) -> list[int]:
    """For stepped animation, two frames that are one hold apart, between which it has its mean velocity."""
    frames = np.arange(frame - 2 * LONGEST_HOLD, frame + LONGEST_HOLD + 1)
    spans: list[list[int]] = [[]]
    for changes in _changes(poses_on(frames.tolist())):
        past, coming = (
            frames[1:][changes & side].tolist() for side in (frames[1:] <= frame, frames[1:] > frame)
        )
        hold = past[-1] - past[-2] if len(past) > 1 else 0
        if past and coming and hold <= 1 < coming[0] - past[-1] <= LONGEST_HOLD // 2:
            spans.append([past[-1], coming[0]])
        elif 1 < hold <= LONGEST_HOLD and frame - past[-1] < hold:
            spans.append([frame - hold, frame])
        elif len(past) < 2 <= len(coming) and 1 < (hold := coming[1] - coming[0]) >= coming[0] - frame:
            spans.append([frame, frame + hold])
    return max(spans, key=lambda span: span[1] - span[0] if span else 0)


def implied_velocity(layout: Layout, track: Array, seconds: float) -> Array:
    """The velocity with which the planted feet of a cycle that runs on the spot would stand still."""
    slides = []
    for leg in layout.legs:
        ankle = leg.tip_position(track)
        is_low = ankle[:, 2] < ankle[:, 2].min() + PLANTED * leg.length
        slides += list(
            np.diff(ankle, axis=0)[is_low[1:] & is_low[:-1] if is_low[1:] @ is_low[:-1] else is_low[1:]]
        )
    return -np.median(slides, axis=0) * (1, 1, 0) / seconds if slides else np.zeros(3)
