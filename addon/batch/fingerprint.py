"""Computes a fingerprint of a scene's Blender data, which tells a batch whether its saved falls still apply.

It reads every property of the scene and of all data that the scene points to, so it needs no knowledge of
what a fall depends on. Only the properties listed here are left out. If one is missing from these lists,
a batch simulates again without need, but it never keeps an outdated clip.
"""

import hashlib
import secrets
import warnings
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object, Scene

from ..blender import compat
from ..blender.meshes import world_points
from ..blender.progress import quiet

# These are bookkeeping, the state of the interface, or results that Blender computes for the current frame.
_IGNORED = {
    "": "rna_type select select_head select_tail show_expanded is_active active_index",
    "ID": "users session_uid original tag preview asset_data library_weak_reference override_library "
    "use_extra_user use_fake_user is_runtime_data",
    "Scene": "frame_current frame_current_final frame_float frame_subframe tool_settings cursor "
    "sequence_editor transform_orientation_slots deadweight_falls",
    "ViewLayer": "depsgraph objects active_layer_collection",
    "Object": "matrix_world matrix_local matrix_basis bound_box dimensions mode",
    "PoseBone": "matrix matrix_basis matrix_channel head tail length",
    "Constraint": "error_location error_rotation active",
    "Modifier": "execution_time persistent_uid",
    "PointCache": "info is_outdated is_frame_skip point_caches",
    "Keyframe": "select_control_point select_left_handle select_right_handle",
    "Image": "pixels bindcode has_data size depth channels resolution is_float frame_duration file_format",
    "Material": "texture_paint_images texture_paint_slots",
    "Attribute": "storage_type",
    "Node": "dimensions",
    # A mesh's attributes hold the same data as these collections.
    "Mesh": "vertices edges loops polygons loop_triangles loop_triangle_polygons vertex_normals "
    "polygon_normals corner_normals uv_layers uv_layer_clone uv_layer_stencil vertex_colors "
    "color_attributes texspace_location texspace_size total_vert_sel total_edge_sel total_face_sel",
    "ShapeKey": "points",
    # Each task carries the settings of these that affect it.
    "SceneData": "vary clip_set export events_index",
}
# Python cannot read the sculpted, bound or baked data of these modifiers, so their result is used instead.
_OPAQUE_MODIFIERS = {"MULTIRES", "SURFACE_DEFORM", "MESH_DEFORM", "LAPLACIANDEFORM", "CORRECTIVE_SMOOTH"}
_NUMBER_TYPES = {"BOOLEAN": np.bool_, "INT": np.int32, "ENUM": np.int32, "FLOAT": np.float32}


def scene_fingerprint(scene: Scene) -> str:
    """Return a digest that changes with any edit of the scene's data. The scene is not changed."""
    # Blender warns of each deprecated property, and of each unused enum that holds no valid value.
    with quiet(), warnings.catch_warnings(action="ignore"):
        try:
            return _Reader(scene).read()
        except (AttributeError, TypeError, ValueError, RuntimeError):
            return secrets.token_hex()  # If some data cannot be read, the batch runs but reuses nothing.


class _Property(NamedTuple):
    """Blender is slow to answer questions about a property, so the answers are kept."""

    identifier: str
    type: str
    subtype: str
    is_runtime: bool
    array_length: int


