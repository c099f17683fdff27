"""Writes a ragdoll as a Godot scene, and finds its character's file in the Godot project."""

import filecmp
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..clips.fitting import SourceFit
from ..dynamics.hull_skinning import outline
from ..math.transforms import compose, from_rotation_vectors, inverted, rotation
from ..math.vectors import Array, length, unit
from .description import Table, node_label
from .godot_import import GodotSkeleton, imported_skeleton, node_name, unique

SCRIPT = Path(__file__).with_name("deadweight_ragdoll.gd")
SIMULATOR = "Ragdoll"
MOST_POINTS = 32  # of a hull. Godot Physics tests every edge of one against every edge of another.
_REPLACE_DAMPING = 1  # instead of adding it to the project's
_Y_TO_Z = compose(rotation(np.array([1.0, 0, 0]), math.pi / 2), np.zeros(3))
_SHAPES = {
    "hull": "ConvexPolygonShape3D",
    "box": "BoxShape3D",
    "sphere": "SphereShape3D",
    "capsule": "CapsuleShape3D",
    "cylinder": "CylinderShape3D",
}


class _Literal(str):
    """A value that is already written as Godot reads it."""


def godot_scene(description: Table, fit: SourceFit, model_path: str) -> str:
    """Return the text of a .tscn file. `model_path` starts with res:// or is relative to that file."""
    bodies, skeleton = description["bodies"], imported_skeleton(fit.hierarchy, fit.bones.values())
    simulator, taken = f"{skeleton.path}/{SIMULATOR}", set[str]()
    names = [unique(node_name(body["bone"]), taken) for body in bodies]
    joints = {joint["child"]: joint for joint in description["joints"]}
    model, script = _call("ExtResource", "model"), _call("ExtResource", "script")
    sections = [
        _section("gd_scene", {"format": 3}),
        _section("ext_resource", {"type": "PackedScene", "path": model_path, "id": "model"}),
        _section("ext_resource", {"type": "Script", "path": SCRIPT.name, "id": "script"}),
        *(_shape(body["shape"], f"shape_{index}") for index, body in enumerate(bodies)),
        _section("node", {"name": node_name(description["character"]), "instance": model}),
        _node(SIMULATOR, "PhysicalBoneSimulator3D", skeleton.path, {"script": script}),
    ]
    for index, (name, body) in enumerate(zip(names, bodies, strict=True)):
        shape = {"shape": _call("SubResource", f"shape_{index}")}
        if body["shape"]["type"] in ("capsule", "cylinder"):
            shape["transform"] = _transform(_Y_TO_Z)
        settings = _body(body, fit, skeleton)
        if strays := [skeleton.names[node] for node in _strays(body, bodies, fit) if node in skeleton.names]:
            settings["metadata/carries"] = _call("PackedStringArray", *strays)
        sections.append(_node(name, "PhysicalBone3D", simulator, settings))
        sections.append(_node("Shape", "CollisionShape3D", f"{simulator}/{name}", shape))
        if joint := joints.get(index):
            settings = _joint(joint, names[joint["parent"]])
            sections.append(_node("Joint", "Generic6DOFJoint3D", f"{simulator}/{name}", settings))
    return "\n".join(sections)


def _strays(body: Table, bodies: list[Table], fit: SourceFit) -> list[int]:
    """Godot moves a bone with the nearest body above it. These are the body's bones that it would miss."""
    hierarchy, simulated = fit.hierarchy, {each["node"] for each in bodies}
    return [
        node
        for node in sorted(set(fit.bones.values()) - simulated)
        if node_label(hierarchy.nodes[node]) in body["carries"]
        and next((each for each in hierarchy.ancestors(node) if each in simulated), None) != body["node"]
    ]


