"""Poses, picks, resizes, shows and hides the generated bodies and joints in the viewport."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ...core.errors import InputError
from .. import data
from ..animation.sampling import sample_bones
from ..blender.clock import time_scale
from ..blender.generated import Role
from ..blender.meshes import mesh_points, mesh_triangles
from ..rig.mounts import jointed_bone, ragdoll_objects, rest_matrix

SMALLEST_SHARE = 0.05  # One resizing cannot shrink a body below this share of its size.
_TIED_AXES = {"SPHERE": ((0, 1, 2),), "CAPSULE": ((0, 1),)}


def bodies_of(armature: Object) -> dict[str, Object]:
    """Return the bodies by bone name. Bodies whose bone was deleted since the last refresh are left out."""
    bones = armature.pose.bones if armature.pose else ()
    return {
        body.parent_bone: body
        for body in ragdoll_objects(armature, Role.BODY)
        if body.parent_bone in bones and data.is_hitbox(armature.pose.bones[body.parent_bone])
    }


def joint_of(armature: Object, bone: str) -> Object | None:
    """Return the joint between this bone's body and its parent body."""
    joints = ragdoll_objects(armature, Role.JOINT)
    found = next((joint for joint in joints if jointed_bone(joint) == bone), None)
    return found if found and found.parent_bone in armature.pose.bones else None


def posed_matrix(item: Object, bone_in_world: Matrix | None = None) -> Matrix:
    """Return the world matrix of a body or joint.

    Blender does not update `matrix_world` while the object is hidden.
    """
    armature: Any = item.parent
    bone = armature.pose.bones[item.parent_bone]
    placed = bone_in_world or armature.matrix_world @ bone.matrix
    return placed @ bone.bone.matrix_local.inverted_safe() @ Matrix(rest_matrix(item).tolist())


@dataclass(frozen=True)
class Spot:
    """A point on a hitbox."""

    bone: str
    position: Vector
    distance: float


class PosedHitboxes:
    """A character's hitboxes as posed on one frame."""

    def __init__(self, scene: Scene, armature: Object, frame: int) -> None:
        bodies = bodies_of(armature)
        is_shown = frame == scene.frame_current * time_scale(scene)
        sampled = sample_bones(scene, armature, [frame])[0] if bodies and not is_shown else None
        self._trees: dict[str, Any] = {}
        for name, body in bodies.items():
            bone = None if sampled is None else Matrix(sampled[armature.pose.bones.find(name)].tolist())
            matrix, mesh = posed_matrix(body, bone), _mesh(body)
            points: Any = [matrix @ Vector(point) for point in mesh_points(mesh).tolist()]
            self._trees[name] = BVHTree.FromPolygons(points, mesh_triangles(mesh).tolist())

    def cast(self, origin: Vector, direction: Vector) -> Spot | None:
        return _first({name: tree.ray_cast(origin, direction) for name, tree in self._trees.items()})

    def nearest(self, point: Vector) -> Spot | None:
        return _first({name: tree.find_nearest(point) for name, tree in self._trees.items()})


def _first(results: dict[str, Any]) -> Spot | None:
    spots = (Spot(name, found[0], found[3]) for name, found in results.items() if found[0] is not None)
    return min(spots, key=lambda spot: spot.distance, default=None)


def _mesh(body: Object) -> Any:
    return body.data


def face_centre(body: Object, axis: int, side: int) -> Vector:
    """Return the centre of one face of the body's bounding box, in local space. `side` is 1 or -1."""
    points = mesh_points(_mesh(body))
    if not len(points):
        return Vector()
    low, high = points.min(0), points.max(0)
    centre = (low + high) / 2
    centre[axis] = high[axis] if side > 0 else low[axis]
    return Vector(centre.tolist())


def resize(armature: Object, bone: str, axis: int, side: int, factor: float) -> None:
    """Move one face of a hitbox and leave the opposite face in place. Spheres and capsules stay round."""
    body = bodies_of(armature).get(bone)
    if body is None:
        raise InputError(f"{bone!r} has no body to resize. Tag it, and generate the ragdoll.")
    tied = _TIED_AXES.get(body.rigid_body.collision_shape, ()) if body.rigid_body else ()
    axes = next((each for each in tied if axis in each), (axis,))
    scale = Matrix.Diagonal([max(factor, SMALLEST_SHARE) if each in axes else 1 for each in range(4)])
    anchor = Matrix.Translation(face_centre(body, axis, -side))
    body.matrix_basis = body.matrix_basis @ anchor @ scale @ anchor.inverted()
    data.touch()
