"""A scene's frame rate, and the conversion between its output frames and its animation frames.

The two kinds of frame differ under Time Stretching. The playhead and the scene's frame range count output
frames. Keyframes count animation frames, and so do events, falls and everything else in Deadweight.
"""

import math
from fractions import Fraction

from bpy.types import Scene


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def set_frame_rate(scene: Scene, fps: float) -> None:
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps


def time_scale(scene: Scene) -> Fraction:
    """The number of animation frames that pass in one output frame."""
    return Fraction(scene.render.frame_map_old, scene.render.frame_map_new)


def current_frame(scene: Scene) -> int:
    """The last whole animation frame that the playhead has reached."""
    return math.floor(scene.frame_current * time_scale(scene))


def output_frame(scene: Scene, frame: int) -> int:
    """The first output frame that shows this animation frame or a later one."""
    return math.ceil(frame / time_scale(scene))


def first_frame(scene: Scene) -> int:
    """The animation frame on which the shot starts.

    It is never later than the scene's start, so that speeding a shot up does not move time 0 of the rules.
    """
    return min(scene.frame_start, math.ceil(scene.frame_start * time_scale(scene)))


def last_frame(scene: Scene) -> int:
    """The animation frame on which the shot ends."""
    return math.ceil(scene.frame_end * time_scale(scene))


def output_range(scene: Scene, first: int, last: int) -> tuple[int, int]:
    """The frame range that the scene needs in order to show these animation frames."""
    start = scene.frame_start if first == first_frame(scene) else output_frame(scene, first)
    return start, scene.frame_end if last == last_frame(scene) else output_frame(scene, last)
