"""Adds clips to a binary glTF file."""

import json
import struct
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ..math.transforms import compose, from_rotation_vectors
from ..math.vectors import Array, length, unit
from .tracks import Y_UP, Clip, Nodes

_FLOAT = 5126
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}


def _matrix(node: Mapping[str, Any]) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    *axis, real = node.get("rotation", (0, 0, 0, 1))
    vector = np.array(axis, float)
    rotation = from_rotation_vectors(unit(vector) * 2 * np.arctan2(length(vector), real))
    return compose(rotation * node.get("scale", 1.0), np.array(node.get("translation", (0, 0, 0)), float))


class Glb:
    """A glb file of a character at rest, as Blender's exporter wrote it.

    `names` maps the names of the temporary copies that were exported to the real names.
    """

    euler = False

    def __init__(self, content: bytes, bones: Collection[str], names: Mapping[str, str]) -> None:
        (size,) = struct.unpack_from("<I", content, 12)
        self._table = table = json.loads(content[20 : 20 + size])
        self._binary = content[28 + size :]
        nodes = table["nodes"]
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
        self.nodes = Nodes(
            tuple(parents.get(index, -1) for index in range(len(nodes))),
            np.array([_matrix(node) for node in nodes]),
            {node["name"]: index for index, node in enumerate(nodes) if node["name"] in bones},
            Y_UP,
        )
        for kind in ("nodes", "skins", "meshes", "scenes"):
            for item in table.get(kind, ()):
                item["name"] = names.get(item["name"], item["name"])

    def with_clips(self, clips: Sequence[Clip]) -> bytes:
        writer = _GlbWriter(json.loads(json.dumps(self._table)), self._binary)  # quicker than deepcopy
        scaled = {track.node for clip in clips for track in clip.tracks if track.scales is not None}
        rest_scales = {
            node: np.array([self._table["nodes"][node].get("scale", (1, 1, 1))]) for node in scaled
        }
        for clip in clips:
            writer.add(clip, rest_scales)
        return writer.content()


class _GlbWriter:
    def __init__(self, table: dict[str, Any], binary: bytes) -> None:
        self._table, self._binary = table, bytearray(binary)
        self._start = len(binary)
        self._known: dict[tuple[int, bytes], int] = {}
        self._view = len(table.setdefault("bufferViews", []))

    def _accessor(self, values: Array) -> int:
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

    def add(self, clip: Clip, rest_scales: Mapping[int, Array]) -> None:
        """Add one clip.

        A scale that is keyed in any clip is keyed in all, because it would otherwise persist when a player
        switches clips.
        """
        samplers: list[Any] = []
        channels = []
        for index, track in enumerate(clip.tracks):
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
                times = self._accessor(track.frames[: len(values)] / clip.fps)
                channels.append({"sampler": len(samplers), "target": {"node": track.node, "path": path}})
                samplers.append({"input": times, "output": self._accessor(values), "interpolation": "LINEAR"})
        animation = {"name": clip.name, "channels": channels, "samplers": samplers}
        self._table.setdefault("animations", []).append(animation)

    def content(self) -> bytes:
        table, binary = self._table, self._binary
        table["bufferViews"].append(
            {"buffer": 0, "byteOffset": self._start, "byteLength": len(binary) - self._start}
        )
        table["buffers"] = [{"byteLength": len(binary)}]
        text = json.dumps(table, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
