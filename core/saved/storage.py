"""Records of arrays as text, which a Blender property can hold."""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

INDEX = "index"
ARRAY = "array"


def pack(value: object) -> str:
    """A zip file of arrays in base 64. One of them is the rest of the value, as JSON."""
    arrays: dict[str, Any] = {}

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            arrays[str(len(arrays))] = part
            return {ARRAY: str(len(arrays) - 1)}
        if isinstance(part, np.generic):
            return part.item()
        return {name: getattr(part, name) for name in part.__dataclass_fields__}

    index = json.dumps(value, default=plain)
    return pack_arrays({**arrays, INDEX: np.array(index.encode())})


def unpack(text: str, build: Callable[[Any], T]) -> T | None:
    """`build` gets the packed value with dictionaries for its records. None where the text is damaged."""

    def from_arrays(arrays: dict[str, Any]) -> T:
        index = arrays[INDEX].item()
        return build(json.loads(index, object_hook=lambda it: arrays[it[ARRAY]] if ARRAY in it else it))

    return unpack_arrays(text, from_arrays)


def pack_arrays(arrays: Mapping[str, Any]) -> str:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, value in arrays.items():
            content = io.BytesIO()
            np.save(content, value)
            # With no date in it, the same arrays always give the same text.
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)
    return base64.b64encode(stream.getvalue()).decode()


def unpack_arrays(text: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    try:
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as stored:
            return build(dict(stored))
    except (ValueError, TypeError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        return None
