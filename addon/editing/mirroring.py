"""Copies one side's hitboxes, bodies and joint limits to the other side."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.anatomy import mirror_part
from ...core.errors import InputError
from ...core.math.transforms import inverted, translation
from ...core.math.vectors import Array
from .. import data
from ..blender.meshes import mesh_points, write_hull
from ..blender.rigid_body_settings import apply_settings, body_settings, limit_settings, read_limits
from ..blender.scratch import scratch_world
from ..rig.mounts import Generated, rest_matrix
from ..rig.ragdoll import generate_ragdoll, has_ragdoll
from .bodies import bodies_of, joint_of
from .mapping import bones_by_part, write_hitboxes

FLIP_X = np.diag([-1.0, 1, 1, 1])


def mirror(scene: Scene, armature: Object, side: str) -> int:
    """Copy from side "L" or "R", and return how many parts were copied."""
    bones, hitboxes = bones_by_part(armature), data.read_hitboxes(armature)
    pairs = {
        bone: bones[mirror_part(part)]
        for part, bone in bones.items()
        if part.endswith(f".{side}") and mirror_part(part) in bones
    }
    if not pairs:
        raise InputError(f"{armature.name!r} has no pair of parts such as shin.L and shin.R. Name its parts.")
    write_hitboxes(
        armature, {to: replace(hitboxes[bone], part=hitboxes[to].part) for bone, to in pairs.items()}
    )
    if has_ragdoll(armature):
        generate_ragdoll(scene, armature)
        _mirror_ragdoll(armature, pairs)
    return len(pairs)


def _mirror_ragdoll(armature: Object, pairs: dict[str, str]) -> None:
    heads = {bone.name: np.array(bone.head_local) for bone in armature.data.bones}
    across = np.sum([heads[bone] - heads[to] for bone, to in pairs.items()], axis=0)
    reflection = np.eye(4)
    reflection[:3, :3] -= 2 * np.outer(across, across) / max(float(across @ across), 1e-12)
    bodies = bodies_of(armature)
    # Outside a private world, setting a rigid body property would invalidate the artist's physics cache.
    with scratch_world():
        for bone, to in pairs.items():
            # Mirror about each joint, because the rest pose may not be exactly symmetric.
            onto = translation(heads[to]) @ reflection @ translation(-heads[bone])
            _mirror_body(bodies[bone], bodies[to], onto)
            source, target = joint_of(armature, bone), joint_of(armature, to)
            if source and target:
                _mirror_limits(source, target, reflection)
    data.touch()


def _mirror_body(source: Object, target: Object, onto: Array) -> None:
    settings: Any = source.rigid_body
    apply_settings(target.rigid_body, (*body_settings(settings), ("mass", settings.mass)))
    # If the artist has edited neither body, each stays fitted to its own skin.
    if any(Generated(body, reset=False).fit_is_edited for body in (source, target)):
        meshes: Any = source.data, target.data
        write_hull(meshes[1], mesh_points(meshes[0]) * (-1, 1, 1))
        change = inverted(rest_matrix(target)) @ onto @ rest_matrix(source) @ FLIP_X
        target.matrix_basis = target.matrix_basis @ Matrix(change.tolist())


def _mirror_limits(source: Object, target: Object, reflection: Array) -> None:
    """Copy a joint's limits to the opposite joint.

    Mirroring reverses the direction of a rotation. So an angle keeps its sign only if the mirrored axis
    points against the target's axis.
    """
    constraint: Any = source.rigid_body_constraint
    lower, upper = read_limits(constraint)
    kept = ((reflection @ rest_matrix(source))[:3, :3] * rest_matrix(target)[:3, :3]).sum(0) < 0
    limits = limit_settings(np.where(kept, lower, -upper), np.where(kept, upper, -lower))
    apply_settings(target.rigid_body_constraint, limits)
