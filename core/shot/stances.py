"""Finds a character's stance, which is where it stands and which way it faces, and moves it to another."""

import numpy as np

from ..dynamics.binding import RagdollBinding
from ..dynamics.layout import leftward
from ..math.transforms import compose, from_rotation_vectors, inverted
from ..math.vectors import UP, Array, length
from ..posing.timeline import PoseTimeline

STRIDE = 1.0  # s, over which the sway of a gait evens out
SAME_PLACE = 0.1  # of the body's size
SAME_WAY = np.radians(10)


def upright(position: Array, heading: float) -> Array:
    """Return a stance at the position, turned about Z from facing -Y by `heading` radians."""
    return compose(from_rotation_vectors(UP * heading), position)


def stance(binding: RagdollBinding, bones: Array) -> Array:
    """Return the ground under the first pose of (frames, bones, 4, 4), facing the poses' mean heading."""
    articulation, poses = binding.articulation(bones[0]), binding.poses(bones)
    left = sum(leftward(articulation, each) for each in poses) + np.zeros(3)
    position = np.append(
        poses[0, 0, :2, 3], min(articulation.lowest(each) for each in poses[: -(-len(poses) // 3)])
    )
    return upright(position, float(np.arctan2(left[1], left[0])))


def animated_stance(timeline: PoseTimeline, frame: int) -> Array:
    steps = max(round(STRIDE * timeline.scheduler.fps), 1)
    return stance(timeline.binding, timeline.animation(range(frame, frame + steps)))


def placement_at(timeline: PoseTimeline, frame: int, wanted: Array) -> Array:
    """Return the transform that gives the animation the `wanted` stance on this frame."""
    return wanted @ inverted(animated_stance(timeline, frame))


def placement_at_start(timeline: PoseTimeline, frame: int, first_frame: int) -> Array | None:
    """Return the transform back to the starting stance, or None if the animation has not left it."""
    start, now = animated_stance(timeline, first_frame), animated_stance(timeline, frame)
    poses = timeline.binding.poses(timeline.animation([frame])[0])
    near = SAME_PLACE * float(length(np.ptp(poses[:, :3, 3], axis=0)))
    if start[:3, 0] @ now[:3, 0] > np.cos(SAME_WAY):
        if length(start[:3, 3] - now[:3, 3]) < near:
            return None
        start[:3, :3] = now[:3, :3]
    if abs(start[2, 3] - now[2, 3]) < near:
        start[2, 3] = now[2, 3]
    return start @ inverted(now)
