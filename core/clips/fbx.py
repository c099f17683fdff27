"""Gives a binary FBX file the nodes of a layout, and adds clips to it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from ..math.transforms import inverted
from ..math.vectors import Array
from .fbx_animation import AnimationWriter, ticks_at
from .fbx_transform import PIVOTS, channel_matrices, euler_angles, pivots_of
from .fbx_tree import CLASS, FbxNode, read_tree, record, write_tree
from .hierarchy import Node, NodeKind, split
from .layout import NodeLayout
from .tracks import Clip

_FIRST_ID = 1_000_000
_EPOCH = {b"Year": 1970, b"Month": 1, b"Day": 1}
_CHANNELS = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_INHERITS_ALL = 1
_TYPE_FLAGS = {
    NodeKind.EMPTY: (b"Null",),
    NodeKind.JOINT: (b"Skeleton",),
    NodeKind.ROOT_JOINT: (b"Null", b"Skeleton", b"Root"),
}


class Fbx:
    """An FBX file of a character at rest. The arguments and `shapes` are as for `Glb`."""

    euler = True

    def __init__(
        self, content: bytes, layout: NodeLayout, exported: Mapping[str, int], names: Mapping[str, str]
    ) -> None:
        self._content, self._root, self._layout = content, read_tree(content), layout
        self._objects = self._root[b"Objects"]
        self._make_repeatable()
        self._next_id = _FIRST_ID + len(self._objects.children)
        self._models = self._replace_models(exported)
        self._bind()
        self._set_space()
        self.shapes = {each.node: self._set_shapes(each.node, each.part.shapes) for each in layout.parts}
        for item in self._objects.children:
            if item.name != b"Model" and item.label in names:
                _rename(item, names[item.label])
        self._root[b"Documents"][b"Document"].values[:] = [_FIRST_ID - 1, b"Scene", b"Scene"]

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

    def _add(self, name: bytes, label: str, kind: bytes, children: list[FbxNode]) -> FbxNode:
        made = record(name, "LSS", self._next_id, label.encode() + CLASS + name, kind, within=children)
        self._next_id += 1
        self._objects.children.append(made)
        return made

    def _connect(self, child: int, parent: int) -> None:
        self._root[b"Connections"].children.append(record(b"C", "SLL", b"OO", child, parent))

    def _new_model(self, node: Node) -> FbxNode:
        kind = NodeKind.EMPTY if node.kind is NodeKind.MESH else node.kind
        first = record(b"P", "SSSSI", b"DefaultAttributeIndex", b"int", b"Integer", b"", 0)
        parts = [record(b"Version", "I", 232), record(b"Properties70", within=[first])]
        model = self._add(b"Model", node.name, kind.encode(), parts)
        flags = record(b"TypeFlags", "S" * len(_TYPE_FLAGS[kind]), *_TYPE_FLAGS[kind])
        self._connect(
            self._add(b"NodeAttribute", node.name, kind.encode(), [flags]).values[0], model.values[0]
        )
        return model

    def _replace_models(self, exported: Mapping[str, int]) -> list[int]:
        """Keep the exported bones and meshes, add the other nodes, and return the id of each."""
        objects, links, nodes = self._objects, self._root[b"Connections"], self._layout.hierarchy.nodes
        old = {model.values[0]: model for model in objects.all(b"Model")}
        kept = {exported[model.label]: model for model in old.values() if model.label in exported}
        gone = {identity for identity, model in old.items() if model.label not in exported}
        attributes = {each.values[0] for each in objects.all(b"NodeAttribute")}
        gone |= {each.values[1] for each in links.children if each.values[2] in gone} & attributes
        links.children = [
            link
            for link in links.children
            if gone.isdisjoint(ends := link.values[1:3]) and not (ends[0] in old and ends[1] in (0, *old))
        ]
        models = [kept.get(row) or self._new_model(node) for row, node in enumerate(nodes)]
        others = (each for each in objects.children if each.name not in (b"Model", b"Pose"))
        objects.children = [*models, *(each for each in others if each.values[0] not in gone)]
        for model, node in zip(models, nodes, strict=True):
            _rename(model, node.name)
            _set_transform(model, node)
            self._connect(model.values[0], models[node.parent].values[0] if node.parent >= 0 else 0)
        return [model.values[0] for model in models]

    def _below(self, identity: int, *path: bytes) -> list[FbxNode]:
        """Return the objects that belong to this one by way of objects of these kinds."""
        above, found, owners = self._root.connections(), [], {identity}
        for kind in path:
            of_kind = (each for each in self._objects.children if each.values[2] == kind)
            found = [each for each in of_kind if not owners.isdisjoint(above.get(each.values[0], ()))]
            owners = {each.values[0] for each in found}
        return found

    def _bind(self) -> None:
        """Bind the skins to the nodes as they are in Blender's rest pose."""
        bound, above = dict(zip(self._models, self._layout.bound, strict=True)), self._root.connections()
        bones = {cluster: model for model in bound for cluster in above.get(model, ())}
        for mesh in (self._models[each.node] for each in self._layout.parts if each.part.is_skinned):
            for cluster in self._below(mesh, b"Mesh", b"Skin", b"Cluster"):
                bone = bound[bones[cluster.values[0]]]
                cluster[b"Transform"].values[0] = (inverted(bone) @ bound[mesh]).T.ravel()
                cluster[b"TransformLink"].values[0] = bone.T.ravel()
                cluster.children = [
                    each for each in cluster.children if each.name != b"TransformAssociateModel"
                ]
        entries = [
            record(
                b"PoseNode", within=[record(b"Node", "L", model), record(b"Matrix", "d", matrix.T.ravel())]
            )
            for model, matrix in bound.items()
        ]
        head = (
            record(b"Type", "S", b"BindPose"),
            record(b"Version", "I", 100),
            record(b"NbPoseNodes", "I", len(entries)),
        )
        self._add(b"Pose", "BindPose", b"BindPose", [*head, *entries])

    def _set_space(self) -> None:
        """State the file's axes and unit."""
        hierarchy, settings = self._layout.hierarchy, self._root[b"GlobalSettings"].settings()
        right, back, up = hierarchy.from_scene[:3, :3].T / hierarchy.metre
        for name, direction in ((b"CoordAxis", right), (b"UpAxis", up), (b"FrontAxis", -back)):
            axis = int(np.abs(direction).argmax())
            settings[name].values[4], settings[name + b"Sign"].values[4] = axis, round(direction[axis])
        for name in (b"UnitScaleFactor", b"OriginalUnitScaleFactor"):
            settings[name].values[4] = round(100 / hierarchy.metre, 9)

    def _set_shapes(self, node: int, values: Mapping[str, float]) -> dict[str, int]:
        """Give a mesh's blend shape channels their values and the source's names, and return their ids."""
        found, names = {}, self._layout.hierarchy.nodes[node].shape_names
        for channel in self._below(self._models[node], b"Mesh", b"BlendShape", b"BlendShapeChannel"):
            found[name := channel.label] = channel.values[0]
            percent = 100 * values.get(name, 0.0)
            channel[b"DeformPercent"].values[0] = percent
            # A curve can only be connected to a property.
            setting = record(b"P", "SSSSD", b"DeformPercent", b"Number", b"", b"A", percent)
            channel.children = [each for each in channel.children if each.name != b"Properties70"]
            channel.children.insert(1, record(b"Properties70", within=[setting]))
            _rename(channel, names.get(name, name))
        return found

    def with_clips(self, clips: Sequence[Clip]) -> bytes:
        writer, nodes = AnimationWriter(self._next_id), self._layout.hierarchy.nodes
        scaled = {track.node for clip in clips for track in clip.node_tracks if track.scales is not None}
        rest_scales = {node: split(nodes[node].local)[2][None] for node in scaled}
        for clip in clips:
            writer.add(clip, self._models, rest_scales, self.shapes)
        added = {b"Objects": writer.objects, b"Connections": writer.links, b"Takes": writer.takes}
        sections = [
            replace(each, children=each.children + added[each.name]) if each.name in added else deepcopy(each)
            for each in self._root.children
        ]
        root = FbxNode(b"", children=sections)
        if clips:
            stop = root[b"GlobalSettings"].settings()[b"TimeSpanStop"]
            stop.values[4] = int(ticks_at(clips[0].length, clips[0].fps))
        _count_objects(root)
        return write_tree(root, self._content)


