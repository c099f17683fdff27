"""Generates and removes a character's editable bodies and joints."""

import json
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...core.anatomy import BodyPlan, RagdollPlan, Skeleton, plan_ragdoll
from ...core.digest import digest
from ...core.dynamics.articulation import RAGDOLL_BODY, Settings
from ...core.dynamics.hull_skinning import skin_hulls
from ...core.errors import InputError
from ...core.model import Character, Shape
from ...core.model.finishing import Finishing
from .. import data
from ..animation.proxy import detach
from ..animation.sampling import matrices
from ..blender.artist_data import RETIRED, dependents, keeping_orphans
from ..blender.collision_shapes import BLENDER_SHAPES, shape_points
from ..blender.compat import drivers_of, played_fcurves
from ..blender.generated import ROLE, Role, built, has_built, role, tidy
from ..blender.meshes import write_hull
from ..blender.rigid_body_settings import limit_settings
from ..blender.scratch import scratch_world
from ..blender.units import unit_around
from . import mounts
from .figure import store_figure
from .hitboxes import check_armature
from .mounts import Generated, jointed_bone, mount, mounted, ragdoll_objects
from .rollback import all_or_nothing
from .survey import survey

JOINTED_BONE = "deadweight_jointed_bone"  # on a joint: the bone that it moves, in case its body is deleted

JOINT: Settings = (
    ("type", "GENERIC_SPRING"),
    ("spring_type", "SPRING2"),
    *((f"use_limit_lin_{axis}", True) for axis in "xyz"),
    *((f"limit_lin_{axis}_{end}", 0.0) for axis in "xyz" for end in ("lower", "upper")),
)


def has_ragdoll(armature: Object) -> bool:
    return has_built(armature) and bool(built(armature).signature)


def _volume_scale(item: Object) -> float:
    """Return the factor by which the object's scale and its parents' scales enlarge its volume.

    Keyed and driven scales count with a fixed value, so that the result does not depend on the playhead.
    """
    scales = {"scale": list(item.scale[:]), "delta_scale": list(item.delta_scale[:])}
    for curve in played_fcurves(item):
        if curve.data_path in scales and not curve.mute:
            scales[curve.data_path][curve.array_index] = curve.evaluate(0)
    for curve in drivers_of(item):
        if curve.data_path in scales:
            scales[curve.data_path][curve.array_index] = 1.0
    above = item.matrix_parent_inverse.determinant() * _volume_scale(item.parent) if item.parent else 1.0
    return abs(float(np.prod(scales["scale"]) * np.prod(scales["delta_scale"])) * above)


def _signature(armature: Object, character: Character) -> str:
    """Return a hash of all that the ragdoll is made from, except the skin: see `figure.edited_skins`."""
    bones = armature.data.bones
    size = f"{_volume_scale(armature) * unit_around(armature) ** 3:.4e}"
    hitboxes = [repr((name, hitbox.part, hitbox.shape.value)) for name, hitbox in character.hitboxes.items()]
    tree = [f"{bone.name}<{bone.parent.name if bone.parent else ''} {bone.length:.4g}" for bone in bones]
    rest = matrices(bones, "matrix_local").round(4) + 0.0
    lists = sorted(character.finishing.loose_bones), sorted(character.finishing.firm_bones)
    corrections = [repr(lists)] if any(lists) else []
    return digest(
        [
            rest,
            tree,
            hitboxes,
            size,
            character.ragdoll.mass,
            list(data.droppable(armature, character)),
            *corrections,
        ]
    )


def is_current(armature: Object, character: Character) -> bool:
    """Return whether the ragdoll is complete and still matches the rig and its hitboxes."""
    bodies = [body for body in ragdoll_objects(armature, Role.BODY) if body.rigid_body]
    jointed = {jointed_bone(joint) for joint in ragdoll_objects(armature, Role.JOINT)} - {""}
    return (
        sorted(body.parent_bone for body in bodies) == sorted(character.hitboxes)
        and jointed == {body.parent_bone for body in bodies if body.get(mounts.PARENT_BODY)}
        and built(armature).signature == _signature(armature, character)
    )


