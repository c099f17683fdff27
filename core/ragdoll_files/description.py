"""Describes a ragdoll as JSON, on the bones of the character's file.

docs/games.md has the format.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..clips.fitting import SourceFit
from ..clips.hierarchy import Node
from ..dynamics.articulation import Joint, RigidBody
from ..dynamics.binding import RagdollBinding
from ..errors import InputError
from ..math.transforms import inverted, rigid, to_quaternions
from ..math.vectors import Array

FORMAT, VERSION = "deadweight-ragdoll", 1
DIGITS = 6
MOST_DAMPING = 0.999  # Blender's 1 stops a body at once, which no rate can say.
_CONE_CORNERS = 16
# The axes about which each of these types of joint turns, and whether it heeds their limits.
_SIMPLE_JOINTS = {
    "FIXED": ((False, False, False), True),
    "HINGE": ((False, False, True), True),
    "POINT": ((True, True, True), False),
}
_GENERIC_JOINTS = ("GENERIC", "GENERIC_SPRING")

Table = dict[str, Any]


def describe(name: str, binding: RagdollBinding, fit: SourceFit, file_name: str) -> Table:
    """Describe the ragdoll at the size that the character has in its file, with the masses as they are.

    `fit` is in metres, with Y up.
    """
    names = [binding.bone_names[bone] for bone in binding.body_bones]
    if missing := [bone for bone in names if bone not in fit.bones]:
        raise InputError(
            f"{name}'s hitbox {missing[0]!r} is not a bone of {file_name}. "
            "Give the bone its name from that file, or take it out of the hitboxes."
        )
    world = fit.hierarchy.world()
    in_file = {bone: node_label(fit.hierarchy.nodes[node]) for bone, node in fit.bones.items()}
    pose = world[[fit.bones.get(bone, 0) for bone in binding.bone_names]] @ inverted(fit.offsets)
    ragdoll, poses = replace(binding, automatic_mass=None).articulation(pose), binding.poses(pose)
    bodies = []
    for index, (bone, body, hitbox) in enumerate(zip(names, ragdoll.bodies, binding.hitboxes, strict=True)):
        frame = rigid(world[fit.bones[bone]])
        carried = [
            in_file[each]
            for each, carrier in zip(binding.bone_names, binding.carriers, strict=True)
            if carrier == index and each in in_file and each != bone
        ]
        bodies.append(
            {"bone": in_file[bone], "node": fit.bones[bone], "part": hitbox.part or None}
            | {"multiplier": _rounded(hitbox.multiplier)}
            | _material(body)
            | {"in_model": _frame(poses[index]), "in_bone": _frame(inverted(frame) @ poses[index])}
            | {"shape": _shape(body), "carries": carried}
        )
    joints = [
        {"parent": joint.parent, "child": joint.child} | _joint(joint)
        for joint in ragdoll.joints
        if dict(joint.settings)["enabled"]
    ]
    head = {"format": FORMAT, "version": VERSION, "character": name, "file": file_name}
    return head | {"mass": _rounded(ragdoll.masses.sum()), "bodies": bodies, "joints": joints}


def node_label(node: Node) -> str:
    return node.name or node.alias


def left_out(name: str, binding: RagdollBinding) -> Iterator[str]:
    """Yield a warning for each joint that has settings for which the format has no place."""
    for joint in binding.joints:
        settings = dict[str, Any](joint.settings)
        kind, bone = settings["type"], binding.bone_names[binding.body_bones[joint.child]]
        is_locked = all(
            settings[f"use_limit_lin_{axis}"]
            and settings[f"limit_lin_{axis}_lower"] == settings[f"limit_lin_{axis}_upper"] == 0
            for axis in "xyz"
        )
        features = {
            "sliding": kind in ("SLIDER", "PISTON") or (kind in _GENERIC_JOINTS and not is_locked),
            "a motor": kind == "MOTOR",
            "springs": any(value for key, value in settings.items() if key.startswith("use_spring")),
            "breaking": settings["use_breaking"],
        }
        if lost := [feature for feature, is_used in features.items() if is_used and settings["enabled"]]:
            yield f"The joint of {name}'s {bone!r} is written without {' or '.join(lost)}."


def as_text(description: Table) -> str:
    """Indented JSON, in which each list of numbers is on one line."""
    text = json.dumps(description, indent=2, ensure_ascii=False, allow_nan=False)
    return re.sub(r"\[\n[-+\de.,\s]+\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"


def _rounded(values: Any) -> Any:
    return (np.round(np.asarray(values, float), DIGITS) + 0.0).tolist()


def _frame(matrix: Array) -> Table:
    rotation = np.roll(to_quaternions(matrix[:3, :3]), -1)
    return {"position": _rounded(matrix[:3, 3]), "rotation": _rounded(rotation)}


def _material(body: RigidBody) -> Table:
    settings = dict[str, Any](body.settings)
    values = {"mass": body.mass} | {key: settings[key] for key in ("friction", "restitution")}
    for key in ("linear_damping", "angular_damping"):
        values[key] = -math.log(1 - min(settings[key], MOST_DAMPING))  # Blender's is the share lost in 1 s.
    return {key: _rounded(value) for key, value in values.items()}


def _shape(body: RigidBody) -> Table:
    """Blender sizes its simple shapes by the mesh's bounding box, and centres them on the body's origin."""
    half = body.half_size
    radius, points = half[:2].max(), body.points
    if body.shape == "BOX":
        return {"type": "box", "size": _rounded(2 * half)}
    if body.shape == "SPHERE":
        return {"type": "sphere", "radius": _rounded(half.max())}
    if body.shape in ("CAPSULE", "CYLINDER"):
        height = 2 * (max(half[2], radius) if body.shape == "CAPSULE" else half[2])
        return {"type": body.shape.lower(), "radius": _rounded(radius), "height": _rounded(height)}
    if body.shape == "CONE":
        around = np.linspace(0, 2 * np.pi, _CONE_CORNERS, endpoint=False)
        base = [(radius * np.cos(angle), radius * np.sin(angle), -half[2]) for angle in around]
        points = np.array([*base, (0, 0, half[2])])
    return {"type": "hull", "points": _rounded(points)}


def _joint(joint: Joint) -> Table:
    settings = dict[str, Any](joint.settings)
    turns, is_limited = _SIMPLE_JOINTS.get(settings["type"], ((True, True, True), True))
    limits: Table = {}
    for axis, is_turning, lower, upper in zip("xyz", turns, joint.lower, joint.upper, strict=True):
        is_free = not is_limited or lower > upper or upper - lower >= 2 * np.pi - 1e-6
        limits[axis] = [0.0, 0.0] if not is_turning else None if is_free else _rounded([lower, upper])
    return {
        "kind": joint.kind.value if joint.kind else None,
        "in_parent": _frame(joint.in_parent),
        "in_child": _frame(joint.in_child),
        "limits": limits,
        "collide": not settings["disable_collisions"],
    }
