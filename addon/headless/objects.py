"""Makes a scenario's plain objects, and gives meshes their rigid bodies."""

from collections.abc import Sequence
from itertools import product
from math import radians
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils import Euler, Matrix, Vector

from ...core.errors import InputError
from ...core.model import ObjectShape, SceneObject
from ...core.names import matching_name
from .. import data
from ..animation.keys import Interpolation, write_curve
from ..blender.clock import first_frame, frame_rate, last_frame
from ..blender.compat import new_action, new_material
from ..blender.scratch import scratch_world
from ..io.blend_files import import_file
from ..rig.floor import join_world

FRICTION = 0.7
VEHICLE_FRICTION = 0.35  # Times a body's own, this is the 0.3 of clothes on painted metal.
THROWING_FRAMES = 3
CRACK = 0.97  # Each piece of a box is scaled by this much, so that the pieces do not touch at first.


def shape_mesh(name: str, size: Sequence[float], color: Sequence[float], *, ball: bool = False) -> Mesh:
    """Make a box or ball centred on the origin, which Blender uses as a rigid body's centre of mass."""
    mesh = bpy.data.meshes.new(name)
    work: Any = bmesh.new()
    try:
        if ball:
            bmesh.ops.create_icosphere(work, subdivisions=3, radius=0.5)
        else:
            bmesh.ops.create_cube(work, size=1)
        bmesh.ops.scale(work, vec=size, verts=work.verts)
        work.to_mesh(mesh)
    finally:
        work.free()
    mesh.materials.append(new_material(name, (*color, 1.0)))
    return mesh


def make_rigid(scene: Scene | None, items: Sequence[Object], mass: float) -> None:
    """Make the meshes rigid bodies that share `mass`, or passive ones if it is 0.

    They join the rigid body world of `scene`, if one is given.
    """
    meshes = [item for item in items if item.type == "MESH"]
    # A new rigid body stores its object's position, and uses it on frames that are not simulated yet.
    bpy.context.view_layer.update()
    with scratch_world() as scratch:
        for item in meshes:
            is_new = item.rigid_body is None
            if is_new:
                scratch.scene.rigidbody_world.collection.objects.link(item)
            body: Any = item.rigid_body
            body.type, body.mass = "ACTIVE" if mass else "PASSIVE", mass / len(meshes) or 1.0
            body.kinematic = not mass and (item.parent is not None or any(i.animation_data for i in items))
            if is_new:
                body.friction, body.collision_shape = FRICTION, "CONVEX_HULL" if mass else "MESH"
                body.use_margin, body.collision_margin = True, 0.001
                # Passive objects, such as cover and ground, are in every collision collection.
                body.collision_collections = [index == 0 or not mass for index in range(20)]
    if scene and meshes:
        join_world(scene, meshes)


def add_object(scene: Scene, spec: SceneObject, parent: Object | None, *, is_template: bool) -> Object:
    """Create the object that `spec` describes. The scene must be on its first frame."""
    item, members = _imported(scene, spec) if spec.file else _built(scene, spec)
    bone = _bone(parent, spec.bone) if parent and spec.bone else ""
    bpy.context.view_layer.update()
    origin = Vector(spec.location)
    if parent:
        origin += parent.matrix_world @ (parent.pose.bones[bone].head if bone else Vector())
    turn = Euler([radians(angle) for angle in spec.rotation]).to_quaternion()
    if spec.aim is not None:
        turn = (Vector(spec.aim) - origin).to_track_quat("-Z" if item.type == "CAMERA" else "Z", "Y")
    if parent:
        item.parent, item.parent_type, item.parent_bone = parent, "BONE" if bone else "OBJECT", bone
        bpy.context.view_layer.update()
        item.matrix_parent_inverse = item.matrix_world.inverted_safe()
    item.matrix_basis = Matrix.LocRotScale(origin, turn, None)
    if any(spec.velocity):
        _key_motion(scene, item, Vector(spec.velocity))
    tuned = {member for member in members if member.rigid_body}  # in the file that they came from
    if spec.mass is not None:
        make_rigid(None if is_template else scene, members, spec.mass)
        for member in members if not spec.file else ():
            if member.rigid_body:
                member.rigid_body.collision_shape = "BOX" if spec.shape is ObjectShape.BOX else "CONVEX_HULL"
    for member in members if any(spec.velocity) else ():
        if spec.mass:
            _throw(scene, member)
        elif member.rigid_body and member not in tuned:
            member.rigid_body.friction = VEHICLE_FRICTION
    for member in members if is_template else ():
        member.hide_render = member.hide_viewport = True
    if item.type == "CAMERA" and scene.camera is None:
        scene.camera = item
    return item


