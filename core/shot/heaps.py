"""Tells when one who has been thrown down can get up."""

from collections.abc import Iterable

import numpy as np

from ..math.vectors import Array, length, norm
from ..posing.timeline import PoseTimeline

TUMBLING = 0.8  # m/s
HEAD_START = 0.5  # s before the one on top is up, at which the next begins


def is_tumbling(timeline: PoseTimeline, frame: int) -> bool:
    before, now = (timeline.binding.poses(timeline.bones(each))[0, :3, 3] for each in (frame - 1, frame))
    return norm(now - before) / timeline.scheduler.seconds(frame) > TUMBLING


def lies_under(timeline: PoseTimeline, others: Iterable[PoseTimeline], frame: int) -> bool:
    """A heap gets up from the top. Of two who lie side by side, one is a little higher."""
    own = _heavy_parts(timeline, frame)
    reach = float(length(own - own.mean(0)).max())
    return any(
        parts[:, 2].mean() > own[:, 2].mean() and length(parts[:, None] - own).min() < reach
        for parts in (_heavy_parts(each, frame) for each in others if each is not timeline)
    )


def _heavy_parts(timeline: PoseTimeline, frame: int) -> Array:
    masses = np.array([body.mass for body in timeline.binding.bodies])
    return timeline.binding.poses(timeline.bones(frame))[masses >= np.median(masses), :3, 3]
