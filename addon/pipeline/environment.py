"""Reads the scene's gravity and the rigid body world's Speed on every frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.dynamics.job import Environment, without_still_end
from ...core.math.vectors import Array
from ..blender.compat import active_fcurves, played_fcurves

SPEED = "rigidbody_world.time_scale"
WEIGHTS = ("rigidbody_world.effector_weights.gravity", "rigidbody_world.effector_weights.all")
PATHS = ("gravity", "use_gravity", *WEIGHTS, SPEED)


def _stored(scene: Scene, path: str) -> Array:
    has_value = scene.rigidbody_world or not path.startswith("rigidbody_world")
    return np.array(scene.path_resolve(path) if has_value else 1.0, float).ravel()


def _on_frames(scene: Scene, path: str, frames: Sequence[int]) -> Array:
    """(frames, n). The scene itself cannot be evaluated at another frame without moving the playhead."""
    values = np.tile(_stored(scene, path), (len(frames), 1))
    for curve in active_fcurves(scene):
        if curve.data_path == path and not curve.mute and not curve.is_empty:
            values[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
    return values


def read_environment(scene: Scene, frames: range, fps: float) -> Environment:
    ends = range(frames.start + 1, frames.stop + 1)  # Blender takes each step with the values at its end
    gravity, is_on, *factors, speed = (_on_frames(scene, path, ends) for path in PATHS)
    gravity = gravity * (is_on >= 0.5) * np.prod(factors, axis=0)
    return Environment(without_still_end(np.maximum(speed[:, 0], 0) / fps), without_still_end(gravity))


def _animated(scene: Scene) -> set[tuple[str, int]]:
    curves = [*played_fcurves(scene), *scene.animation_data.drivers] if scene.animation_data else []
    return {(curve.data_path, curve.array_index) for curve in curves if not curve.mute}


def unkeyed_values(scene: Scene) -> tuple[Any, ...]:
    """Return the values that are not animated. A change in them means that the artist made an edit."""
    animated = _animated(scene)
    return tuple(
        None if (path, index) in animated else value
        for path in PATHS
        for index, value in enumerate(_stored(scene, path).tolist())
    )


def environment_warnings(scene: Scene) -> Iterator[str]:
    if not scene.animation_data:
        return
    unread = _animated(scene) - {(curve.data_path, curve.array_index) for curve in active_fcurves(scene)}
    unread |= {(curve.data_path, curve.array_index) for curve in scene.animation_data.drivers}
    for path in sorted({path for path, _ in unread if path in PATHS}):
        yield (
            f"The scene's {'Speed' if path == SPEED else 'gravity'} is animated by a driver or an NLA strip, "
            "which falls cannot follow. Key it in the scene's own action instead."
        )
