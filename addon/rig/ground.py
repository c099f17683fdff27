"""Measures where the characters stand, and chooses the height of an automatic floor."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.anatomy.footing import grounded_frame
from ...core.math.vectors import Array
from .. import data
from ..animation.proxy import proxies_off
from ..animation.sampling import evaluations, sample_bones, world_bones
from ..blender.clock import first_frame, frame_rate, last_frame
from ..blender.generated import role
from ..blender.meshes import world_bounds, world_points
from ..blender.units import unit_length
from ..effects.hiding import is_hidden
from .falls import fall_frames
from .skins import skin_meshes

SAME_HEIGHT = 0.03  # m: Feet this close to a height were meant to stand on it.
SMALL = 0.5  # m: For a character below this size, the tolerances shrink with it.
STEP = 0.15  # m: A character may fall from this far above the floor without a warning.
SOON = 0.1  # s: Feet that are still at the same height after this long are not passing through it.
UNCOVERED = 0.03  # of its size: a character with a joint this far below its skin has no skin on its feet
SAMPLES = 8  # frames at the start of the shot


def _prop_meshes(scene: Scene, props: Sequence[Object]) -> dict[Object, list[Object]]:
    meshes: dict[Object, list[Object]] = {prop: [] for prop in props}
    for item in scene.objects:
        if item.type == "MESH" and not role(item) and not is_hidden(item):
            above: Object | None = item
            while above is not None and above not in meshes:
                above = above.parent
            if above:
                meshes[above].append(item)
    return meshes


def _outline(owner: Object, skin: list[Object], depsgraph: Depsgraph) -> Array:
    """Return the skin's points. The bones stand in for a skin that is missing or ends above the feet."""
    points = np.concatenate(
        [np.zeros((0, 3)), *(world_points(item.evaluated_get(depsgraph)) for item in skin)]
    )
    if owner.type != "ARMATURE":
        return points
    joints = world_bones(owner.evaluated_get(depsgraph))[:, :3, 3]
    if not len(points):
        return joints
    parts = joints[_tagged(owner)]
    if len(parts) and parts[:, 2].min() < points[:, 2].min() - UNCOVERED * np.ptp(parts, axis=0).max():
        return np.concatenate([points, joints])
    return points


def _tagged(armature: Object) -> list[int]:
    return [armature.pose.bones.find(bone.name) for bone in data.hitbox_bones(armature)]


def _bounds(scene: Scene, skins: dict[Object, list[Object]], frames: Sequence[int]) -> Array:
    """Return the lowest and highest corner around these owners on each frame, as (frames, 2, 3)."""
    objects = list(dict.fromkeys([*skins, *(item for skin in skins.values() for item in skin)]))
    bounds = np.zeros((len(frames), 2, 3))
    with proxies_off(objects):
        for index, depsgraph in enumerate(evaluations(scene, objects, frames if objects else ())):
            # numpy is ten times as quick along rows.
            clouds = (_outline(owner, skin, depsgraph).T.copy() for owner, skin in skins.items())
            if corners := [(cloud.min(1), cloud.max(1)) for cloud in clouds if cloud.size]:
                bounds[index] = _around(np.array(corners))
    return bounds


def _around(bounds: Array) -> Array:
    return np.array([bounds[:, 0].min(0), bounds[:, 1].max(0)])


def _standing_skins(scene: Scene) -> dict[Object, list[Object]]:
    """Return the meshes of each character, or of each prop if there are no characters."""
    owners = list(data.owners(scene).values())
    return skin_meshes(owner for owner in owners if owner.type == "ARMATURE") or _prop_meshes(scene, owners)


def _tolerance_scale(scene: Scene, bounds: Array) -> float:
    """The factor that leads from the tolerances to the scene's units."""
    return min(float(np.ptp(bounds, axis=0).max()) / SMALL, 1 / unit_length(scene))


def measure_shot(scene: Scene) -> tuple[Array, float]:
    """Return the bounds of the characters at the start and the end, and the height they stand on at first."""
    skins, first, last = _standing_skins(scene), first_frame(scene), last_frame(scene)
    bounds = _bounds(scene, skins, [*range(first, max(min(first + SAMPLES, last), first + 1)), last])
    start = _around(bounds[:-1])
    feet = float(start[0, 2])
    return _around(bounds), 0.0 if abs(feet) < SAME_HEIGHT * _tolerance_scale(scene, start) else feet


def _joints(scene: Scene, armature: Object, frames: range) -> Array:
    return sample_bones(scene, armature, frames)[:, _tagged(armature)][..., :3, 3]


def _on_the_ground(scene: Scene, armature: Object, skin: list[Object], frame: int, at_start: float) -> Array:
    """Return the character's bounds where it stands as it falls, or where its jump begins or ends."""
    fps = frame_rate(scene)
    now, soon = _bounds(scene, {armature: skin}, [frame, frame + max(round(SOON * fps), 1)])
    tolerance = SAME_HEIGHT * _tolerance_scale(scene, now)
    if max(abs(now[0, 2] - at_start), abs(soon[0, 2] - at_start)) <= tolerance:
        return now  # This is the usual case, and needs no search through the animation.
    grounded = grounded_frame(partial(_joints, scene, armature), frame, fps)
    return min(now, _bounds(scene, {armature: skin}, [grounded])[0], key=lambda bounds: bounds[0, 2])


def _stands_on_collider(colliders: list[Array], bounds: Array, step: float) -> bool:
    x, y, _ = bounds.mean(0)
    return any(
        low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] - step <= bounds[0, 2] <= high[2] + step
        for low, high in colliders
    )


def height_for_falls(scene: Scene, at_start: float) -> tuple[float | None, list[str]]:
    """Return the lowest ground that any character falls on, and a warning for each that falls higher up.

    `at_start` is the height that the characters first stand on. The height returned is None if nobody falls.
    """
    falls = fall_frames(scene)
    if not falls:
        return None, []
    skins = _standing_skins(scene)
    colliders = [
        world_bounds(item)
        for item in scene.objects
        if item.rigid_body and item.rigid_body.type == "PASSIVE" and not role(item)
    ]
    heights, unsupported, unit = [], [], unit_length(scene)
    for armature, frames in falls.items():
        for frame in frames:
            bounds = _on_the_ground(scene, armature, skins[armature], frame, at_start)
            feet, scale = round(float(bounds[0, 2]) * unit, 3) / unit, _tolerance_scale(scene, bounds)
            # Snapping keeps the floor still when a hit is retimed. Any move of it changes every fall.
            feet = next((each for each in (at_start, 0.0) if abs(feet - each) <= SAME_HEIGHT * scale), feet)
            if _stands_on_collider(colliders, bounds, STEP / unit):
                heights.append(min(feet, at_start))  # It can then fall off the artist's ledge or stairs.
            else:
                heights.append(feet)
                unsupported.append((armature.name, frame, feet, STEP * scale))
    height = min(heights)
    return height, [
        f"{name} falls on frame {frame} from {(feet - height) * unit:.2f} m above the floor, because one "
        f"floor cannot lie under falls at different heights. Put a passive rigid body under {name}."
        for name, frame, feet, allowed in unsupported
        if feet - height > allowed
    ]