class _Reader:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._hash = scene, hashlib.sha256()
        self._numbers: dict[tuple[int, str], int] = {}
        self._waiting: deque[Any] = deque()
        self._properties: dict[str, list[_Property]] = {}
        self._animated: set[tuple[int, str, int]] = set()

    def read(self) -> str:
        self._add_value(self._scene)
        while self._waiting:
            self._add_struct(self._waiting.popleft())
        return self._hash.hexdigest()

    def _add(self, value: object) -> None:
        self._hash.update(f"{value!a};".encode())

    def _add_value(self, value: Any) -> None:
        if value is None or isinstance(value, str | bytes | int | float):
            self._add(value)
        elif isinstance(value, bpy.types.bpy_struct):
            # Data points back at its owners, so each struct is read once and referred to by number.
            kind: Any = value.bl_rna
            key = value.as_pointer(), kind.identifier
            if key not in self._numbers:
                self._numbers[key] = len(self._numbers)
                self._waiting.append(value)
            self._add((key[1], self._numbers[key]))
        elif isinstance(value, set):
            self._add(sorted(value))
        else:
            members = sorted(value.items()) if type(value).__name__ == "IDPropertyGroup" else value
            self._add(len(members))
            for member in members:
                self._add_value(member)

    def _properties_of(self, struct: Any) -> list[_Property]:
        kind = struct.bl_rna
        if kind.identifier not in self._properties:
            ignored = _ignored_names(struct)
            self._properties[kind.identifier] = [
                _Property(it.identifier, it.type, it.subtype, it.is_runtime, getattr(it, "array_length", 0))
                for it in kind.properties
                if it.identifier not in ignored
            ]
        return self._properties[kind.identifier]

    def _add_struct(self, struct: Any) -> None:
        if isinstance(struct, ID):
            self._animated |= _animated_channels(struct)
            self._add_hidden_data(struct)
        elif isinstance(struct, bpy.types.Attribute) and struct.name.startswith((".select_", ".uv_select")):
            return
        address = struct.as_pointer()
        plain: list[object] = []
        for prop in self._properties_of(struct):
            name = prop.identifier
            # Reading an add-on's property group would create it in the artist's file.
            if prop.is_runtime and not struct.is_property_set(name):
                continue
            value = getattr(struct, name, None)
            if prop.is_runtime:
                plain.append(name)
            if isinstance(value, int | float) and (address, name, 0) not in self._animated:
                plain.append(value)
            elif prop.type == "COLLECTION":
                self._add_collection(value)
            elif prop.type in ("POINTER", "STRING"):
                self._add_value(value)
                if prop.subtype == "FILE_PATH" and value:
                    self._add_file(value, struct.id_data)
            else:
                self._add_channels(address, name, value)
        self._add(plain)
        self._add_custom_properties(struct)

    def _add_channels(self, address: int, name: str, value: Any) -> None:
        """An animated channel is left out, because its value only tells where the playhead is."""
        is_single = value is None or isinstance(value, str | int | float | set)
        for index, part in enumerate([value] if is_single else value):
            self._add_value(None if (address, name, index) in self._animated else part)

    def _add_custom_properties(self, struct: Any) -> None:
        try:
            names = set(struct.keys())
        except TypeError:  # This type cannot have custom properties.
            return
        for name in sorted(names - _ignored_names(struct)) if names else ():
            if name not in struct.bl_rna.properties:
                value = struct[name]
                self._add(name)
                is_animated = isinstance(value, int | float) and (
                    (struct.as_pointer(), f'["{name}"]', 0) in self._animated
                )
                self._add_value(None if is_animated else value)

    def _add_collection(self, items: Any) -> None:
        self._add(len(items))
        if len(items) and (arrays := self._as_arrays(items)) is not None:
            for array in arrays:
                self._hash.update(array.data)
        else:
            for item in items:
                self._add_value(item)

    def _as_arrays(self, items: Any) -> list[Any] | None:
        """Read keys, points and attribute values in bulk. Return None for items that are not just numbers."""
        first = items[0]
        if first is None or not first.bl_rna.identifier.endswith(("Keyframe", "Point", "AttributeValue")):
            return None
        arrays = []
        for prop in self._properties_of(first):
            if prop.type not in _NUMBER_TYPES:
                return None
            size = len(items) * max(prop.array_length, 1)
            arrays.append(np.zeros(size, _NUMBER_TYPES[prop.type]))
            try:
                items.foreach_get(prop.identifier, arrays[-1])
            except (TypeError, RuntimeError):
                return None
        return arrays

    def _add_file(self, path: str, block: ID | None) -> None:
        """A cache or texture on disk can change while the scene stays the same."""
        with suppress(OSError, ValueError):
            file = Path(bpy.path.abspath(path, library=block.library if block else None))
            if file.is_file():
                self._add((file.stat().st_size, file.stat().st_mtime_ns))

    def _add_hidden_data(self, block: ID) -> None:
        """Add what the block's ordinary properties do not show."""
        if getattr(block, "is_editmode", False) or getattr(block, "is_dirty", False):
            self._add(secrets.token_hex())  # Edits in progress cannot be read, so nothing is reused.
        elif isinstance(block, Mesh):
            corners = np.zeros(len(block.polygons), np.int32)
            block.polygons.foreach_get("loop_total", corners)
            self._hash.update(corners.data)
            self._add([[(each.group, each.weight) for each in vertex.groups] for vertex in block.vertices])
        elif isinstance(block, Object) and any(each.type in _OPAQUE_MODIFIERS for each in block.modifiers):
            depsgraph = self._scene.view_layers[0].depsgraph
            if depsgraph and block.type == "MESH":
                self._hash.update(world_points(block.evaluated_get(depsgraph)).tobytes())


def _ignored_names(struct: Any) -> set[str]:
    kinds = ["", *(kind.__name__ for kind in type(struct).__mro__)]
    names = {name for kind in kinds for name in _IGNORED.get(kind, "").split()}
    if isinstance(struct, Scene):  # The panels' fields store nothing, and follow the selection.
        names |= {name for name in dir(struct) if name.startswith("deadweight_")}
    return names


def _animated_channels(block: Any) -> set[tuple[int, str, int]]:
    """Find the channels that keys or drivers overwrite on every frame, as (address, property, index)."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return set()
    # A driver that needs Python does not run in a worker, which then uses the stored value.
    curves = [
        curve
        for curve in animation.drivers
        if curve.driver.is_valid and (curve.driver.type != "SCRIPTED" or curve.driver.is_simple_expression)
    ]
    blending = animation.action_blend_type, animation.action_extrapolation, animation.action_influence
    is_layered = any(not track.mute or track.is_solo for track in animation.nla_tracks)
    if animation.action and blending == ("REPLACE", "HOLD", 1) and not is_layered:
        curves += [curve for curve in compat.active_fcurves(block) if len(curve.keyframe_points)]
    found = set()
    for curve in curves:
        if curve.mute or not curve.is_valid or (curve.group and curve.group.mute):
            continue
        path = curve.data_path
        split = path.rfind('["') if path.endswith('"]') else path.rfind(".")
        owner, name = path[: max(split, 0)], path[max(split, 0) :].removeprefix(".")
        with suppress(ValueError, AttributeError):
            found.add(((block.path_resolve(owner) if owner else block).as_pointer(), name, curve.array_index))
    return found
