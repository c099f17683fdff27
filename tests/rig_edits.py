"""Ordinary edits of the mannequin's rig, none of which changes how its skin is animated."""

from contextlib import contextmanager

import bpy
import numpy as np

from deadweight.addon.blender.meshes import deforming_armature, mesh_points


def skin(scene, armature, frames):
    """The skin's points in the world, on each frame."""
    mesh = next(
        each for each in scene.objects if each.type == "MESH" and deforming_armature(each) == armature
    )
    found = []
    for frame in frames:
        scene.frame_set(frame)
        shown = mesh.evaluated_get(scene.view_layers[0].depsgraph)
        matrix = np.array(shown.matrix_world)
        found.append(mesh_points(shown.data) @ matrix[:3, :3].T + matrix[:3, 3])
    return np.array(found)


@contextmanager
def edit_bones(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    yield armature.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def named(bones, name):
    return next(bone for bone in bones if bone.name.removeprefix("DEF-") == name)


def new_bone(bones, name, parent):
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent = parent.tail, parent.tail + parent.vector, parent
    return bone


def rename(_scene, armature):
    for bone in armature.data.bones:
        bone.name = f"DEF-{bone.name}"


def swap_names(_scene, armature):
    left, right = (named(armature.data.bones, f"hand.{side}") for side in "LR")
    names = left.name, right.name
    left.name = "spare"
    right.name, left.name = names


def add(_scene, armature):
    with edit_bones(armature) as bones:
        new_bone(bones, "weapon", named(bones, "hand.R"))


def add_root(_scene, armature):
    with edit_bones(armature) as bones:
        roots, master = [bone for bone in bones if not bone.parent], bones.new("master")
        master.tail = (0, 0.5, 0)
        for bone in roots:
            bone.parent = master


def add_spare(armature):
    """A bone for `delete`, early in the list."""
    with edit_bones(armature) as bones:
        new_bone(bones, "a spare", named(bones, "pelvis"))


def delete(_scene, armature):
    with edit_bones(armature) as bones:
        bones.remove(next((bone for bone in bones if "spare" in bone.name), None) or named(bones, "weapon"))


def move_tail(_scene, armature):
    with edit_bones(armature) as bones:
        head = named(bones, "head")
        head.tail += head.vector / 4


def reorder(_scene, armature):
    """A bone that gets a new parent moves to another place in the list."""
    with edit_bones(armature) as bones:
        thigh = named(bones, "thigh.L")
        thigh.use_connect, thigh.parent = False, new_bone(bones, "hip.L", thigh.parent)


def rename_object(_scene, armature):
    armature.name = armature.data.name = "Renamed"


EDITS = (rename, add, add_root, reorder, move_tail, swap_names, delete, rename_object)


def everything(scene, armature):
    for edit in EDITS:
        edit(scene, armature)
