"""Reads a scene's recorded motion and the physics set-up around it, and stores what a solve found out."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.math.transforms import moved
from ...core.math.vectors import Array
from ...core.saved.fingerprint import sums
from ...core.saved.recorded import Finding, box_corners, summed
from ...core.shot.units import scaled_world
from .. import data
from ..animation.proxy_constraints import is_held_by_us
from ..animation.sampling import Reads, animated_paths, evaluations, sample_objects
from ..blender.artist_data import EFFECT
from ..blender.compat import active_fcurves
from ..blender.generated import Role, is_baked, role
from ..blender.meshes import mesh_points
from ..blender.units import unit_length
from ..rig import mounts

PHYSICS = ("rigid_body", "rigid_body_constraint", "field")


def entries(scene: Scene) -> list[Any]:
    """The stored recordings whose objects are in the scene."""
    stored = data.scene_data(scene).recordings if data.has_data(scene) and not data.is_newer(scene) else ()
    return [each for each in stored if each.debris or (each.object and scene in each.object.users_scene)]


def store(scene: Scene, findings: Iterable[Finding]) -> None:
    """Each entry gets its motion again if that has gained its inputs, and a note of its edited episodes."""
    for entry, (motion, edited) in zip(entries(scene), findings, strict=True):
        if motion:
            entry.motion = motion.as_text()
        if entry.edited != (text := json.dumps(edited) if edited else ""):
            entry.edited = text


def read_ragdoll_edits(armature: Object, frames: range) -> dict[str, Array]:
    """By bone: the artist's edits of its body and its joint, summed."""
    edits: dict[str, Array] = {}
    for part in (*mounts.ragdoll_objects(armature, Role.BODY), *mounts.ragdoll_objects(armature, Role.JOINT)):
        mesh: Any = part.data
        own, bone = _physics(part), mounts.jointed_bone(part) or part.parent_bone
        own += [keyed] if (keyed := _keyed_physics(part, frames)).size else []
        if mounts.Generated(part, reset=False).fit_is_edited:
            own += [np.array(part.matrix_basis), mesh and mesh_points(mesh)]
        edits[bone] = edits.get(bone, 0) + summed(own)
    return edits


def read_set(scene: Scene, frames: range, reads: Reads) -> dict[Object, tuple[Array, Array | None]]:
    """Each rigid body, constraint and force field: its sums, and its boxes unless it reaches everywhere."""
    own = [each for each in scene.objects if role(each) in ("", Role.FLOOR) and each.get(EFFECT) is None]
    items = [each for each in own if any(_settings(each, kind) for kind in PHYSICS)]
    recorded = {each.object for each in entries(scene)}
    # Of whatever physics moves, baked or not, the artist controls only where it starts.
    loose = [each for each in items if each in recorded or _is_loose(each)]
    others = [each for each in items if each not in loose]
    tracks = dict(zip(loose, sample_objects(scene, loose, [frames.start], reads).swapaxes(0, 1), strict=True))
    tracks |= zip(others, sample_objects(scene, others, frames, reads).swapaxes(0, 1), strict=True)
    unit, found = unit_length(scene), {}
    for depsgraph in evaluations(scene, items, [frames.start], reads):
        for item, track in tracks.items():
            mesh: Any = item.evaluated_get(depsgraph).data if item.type == "MESH" else None
            points = mesh_points(mesh) if mesh and mesh.vertices else np.zeros((1, 3))
            corners = moved(scaled_world(track, unit)[:, None], box_corners(points))
            boxes = np.stack([corners.min(1), corners.max(1)], axis=1)[:, None]
            # The floor has no edges, so only its height counts.
            places, shape = (boxes[:, 0, 1, 2:], ()) if role(item) else (track.reshape(-1, 16), points)
            keyed = _keyed_physics(item, frames)
            rows = summed([shape, _physics(item)]) + sums(places) + (sums(keyed) if keyed.size else 0)
            found[item] = rows, None if role(item) or _settings(item, "field") else boxes
    return found


def joined(item: Object) -> list[Object]:
    """The ends of a constraint, with a character in place of its ragdoll's body."""
    constraint = item.rigid_body_constraint
    ends = (constraint.object1, constraint.object2) if constraint else ()
    return [end.parent if end.parent and role(end) else end for end in ends if end]


def _is_loose(item: Object) -> bool:
    body = item.rigid_body
    return (
        bool(body and body.type == "ACTIVE" and not body.kinematic) or is_baked(item) or is_held_by_us(item)
    )


def _settings(item: Object, kind: str) -> Any:
    settings = getattr(item, kind)
    return settings if settings and settings.type != "NONE" else None


@cache
def _defaults(settings_type: str) -> dict[str, Any]:
    properties = getattr(bpy.types, settings_type).bl_rna.properties
    return {
        each.identifier: each.default for each in properties if each.type not in ("POINTER", "COLLECTION")
    }


def _physics(item: Object) -> list[Any]:
    """The physics settings that are not keyed, not generated and not at their defaults."""
    generated, ignored = json.loads(item.get(mounts.GENERATED, "{}")), animated_paths(item)
    if role(item) or is_baked(item):
        ignored.add("rigid_body.kinematic")
    if role(item) == Role.BODY:
        ignored.add("rigid_body.collision_collections")
    found: list[Any] = []
    for kind in PHYSICS:
        settings = _settings(item, kind)
        for name, default in _defaults(settings.bl_rna.identifier).items() if settings else ():
            value = getattr(settings, name)
            value = value if isinstance(value, str | int | float) else list(value)
            if value != generated.get(name, default) and f"{kind}.{name}" not in ignored:
                found.append((name, value))
    return found


def _keyed_physics(item: Object, frames: range) -> Array:
    """(frames, curves)"""
    curves = [] if is_baked(item) else active_fcurves(item)
    keyed = (curve for curve in curves if curve.data_path.startswith(PHYSICS) and not curve.mute)
    return np.array([[curve.evaluate(frame) for frame in frames] for curve in keyed]).T
