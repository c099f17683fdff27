"""The baselines: a ragdoll made of nothing but Blender's rigid bodies, keys and constraints."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from deadweight.addon import playback
from deadweight.addon.blender.meshes import fill_mesh
from deadweight.addon.blender.rigid_body_settings import apply_settings, limit_settings
from deadweight.addon.physics.simulate import ITERATIONS
from deadweight.addon.playback.plan import planned
from deadweight.addon.playback.session import working
from deadweight.core.dynamics.articulation import Articulation
from deadweight.core.dynamics.job import SUBSTEP_RATE
from deadweight.core.math.transforms import CORNERS


@dataclass(frozen=True)
class Cast:
    """A character's bodies and joints, and the poses that they are carried through until the release."""

    articulation: Articulation
    carried: np.ndarray
    bones: dict[str, np.ndarray]  # each body's bone, in the body


def read_cast(scene, name, death):
    playback.refresh(scene)
    with working(scene), planned(scene) as solved:
        dispatcher = solved.dispatcher
        timeline = dispatcher.timeline(name)
        binding, actor = timeline.binding, timeline.fallen(death)
        carried = binding.poses(timeline.animation(range(1, death + 1)))
    # Blender fixes the joints on the first frame. The last step gives the speed that the hit gives.
    carried[0] = actor.articulation.neutral(carried[0, 0])
    carried[-2] = actor.track[0] @ np.linalg.inv(actor.track[1]) @ actor.track[0]
    names = [binding.bone_names[bone] for bone in binding.body_bones]
    return Cast(actor.articulation, carried, dict(zip(names, np.linalg.inv(binding.in_bones), strict=True)))


def _add(scene, collection, points, pose):
    mesh = None if points is None else bpy.data.meshes.new("Stock")
    if mesh:
        fill_mesh(mesh, points)
    item = bpy.data.objects.new("Stock", mesh)
    item.rotation_mode = "QUATERNION"
    item.matrix_world = Matrix(pose.tolist())
    scene.collection.objects.link(item)
    if collection:
        collection.objects.link(item)
    return item


def add_bodies(scene, cast):
    """The bodies, joints and a floor, in the scene's own world, at the product's usual solver settings."""
    bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection, world.constraints = (
        bpy.data.collections.new("Bodies"),
        bpy.data.collections.new("Joints"),
    )
    world.substeps_per_frame = math.ceil(SUBSTEP_RATE / scene.render.fps)
    world.solver_iterations, world.use_split_impulse = ITERATIONS, True
    world.point_cache.frame_end = scene.frame_end
    floor = _add(scene, world.collection, CORNERS * (30, 30, 2), np.array(Matrix.Translation((0, 0, -2))))
    floor.rigid_body.type, floor.rigid_body.collision_shape, floor.rigid_body.friction = "PASSIVE", "BOX", 1
    bodies = []
    for rigid_body, poses in zip(cast.articulation.bodies, cast.carried.swapaxes(0, 1), strict=True):
        item = _add(scene, world.collection, rigid_body.points, poses[0])
        body = item.rigid_body
        body.collision_shape, body.mass, body.mesh_source = rigid_body.shape, rigid_body.mass, "BASE"
        apply_settings(body, rigid_body.settings)
        for frame, pose in enumerate(poses, 1):
            item.location, item.rotation_quaternion, _ = Matrix(pose.tolist()).decompose()
            item.keyframe_insert("location", frame=frame)
            item.keyframe_insert("rotation_quaternion", frame=frame)
        for frame, body.kinematic in ((len(poses), True), (len(poses) + 1, False)):
            body.keyframe_insert("kinematic", frame=frame)
        bodies.append(item)
    for joint, frame in zip(
        cast.articulation.joints, cast.articulation.joint_frames(cast.carried[0])[0], strict=True
    ):
        constraint = _add(scene, world.constraints, None, frame).rigid_body_constraint
        constraint.object1, constraint.object2 = bodies[joint.parent], bodies[joint.child]
        apply_settings(constraint, joint.settings + limit_settings(joint.lower, joint.upper))
    scene.frame_set(1)
    return bodies


def follow_bodies(scene, armature, cast, bodies):
    """From the release on, each body's bone copies it."""
    death = len(cast.carried)
    for body, (name, offset) in zip(bodies, cast.bones.items(), strict=True):
        target = _add(scene, None, None, offset)
        target.parent = body
        constraint = armature.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        constraint.target = target
        for frame, constraint.influence in ((death - 1, 0), (death, 1)):
            constraint.keyframe_insert("influence", frame=frame)


def play(scene):
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)


def nla_bake(scene, armature):
    bpy.context.view_layer.objects.active = armature
    armature.select_set(True)
    bpy.ops.nla.bake(
        frame_start=scene.frame_start,
        frame_end=scene.frame_end,
        only_selected=False,
        visual_keying=True,
        bake_types={"POSE"},
        channel_types={"LOCATION", "ROTATION"},
    )
