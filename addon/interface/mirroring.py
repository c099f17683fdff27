"""Copies one side's hitboxes, bodies and joint limits to the other side."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.anatomy import mirror_part
from ...core.errors import InputError
from ...core.motion.transforms import Array, inverted, translation
from .. import data
from ..meshes import mesh_points, write_hull
from ..physics.records import apply_settings, body_settings, limit_settings, read_limits
from ..rig.mounts import Generated, rest_matrix
from ..rig.ragdoll import generate_ragdoll, has_ragdoll
from ..scratch import scratch_world
from .bodies import bodies_of, joint_of
from .mapping import bones_by_part, write_hitboxes

FLIP_X = np.diag([-1.0, 1, 1, 1])


def mirror(scene: Scene, armature: Object, side: str) -> int:
    """Copy from side "L" or "R", and tell how many parts were copied."""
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
    # Setting a rigid body's property would otherwise outdate the artist's own cache.
    with scratch_world():
        for bone, to in pairs.items():
            # From joint to joint, as a rest pose need not be quite symmetric.
            onto = translation(heads[to]) @ reflection @ translation(-heads[bone])
            _mirror_body(bodies[bone], bodies[to], onto)
            source, target = joint_of(armature, bone), joint_of(armature, to)
            if source and target:
                _mirror_limits(source, target, reflection)
    data.touch()


def _mirror_body(source: Object, target: Object, onto: Array) -> None:
    settings: Any = source.rigid_body
    apply_settings(target.rigid_body, (*body_settings(settings), ("mass", settings.mass)))
    # Where neither was edited, each stays fitted to its own skin.
    if any(Generated(body, reset=False).fit_is_edited for body in (source, target)):
        meshes: Any = source.data, target.data
        write_hull(meshes[1], mesh_points(meshes[0]) * (-1, 1, 1))
        change = inverted(rest_matrix(target)) @ onto @ rest_matrix(source) @ FLIP_X
        target.matrix_basis = target.matrix_basis @ Matrix(change.tolist())


def _mirror_limits(source: Object, target: Object, reflection: Array) -> None:
    """A mirror reverses the sense of a turn, so an angle keeps its sign where the axes come out opposed."""
    constraint: Any = source.rigid_body_constraint
    lower, upper = read_limits(constraint)
    kept = ((reflection @ rest_matrix(source))[:3, :3] * rest_matrix(target)[:3, :3]).sum(0) < 0
    limits = limit_settings(np.where(kept, lower, -upper), np.where(kept, upper, -lower))
    apply_settings(target.rigid_body_constraint, limits)