def _body(body: Table, fit: SourceFit, skeleton: GodotSkeleton) -> Table:
    # The offset undoes any scale of the bone, which a body cannot have.
    return {
        "body_offset": _transform(inverted(fit.hierarchy.world()[body["node"]]) @ _matrix(body["in_model"])),
        "mass": body["mass"],
        "friction": min(body["friction"], 1.0),
        "bounce": min(body["restitution"], 1.0),
        "linear_damp_mode": _REPLACE_DAMPING,
        "linear_damp": body["linear_damping"],
        "angular_damp_mode": _REPLACE_DAMPING,
        "angular_damp": body["angular_damping"],
        "bone_name": skeleton.names[body["node"]],
        "metadata/part": body["part"] or "",
        "metadata/multiplier": body["multiplier"],
        "metadata/diagonal": round(float(length(_size(body["shape"]))), 6),
    }


def _joint(joint: Table, parent: str) -> Table:
    """A physical bone's own joint cannot be used: it can only join the nearest body above it."""
    settings = {
        "transform": _transform(_matrix(joint["in_child"])),
        "node_a": _call("NodePath", f"../../{parent}"),
        "node_b": _call("NodePath", ".."),
        "exclude_nodes_from_collision": not joint["collide"],
    }
    for axis, limits in joint["limits"].items():
        if limits is None:
            settings[f"angular_limit_{axis}/enabled"] = False
        else:  # Godot's angles run against the right-hand rule.
            settings[f"angular_limit_{axis}/upper_angle"] = 0.0 - limits[0]
            settings[f"angular_limit_{axis}/lower_angle"] = 0.0 - limits[1]
    return settings | {"metadata/axes_in_parent": _call("Quaternion", *joint["in_parent"]["rotation"])}


def _size(shape: Table) -> Array:
    """The size of the box around a shape."""
    if "radius" in shape:
        width = 2 * shape["radius"]
        return np.array([width, width, shape.get("height", width)])
    return np.array(shape["size"]) if "size" in shape else np.ptp(shape["points"], axis=0)


def _shape(shape: Table, identity: str) -> str:
    settings: Table = {key: shape[key] for key in ("radius", "height") if key in shape}
    if "size" in shape:
        settings["size"] = _call("Vector3", *shape["size"])
    if "points" in shape:
        points = np.array(shape["points"])
        points = points[outline(points, MOST_POINTS)] if len(points) > MOST_POINTS else points
        settings["points"] = _call("PackedVector3Array", *points.ravel().tolist())
    return _section("sub_resource", {"type": _SHAPES[shape["type"]], "id": identity}, settings)


def _matrix(frame: Table) -> Array:
    axis, real = np.array(frame["rotation"][:3]), frame["rotation"][3]
    turn = from_rotation_vectors(unit(axis) * 2 * np.arctan2(length(axis), real))
    return compose(turn, np.array(frame["position"]))


def _transform(matrix: Array) -> _Literal:
    numbers = (*matrix[:3, :3].ravel(), *matrix[:3, 3])
    return _call("Transform3D", *(float(f"{number:.7g}") for number in np.round(numbers, 9) + 0.0))


def _text(value: Any) -> str:
    return value if isinstance(value, _Literal) else json.dumps(value, ensure_ascii=False, allow_nan=False)


def _call(name: str, *arguments: Any) -> _Literal:
    return _Literal(f"{name}({', '.join(map(_text, arguments))})")


def _section(kind: str, head: Table, settings: Table | None = None) -> str:
    heading = " ".join([kind, *(f"{key}={_text(value)}" for key, value in head.items())])
    return f"[{heading}]\n" + "".join(f"{key} = {_text(value)}\n" for key, value in (settings or {}).items())


def _node(name: str, kind: str, parent: str, settings: Table) -> str:
    return _section("node", {"name": name, "type": kind, "parent": parent}, settings)


def resource_path(model: Path, folder: Path) -> str | None:
    """Return the res:// path of the model, or of a copy of it, in the project that the folder is part of."""
    model, folder = model.resolve(), folder.resolve()
    project = next((each for each in (folder, *folder.parents) if (each / "project.godot").is_file()), None)
    if project is None:
        return None
    copies = []
    for path, folders, files in os.walk(project):
        if ".gdignore" in files:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if model.name in files:
            copies.append(Path(path, model.name))
    # A file with the same name may be another character.
    same = [copy for copy in copies if copy.is_file() and filecmp.cmp(copy, model, shallow=False)]
    return f"res://{(model if model in same else same[0]).relative_to(project).as_posix()}" if same else None
