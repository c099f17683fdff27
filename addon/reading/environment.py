"""Reads the scene's gravity, its force fields and the rigid body world's Speed on every frame."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.articulation import Settings
from ...core.dynamics.job import Environment, ForceField, without_still_end
from ...core.math.vectors import Array
from ...core.shot.units import scaled_world
from ..animation.keyed_physics import keyed_names, keyed_values
from ..animation.sampling import evaluations, sample_objects
from ..blender.compat import active_fcurves, played_fcurves
from ..blender.meshes import mesh_points, mesh_triangles
from ..blender.rigid_body_settings import FIELD_WEIGHTS, plain_settings
from ..blender.units import force_scale, settings_in_metres, unit_length
from ..rig.scene_bodies import is_dynamic

SPEED = "rigidbody_world.time_scale"
WEIGHTS = "rigidbody_world.effector_weights."
GRAVITY = ("gravity", "use_gravity", f"{WEIGHTS}gravity", f"{WEIGHTS}all")
PATHS = (*GRAVITY, SPEED, *(WEIGHTS + name for name in FIELD_WEIGHTS.values()))


def _on_frames(scene: Scene, path: str, frames: Sequence[int]) -> Array:
    """(frames, n). The scene itself cannot be evaluated at another frame without moving the playhead."""
    has_value = scene.rigidbody_world or not path.startswith("rigidbody_world")
    return keyed_values(scene, path, frames) if has_value else np.ones((len(frames), 1))


def read_environment(scene: Scene, frames: range, fps: float) -> Environment:
    ends = range(frames.start + 1, frames.stop + 1)  # Blender takes each step with the values at its end
    gravity, is_on, *factors = (_on_frames(scene, path, ends) for path in GRAVITY)
    unit = unit_length(scene)
    forces = force_scale(gravity, unit)
    gravity = forces * gravity * (is_on >= 0.5) * np.prod(factors, axis=0)
    seconds = np.maximum(_on_frames(scene, SPEED, ends)[:, 0], 0) / fps
    fields = (_read_field(scene, item, ends, unit, forces) for item in _force_fields(scene))
    acting = tuple(each for each in fields if each.weights.any())
    return Environment(without_still_end(seconds), without_still_end(gravity), acting)


def _field_collection(scene: Scene) -> Any:
    return scene.rigidbody_world.effector_weights.collection if scene.rigidbody_world else None


def _force_fields(scene: Scene, types: Collection[str] = FIELD_WEIGHTS) -> list[Object]:
    """The objects whose fields act on the scene's rigid bodies, by name."""
    chosen = _field_collection(scene)
    items: Any = chosen.all_objects if chosen else scene.view_layers[0].objects
    found = (item for item in items if item and item.field and item.field.type in types)
    return sorted((item for item in found if not item.hide_viewport), key=lambda item: item.name_full)


def _field_settings(field: Any, unit: float, forces: float) -> Settings:
    settings: dict[str, Any] = dict(settings_in_metres(plain_settings(field), unit))
    # These are other names for `strength` and `harmonic_damping`.
    del settings["linear_drag"], settings["quadratic_drag"]
    if field.type in (
        "FORCE",
        "WIND",
        "TURBULENCE",
        "TEXTURE",
    ):  # The others grow with a distance or a speed.
        settings["strength"] *= forces
    return tuple(settings.items())


def _read_field(scene: Scene, item: Any, frames: range, unit: float, forces: float) -> ForceField:
    settings = dict(_field_settings(item.field, unit, forces))
    keyed = tuple(
        sorted(name for name in keyed_names(item, "field.") if isinstance(settings.get(name), int | float))
    )
    has_mesh = item.type == "MESH" and item.field.shape in ("SURFACE", "POINTS")
    rows, points, triangles = [], None, None
    for depsgraph in evaluations(scene, [item], frames if keyed else frames[:1]):
        evaluated = item.evaluated_get(depsgraph)
        values = dict(_field_settings(evaluated.field, unit, forces))
        rows.append([values[name] for name in keyed])
        if has_mesh and points is None:
            points, triangles = mesh_points(evaluated.data), mesh_triangles(evaluated.data)
    own, common = (
        _on_frames(scene, WEIGHTS + name, frames) for name in (FIELD_WEIGHTS[item.field.type], "all")
    )
    texture = item.field.texture if item.field.type == "TEXTURE" else None
    return ForceField(
        tuple((settings | dict(zip(keyed, rows[0], strict=True))).items()),
        scene.render.fps,
        without_still_end(scaled_world(sample_objects(scene, [item], frames)[:, 0], unit)),
        without_still_end(own * common)[:, 0],
        keyed,
        without_still_end(np.array(rows, float)),
        points,
        triangles,
        plain_settings(texture) if texture else (),
    )


def _animated(scene: Scene) -> set[tuple[str, int]]:
    curves = [*played_fcurves(scene), *scene.animation_data.drivers] if scene.animation_data else []
    return {(curve.data_path, curve.array_index) for curve in curves if not curve.mute}


def unkeyed_values(scene: Scene) -> tuple[Any, ...]:
    """Return the values that are not animated. A change in them means that the artist made an edit."""
    animated, world, chosen = _animated(scene), scene.rigidbody_world, _field_collection(scene)
    values = tuple(
        None if (path, index) in animated else value
        for path in (PATHS if world else GRAVITY[:2])
        for index, value in enumerate(np.array(scene.path_resolve(path), float).ravel().tolist())
    )
    stepping = world and (world.substeps_per_frame, world.solver_iterations)
    return values, stepping, chosen and chosen.session_uid


def environment_warnings(scene: Scene) -> Iterator[str]:
    for item in _force_fields(scene, (*FIELD_WEIGHTS, "FLUID_FLOW")):
        if reason := _unfollowed_part(item):
            yield (
                f"The force field {item.name!r} {reason}, which falls ignore. Key the field instead, or "
                "leave it out of the rigid body world's Effector Collection."
            )
    if not scene.animation_data:
        return
    unread = _animated(scene) - {(curve.data_path, curve.array_index) for curve in active_fcurves(scene)}
    unread |= {(curve.data_path, curve.array_index) for curve in scene.animation_data.drivers}
    for path in sorted({path for path, _ in unread if path in PATHS}):
        name = "Speed" if path == SPEED else "gravity" if path in GRAVITY else "field weight"
        yield (
            f"The scene's {name} is animated by a driver or an NLA strip, "
            "which falls cannot follow. Key it in the scene's own action instead."
        )


def _unfollowed_part(item: Any) -> str:
    field, texture = item.field, item.field.texture
    if is_dynamic(item):
        return "is moved by physics"
    if field.type == "FLUID_FLOW":
        return "comes from a fluid"
    if field.use_absorption:
        return "has Absorption"
    is_pictured = field.type == "TEXTURE" and texture and (texture.type == "IMAGE" or texture.use_nodes)
    return "takes its force from an image or from nodes" if is_pictured else ""
