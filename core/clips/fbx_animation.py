"""Makes the records of an FBX file's animation stacks."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from ..math.vectors import Array
from .fbx_tree import CLASS, FbxNode, record
from .tracks import Clip

TICKS = 46_186_158_000  # FBX time units per second
_LINEAR = 1 << 2 | 1 << 8 | 1 << 13 | 1 << 14
_TANGENTS = (0.0, 0.0, 9.419963346924634e-30, 0.0)  # the third is the default weights, as packed integers
_AXES = (b"d|X", b"d|Y", b"d|Z")


def ticks_at(frames: Any, fps: float) -> Array:
    return np.round(np.asarray(frames, float) / fps * TICKS)


class AnimationWriter:
    def __init__(self, first_id: int) -> None:
        self.objects: list[FbxNode] = []
        self.links: list[FbxNode] = []
        self.takes: list[FbxNode] = []
        self._ids = count(first_id)

    def _object(self, kind: bytes, name: bytes, children: list[FbxNode]) -> int:
        identity = next(self._ids)
        label = name + CLASS + kind.replace(b"Animation", b"Anim")
        self.objects.append(FbxNode(kind, "LSS", [identity, label, b""], children, block=True))
        return identity

    def _link(self, child: int, parent: int, *setting: bytes) -> None:
        kind = b"OP" if setting else b"OO"
        self.links.append(record(b"C", "SLL" + "S" * len(setting), kind, child, parent, *setting))

    def add(
        self,
        clip: Clip,
        models: Sequence[int],
        rest_scales: Mapping[int, Array],
        shapes: Mapping[int, Mapping[str, int]],
    ) -> None:
        """Add one clip. `models` has the id of each node, and `shapes` those of its blend shape channels."""
        name, end = clip.name.encode(), int(ticks_at(clip.length, clip.fps))
        # ufbx, which Godot reads with, ignores a stop that has no start.
        times = {b"LocalStart": 0, b"LocalStop": end, b"ReferenceStart": 0, b"ReferenceStop": end}
        span = [record(b"P", "SSSSL", key, b"KTime", b"Time", b"", time) for key, time in times.items()]
        stack = self._object(b"AnimationStack", name, [record(b"Properties70", within=span)])
        layer = self._object(b"AnimationLayer", name, [])
        self._link(layer, stack)
        spans = [record(each, "LL", 0, end) for each in (b"LocalTime", b"ReferenceTime")]
        self.takes.append(
            record(b"Take", "S", name, within=[record(b"FileName", "S", name + b".tak"), *spans])
        )
        for track in clip.node_tracks:
            ticks = ticks_at(track.frames, clip.fps)
            channels = (
                (b"T", b"Lcl Translation", track.positions),
                (b"R", b"Lcl Rotation", np.degrees(track.angles)),
                (b"S", b"Lcl Scaling", rest_scales.get(track.node) if track.scales is None else track.scales),
            )
            for letter, setting, values in channels:
                if values is not None:
                    node = self._channel(letter, _AXES, ticks, values)
                    self._link(node, layer)
                    self._link(node, models[track.node], setting)
        for keys in clip.shape_tracks:
            if channel := shapes[keys.node].get(keys.shape):
                ticks, percent = ticks_at(keys.frames, clip.fps), 100 * keys.values[:, None]
                node = self._channel(b"DeformPercent", [b"d|DeformPercent"], ticks, percent)
                self._link(node, layer)
                self._link(node, channel, b"DeformPercent")

    def _channel(self, letter: bytes, names: Sequence[bytes], ticks: Array, values: Array) -> int:
        if len(values) == 1 < len(ticks):
            ticks, values = ticks[[0, -1]], values[[0, 0]]
        axes = dict(zip(names, values.T, strict=True))
        defaults = [record(b"P", "SSSSD", axis, b"Number", b"", b"A", keys[0]) for axis, keys in axes.items()]
        node = self._object(b"AnimationCurveNode", letter, [record(b"Properties70", within=defaults)])
        for axis, keys in axes.items():
            parts = [
                record(b"Default", "D", keys[0]),
                record(b"KeyVer", "I", 4008),
                record(b"KeyTime", "l", ticks),
                record(b"KeyValueFloat", "f", keys),
                record(b"KeyAttrFlags", "i", [_LINEAR]),
                record(b"KeyAttrDataFloat", "f", _TANGENTS),
                record(b"KeyAttrRefCount", "i", [len(keys)]),
            ]
            self._link(self._object(b"AnimationCurve", b"", parts), node, axis)
        return node
