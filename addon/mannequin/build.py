"""Makes the mannequin's armature, skin and actions in Blender."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Armature, Material, Object, Scene
from mathutils import Quaternion

from ...core.math.vectors import Array
from ..animation.keys import repeat_curve, write_curve
from ..blender import compat
from ..blender.clock import frame_rate
from ..blender.compat import new_material
from ..blender.meshes import fill_mesh
from ..blender.scratch import scratch_scene
from ..blender.units import unit_length
from . import gait
from .skeleton import BONES
from .surface import SEGMENTS, Finish, pieces

Rests = tuple[tuple[float, ...], ...]  # each bone's rest rotation, as a quaternion

COLOURS = {
    Finish.WOOD: (0.78, 0.52, 0.28, 1.0),
    Finish.JOINT: (0.17, 0.09, 0.05, 1.0),
    Finish.ACCENT: (0.02, 0.2, 0.3, 1.0),
}


class Mannequin(NamedTuple):
    armature: Object
    skin: Object
    actions: list[Action]


def add_mannequin(scene: Scene, name: str = "Mannequin") -> Object:
    """Add a walking mannequin at the origin and return its armature.

    Its actions, Walk and Idle, are timed for the scene's frame rate and repeat without end.
    Selection, mode and the current frame are left alone.
    """
    return add_mannequins(scene, [name])[0].armature


def add_mannequins(scene: Scene, names: Sequence[str]) -> list[Mannequin]:
    """Add a mannequin for each name. They share no data, but copying the first is much quicker."""
    if not names:
        return []
    armature, fps = _armature(names[0]), frame_rate(scene)
    skin = _skin(armature)
    idle = _cycle(armature, "Idle", gait.idle, gait.IDLE_SECONDS * fps, travel=0)
    walk = _cycle(armature, "Walk", gait.walk, gait.WALK_SECONDS * fps, travel=gait.STRIDE)
    armature.scale = (1 / unit_length(scene),) * 3
    first = Mannequin(armature, skin, [idle, walk])
    made = [first, *(_copy(first, name) for name in names[1:])]
    for each in made:
        scene.collection.objects.link(each.armature)
        scene.collection.objects.link(each.skin)
    return made


def _copy(original: Mannequin, name: str) -> Mannequin:
    armature: Any = original.armature.copy()
    skin: Any = original.skin.copy()
    armature.data, skin.data = armature.data.copy(), skin.data.copy()
    armature.name = armature.data.name = name
    skin.name = skin.data.name = f"{armature.name} Skin"
    skin.parent = skin.modifiers[0].object = armature
    actions = [compat.copy_action(action, armature) for action in original.actions]
    for action in actions:
        action.use_fake_user = True
    return Mannequin(armature, skin, actions)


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


@cache
def _geometry() -> tuple[list[int], Array, list[int], list[int], list[int]]:
    """Each piece's first point, the points, each face's first corner, the corners, and each face's finish."""
    starts = [0, *accumulate(piece.points.size // 3 for piece in pieces())][:-1]
    faces = [
        (piece, start, face) for piece, start in zip(pieces(), starts, strict=True) for face in piece.faces()
    ]
    return (
        starts,
        np.concatenate([piece.points.reshape(-1, 3) for piece in pieces()]),
        [0, *accumulate(len(face) for _, _, face in faces)][:-1],
        [start + index for _, start, face in faces for index in face],
        [int(piece.finish) for piece, _, _ in faces],
    )


def _skin(armature: Object) -> Object:
    starts, points, first_corners, corners, finishes = _geometry()
    mesh = bpy.data.meshes.new(f"{armature.name} Skin")
    fill_mesh(mesh, points)
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(first_corners))
    mesh.loops.foreach_set("vertex_index", np.array(corners, np.int32))
    mesh.polygons.foreach_set("loop_start", np.array(first_corners, np.int32))
    mesh.update(calc_edges=True)
    for finish in Finish:
        mesh.materials.append(_material(finish))
    indices: Any = mesh.attributes.new("material_index", "INT", "FACE")
    indices.data.foreach_set("value", np.array(finishes, np.int32))

    skin = bpy.data.objects.new(mesh.name, mesh)
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature  # type: ignore[attr-defined]
    for piece, start in zip(pieces(), starts, strict=True):
        for bone in piece.bones:
            group = skin.vertex_groups.get(bone) or skin.vertex_groups.new(name=bone)
            ring = 0
            for weight, rings in groupby(piece.ring_weights(bone).tolist()):
                first, ring = ring, ring + len(list(rings))
                if weight > 0:
                    group.add(range(start + first * SEGMENTS, start + ring * SEGMENTS), weight, "REPLACE")
    return skin


def _channels(rests: Rests, pose: gait.Pose) -> dict[str, Quaternion]:
    """Each bone's own rotation in this pose."""
    turns = {"root": Quaternion()}
    own = {}
    for (name, bone), rest in zip(BONES.items(), map(Quaternion, rests), strict=True):
        if bone.parent:
            turns[name] = pose.turns.get(name, turns[bone.parent])
            own[name] = rest.inverted() @ turns[bone.parent].inverted() @ turns[name] @ rest
            own[name].make_compatible(Quaternion())
    return own


@lru_cache(maxsize=4)
def _tracks(
    rests: Rests, pose_at: Callable[[float], gait.Pose], count: int, travel: float
) -> dict[tuple[str, str], Array]:
    """The values of each bone's channels over a cycle of `count` frames, with the first frame repeated."""
    poses = [pose_at(step % count / count) for step in range(count + 1)]
    rotations = [_channels(rests, pose) for pose in poses]
    to_pelvis = Quaternion(rests[list(BONES).index("pelvis")]).inverted()
    tracks = {(bone, "rotation_quaternion"): [row[bone][:] for row in rotations] for bone in rotations[0]}
    tracks["pelvis", "location"] = [(to_pelvis @ pose.pelvis_shift)[:] for pose in poses]
    tracks["root", "location"] = [(0, -travel * step / count, 0) for step in range(count + 1)]
    return {channel: np.array(rows) for channel, rows in tracks.items()}


def _cycle(
    armature: Object, name: str, pose_at: Callable[[float], gait.Pose], length: float, travel: float
) -> Action:
    """Key one cycle from frame 1, about `length` frames long, in which the root advances `travel`."""
    # Use a whole number of frames, so that later cycles show the keyed poses and not blends of them.
    count = max(round(length), 4)
    frames = np.arange(count + 1) + 1
    rests = tuple(armature.pose.bones[bone].bone.matrix_local.to_quaternion()[:] for bone in BONES)
    action = compat.new_action(name, armature)
    action.use_fake_user = True
    for (bone, channel), rows in _tracks(rests, pose_at, count, travel).items():
        for index, values in enumerate(rows.T):
            curve = write_curve(action, f'pose.bones["{bone}"].{channel}', index, frames, values, group=bone)
            repeat_curve(curve, accumulate=bone == "root")
    return action
