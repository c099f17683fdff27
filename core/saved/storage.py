"""Saved results as text, which a Blender custom property can hold."""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..math.vectors import Array
from .cache import SavedResult
from .fingerprint import Fingerprint
from .release_1 import FirstReleaseFalls

INDEX = "index"


def pack(results: Iterable[SavedResult]) -> str:
    """A zip file of arrays in base 64. One of the arrays is a JSON index of the others."""
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[str(len(arrays))] = value
            return str(len(arrays) - 1)
        return vars(value)

    index = json.dumps(list(dict.fromkeys(results)), default=plain)
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays, **{INDEX: np.array(index.encode())})  # type: ignore[arg-type, unused-ignore]
    return base64.b64encode(stream.getvalue()).decode()


def unpack(text: str) -> list[SavedResult] | FirstReleaseFalls:
    """Gives no results where the text is damaged, so that they are solved again."""
    try:
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as stored:
            arrays = {name: stored[name] for name in stored.files}
        if INDEX not in arrays:
            return FirstReleaseFalls(arrays)
        return [_result(entry, arrays) for entry in json.loads(arrays[INDEX].item())]
    except (ValueError, TypeError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        return []


def _result(entry: dict[str, Any], arrays: dict[str, Array]) -> SavedResult:
    def fingerprint(table: dict[str, str]) -> Fingerprint:
        return Fingerprint(table["form"], arrays[table["numbers"]], arrays[table["per_frame"]])

    return SavedResult(
        version=entry["version"],
        names=tuple(entry["names"]),
        inputs=fingerprint(entry["inputs"]),
        obstacles=tuple(map(fingerprint, entry["obstacles"])),
        met=tuple(entry["met"]),
        frames=entry["frames"],
        tracks=[arrays[name] for name in entry["tracks"]],
        memories=[arrays[name] for name in entry["memories"]],
    )
