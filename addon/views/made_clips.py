"""The clips that were made last, which play on their character to be looked at. Nothing of them is stored."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.math.vectors import Array
from ...core.posing.pose_track import PoseTrack
from ..animation import proxy
from ..batch.messages import unpack_results
from ..batch.running import Batch
from ..blender import undo
from ..blender.generated import is_baked
from ..playback.session import invalidate, working

PAUSE = 0.5  # s


@dataclass(frozen=True)
class MadeClip:
    character: int  # the `session_uid` of its armature
    label: str
    flags: tuple[str, ...]
    fps: float
    path: Path
    row: int

    def armature(self, scene: Scene) -> Object | None:
        return next((each for each in scene.objects if each.session_uid == self.character), None)

    def bones(self) -> Array:
        """(frames, bones, 4, 4) in the world."""
        try:
            return unpack_results(self.path.read_bytes())[self.row].bones
        except (OSError, zipfile.BadZipFile, zlib.error):
            raise InputError(
                f"{self.path.parents[1]} no longer has this clip. Make the clips again."
            ) from None


_made: list[MadeClip] = []


def made_clips(scene: Scene) -> list[MadeClip]:
    return _made if _made and _made[0].armature(scene) else []


def remember(character: int, batch: Batch) -> None:
    clips, fps = batch.manifest["clips"], batch.manifest["fps"]
    _made[:] = [
        MadeClip(character, label.replace("_", " "), tuple(clip["flags"]), fps, path, row)
        for clip, (label, path, row) in zip(clips, batch.saved(), strict=True)
    ]


@contextmanager
def playing(scene: Scene, clip: MadeClip) -> Iterator[Callable[[float], None]]:
    """Yield a function that shows the clip at a time in seconds. It repeats after a pause.

    The scene stands still on its first frame meanwhile, where no event has changed the character yet.
    """
    armature, bones = clip.armature(scene), clip.bones()
    assert armature is not None
    if is_baked(armature):
        raise InputError(f"{armature.name} plays a bake. Press Back to Live first.")
    if bones.shape[1] != len(armature.pose.bones):
        raise InputError(f"The bones of {armature.name} have changed. Make the clips again.")
    frame, length = scene.frame_current, len(bones) + round(PAUSE * clip.fps)
    with working(scene), undo.guarded():
        try:
            scene.frame_set(scene.frame_start)
            origins = np.array(armature.matrix_world)[None, None]
            track = PoseTrack(np.arange(len(bones)), bones, origins=origins)
            poses = proxy.in_own_space(scene, armature, track)
            proxy.show(scene, armature, PoseTrack(np.arange(1), bones[:1], origins=origins))
            yield lambda time: proxy.hold(
                armature, poses[min(round(time * clip.fps) % length, len(poses) - 1)]
            )
        finally:
            scene.frame_set(frame)
            invalidate()
