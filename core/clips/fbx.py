"""Adds clips to a binary FBX file."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from ..math.transforms import compose, from_angles
from ..math.vectors import Array
from .fbx_tree import FbxNode, read_tree, write_tree
from .tracks import Y_UP, Clip, Nodes

TICKS = 46_186_158_000  # FBX time units per second
_FIRST_ID = 1_000_000
_CLASS = b"\x00\x01"  # stands between an object's name and its class
_LINEAR = 1 << 2 | 1 << 8 | 1 << 13 | 1 << 14
_TANGENTS = (0.0, 0.0, 9.419963346924634e-30, 0.0)  # the third is the default weights, as packed integers
_EPOCH = {b"Year": 1970, b"Month": 1, b"Day": 1}


def _vector(model: FbxNode, name: bytes, default: float) -> Array:
    setting = model.settings().get(name)
    return np.array(setting.values[4:] if setting else [default] * 3, float)


def _matrix(model: FbxNode) -> Array:
    rotation = from_angles(np.radians(_vector(model, b"Lcl Rotation", 0)))
    return compose(rotation * _vector(model, b"Lcl Scaling", 1), _vector(model, b"Lcl Translation", 0))


class Fbx:
    """An FBX file of a character at rest, as Blender's exporter wrote it in metres.

    `names` maps the names of the temporary copies that were exported to the real names.
    """

    euler = True

    def __init__(
        self, content: bytes, bones: Collection[str], names: Mapping[str, str], *, centimetres: bool = False
    ) -> None:
        self._content, self._root = content, read_tree(content)
        objects = self._root[b"Objects"]
        limbs = {
            id(model): name
            for model in objects.all(b"Model")
            if (name := model.values[1].partition(_CLASS)[0].decode()) in bones
        }
        self._rename(names)
        self._make_repeatable()
        if centimetres:
            self._scale(100.0)
        self._models = objects.all(b"Model")
        index = {model.values[0]: row for row, model in enumerate(self._models)}
        links = (link.values for link in self._root[b"Connections"].children)
        parents = {child: index[parent] for _, child, parent, *_ in links if parent in index}
        self.nodes = Nodes(
            tuple(parents.get(model.values[0], -1) for model in self._models),
            np.array([_matrix(model) for model in self._models]),
            {limbs[id(model)]: row for row, model in enumerate(self._models) if id(model) in limbs},
            np.diag([100.0, 100.0, 100.0, 1.0]) @ Y_UP if centimetres else Y_UP,
        )

    def _rename(self, names: Mapping[str, str]) -> None:
        for item in self._root[b"Objects"].children:
            name, _, kind = item.values[1].partition(_CLASS)
            item.values[1] = names.get(name.decode(), name.decode()).encode() + _CLASS + kind
        document = self._root[b"Documents"][b"Document"]
        document.values[:] = [_FIRST_ID - 1, b"Scene", b"Scene"]

    def _make_repeatable(self) -> None:
        """Make the file the same on every run.

        The exporter writes ids that differ in each process, and also the time and the path.
        """
        root = self._root
        objects = root[b"Objects"].children
        ids = {0: 0} | {item.values[0]: new for new, item in enumerate(objects, _FIRST_ID)}
        for item in objects:
            item.values[0] = ids[item.values[0]]
            for posed in item.all(b"PoseNode"):
                posed[b"Node"].values[0] = ids[posed[b"Node"].values[0]]
        for link in root[b"Connections"].children:
            link.values[1:3] = ids[link.values[1]], ids[link.values[2]]
        header = root[b"FBXHeaderExtension"]
        for part in header[b"CreationTimeStamp"].children[1:]:
            part.values[0] = _EPOCH.get(part.name, 0)
        for name, setting in header[b"SceneInfo"].settings().items():
            if name.endswith(b"NativeFile"):
                setting.values[4] = b""
        for item in objects:
            for part in item.children:
                if part.name.lower() in (b"filename", b"relativefilename"):
                    part.values[0] = _file_name(part.values[0])
            for name, setting in item.settings().items():
                if name in (b"Path", b"RelPath"):
                    setting.values[4] = _file_name(setting.values[4])

    def _scale(self, factor: float) -> None:
        """Change the unit of every length, so that no node needs a scale to make up for it."""
        for item in self._root[b"Objects"].walk():
            if item.name == b"Vertices":
                item.values[0] = item.values[0] * factor
            elif item.name in (b"Matrix", b"Transform", b"TransformLink", b"TransformAssociateModel"):
                item.values[0] = item.values[0] * ([1.0] * 12 + [factor] * 3 + [1.0])
            elif item.name == b"P" and item.values[0] in (b"Lcl Translation", b"Size"):
                item.values[4:] = [value * factor for value in item.values[4:]]
        for name, setting in self._root[b"GlobalSettings"].settings().items():
            if name.endswith(b"UnitScaleFactor"):
                setting.values[4] /= factor

    def with_clips(self, clips: Sequence[Clip]) -> bytes:
        writer = _FbxWriter(_FIRST_ID + len(self._root[b"Objects"].children))
        scaled = {track.node for clip in clips for track in clip.tracks if track.scales is not None}
        rest_scales = {node: _vector(self._models[node], b"Lcl Scaling", 1)[None] for node in scaled}
        for clip in clips:
            writer.add(clip, [model.values[0] for model in self._models], rest_scales)
        counts = Counter(item.name for item in writer.objects)
        kinds = [
            _record(b"ObjectType", "S", name, within=[_record(b"Count", "I", n)])
            for name, n in counts.items()
        ]
        added = {
            b"Objects": writer.objects,
            b"Connections": writer.links,
            b"Takes": writer.takes,
            b"Definitions": kinds,
        }
        sections = [
            replace(each, children=each.children + added.get(each.name, [])) for each in self._root.children
        ]
        root = FbxNode(b"", children=sections)
        definitions = root[b"Definitions"]
        total = _record(b"Count", "I", definitions[b"Count"].values[0] + len(writer.objects))
        definitions.children = [total if each.name == b"Count" else each for each in definitions.children]
        return write_tree(root, self._content)


def _file_name(path: bytes) -> bytes:
    return path.replace(b"\\", b"/").rpartition(b"/")[2]


def _record(name: bytes, kinds: str = "", *values: Any, within: Sequence[FbxNode] = ()) -> FbxNode:
    return FbxNode(name, kinds, list(values), list(within))


class _FbxWriter:
    def __init__(self, first_id: int) -> None:
        self.objects: list[FbxNode] = []
        self.links: list[FbxNode] = []
        self.takes: list[FbxNode] = []
        self._ids = count(first_id)

    def _object(self, kind: bytes, name: bytes, children: list[FbxNode]) -> int:
        identity = next(self._ids)
        label = name + _CLASS + kind.replace(b"Animation", b"Anim")
        self.objects.append(FbxNode(kind, "LSS", [identity, label, b""], children, block=True))
        return identity

    def _link(self, child: int, parent: int, *setting: bytes) -> None:
        kind = b"OP" if setting else b"OO"
        self.links.append(_record(b"C", "SLL" + "S" * len(setting), kind, child, parent, *setting))

    def add(self, clip: Clip, models: Sequence[int], rest_scales: Mapping[int, Array]) -> None:
        name, end = clip.name.encode(), round(clip.length / clip.fps * TICKS)
        stops = [
            _record(b"P", "SSSSL", stop, b"KTime", b"Time", b"", end)
            for stop in (b"LocalStop", b"ReferenceStop")
        ]
        stack = self._object(b"AnimationStack", name, [_record(b"Properties70", within=stops)])
        layer = self._object(b"AnimationLayer", name, [])
        self._link(layer, stack)
        spans = [_record(span, "LL", 0, end) for span in (b"LocalTime", b"ReferenceTime")]
        self.takes.append(
            _record(b"Take", "S", name, within=[_record(b"FileName", "S", name + b".tak"), *spans])
        )
        for track in clip.tracks:
            ticks = np.round(track.frames / clip.fps * TICKS).astype(float)
            channels = (
                (b"T", b"Lcl Translation", track.positions),
                (b"R", b"Lcl Rotation", np.degrees(track.angles)),
                (b"S", b"Lcl Scaling", rest_scales.get(track.node) if track.scales is None else track.scales),
            )
            for letter, setting, values in channels:
                if values is not None:
                    node = self._channel(letter, ticks, values)
                    self._link(node, layer)
                    self._link(node, models[track.node], setting)

    def _channel(self, letter: bytes, ticks: Array, values: Array) -> int:
        if len(values) == 1 < len(ticks):
            ticks, values = ticks[[0, -1]], values[[0, 0]]
        axes = dict(zip((b"d|X", b"d|Y", b"d|Z"), values.T, strict=True))
        defaults = [
            _record(b"P", "SSSSD", axis, b"Number", b"", b"A", keys[0]) for axis, keys in axes.items()
        ]
        node = self._object(b"AnimationCurveNode", letter, [_record(b"Properties70", within=defaults)])
        for axis, keys in axes.items():
            parts = [
                _record(b"Default", "D", keys[0]),
                _record(b"KeyVer", "I", 4008),
                _record(b"KeyTime", "l", ticks),
                _record(b"KeyValueFloat", "f", keys),
                _record(b"KeyAttrFlags", "i", [_LINEAR]),
                _record(b"KeyAttrDataFloat", "f", _TANGENTS),
                _record(b"KeyAttrRefCount", "i", [len(keys)]),
            ]
            self._link(self._object(b"AnimationCurve", b"", parts), node, axis)
        return node
