"""Reads the node hierarchy of the glTF or FBX file that a character came from."""

import base64
import json
import struct
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..damaged_files import find_damage
from ..errors import InputError
from ..math.transforms import compose, from_rotation_vectors, inverted
from ..math.vectors import Array, length, unit
from ..model.export import Format
from .fbx_transform import PIVOTS, ROTATION_ORDERS, node_matrix
from .fbx_tree import FbxNode, read_tree
from .hierarchy import Y_UP, Hierarchy, Node, NodeKind, parents_first, scaling

SOURCE_SUFFIXES = (".glb", ".gltf", ".vrm", ".fbx")
_PATH_EXTENSIONS = ("GODOT_single_root",)
_IGNORES_PARENT_SCALE = 2  # FBX's InheritType for Maya's segment scale compensation
_FBX_KINDS = {
    b"LimbNode": NodeKind.JOINT,
    b"Limb": NodeKind.JOINT,
    b"Root": NodeKind.ROOT_JOINT,
    b"Mesh": NodeKind.MESH,
}


def read_source(path: Path) -> Hierarchy:
    if not path.is_file():
        raise InputError(f"there is no file {path}. Name the file that the character was imported from.")
    if path.suffix.lower() not in SOURCE_SUFFIXES:
        raise InputError(f"{path} is of another kind. Name a {', '.join(SOURCE_SUFFIXES)} file.")
    if damage := find_damage(path):
        raise InputError(f"{path} cannot be read: it {damage}")
    try:
        found = _read_fbx(path) if path.suffix.lower() == ".fbx" else _read_gltf(path)
        if len(parents_first(found.parents)) == len(found.nodes):
            return found
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}).") from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, struct.error, zlib.error):
        pass
    raise InputError(f"{path} is not a valid glTF 2.0 or binary FBX file. Export it again.")


def unpack_glb(content: bytes) -> tuple[dict[str, Any], bytes]:
    (size,) = struct.unpack_from("<I", content, 12)
    return json.loads(content[20 : 20 + size]), content[28 + size :]


def gltf_parents(table: Mapping[str, Any]) -> list[int]:
    nodes = table.get("nodes", ())
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
    return [parents.get(index, -1) for index in range(len(nodes))]


def gltf_matrix(node: Mapping[str, Any]) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    *axis, real = node.get("rotation", (0, 0, 0, 1))
    vector = np.array(axis, float)
    rotation = from_rotation_vectors(unit(vector) * 2 * np.arctan2(length(vector), real))
    return compose(rotation * node.get("scale", 1.0), np.array(node.get("translation", (0, 0, 0)), float))