def generate_ragdoll(scene: Scene, armature: Object, *, reset: bool = False) -> Collection:
    """Make or update a body for each hitbox, and the joints between them.

    The artist's edits are kept unless `reset` is true.
    """
    check_armature(armature)
    character = data.read_character(armature)
    if not character.hitboxes:
        raise InputError(f"{armature.name!r} has no hitboxes to make a ragdoll from. Tag some bones first.")
    for item in ragdoll_objects(armature, Role.BODY):
        if item.mode == "EDIT":
            raise InputError(f"{item.name!r} is in Edit Mode. Leave it first.")
    skeleton = survey(armature, ignore=data.droppable(armature, character))
    hitboxes = tuple((name, hitbox.part, hitbox.shape) for name, hitbox in character.hitboxes.items())
    plan = _plan(skeleton, hitboxes, character.ragdoll.mass, character.finishing)
    signature = _signature(armature, character)
    with all_or_nothing(armature), scratch_world() as scratch:
        collection = _collection(scene, armature)
        builder = _Builder(scratch.scene.rigidbody_world, armature, collection, skeleton, reset)
        spare = builder.build(plan)
    remove_objects(spare)
    store_figure(armature, skeleton, plan)
    built(armature).signature = signature
    data.touch()
    return collection


@lru_cache(maxsize=4)
def _plan(
    skeleton: Skeleton, hitboxes: tuple[tuple[str, str, Shape], ...], mass: float | None, finishing: Finishing
) -> RagdollPlan:
    parts = {name: part for name, part, _ in hitboxes}
    return plan_ragdoll(skeleton, parts, {name: shape for name, _, shape in hitboxes}, mass, finishing)


def remove_ragdoll(armature: Object) -> None:
    """Remove the bodies, the joints and the constraints that make the bones follow a fall."""
    detach(armature)
    if not has_built(armature):
        return
    record = built(armature)
    collection, record.collection, record.signature = record.collection, None, ""
    if collection and not collection.all_objects and not collection.children:
        bpy.data.collections.remove(collection)
    remove_objects([item for item in armature.children if role(item) in (Role.BODY, Role.JOINT)])
    tidy(armature)
    data.touch()


def remove_objects(objects: list[Object]) -> None:
    """Remove generated objects, their unshared meshes, and any of our collections that this empties.

    An object that the artist's work depends on is only taken out of the ragdoll. It stays on its bone,
    and is used again when that bone next needs a body or a joint.
    """
    if not objects:
        return
    homes = {each for item in objects for each in item.users_collection if each.get(ROLE)}
    used = dependents(objects)
    for item in used:
        _retire(item)
    if unused := [item for item in objects if item not in used]:
        meshes: list[Any] = [item.data for item in unused if item.data and item.data.users == 1]
        with keeping_orphans():
            bpy.data.batch_remove([*unused, *meshes])
    if emptied := [each for each in homes if not each.objects and not each.children]:
        bpy.data.batch_remove(emptied)


def _retire(item: Object) -> None:
    if item.get(RETIRED):
        return
    item[RETIRED] = "shown"
    if bone := jointed_bone(item):
        item[JOINTED_BONE] = bone
    for scene in item.users_scene:
        if item.name not in scene.collection.objects:
            scene.collection.objects.link(item)
    for collection in item.users_collection:
        if collection.get(ROLE):
            collection.objects.unlink(item)


def _collection(scene: Scene, armature: Object) -> Collection:
    """Return the collection for the character's ragdoll, and create it if needed.

    A duplicated character still points at the original's collection, so it gets a new one.
    """
    record = built(armature)
    collection = record.collection
    if (
        not collection
        or collection.library
        or any(role(item) and item.parent not in (armature, None) for item in collection.objects)
    ):
        collection = record.collection = bpy.data.collections.new(f"{armature.name} Ragdoll")
        collection.hide_render, collection[ROLE] = True, Role.BODY.value
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    return collection


