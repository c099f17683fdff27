"""Finds out whether a character's size is animated, and on which frame to measure it."""

from collections.abc import Sequence

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...core.dynamics.binding import SEVERED
from ..animation.proxy_constraints import is_ours
from ..animation.sampling import sample_bones
from ..blender.clock import current_frame, first_frame, last_frame
from ..blender.compat import drivers_of, played_fcurves

SAMPLES = 9  # frames, spread over the scene's range
SAME_VOLUME = 1.01  # Volumes within this ratio of each other count as the same size.


def _is_scale(curve: FCurve) -> bool:
    return curve.data_path.rpartition(".")[2] in ("scale", "delta_scale")


def _varies(curve: FCurve) -> bool:
    values = [key.co.y for key in curve.keyframe_points] or [0.0]
    return bool(curve.modifiers) or max(values) - min(values) > 1e-3 * max(map(abs, values))


def may_change_size(item: Object) -> bool:
    """Return whether keys, drivers or constraints could scale the object, its bones or its parents."""
    on_bones = (each for bone in (item.pose.bones if item.pose else ()) for each in bone.constraints)
    from_outside = (each for each in on_bones if getattr(each, "target", None) != item)
    return (
        any(_is_scale(curve) and _varies(curve) for curve in played_fcurves(item))
        or any(map(_is_scale, drivers_of(item)))
        or any(not is_ours(each) for each in (*item.constraints, *from_outside))
        or (item.parent is not None and may_change_size(item.parent))
    )


def may_sever(armature: Object) -> bool:
    """Return whether keys or drivers could scale a bone to nothing."""
    drivers = drivers_of(armature)
    keys = (key for curve in played_fcurves(armature) if _is_scale(curve) for key in curve.keyframe_points)
    return any(map(_is_scale, drivers)) or any(abs(key.co.y) ** 3 < SEVERED for key in keys)


def _volumes(scene: Scene, armature: Object, frames: Sequence[int]) -> np.ndarray:
    """Return, for each frame, the factor by which scaling changes the volume of a typical deform bone.

    Each bone that is scaled to nothing halves it, so that the character is measured while it is whole.
    """
    deform = [bone.bone.use_deform for bone in armature.pose.bones]
    bones = sample_bones(scene, armature, frames)[:, deform if any(deform) else slice(None)]
    volumes = np.abs(np.linalg.det(bones[..., :3, :3]))
    typical = np.median(volumes, axis=1)
    return typical * 0.5 ** (volumes < SEVERED * typical[:, None]).sum(1)


def full_size_frame(scene: Scene, armature: Object) -> int | None:
    """Return a frame on which a character that grows or shrinks is large, wherever the playhead is.

    Return None if its size does not change, so that it can be measured as it stands.
    """
    if not armature.pose or not armature.pose.bones or not may_change_size(armature):
        return None
    every = list(range(first_frame(scene), last_frame(scene) + 1))
    frames = [*every[:: len(every) // SAMPLES + 1], last_frame(scene)]
    sampled = _volumes(scene, armature, [*frames, current_frame(scene)])
    if sampled.max() < SAME_VOLUME * sampled.min():
        return None
    volumes = sampled[:-1]
    if not volumes.any():  # It may appear only briefly, between the sampled frames.
        frames, volumes = every, _volumes(scene, armature, every)
    return frames[int(np.argmax(volumes * SAME_VOLUME >= volumes.max()))]
