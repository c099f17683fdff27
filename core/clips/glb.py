"""Gives a binary glTF file the nodes of a layout, and adds clips to it."""

import json
import re
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..math.transforms import inverted, to_quaternions
from ..math.vectors import Array
from .hierarchy import Y_UP, children_of, split, world_matrices
from .layout import NodeLayout
from .sources import accessor_matrices, gltf_matrix, gltf_parents, unpack_glb
from .tracks import Clip, ShapeTrack

_FLOAT = 5126
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_NAMELESS_SHAPE = re.compile(r"target_\d+")  # Blender's importer makes these names up.


def _node(name: str, local: Array) -> dict[str, Any]:
    position, rotation, scale = split(local)
    channels = (
        ("translation", position, 0.0),
        ("rotation", np.roll(to_quaternions(rotation), -1), (0, 0, 0, 1)),
        ("scale", scale, 1.0),
    )
    node = {key: value.tolist() for key, value, plain in channels if np.abs(value - plain).max() > 1e-9}
    return ({"name": name} if name else {}) | node


class Glb:
    """A glb file of a character at rest.

    `content` is what Blender's exporter wrote for temporary copies. `exported` gives the layout's node for
    each name in it, and `names` the real names of the copies. `shapes` lists the shape keys of each mesh
    node.
    """

    euler = False

    def __init__(
        self, content: bytes, layout: NodeLayout, exported: Mapping[str, int], names: Mapping[str, str]
    ) -> None:
        self._table, self._binary = unpack_glb(content)
        table, old = self._table, self._table["nodes"]
        for kind in ("skins", "meshes", "scenes"):
            for item in table.get(kind, ()):
                item["name"] = names.get(item["name"], item["name"])
        parents = gltf_parents(table)
        to_file = layout.hierarchy.from_scene @ Y_UP.T
        world = to_file @ world_matrices(parents, np.array([gltf_matrix(node) for node in old]))
        rows = {index: exported[node["name"]] for index, node in enumerate(old) if node["name"] in exported}
        bound = self._replace_nodes(layout, rows)
        self._bind(layout, rows, inverted(bound[[rows.get(each, 0) for each in range(len(old))]]) @ world)
        self.shapes = {each.node: self._set_shapes(each.node, each.part.shapes) for each in layout.parts}

    def _replace_nodes(self, layout: NodeLayout, rows: dict[int, int]) -> Array:
        """Return the new nodes' matrices in the bind pose, and add any other joints to `rows`."""
        table, hierarchy = self._table, layout.hierarchy
        nodes = [_node(node.name, node.local) for node in hierarchy.nodes]
        parents, bound = list(hierarchy.parents), list(layout.bound)
        for index, row in rows.items():
            old = table["nodes"][index]
            nodes[row] |= {key: old[key] for key in ("mesh", "skin") if key in old}
        # The exporter adds a joint for the vertices that have no weights.
        top = min(layout.bones.values(), key=lambda node: len(hierarchy.ancestors(node)))
        holder = layout.root if layout.root >= 0 else parents[top]
        for index in sorted({each for skin in table.get("skins", ()) for each in skin["joints"]} - set(rows)):
            rows[index] = len(nodes)
            nodes.append({"name": table["nodes"][index]["name"]})
            parents.append(holder)
            bound.append(bound[holder] if holder >= 0 else np.eye(4))
        children = children_of(parents)
        table["nodes"] = [
            node | ({"children": children[row]} if children[row] else {}) for row, node in enumerate(nodes)
        ]
        table["scenes"][0]["nodes"] = children[-1]
        if hierarchy.extensions and children[-1] == [0]:
            table.setdefault("extensionsUsed", []).extend(hierarchy.extensions)
        return np.array(bound)

    def _bind(self, layout: NodeLayout, rows: Mapping[int, int], changes: Array) -> None:
        """Bind the skins to the new joints. `changes` takes each old node's space to its new one's."""
        table, writer = self._table, _GlbWriter(self._table, self._binary)
        all_joints = [row for row, node in enumerate(layout.hierarchy.nodes) if node.kind.is_joint]
        # Engines find a skeleton by its skin, so there is one even where there is no mesh.
        for skin in table.setdefault("skins", [{"joints": []}]):
            old, binds = skin["joints"], []
            if old:
                binds = list(
                    changes[old] @ accessor_matrices(table, skin["inverseBindMatrices"], self._binary)
                )
            joints = [rows[each] for each in old]
            added = sorted(set(all_joints) - set(joints))
            matrices = np.array([*binds, *inverted(layout.bound[added])])
            matrices[:, 3] = 0, 0, 0, 1
            skin.pop("skeleton", None)
            skin["joints"] = joints + added
            skin["inverseBindMatrices"] = writer.accessor(matrices.transpose(0, 2, 1))
        self._binary = writer.close()

    def _set_shapes(self, node: int, values: Mapping[str, float]) -> list[str]:
        index = self._table["nodes"][node].get("mesh")
        mesh = {} if index is None else self._table["meshes"][index]
        names: list[str] = mesh.get("extras", {}).get("targetNames", [])
        if names:
            mesh["weights"] = [values.get(name, 0.0) for name in names]
            if all(map(_NAMELESS_SHAPE.fullmatch, names)):
                mesh["extras"] = {key: each for key, each in mesh["extras"].items() if key != "targetNames"}
        return names

    def with_clips(self, clips: Sequence[Clip]) -> bytes:
        table = json.loads(json.dumps(self._table))  # quicker than deepcopy
        writer = _GlbWriter(table, self._binary)
        scaled = {track.node for clip in clips for track in clip.node_tracks if track.scales is not None}
        rest_scales = {node: np.array([table["nodes"][node].get("scale", (1, 1, 1))]) for node in scaled}
        for clip in clips:
            writer.add(clip, rest_scales, self._weights(clip))
        binary = writer.close()
        text = json.dumps(table, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary

    def _weights(self, clip: Clip) -> dict[int, tuple[Array, Array]]:
        """Return the frames and weights of each mesh node. glTF keys all of a mesh's shapes together."""
        tracks: dict[int, dict[str, ShapeTrack]] = {}
        for track in clip.shape_tracks:
            if track.shape in self.shapes[track.node]:
                tracks.setdefault(track.node, {})[track.shape] = track
        found = {}
        for node, keyed in tracks.items():
            frames = np.unique(np.concatenate([each.frames for each in keyed.values()])).astype(float)
            weights = np.tile(
                self._table["meshes"][self._table["nodes"][node]["mesh"]]["weights"], (len(frames), 1)
            )
            for name, track in keyed.items():
                weights[:, self.shapes[node].index(name)] = np.interp(frames, track.frames, track.values)
            found[node] = frames, weights
        return found


class _GlbWriter:
    def __init__(self, table: dict[str, Any], binary: bytes) -> None:
        self._table, self._binary = table, bytearray(binary)
        self._start = len(binary)
        self._known: dict[tuple[int, bytes], int] = {}
        self._view = len(table.setdefault("bufferViews", []))

    def accessor(self, values: Array) -> int:
        rows = values.astype("<f4").reshape(len(values), -1)
        width, accessors = rows.shape[1], self._table.setdefault("accessors", [])
        key = width, rows.tobytes()
        if key not in self._known:
            self._known[key] = len(accessors)
            place = {"bufferView": self._view, "byteOffset": len(self._binary) - self._start}
            bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()} if width == 1 else {}
            accessors.append(
                place | {"componentType": _FLOAT, "count": len(rows), "type": _TYPES[width]} | bounds
            )
            self._binary += key[1]
        return self._known[key]

    def add(
        self, clip: Clip, rest_scales: Mapping[int, Array], weights: Mapping[int, tuple[Array, Array]]
    ) -> None:
        """Add one clip.

        A scale that is keyed in any clip is keyed in all, because it would otherwise persist when a player
        switches clips.
        """
        samplers: list[Any] = []
        channels = []

        def add_channel(node: int, path: str, frames: Any, values: Array) -> None:
            times, output = self.accessor(frames / clip.fps), self.accessor(values)
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": times, "output": output, "interpolation": "LINEAR"})

        for index, track in enumerate(clip.node_tracks):
            paths = {
                "translation": track.positions,
                "rotation": np.roll(track.quaternions, -1, axis=1),
                "scale": rest_scales.get(track.node) if track.scales is None else track.scales,
            }
            for path, values in paths.items():
                if values is None:
                    continue
                # A clip is as long as its longest channel, so the first always reaches the end.
                if index == 0 and len(values) == 1:
                    values = values.repeat(len(track.frames), axis=0)
                add_channel(track.node, path, track.frames[: len(values)], values)
        for node, (frames, values) in weights.items():
            add_channel(node, "weights", frames, values.ravel())
        animation = {"name": clip.name, "channels": channels, "samplers": samplers}
        self._table.setdefault("animations", []).append(animation)

    def close(self) -> bytes:
        """Finish the table, and return the binary data."""
        size = len(self._binary)
        view = {"buffer": 0, "byteOffset": self._start, "byteLength": size - self._start}
        self._table["bufferViews"].append(view)
        self._table["buffers"] = [{"byteLength": size}]
        return bytes(self._binary)
