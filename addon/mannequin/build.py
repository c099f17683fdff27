"""Makes the mannequin's armature, skin and actions in Blender."""

from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Action, Armature, Material, Object, Scene
from mathutils import Quaternion

from ..animation.keys import repeat_curve, write_curve
from ..blender import compat
from ..blender.clock import frame_rate
from ..blender.compat import new_material
from ..blender.scratch import scratch_scene
from . import gait
from .skeleton import BONES
from .surface import SEGMENTS, Finish, pieces

COLOURS = {
    Finish.WOOD: (0.78, 0.52, 0.28, 1.0),
    Finish.JOINT: (0.17, 0.09, 0.05, 1.0),
    Finish.ACCENT: (0.02, 0.2, 0.3, 1.0),
}


def add_mannequin(scene: Scene, name: str = "Mannequin") -> Object:
    """Add a walking mannequin at the origin and return its armature.

    Its actions, Walk and Idle, are timed for the scene's frame rate and repeat without end.
    Selection, mode and the current frame are left alone.
    """
    armature = _armature(name)
    for item in (armature, _skin(armature)):
        scene.collection.objects.link(item)
    fps = frame_rate(scene)
    _cycle(armature, "Idle", gait.idle, gait.IDLE_SECONDS * fps, travel=0)
    _cycle(armature, "Walk", gait.walk, gait.WALK_SECONDS * fps, travel=gait.STRIDE)
    return armature


def _armature(name: str) -> Object:
    data = bpy.data.armatures.new(name)
    data.display_type = "STICK"
    armature = bpy.data.objects.new(name, data)
    # Bones are made in edit mode, which in the artist's scene would change selection and mode.
    with scratch_scene() as scratch:
        workshop = scratch.scene
        workshop.collection.objects.link(armature)
        layer = workshop.view_layers[0]
        layer.objects.active = armature
        with bpy.context.temp_override(scene=workshop, view_layer=layer, active_object=armature):
            bpy.ops.object.mode_set(mode="EDIT")
            _add_bones(data)
            bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def _add_bones(data: Armature) -> None:
    for bone in BONES.values():
        made = data.edit_bones.new(bone.name)
        made.head, made.tail = bone.head, bone.tail
        made.align_roll(bone.z_axis)
        made.use_deform = bone.parent is not None
        if bone.parent:
            made.parent = data.edit_bones[bone.parent]
            made.use_connect = BONES[bone.parent].tail == bone.head


def _material(finish: Finish) -> Material:
    name = f"Mannequin {finish.name.title()}"
    return bpy.data.materials.get(name) or new_material(name, COLOURS[finish], roughness=0.45)


def _skin(armature: Object) -> Object:
    points: list[list[float]] = []
    faces: list[list[int]] = []
    finishes: list[int] = []
    starts = []
    for piece in pieces():
        start, own_faces = len(points), piece.faces()
        starts.append(start)
        points += piece.points.reshape(-1, 3).tolist()
        faces += [[start + index for index in face] for face in own_faces]
        finishes += [piece.finish] * len(own_faces)

    mesh = bpy.data.meshes.new(f"{armature.name} Skin")
    mesh.from_pydata(points, [], faces, shade_flat=False)
    for finish in Finish:
        mesh.materials.append(_material(finish))
    mesh.polygons.foreach_set("material_index", finishes)

    skin = bpy.data.objects.new(mesh.name, mesh)
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature  # type: ignore[attr-defined]
    for piece, start in zip(pieces(), starts, strict=True):
        for bone in piece.bones:
            group = skin.vertex_groups.get(bone) or skin.vertex_groups.new(name=bone)
            for ring, weight in enumerate(piece.ring_weights(bone)):
                if weight > 0:
                    first = start + ring * SEGMENTS
                    group.add(range(first, first + SEGMENTS), weight, "REPLACE")
    return skin


def _channels(armature: Object, pose: gait.Pose) -> dict[str, Quaternion]:
    """Each bone's own rotation in this pose."""
    turns = {"root": Quaternion()}
    own = {}
    for name, bone in BONES.items():
        if bone.parent:
            turns[name] = pose.turns.get(name, turns[bone.parent])
            rest = armature.pose.bones[name].bone.matrix_local.to_quaternion()
            own[name] = rest.inverted() @ turns[bone.parent].inverted() @ turns[name] @ rest
            own[name].make_compatible(Quaternion())
    return own


def _cycle(
    armature: Object, name: str, pose_at: Callable[[float], gait.Pose], length: float, travel: float
) -> Action:
    """Key one cycle from frame 1, about `length` frames long, in which the root advances `travel`."""
    # Use a whole number of frames, so that later cycles show the keyed poses and not blends of them.
    count = max(round(length), 4)
    frames = np.arange(count + 1) + 1
    poses = [pose_at(step % count / count) for step in range(count + 1)]
    rotations = [_channels(armature, pose) for pose in poses]
    to_pelvis = armature.pose.bones["pelvis"].bone.matrix_local.to_quaternion().inverted()
    tracks = {(bone, "rotation_quaternion"): [row[bone][:] for row in rotations] for bone in rotations[0]}
    tracks["pelvis", "location"] = [(to_pelvis @ pose.pelvis_shift)[:] for pose in poses]
    tracks["root", "location"] = [(0, -travel * step / count, 0) for step in range(count + 1)]

    action = compat.new_action(name, armature)
    action.use_fake_user = True
    for (bone, channel), rows in tracks.items():
        for index, values in enumerate(np.array(rows).T):
            curve = write_curve(action, f'pose.bones["{bone}"].{channel}', index, frames, values, group=bone)
            repeat_curve(curve, accumulate=bone == "root")
    return action