def _file_name(path: bytes) -> bytes:
    return path.replace(b"\\", b"/").rpartition(b"/")[2]


def _rename(item: FbxNode, name: str) -> None:
    item.values[1] = name.encode() + CLASS + item.values[1].partition(CLASS)[2]


def _set_transform(model: FbxNode, node: Node) -> None:
    pivots = pivots_of(node)
    position, rotation, scale = split(channel_matrices(node.local, pivots))
    channels: tuple[Array, ...] = position, np.degrees(euler_angles(rotation[None])[0]), scale
    settings = [
        *(
            record(b"P", "SSSSDDD", name, b"Vector3D", b"Vector", b"", *value)
            for name, value in zip(PIVOTS, pivots, strict=True)
            if value.any()
        ),
        record(b"P", "SSSSI", b"RotationActive", b"bool", b"", b"", int(pivots[:2].any())),
        record(b"P", "SSSSI", b"InheritType", b"enum", b"", b"", _INHERITS_ALL),
        *(
            record(b"P", "SSSSDDD", name, name, b"", b"A", *value)
            for name, value in zip(_CHANNELS, channels, strict=True)
        ),
    ]
    table, names = model[b"Properties70"], {each.values[0] for each in settings}
    table.children = [*settings, *(each for each in table.children if each.values[0] not in names)]


def _count_objects(root: FbxNode) -> None:
    """Make the file's definitions agree with its objects."""
    definitions = root[b"Definitions"]
    counts = Counter(item.name for item in root[b"Objects"].children) + Counter([b"GlobalSettings"])
    definitions[b"Count"].values[0] = counts.total()
    for kind in definitions.all(b"ObjectType"):
        kind[b"Count"].values[0] = counts.pop(kind.values[0], 0)
    for name, count in counts.items():
        definitions.children.append(record(b"ObjectType", "S", name, within=[record(b"Count", "I", count)]))
