"""Samples the keyed and driven settings of bodies, constraints and muscles, and finds meshes that deform."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene

from ...core.dynamics.actor import keyed_on
from ...core.dynamics.articulation import Articulation, Settings
from ...core.dynamics.job import Change
from ...core.math.vectors import Array
from ...core.model.muscles import MuscleGroup
from ..blender.compat import active_fcurves, drivers_of
from ..blender.generated import role
from ..blender.rigid_body_settings import (
    body_settings,
    deactivation_settings,
    joint_settings,
    limit_settings,
    read_limits,
)
from ..blender.units import settings_in_metres, unit_length
from .sampling import Reads, animated_paths, evaluations

BODY, JOINT = "rigid_body.", "rigid_body_constraint."
SWITCHES = ("kinematic", "enabled")  # of a body: they decide whether physics moves it
TIMED_MODIFIERS = ("NODES", "WAVE", "OCEAN", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE")
MUSCLE_PATH = "deadweight.muscles."
MUSCLE_HOLDER = (
    "muscle_keys"  # the variable of a driver that reads a strength from the empty that has its keys
)


def keyed_names(item: Object, prefix: str) -> set[str]:
    """Return the settings that are keyed or driven. The angular limits count as one, called `limits`."""
    names = (path.removeprefix(prefix) for path in animated_paths(item) if path.startswith(prefix))
    return {"limits" if "limit_ang" in name else name for name in names} - set(
        SWITCHES if prefix == BODY else ()
    )


def _values(item: Any, is_joint: bool) -> Settings:
    if not is_joint:
        body = item.rigid_body
        return (*body_settings(body), *deactivation_settings(body), ("mass", body.mass))
    limits = tuple(tuple(each.tolist()) for each in read_limits(item.rigid_body_constraint))
    return (*joint_settings(item.rigid_body_constraint), ("limits", limits))


def read_changes(
    scene: Scene,
    bodies: Sequence[Object],
    joints: Sequence[Object],
    frames: range,
    reads: Reads,
    ignored: Collection[str] = (),
) -> tuple[Change, ...]:
    """Return the keyed settings on the first of the frames, and on each later one where they change."""
    keyed = [
        (item, index, is_joint, names)
        for items, prefix, is_joint in ((bodies, BODY, False), (joints, JOINT, True))
        for index, item in enumerate(items)
        if (names := keyed_names(item, prefix).difference(ignored))
        and (item.rigid_body_constraint if is_joint else item.rigid_body)
    ]
    if not keyed:
        return ()
    changes: list[Change] = []
    unit = unit_length(scene)
    latest: dict[tuple[int, bool], Settings] = {}
    depsgraphs = evaluations(scene, dict.fromkeys(each[0] for each in keyed), frames, reads)
    for frame, depsgraph in zip(frames, depsgraphs, strict=True):
        for item, index, is_joint, names in keyed:
            values = _values(item.evaluated_get(depsgraph), is_joint)
            settings = tuple(each for each in values if each[0] in names)
            settings = settings if role(item) else settings_in_metres(settings, unit)
            if settings != latest.get((index, is_joint), ()):
                latest[index, is_joint] = settings
                changes.append(Change(frame, index, settings, is_joint))
    return tuple(changes)


def read_constraint(
    scene: Scene, item: Object, frames: range, reads: Reads
) -> tuple[Settings, tuple[Change, ...]]:
    """Return a constraint's settings, with its limits as Blender has them, and their keyed changes."""
    constraint: Any = item.rigid_body_constraint
    changes = tuple(
        replace(each, settings=_with_limits(each.settings))
        for each in read_changes(scene, [], [item], frames, reads)
    )
    own = settings_in_metres(joint_settings(constraint), unit_length(scene))
    settings = dict(own + limit_settings(*read_limits(constraint)))
    # What is keyed must not be taken from the playhead.
    return tuple((settings | dict(changes[0].settings if changes else ())).items()), changes


def _with_limits(settings: Settings) -> Settings:
    values: dict[str, Any] = dict(settings)
    limits = limit_settings(*np.array(values.pop("limits"))) if "limits" in values else ()
    return (*values.items(), *limits)


def keyed_values(block: ID, path: str, frames: Sequence[int]) -> Array:
    """Return a property on these frames as its own action has it, with shape (frames, n)."""
    values = np.tile(np.array(block.path_resolve(path), float).ravel(), (len(frames), 1))
    for curve in active_fcurves(block):
        if curve.data_path == path and not curve.mute and not curve.is_empty:
            values[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
    return values


def as_on_first_frame(articulation: Articulation, changes: Sequence[Change]) -> Articulation:
    """Replace the values that were read at the playhead. A joint that may let go is marked as such."""
    if not changes:
        return articulation
    articulation = keyed_on(articulation, changes, changes[0].frame)
    joints = list(articulation.joints)
    for change in changes:
        values = dict(joints[change.index].settings + change.settings) if change.is_joint else None
        if values:
            held_so_far = change.frame == changes[0].frame or joints[change.index].holds
            holds = bool(held_so_far and values["enabled"] and not values["use_breaking"])
            joints[change.index] = replace(joints[change.index], holds=holds)
    return replace(articulation, joints=tuple(joints))


def may_deform(item: Any) -> bool:
    """Return whether shape keys or modifiers could change the mesh from frame to frame."""
    if item.rigid_body and item.rigid_body.mesh_source == "BASE":
        return False
    keys = item.data.shape_keys
    return (
        bool(keys and keys.animation_data)
        or any(path.startswith("modifiers[") for path in animated_paths(item))
        or any(each.type in TIMED_MODIFIERS or any(_objects_of(each)) for each in item.modifiers)
    )


def _objects_of(modifier: Any) -> Iterator[Object]:
    pointers = (each.identifier for each in modifier.bl_rna.properties if each.type == "POINTER")
    return (value for name in pointers if isinstance(value := getattr(modifier, name), Object))


def has_keyed_scale(item: Object | None) -> bool:
    """Return whether the scale of the object, or of one of its parents, is keyed or driven."""
    return item is not None and (
        not animated_paths(item).isdisjoint(("scale", "delta_scale")) or has_keyed_scale(item.parent)
    )


def holder_drivers(armature: Object) -> dict[str, Any]:
    """Those drivers, by the name of the strength."""
    return {
        curve.data_path.removeprefix(MUSCLE_PATH): curve
        for curve in drivers_of(armature)
        if [each.name for each in curve.driver.variables if each.targets[0].id] == [MUSCLE_HOLDER]
    }


def read_keyed_strengths(
    scene: Scene, armature: Object, frames: range, reads: Reads
) -> dict[MuscleGroup, list[float]]:
    paths = animated_paths(armature)
    found: dict[MuscleGroup, list[float]] = {
        group: [] for group in MuscleGroup if MUSCLE_PATH + group in paths
    }
    for depsgraph in evaluations(scene, [armature], frames, reads) if found else ():
        evaluated: Any = armature.evaluated_get(depsgraph)
        for group, values in found.items():
            values.append(evaluated.path_resolve(MUSCLE_PATH + group))
    return found
