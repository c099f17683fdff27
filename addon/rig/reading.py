"""Reads a generated ragdoll, with the artist's edits, into plain records."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.anatomy import JointKind
from ...core.digest import digest
from ...core.dynamics.articulation import Articulation, Joint, RigidBody
from ...core.dynamics.binding import RagdollBinding
from ...core.dynamics.hull_skinning import HullSkin
from ...core.dynamics.job import Change
from ...core.math.transforms import compose, inverted
from ...core.math.vectors import Array
from ...core.model import Character
from ..animation.channels import parent_indices, rest_matrices
from ..animation.keyed_physics import as_on_first_frame, read_changes
from ..animation.sampling import Reads
from ..blender.generated import Role
from ..blender.meshes import mesh_points, mesh_triangles
from ..blender.rigid_body_settings import body_settings, joint_settings, read_limits
from . import mounts
from .mounts import jointed_bone, ragdoll_objects, rest_matrix


def _from_root(armature: Object, order: dict[str, int]) -> list[Object]:
    remaining = sorted(ragdoll_objects(armature, Role.BODY), key=lambda body: order[body.parent_bone])
    bodies = [body for body in remaining if not body[mounts.PARENT_BODY]]
    for parent in bodies:
        bodies.extend(body for body in remaining if body[mounts.PARENT_BODY] == parent.parent_bone)
    return bodies


def _solid(body: Object, layer: int) -> RigidBody:
    mesh: Any = body.data
    settings: Any = body.rigid_body
    shape = settings.collision_shape
    triangles = mesh_triangles(mesh) if shape == "MESH" else None
    return RigidBody(shape, mesh_points(mesh), settings.mass, body_settings(settings, layer), triangles)


def _hull_skin(body: Object, rigid_body: RigidBody, order: dict[str, int]) -> HullSkin | None:
    """Return the skin points that let a hull follow its bones.

    Return None for other shapes, and for a hull that the artist has reshaped.
    """
    if rigid_body.shape != "CONVEX_HULL" or body[mounts.SKINNED_MESH] != digest(
        rigid_body.points.astype(np.float32)
    ):
        return None
    rows = np.array(body[mounts.HULL_SKIN]).reshape(-1, 4)
    carried = np.array([order[name] for name in json.loads(body[mounts.CARRIES])])
    return HullSkin(rows[:, :3], carried[rows[:, 3].astype(int)])


def _joint(item: Object, parent: int, child: int, into_bones: Array) -> Joint:
    constraint: Any = item.rigid_body_constraint
    frame = rest_matrix(item)
    neutral = np.array(item[mounts.NEUTRAL]).reshape(3, 3)
    on_child = compose(neutral.T @ frame[:3, :3], frame[:3, 3])
    lower, upper = read_limits(constraint)
    return Joint(
        parent,
        child,
        in_parent=into_bones[parent] @ frame,
        in_child=into_bones[child] @ on_child,
        lower=lower,
        upper=upper,
        settings=joint_settings(constraint),
        kind=JointKind(item[mounts.JOINT_KIND]),
        holds=constraint.enabled and not constraint.use_breaking,
    )


def _bone_order(armature: Object) -> dict[str, int]:
    return {bone.name: index for index, bone in enumerate(armature.pose.bones)}


def read_ragdoll_changes(scene: Scene, armature: Object, frames: range, reads: Reads) -> tuple[Change, ...]:
    """Read the keyed settings of the bodies and joints. The ragdoll's Layer decides what collides."""
    bodies = _from_root(armature, _bone_order(armature))
    by_bone = {jointed_bone(joint): joint for joint in ragdoll_objects(armature, Role.JOINT)}
    joints = [by_bone[body.parent_bone] for body in bodies[1:]]
    return read_changes(scene, bodies, joints, frames, reads, ignored=["collision_collections"])


def read_binding(armature: Object, character: Character, changes: Sequence[Change] = ()) -> RagdollBinding:
    """Read the ragdoll, which must match the rig. Check that with `ragdoll.is_current` first.

    Settings that are among the `changes` get their first value, whichever frame the playhead is on.
    """
    names = tuple(armature.pose.bones.keys())
    order = _bone_order(armature)
    bodies = _from_root(armature, order)
    solid_of = {body.parent_bone: index for index, body in enumerate(bodies)}
    carriers = {name: index for index, body in enumerate(bodies) for name in json.loads(body[mounts.CARRIES])}
    rest = rest_matrices(armature)
    body_bones = [order[body.parent_bone] for body in bodies]
    into_bones = inverted(rest[body_bones])
    joints = {jointed_bone(joint): joint for joint in ragdoll_objects(armature, Role.JOINT)}
    rigid_bodies = tuple(_solid(body, character.ragdoll.layer) for body in bodies)
    links = tuple(
        _joint(joints[body.parent_bone], solid_of[body[mounts.PARENT_BODY]], index, into_bones)
        for index, body in enumerate(bodies)
        if index
    )
    keyed = as_on_first_frame(Articulation(rigid_bodies, links), changes)
    rigid_bodies = keyed.bodies
    follows_size = character.ragdoll.mass is None
    return RagdollBinding(
        bone_names=names,
        bone_parents=tuple(parent_indices(armature)),
        rest=rest,
        carriers=tuple(carriers.get(name, -1) for name in names),
        body_bones=tuple(body_bones),
        in_bones=into_bones @ np.array([rest_matrix(body) for body in bodies]),
        bodies=rigid_bodies,
        hull_skins=tuple(
            _hull_skin(body, rigid_body, order) for body, rigid_body in zip(bodies, rigid_bodies, strict=True)
        ),
        hitboxes=tuple(character.hitboxes[body.parent_bone] for body in bodies),
        joints=keyed.joints,
        automatic_mass=sum(rigid_body.mass for rigid_body in rigid_bodies) if follows_size else None,
    )
