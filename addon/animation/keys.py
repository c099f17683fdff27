"""Writes F-curves, many keyframes at once."""

from enum import IntEnum
from typing import Any

import numpy as np
from bpy.types import Action, FCurve
from numpy.typing import ArrayLike

from ...core.digest import digest
from ..blender.compat import fcurves, new_fcurve


class Interpolation(IntEnum):
    """The numbers that `foreach_set` takes for a keyframe's interpolation."""

    CONSTANT = 0
    LINEAR = 1
    BEZIER = 2


def set_keys(
    curve: FCurve, frames: ArrayLike, values: ArrayLike, interpolation: ArrayLike = Interpolation.LINEAR
) -> None:
    """Fill an empty F-curve. `interpolation` is one for all keys, or one per key."""
    points = np.empty((np.size(frames), 2), np.float32)
    points[:, 0], points[:, 1] = frames, values
    keys = curve.keyframe_points
    keys.add(len(points))
    keys.foreach_set("co", points.ravel())
    kinds = np.empty(len(points), np.int32)
    kinds[:] = interpolation
    keys.foreach_set("interpolation", kinds)
    keys.handles_recalc()


def write_curve(
    action: Action,
    path: str,
    index: int,
    frames: ArrayLike,
    values: ArrayLike,
    *,
    group: str = "",
    interpolation: ArrayLike = Interpolation.LINEAR,
) -> FCurve:
    """Add an F-curve with these keys to an action made by `compat.new_action`."""
    curve = new_fcurve(action, path, index, group)
    set_keys(curve, frames, values, interpolation)
    return curve


def set_slopes(curve: FCurve, slopes: ArrayLike) -> None:
    """Give the keys aligned handles with these slopes, each a third of the way to the next key."""
    keys = curve.keyframe_points
    points = np.empty(2 * len(keys), np.float32)
    keys.foreach_get("co", points)
    reach = np.diff(points[::2]) / 3
    for key in keys:
        key.handle_left_type = key.handle_right_type = "ALIGNED"
    for name, lengths in (
        ("handle_left", -np.r_[reach[0], reach]),
        ("handle_right", np.r_[reach, reach[-1]]),
    ):
        offsets = np.column_stack([lengths, lengths * slopes])
        keys.foreach_set(name, (points + offsets.ravel()).astype(np.float32))


def repeat_curve(curve: FCurve, *, accumulate: bool) -> None:
    """Repeat the keys both ways. With `accumulate` each cycle starts where the last one ended."""
    cycles: Any = curve.modifiers.new("CYCLES")
    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET" if accumulate else "REPEAT"


def fingerprint(action: Action) -> str:
    """A hash that changes when a curve is edited, but not when a bone is renamed or the file is reopened."""
    return digest(sorted(map(curve_fingerprint, fcurves(action))))


def curve_fingerprint(curve: FCurve) -> str:
    keys = curve.keyframe_points
    points, interpolation = np.empty((3, 2 * len(keys)), np.float32), np.empty(len(keys), np.int32)
    keys.foreach_get("interpolation", interpolation)
    # Blender recalculates handles freely, and they only matter on Bezier keys.
    names = (
        ("co", "handle_left", "handle_right")
        if interpolation.size and int(Interpolation.BEZIER) in interpolation
        else ("co",)
    )
    for row, name in zip(points, names, strict=False):
        keys.foreach_get(name, row)
    is_muted = curve.mute or bool(curve.group and curve.group.mute)
    settings = curve.array_index, is_muted, curve.extrapolation, len(curve.modifiers)
    return digest([points[: len(names)], interpolation, repr(settings)])