def _key_motion(scene: Scene, item: Object, velocity: Vector) -> None:
    frames = np.array([first_frame(scene), last_frame(scene) + 2])
    places = np.array(item.location) + np.outer(frames - frames[0], velocity[:]) / frame_rate(scene)
    action = new_action(item.name, item)
    for axis in range(3):
        write_curve(action, "location", axis, frames, places[:, axis])


def _throw(scene: Scene, item: Object) -> None:
    """Blender cannot set a velocity, but a body keeps that of its keys when Animated goes off."""
    if item.rigid_body:
        action = (item.animation_data and item.animation_data.action) or new_action(item.name, item)
        frames = [first_frame(scene), first_frame(scene) + THROWING_FRAMES]
        write_curve(action, "rigid_body.kinematic", 0, frames, [1, 0], interpolation=Interpolation.CONSTANT)


def mount(rider: Object, parent: Object, bone: str) -> None:
    """Parent a character to what it rides, and leave it where it is."""
    ancestor: Object | None = parent
    while ancestor:
        if ancestor == rider:
            raise InputError(f"parent: {parent.name!r} is carried by this character. Name another.")
        ancestor = ancestor.parent
    bpy.context.view_layer.update()
    place, bone = rider.matrix_world.copy(), _bone(parent, bone) if bone else ""
    rider.parent, rider.parent_type, rider.parent_bone = parent, "BONE" if bone else "OBJECT", bone
    bpy.context.view_layer.update()
    rider.matrix_parent_inverse = (
        rider.matrix_parent_inverse @ rider.matrix_basis @ rider.matrix_world.inverted_safe() @ place
    ) @ rider.matrix_basis.inverted_safe()


def _bone(parent: Object, name: str) -> str:
    if parent.type != "ARMATURE":
        raise InputError(
            f"bone: {parent.name!r} has no bones. Leave the key out, or name a character as parent."
        )
    name = matching_name(name, parent.pose.bones.keys())
    return name if name in parent.pose.bones else data.hitbox_bone(parent, name, data.read_hitboxes(parent))


def _link(scene: Scene, name: str, content: Any, parent: Object | None = None) -> Object:
    item = bpy.data.objects.new(name, content)
    item.parent, item.empty_display_type, item.empty_display_size = parent, "SINGLE_ARROW", 0.3
    scene.collection.objects.link(item)
    return item


def _imported(scene: Scene, spec: SceneObject) -> tuple[Object, list[Object]]:
    assert spec.file is not None
    contents = import_file(scene, spec.file).objects
    item = _link(scene, spec.name, None)
    for member in contents:
        if member.parent is None:
            member.parent = item
    return item, [item, *contents]


def _built(scene: Scene, spec: SceneObject) -> tuple[Object, list[Object]]:
    content: Any = None
    if spec.shape is ObjectShape.CAMERA:
        content = bpy.data.cameras.new(spec.name)
        content.lens = 35
    elif spec.shape is not ObjectShape.EMPTY and spec.pieces == 1:
        content = shape_mesh(spec.name, spec.size, spec.color, ball=spec.shape is ObjectShape.SPHERE)
    members = [_link(scene, spec.name, content)]
    if spec.pieces > 1:
        edges = [edge / spec.pieces for edge in spec.size]
        mesh = shape_mesh(spec.name, [edge * CRACK for edge in edges], spec.color)
        for cell in product(range(spec.pieces), repeat=3):
            members.append(_link(scene, f"{spec.name} Piece", mesh, members[0]))
            members[-1].location = [
                (i - (spec.pieces - 1) / 2) * edge for i, edge in zip(cell, edges, strict=True)
            ]
    return members[0], members
