"""Recognises files that are empty, cut off or Git LFS pointers. Importers misreport all three."""

import gzip
import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

EMPTY = "is empty (0 bytes). Copy, download or export it again."
CUT_OFF = "is cut off: its end is missing. Copy, download or export it again."
LFS_POINTER = "is a Git LFS pointer, not the file itself. Fetch it with: git lfs pull"

_FBX = b"Kaydara FBX Binary  \0"
_ZSTD = b"\x28\xb5\x2f\xfd"
_UNKNOWN_LENGTH = 0x7FFF0000  # A recorder that streams a WAV file writes a length at least this large.


def is_lfs_pointer(start: bytes) -> bool:
    return start.removeprefix(b"\xef\xbb\xbf").startswith(b"version https://git-lfs.github.com/spec/")


def is_cut_off_json(text: str, error: ValueError) -> bool:
    """Tell whether the parser failed only because the text ended too early."""
    if not isinstance(error, json.JSONDecodeError) or error.msg == "Extra data":
        return False
    rest = text[error.pos :].strip()
    return error.msg.startswith("Unterminated string") or re.fullmatch(r"[\w.+\\-]*", rest) is not None


def find_damage(path: Path) -> str:
    """Return the rest of a sentence that begins with the file's name, or "" if no damage is recognised."""
    with suppress(OSError), path.open("rb") as stream:
        start, size = stream.read(64), path.stat().st_size
        if not size:
            return EMPTY
        if is_lfs_pointer(start):
            return LFS_POINTER
        suffix = path.suffix.lower()
        if suffix in _CUT_OFF_TESTS and _CUT_OFF_TESTS[suffix](stream, size):
            return CUT_OFF
        if suffix == ".gltf":
            return _gltf_damage(path)
    return ""


def _read(stream: BinaryIO, offset: int, count: int) -> bytes:
    stream.seek(offset)
    return stream.read(count)


def _number(stream: BinaryIO, offset: int, count: int) -> int:
    return int.from_bytes(_read(stream, offset, count), "little")


def _begins_like(stream: BinaryIO, signature: bytes) -> bool:
    """This is also true for a file that ends inside the signature."""
    return signature.startswith(_read(stream, 0, len(signature)))


def _glb_is_cut_off(stream: BinaryIO, size: int) -> bool:
    return _begins_like(stream, b"glTF") and size < max(_number(stream, 8, 4), 12)


def _fbx_is_cut_off(stream: BinaryIO, size: int) -> bool:
    """Each top-level record begins with the offset of the next, and an offset of 0 ends the list."""
    if not _begins_like(stream, _FBX):
        return False
    offset, width = 27, 8 if _number(stream, 23, 4) >= 7500 else 4
    while offset + 3 * width < size:
        following = _number(stream, offset, width)
        if following <= offset:
            return False
        offset = following
    return True


def _bvh_is_cut_off(stream: BinaryIO, _size: int) -> bool:
    text = _read(stream, 0, -1).upper()
    if not b"HIERARCHY".startswith(text.lstrip()[:9]):
        return False
    motion = re.search(rb"FRAMES:\s*(\d+)\s+FRAME\s+TIME:\s*\S+", text)
    if motion is None:
        return b"TIME:" not in text.rstrip()[:-1]
    channels = sum(map(int, re.findall(rb"\bCHANNELS\s+(\d+)", text)))
    values = len(text[motion.end() :].split())
    # Some exporters count one frame more than they write.
    is_one_frame_short = values > 0 and values == (int(motion[1]) - 1) * channels
    return values < int(motion[1]) * channels and not is_one_frame_short


def _blend_is_cut_off(stream: BinaryIO, size: int) -> bool:
    if _begins_like(stream, b"BLENDER"):
        return b"ENDB" not in _read(stream, max(size - 4096, 0), 4096)
    if _begins_like(stream, _ZSTD):
        return _zstd_is_cut_off(stream, size)
    if _begins_like(stream, b"\x1f\x8b"):
        stream.seek(0)
        try:
            with suppress(zlib.error), gzip.open(stream) as content:
                while content.read(1 << 20):
                    pass
        except EOFError:
            return True
    return False


def _zstd_is_cut_off(stream: BinaryIO, size: int) -> bool:
    """Step through the headers of the frames and their blocks, as RFC 8878 lays them out."""
    offset = 0
    while offset + 8 <= size:
        if _number(stream, offset, 4) >> 4 == 0x184D2A5:  # This is a skippable frame.
            offset += 8 + _number(stream, offset + 4, 4)
            continue
        if _read(stream, offset, 4) != _ZSTD:
            return False
        flags = _number(stream, offset + 4, 1)
        is_single = flags >> 5 & 1
        offset += 6 - is_single + (0, 1, 2, 4)[flags & 3] + (is_single, 2, 4, 8)[flags >> 6]
        block = 0
        while not block & 1:
            if offset + 3 > size:
                return True
            block = _number(stream, offset, 3)
            offset += 3 + (1 if block >> 1 & 3 == 1 else block >> 3)
        offset += 4 * (flags >> 2 & 1)
    return offset != size


def _wav_is_cut_off(stream: BinaryIO, size: int) -> bool:
    # Some programs count the header's 8 bytes in the length, so that much may be missing.
    return _begins_like(stream, b"RIFF") and (size < 44 or size < _number(stream, 4, 4) < _UNKNOWN_LENGTH)


def _aiff_is_cut_off(stream: BinaryIO, size: int) -> bool:
    return _begins_like(stream, b"FORM") and size < max(int.from_bytes(_read(stream, 4, 4), "big"), 12)


def _ogg_is_cut_off(stream: BinaryIO, size: int) -> bool:
    offset = 0
    while offset < size and b"OggS".startswith(_read(stream, offset, 4)):
        segments = _number(stream, offset + 26, 1)
        offset += 27 + segments + sum(_read(stream, offset + 27, segments))
    return offset > size


def _gltf_damage(path: Path) -> str:
    """A .gltf file keeps its meshes and animation in other files, which can be damaged too."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        buffers = [(each.get("uri", ""), int(each["byteLength"])) for each in json.loads(text)["buffers"]]
    except ValueError as error:
        return CUT_OFF if text.lstrip().startswith("{") and is_cut_off_json(text, error) else ""
    except (TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        return ""
    for uri, length in buffers:
        if isinstance(uri, str) and uri and not uri.startswith("data:"):
            file = path.parent / unquote(uri).replace("\\", "/")
            if not file.is_file():
                return f"needs {file}, which is missing. Copy it there, under exactly that name."
            if damage := (file.suffix.lower() != ".gltf" and find_damage(file)) or CUT_OFF * (
                file.stat().st_size < length
            ):
                return f"needs {file}, which {damage}"
    return ""


_CUT_OFF_TESTS: dict[str, Callable[[BinaryIO, int], bool]] = {
    ".glb": _glb_is_cut_off,
    ".vrm": _glb_is_cut_off,
    ".fbx": _fbx_is_cut_off,
    ".bvh": _bvh_is_cut_off,
    ".blend": _blend_is_cut_off,
    ".wav": _wav_is_cut_off,
    ".aif": _aiff_is_cut_off,
    ".aiff": _aiff_is_cut_off,
    ".ogg": _ogg_is_cut_off,
    ".opus": _ogg_is_cut_off,
}