class _Builder:
    def __init__(
        self, world: Any, armature: Object, collection: Collection, skeleton: Skeleton, reset: bool
    ) -> None:
        self._world, self._armature, self._collection = world, armature, collection
        self._skeleton, self._reset = skeleton, reset
        children = [item for item in armature.children if not item.library]
        self._spare = set(mounted(armature, children, Role.BODY) + mounted(armature, children, Role.JOINT))
        self._bodies = {item.parent_bone: item for item in mounted(armature, children, Role.BODY)}
        joints = sorted(mounted(armature, children, Role.JOINT), key=lambda item: bool(jointed_bone(item)))
        self._joints = {jointed_bone(item) or item.get(JOINTED_BONE): item for item in joints}

    def build(self, plan: RagdollPlan) -> list[Object]:
        """Create or update the planned bodies and joints, and return those that are no longer needed."""
        bodies: list[Object] = []
        hull_skins = skin_hulls(self._skeleton, plan)
        for index, (planned, hull_skin) in enumerate(zip(plan.bodies, hull_skins, strict=True)):
            body = self._body(planned)
            carried = np.flatnonzero(np.array(plan.carriers) == index)
            body[mounts.CARRIES] = json.dumps([self._skeleton.names[bone] for bone in carried])
            body[mounts.HULL_SKIN] = body[mounts.SKINNED_MESH] = ""
            if hull_skin:
                rows = np.column_stack([hull_skin.points, np.searchsorted(carried, hull_skin.bones)])
                body[mounts.HULL_SKIN] = rows.ravel().tolist()
                body[mounts.SKINNED_MESH] = digest(planned.points.astype(np.float32))
            body[mounts.PARENT_BODY] = plan.bodies[planned.parent].bone if planned.joint else ""
            if planned.joint:
                self._joint(planned, bodies[planned.parent], body)
            bodies.append(body)
        return list(self._spare)

    def _object(self, existing: Object | None, planned: BodyPlan, wanted: Role) -> Object:
        item = existing
        if item is None:
            name = f"{self._armature.name} {planned.part or planned.bone} {wanted.title()}"
            item = bpy.data.objects.new(name, bpy.data.meshes.new(name) if wanted is Role.BODY else None)
            item[ROLE] = wanted.value
            item.hide_render, item.display_type = True, "WIRE"
        self._spare.discard(item)
        item.pop(RETIRED, None)
        if existing is None or item.name not in self._collection.objects:
            for other in item.users_collection if existing else ():
                other.objects.unlink(item)
            self._collection.objects.link(item)
        return item

    def _body(self, planned: BodyPlan) -> Object:
        item = self._object(self._bodies.get(planned.bone), planned, Role.BODY)
        generated = Generated(item, reset=self._reset or item.rigid_body is None)
        if item.rigid_body is None:
            self._world.collection.objects.link(item)
        reshaped = generated.changes("shape", planned.shape.value)
        if reshaped:
            generated.forget("collision_shape")
        if reshaped or not generated.fit_is_edited:
            keeps_mesh = generated.is_reshaped and not reshaped
            if not keeps_mesh:
                if item.data.users > 1:
                    item.data = item.data.copy()
                mesh: Any = item.data
                write_hull(mesh, shape_points(planned.shape, planned.points))
            mount(item, self._armature, planned.bone, planned.frame, self._skeleton.scale)
            generated.note_fit(but_mesh=keeps_mesh)
        own = (("mass", planned.mass), ("collision_shape", BLENDER_SHAPES[planned.shape]))
        generated.update(item.rigid_body, RAGDOLL_BODY + own)
        generated.store()
        # Appending a character adds its bodies to the artist's rigid body world. There they must follow their
        # bones and collide with nothing.
        item.rigid_body.kinematic = True
        item.rigid_body.collision_collections = [False] * len(item.rigid_body.collision_collections)
        return item

    def _joint(self, planned: BodyPlan, parent: Object, child: Object) -> None:
        joint = planned.joint
        assert joint is not None
        item = self._object(self._joints.get(planned.bone), planned, Role.JOINT)
        is_new = item.parent_bone != parent.parent_bone or item.rigid_body_constraint is None
        generated = Generated(item, reset=self._reset or is_new)
        if item.rigid_body_constraint is None:
            self._world.constraints.objects.link(item)
        if not generated.fit_is_edited:
            mount(item, self._armature, parent.parent_bone, joint.frame, self._skeleton.scale)
            item.empty_display_type = "ARROWS"
            item.empty_display_size = 0.15 * float(np.ptp(planned.points, axis=0).max())
            generated.note_fit()
        item[mounts.JOINT_KIND], item[mounts.NEUTRAL] = joint.kind.value, joint.neutral.ravel().tolist()
        constraint = item.rigid_body_constraint
        constraint.object1, constraint.object2, item[JOINTED_BONE] = parent, child, planned.bone
        generated.update(constraint, JOINT + limit_settings(np.array(joint.lower), np.array(joint.upper)))
        generated.store()
