"""Chooses the frames of a fall, and lays their pictures out in a grid."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene
from numpy.typing import NDArray

from ....core.errors import InputError
from ...blender.clock import frame_rate
from ...blender.progress import checkpoint
from ...io.outputs import write_whole
from .pictures import grid, png
from .studio import photograph

COLUMNS, ROWS = 4, 3
LONGEST_SECONDS = 10
STILL = 0.02  # Joints slower than this, in body sizes per second, count as at rest.


def write_contact_sheet(
    scene: Scene, armatures: Sequence[Object], path: Path, first: int | None = None
) -> None:
    """Write a PNG of the armatures, from frame `first` until they rest. The scene is left as it was."""
    if not armatures:
        raise InputError("there is no character to draw. Add one, or leave the contact sheet out.")
    current = scene.frame_current, scene.frame_subframe
    try:
        frames = choose_frames(scene, armatures, scene.frame_start if first is None else first)
        tiles = photograph(scene, armatures, frames, labels=list(map(str, frames)))
    finally:
        scene.frame_set(current[0], subframe=current[1])
    write_whole(path, png(grid(tiles, COLUMNS)))


def choose_frames(scene: Scene, armatures: Sequence[Object], first: int) -> list[int]:
    fps = frame_rate(scene)
    track = []
    for frame in range(first, max(min(scene.frame_end, first + round(LONGEST_SECONDS * fps)), first) + 1):
        checkpoint()
        scene.frame_set(frame)
        track.append(_joint_positions(armatures))
    return [first + step for step in spread(np.array(track), fps, min(COLUMNS * ROWS, len(track)))]


def spread(track: NDArray[np.float64], fps: float, count: int) -> list[int]:
    """Choose `count` different frames of a (frames, joints, 3) track, from its start until it rests."""
    size = np.linalg.norm(np.ptp(track[0], axis=0))
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=2).max(axis=1) * fps
    rest = int(np.flatnonzero(speeds > STILL * size).max(initial=0)) + 1
    # The drop is quick and the settling slow, so the pictures follow the distance moved more than the time.
    progress = np.concatenate([[0], np.cumsum(np.sqrt(speeds[:rest] / max(size, 1e-9)) + 0.1)])
    steps = np.interp(np.linspace(0, progress[-1], count), progress, np.arange(len(progress)))
    order = np.arange(count)
    distinct = np.minimum(np.maximum.accumulate(np.round(steps) - order), len(track) - count) + order
    return [int(step) for step in distinct]


def _joint_positions(armatures: Sequence[Object]) -> NDArray[np.float64]:
    """The heads of the deforming bones, in world space."""
    heads = []
    for armature in armatures:
        bones = [bone for bone in armature.pose.bones if bone.bone.use_deform] or armature.pose.bones
        heads += [(armature.matrix_world @ bone.head)[:] for bone in bones]
    return np.array(heads)
