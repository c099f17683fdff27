"""The mannequin with long hair, a cape, fingers, a jaw, a twist bone and a face of shape keys."""

import bpy
import numpy as np

from deadweight.addon import data
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.mannequin.skeleton import BONES
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.ragdoll import generate_ragdoll

CAPE_COLUMNS, CAPE_BONES = 5, 6
FINGERS = ("index", "middle", "ring", "pinky")


def _hair():
    for number, angle in enumerate(np.linspace(-1.3, 1.3, 5)):
        out = np.array([0.8 * np.sin(angle), np.cos(angle), 0])
        profile = [(0.095, 1.75), (0.125, 1.66), (0.14, 1.57), (0.165, 1.49), (0.185, 1.4), (0.195, 1.3)]
        points = [out * radius + (0, 0, height) for radius, height in profile]
        for point in points[3:]:  # It falls behind the shoulders.
            point[1] = max(point[1], 0.17)
        yield f"hair_{number}", "head", np.array(points), 0.022


def _cape():
    for number, x in enumerate(np.linspace(-1, 1, CAPE_COLUMNS)):
        down = np.linspace(0, 1, CAPE_BONES + 1)
        points = [x * (0.16 + 0.16 * down), 0.12 + 0.14 * down**0.5 - 0.03 * x**2, 1.46 - 1.02 * down]
        yield f"cape_{number}", "chest", np.column_stack(points), 0


def _fingers():
    for side in "LR":
        hand = BONES[f"hand.{side}"]
        wrist, along = np.array(hand.head), np.array(hand.direction)
        for name, y in zip(FINGERS, np.linspace(-0.03, 0.03, 4), strict=True):
            yield (
                f"{name}_{side}",
                hand.name,
                np.add(wrist, (0, y, 0)) + np.outer([0.15, 0.19, 0.215, 0.24], along),
                0.008,
            )
        thumb = wrist + np.outer([0.04, 0.07, 0.1, 0.125], along + np.array([0, -0.7, 0]))
        yield f"thumb_{side}", hand.name, thumb, 0.009


def _others():
    yield "jaw", "head", np.array([(0, -0.01, 1.63), (0, -0.1, 1.59)]), 0.02
    forearm = BONES["forearm.L"]
    yield "forearm_twist", forearm.name, np.linspace(forearm.head, forearm.tail, 3)[1:], 0.03


def add_bones(armature, chains):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for name, parent, points, _ in chains:
        for joint in range(len(points) - 1):
            bone = bones.new(f"{name}.{joint}")
            bone.head, bone.tail = points[joint], points[joint + 1]
            bone.parent = bones[f"{name}.{joint - 1}" if joint else parent]
            bone.use_connect = joint > 0
    bpy.ops.object.mode_set(mode="OBJECT")


def _add_skin(armature, name, chains):
    """A tube along each chain, or one sheet across them all if they have no radius."""
    points, faces, owners, around = [], [], [], 6
    for chain, _, joints, radius in chains:
        across = np.linalg.svd((joints[-1] - joints[0])[None])[2][1:]
        turns = np.linspace(0, 2 * np.pi, around, endpoint=False)
        ring = (
            radius * np.column_stack([np.cos(turns), np.sin(turns)]) @ across if radius else np.zeros((1, 3))
        )
        for joint, centre in enumerate(joints):
            at = len(points)
            points += (centre + ring).tolist()
            owners += [{f"{chain}.{k}" for k in np.clip([joint - 1, joint], 0, len(joints) - 2)}] * len(ring)
            if joint and radius:
                sides = [(at + k, at + (k + 1) % around) for k in range(around)]
                faces += [(a, b, b - around, a - around) for a, b in sides]
            elif joint and at > len(joints):
                faces.append((at, at - 1, at - 1 - len(joints), at - len(joints)))
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], faces, shade_flat=False)
    item = bpy.data.objects.new(name, mesh)
    item.parent = armature
    item.modifiers.new("Armature", "ARMATURE").object = armature
    for vertex, bones in enumerate(owners):
        for bone in sorted(bones):
            group = item.vertex_groups.get(bone) or item.vertex_groups.new(name=bone)
            group.add([vertex], 1 / len(bones), "REPLACE")
    armature.users_collection[0].objects.link(item)
    return item


def dressed_character(scene, name="Guard"):
    """It has a ragdoll of 75 kg, a floor, and finishing turned on."""
    armature = add_mannequin(scene, name)
    parts = {"Hair": [*_hair()], "Cape": [*_cape()], "Face": [*_fingers(), *_others()]}
    add_bones(armature, [chain for chains in parts.values() for chain in chains])
    skins = {part: _add_skin(armature, part, chains) for part, chains in parts.items()}
    for key in ("Basis", "jawOpen", "eyeBlinkLeft", "eyeBlinkRight", "mouthSmile"):
        skins["Face"].shape_key_add(name=key).value = 0
    tag_automatically(armature)
    settings = data.owner_data(armature)
    settings.ragdoll.mass, settings.finishing.enabled = 75, True
    generate_ragdoll(scene, armature)
    add_floor(scene, 0.0)
    return armature
