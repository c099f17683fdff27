"""Matches names that look the same but are encoded differently, or that Blender has numbered.

Unicode can store "é" as one character or as "e" plus an accent. macOS file names often use the second form.
"""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path


def normalized(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def matching_name(name: str, known: Collection[str]) -> str:
    """Return the known name that looks like `name`, or `name` itself if there is none."""
    if name.isascii() or name in known:
        return name
    wanted = normalized(name)
    return next((each for each in known if normalized(each) == wanted), name)


def matching_path(path: Path) -> Path:
    """Return the existing path that looks like `path`, or `path` itself if there is none."""
    with suppress(OSError, ValueError):
        if not (str(path).isascii() or path.exists() or path.parent == path):
            parent = matching_path(path.parent)
            found = parent / matching_name(path.name, sorted(each.name for each in parent.iterdir()))
            return found if found.exists() else path
    return path


def unnumbered(name: str) -> str:
    """Without the number that Blender adds to a name that is taken."""
    return re.sub(r"\.\d{3,}$", "", name)