def accessor_matrices(table: Mapping[str, Any], index: int, buffer: bytes) -> Array:
    accessor = table["accessors"][index]
    start = table["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
    flat = np.frombuffer(buffer, "<f4", 16 * accessor["count"], start)
    return flat.reshape(-1, 4, 4).transpose(0, 2, 1).astype(float)


def _inverse_binds(
    table: Mapping[str, Any], parents: list[int], binary: bytes, path: Path
) -> dict[int, Array]:
    """Return the inverse bind matrices by node. As in Blender, a skeleton's parent has the identity."""
    found: dict[int, Array] = {-1: np.eye(4)}
    for skin in table.get("skins", ()):
        if (index := skin.get("inverseBindMatrices")) is None:
            continue
        view = table["bufferViews"][table["accessors"][index]["bufferView"]]
        if "EXT_meshopt_compression" in view.get("extensions", ()):
            continue
        if (top := skin.get("skeleton")) is not None:
            found.setdefault(parents[top] if top in skin["joints"] else top, np.eye(4))
        buffer, uri = binary, table["buffers"][view["buffer"]].get("uri", "")
        if uri.startswith("data:"):
            buffer = base64.b64decode(uri.partition(",")[2])
        elif uri:
            buffer = (path.parent / unquote(uri)).read_bytes()
        found.update(zip(skin["joints"], accessor_matrices(table, index, buffer), strict=False))
    return found


def _read_gltf(path: Path) -> Hierarchy:
    content = path.read_bytes()
    table, binary = unpack_glb(content) if content.startswith(b"glTF") else (json.loads(content), b"")
    parents = gltf_parents(table)
    joints = {joint for skin in table.get("skins", ()) for joint in skin["joints"]}
    inverse = _inverse_binds(table, parents, binary, path)
    nodes = []
    for index, (node, parent) in enumerate(zip(table.get("nodes", ()), parents, strict=True)):
        kind = NodeKind.JOINT if index in joints else NodeKind.MESH if "mesh" in node else NodeKind.EMPTY
        alias = f"Node_{index}"
        if kind is NodeKind.MESH:
            alias = table["meshes"][node["mesh"]].get("name") or f"Mesh_{node['mesh']}"
        is_bound = index in joints and index in inverse and parent in inverse
        bind = inverse[parent] @ inverted(inverse[index]) if is_bound else None
        name = node.get("name") or ""
        nodes.append(Node(name, parent, gltf_matrix(node), kind, bind, alias="" if name else alias))
    extensions = tuple(each for each in _PATH_EXTENSIONS if each in table.get("extensionsUsed", ()))
    return Hierarchy(tuple(nodes), Format.GLB, Y_UP, extensions)


def _fbx_space(settings: Mapping[bytes, FbxNode]) -> Array:
    def value(name: bytes, default: float) -> Any:
        return settings[name].values[4] if name in settings else default

    right, up, front = (
        np.eye(3)[value(name, axis)] * value(name + b"Sign", 1)
        for axis, name in enumerate((b"CoordAxis", b"UpAxis", b"FrontAxis"))
    )
    axes = compose(np.column_stack([right, -front, up]), np.zeros(3))
    return scaling(100 / value(b"UnitScaleFactor", 1.0)) @ axes


def _fbx_node(model: FbxNode, template: Mapping[bytes, FbxNode], parent: int) -> Node:
    settings = {name: each.values[4:] for name, each in {**template, **model.settings()}.items()}

    def vector(name: bytes, default: float = 0.0) -> Array:
        return np.array(settings.get(name, [default] * 3), float)

    pivots, order = np.array([vector(name) for name in PIVOTS]), "XYZ"
    if settings.get(b"RotationActive", [0])[0]:
        order = ROTATION_ORDERS[settings.get(b"RotationOrder", [0])[0]]
    else:
        pivots[:2] = 0
    channels = vector(b"Lcl Translation"), vector(b"Lcl Rotation"), vector(b"Lcl Scaling", 1.0)
    kind, local = _FBX_KINDS.get(model.values[2], NodeKind.EMPTY), node_matrix(*channels, pivots, order)
    return Node(model.label, parent, local, kind, pivots=pivots if pivots.any() else None)


def _fbx_binds(objects: FbxNode, above: Mapping[int, list[int]]) -> dict[int, Array]:
    """Return the world matrices at which the skin was bound, by the id of the model."""
    entries = (entry for pose in objects.all(b"Pose") for entry in pose.all(b"PoseNode"))
    found = {entry[b"Node"].values[0]: entry[b"Matrix"] for entry in entries}
    clusters = {
        each.values[0]: link for each in objects.all(b"Deformer") for link in each.all(b"TransformLink")
    }
    for model, users in above.items():
        found.update((model, clusters[user]) for user in users if user in clusters)
    return {model: np.array(each.values[0], float).reshape(4, 4).T for model, each in found.items()}


def _fbx_shape_names(objects: FbxNode, above: Mapping[int, list[int]]) -> dict[int, dict[str, str]]:
    """Blender names a shape key after its shape, and engines after the channel that holds the shape."""
    labels = {each.values[0]: each.label for each in objects.all(b"Deformer")}
    found: dict[int, dict[str, str]] = {}
    for shape in (each for each in objects.all(b"Geometry") if each.values[2] == b"Shape"):
        for channel in above.get(shape.values[0], ()):
            users = [channel]
            for _ in ("deformer", "geometry", "model"):
                users = [user for each in users for user in above.get(each, ())]
            for model in users if labels.get(channel, shape.label) != shape.label else ():
                found.setdefault(model, {})[shape.label] = labels[channel]
    return found


def _read_fbx(path: Path) -> Hierarchy:
    root = read_tree(path.read_bytes())
    objects, above = root[b"Objects"], root.connections()
    models = objects.all(b"Model")
    rows = {model.values[0]: row for row, model in enumerate(models)}
    kinds = (kind for each in root.all(b"Definitions") for kind in each.all(b"ObjectType"))
    templates = [
        each for kind in kinds if kind.values == [b"Model"] for each in kind.all(b"PropertyTemplate")
    ]
    template = templates[0].settings() if templates else {}
    parents = [next((rows[each] for each in above.get(model, ()) if each in rows), -1) for model in rows]
    own = [_fbx_node(model, template, parent) for model, parent in zip(models, parents, strict=True)]
    binds, shape_names = _fbx_binds(objects, above), _fbx_shape_names(objects, above)
    nodes, bound = list(own), {-1: np.eye(4)}
    for row in parents_first(parents):
        node, identity = own[row], models[row].values[0]
        local, inherit = node.local, models[row].settings().get(b"InheritType")
        if node.parent >= 0 and inherit and inherit.values[4] == _IGNORES_PARENT_SCALE:
            local = local.copy()
            local[:3, :3] /= length(own[node.parent].local[:3, :3].T)[:, None]
        bound[row] = binds.get(identity, bound[node.parent] @ local)
        bind = inverted(bound[node.parent]) @ bound[row] if identity in binds else None
        nodes[row] = replace(node, local=local, bind=bind, shape_names=shape_names.get(identity, {}))
    return Hierarchy(tuple(nodes), Format.FBX, _fbx_space(root[b"GlobalSettings"].settings()))
