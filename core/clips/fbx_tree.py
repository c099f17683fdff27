"""Reads the tree of records in a binary FBX file, and writes it in version 7.4."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

HEAD = 27  # bytes: the signature and the version
CLASS = b"\x00\x01"  # stands between an object's name and its class
_SIGNATURE = b"Kaydara FBX Binary"
_FIRST_WIDE = 7500  # From this version on, offsets have 64 bits.
_END = bytes(13)
_FOOT_ID, _FOOT_TAIL = 20, 140  # bytes before and after the padding
_NUMBERS = {"Z": "<b", "Y": "<h", "B": "<?", "C": "<c", "I": "<i", "F": "<f", "D": "<d", "L": "<q"}
_ARRAYS = {"b": "?", "c": "u1", "i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}


@dataclass
class FbxNode:
    """One record of an FBX file.

    `kinds` has the format's type letter for each value. If `block` is true, the end marker for children is
    written even if there are none.
    """

    name: bytes
    kinds: str = ""
    values: list[Any] = field(default_factory=list)
    children: list["FbxNode"] = field(default_factory=list)
    block: bool = False

    def all(self, name: bytes) -> list["FbxNode"]:
        return [child for child in self.children if child.name == name]

    def __getitem__(self, name: bytes) -> "FbxNode":
        return self.all(name)[0]

    def walk(self) -> Iterator["FbxNode"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def settings(self) -> dict[bytes, "FbxNode"]:
        """Its named properties, whose numbers start at `values[4]`."""
        return {each.values[0]: each for table in self.all(b"Properties70") for each in table.children}

    @property
    def label(self) -> str:
        """The name of the object that this record describes."""
        return str(self.values[1].partition(CLASS)[0].decode(errors="replace"))

    def connections(self) -> dict[int, list[int]]:
        """For the root: the ids of the objects that each object belongs to."""
        found: dict[int, list[int]] = {}
        for kind, child, parent, *_ in (link.values for link in self[b"Connections"].children):
            if kind == b"OO":
                found.setdefault(child, []).append(parent)
        return found


def record(name: bytes, kinds: str = "", *values: Any, within: Sequence[FbxNode] = ()) -> FbxNode:
    return FbxNode(name, kinds, list(values), list(within))


def read_tree(content: bytes) -> FbxNode:
    if not content.startswith(_SIGNATURE):
        raise ValueError("not a binary FBX file")
    is_wide = struct.unpack_from("<I", content, HEAD - 4)[0] >= _FIRST_WIDE
    return FbxNode(b"", children=_read_records(content, HEAD, "<QQQB" if is_wide else "<IIIB")[0])


def _read_records(content: bytes, at: int, header: str) -> tuple[list[FbxNode], int]:
    records: list[FbxNode] = []
    while True:
        end, count, _, size = struct.unpack_from(header, content, at)
        at += struct.calcsize(header)
        if not end:
            return records, at
        item = FbxNode(content[at : at + size])
        at += size
        for _ in range(count):
            item.kinds += chr(content[at])
            value, at = _read_value(content, at + 1, item.kinds[-1])
            item.values.append(value)
        if at < end:
            item.block = True
            item.children, at = _read_records(content, at, header)
        records.append(item)


def _read_value(content: bytes, at: int, kind: str) -> tuple[Any, int]:
    if kind in _NUMBERS:
        return struct.unpack_from(_NUMBERS[kind], content, at)[0], at + struct.calcsize(_NUMBERS[kind])
    if kind in _ARRAYS:
        _, packed, size = struct.unpack_from("<III", content, at)
        raw = content[at + 12 : at + 12 + size]
        return np.frombuffer(zlib.decompress(raw) if packed else raw, _ARRAYS[kind]), at + 12 + size
    (size,) = struct.unpack_from("<I", content, at)
    return content[at + 4 : at + 4 + size], at + 4 + size


def write_tree(root: FbxNode, original: bytes) -> bytes:
    """Return the file's bytes.

    The header and footer are copied from `original`, because the footer must match the file's id and date.
    """
    out = bytearray(original[:HEAD])
    _write_records(out, root.children)
    foot = HEAD
    while end := struct.unpack_from("<I", original, foot)[0]:
        foot = end
    out += original[foot + len(_END) :][:_FOOT_ID]
    return bytes(out + bytes(16 - len(out) % 16) + original[-_FOOT_TAIL:])


def _write_records(out: bytearray, records: list[FbxNode]) -> None:
    for item in records:
        start = len(out)
        values = b"".join(map(_value_bytes, item.kinds, item.values))
        out += bytes(len(_END)) + item.name + values
        if item.children or item.block:
            _write_records(out, item.children)
        struct.pack_into("<IIIB", out, start, len(out), len(item.values), len(values), len(item.name))
    out += _END


def _value_bytes(kind: str, value: Any) -> bytes:
    if kind in _NUMBERS:
        return kind.encode() + struct.pack(_NUMBERS[kind], value)
    if kind in _ARRAYS:
        raw = np.asarray(value, _ARRAYS[kind]).tobytes()
        packed = len(raw) > 128
        raw = zlib.compress(raw, 1) if packed else raw
        return kind.encode() + struct.pack("<III", len(value), packed, len(raw)) + raw
    return kind.encode() + struct.pack("<I", len(value)) + bytes(value)
