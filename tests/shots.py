"""Small shots for tests, and ways to measure them from outside."""

import bpy
import numpy as np
from mathutils import Matrix

from deadweight.addon import data
from deadweight.addon.animation.sampling import world_bones
from deadweight.addon.blender.compat import active_fcurves, assign_action, fcurves
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.core.model import Kill

MM = 1e-3


def character(scene, name="Guard", *, location=(0, 0, 0), walking=True, floor=True, **ragdoll):
    """A mannequin of 75 kg with a ragdoll. Further arguments are ragdoll settings."""
    armature = add_mannequin(scene, name)
    armature.location = location
    if not walking:
        assign_action(armature, None)
        for bone in armature.pose.bones:
            bone.matrix_basis.identity()
    tag_automatically(armature)
    settings = data.owner_data(armature).ragdoll
    for key, value in ({"use_mass": True, "mass": 75} | ragdoll).items():
        setattr(settings, key, value)
    generate_ragdoll(scene, armature)
    if floor:
        add_floor(scene, 0.0)
    return armature


def kill(scene, armature, frame, **hit):
    return data.add_event(scene, Kill(target=armature.name, frame=frame, **hit))


def box(scene, name, location, size, *, mass=None, rotation=(0, 0, 0)):
    """A rigid body of the artist's: passive, unless it has a mass."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=location, rotation=rotation, scale=size)
    item = bpy.context.object
    item.name = name
    bpy.ops.rigidbody.object_add(type="PASSIVE" if mass is None else "ACTIVE")
    item.rigid_body.collision_shape, item.rigid_body.mass = "BOX", mass or 1
    return item


def joint(scene, kind, first, second, location, rotation=(0, 0, 0)):
    """A rigid body constraint of the artist's."""
    bpy.ops.object.empty_add(location=location, rotation=rotation)
    bpy.ops.rigidbody.constraint_add(type=kind)
    item = bpy.context.object
    item.rigid_body_constraint.object1, item.rigid_body_constraint.object2 = first, second
    return item


def key(holder, name, values, index=-1, interpolation="CONSTANT"):
    """Keys, given as {frame: value}."""
    for frame, value in values.items():
        if index < 0:
            setattr(holder, name, value)
        else:
            getattr(holder, name)[index] = value
        holder.keyframe_insert(name, index=index, frame=frame)
    for curve in active_fcurves(holder.id_data):
        for point in curve.keyframe_points if curve.data_path.endswith(name) else ():
            point.interpolation = interpolation


def bones(scene, armature, frames):
    """(frames, bones, 4, 4) in the world, visiting the frames in the order given."""
    found = []
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        found.append(world_bones(armature))
    return np.array(found)


def joints(scene, armature, frames):
    """(frames, hitboxes, 3): the heads of the tagged bones."""
    tagged = [armature.pose.bones.find(bone.name) for bone in data.hitbox_bones(armature)]
    return bones(scene, armature, frames)[..., :3, 3][:, tagged]


def part(armature, name):
    """The index of a body part among the pose bones."""
    return armature.pose.bones.find(data.hitbox_bone(armature, name, data.read_hitboxes(armature)))


def apart(first, second):
    """The most that any bone's head, or a point 10 cm from it along an axis, differs between two tracks."""
    change = (first - second)[..., :3, :]
    axes = change[..., :3] / np.linalg.norm(first[..., :3, :3], axis=-2, keepdims=True)
    return np.linalg.norm(change[..., 3:] + 0.1 * np.concatenate([axes, 0 * axes], -1), axis=-2).max()


def curves(action):
    return {
        (curve.data_path, curve.array_index): [key.co[:] for key in curve.keyframe_points]
        for curve in fcurves(action)
    }


def rig_state(armature):
    """All of an artist's rig that must survive."""
    animation = armature.animation_data
    return {
        "rest": {
            b.name: (b.parent and b.parent.name, np.array(b.matrix_local).tolist())
            for b in armature.data.bones
        },
        "constraints": {
            b.name: [(c.name, c.mute, c.influence) for c in b.constraints] for b in armature.pose.bones
        },
        "modes": [bone.rotation_mode for bone in armature.pose.bones],
        "action": animation and animation.action and (animation.action.name, curves(animation.action)),
        "drivers": animation and [curve.data_path for curve in animation.drivers],
        "children": sorted(child.name for child in armature.children),
    }


def crouch(armature):
    """Pose the mannequin in a deep crouch."""
    armature.animation_data_clear()
    for side in "LR":
        for name, angle in (("thigh", -1.5), ("shin", 2.1), ("foot", -0.6)):
            bone = armature.pose.bones[f"{name}.{side}"]
            axes = bone.bone.matrix_local.to_quaternion().to_matrix().to_4x4()
            bone.matrix_basis = axes.inverted() @ Matrix.Rotation(angle, 4, "X") @ axes
    armature.location.z -= 0.47
