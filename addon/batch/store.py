"""Saves each finished fall beside the clips, so that a resumed batch simulates only the missing ones."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.digest import digest
from .messages import ClipResult, Task

FOLDER = ".deadweight-falls"


class ClipCache:
    def __init__(self, out: Path, fingerprint: str) -> None:
        self._folder, self._fingerprint = out / FOLDER, fingerprint

    def _path(self, number: int, task: Task) -> Path:
        key = digest([self._fingerprint, replace(task, shot="", sheet=False, movie=False).pack()])
        return self._folder / f"{number:04}-{key[:24]}.npz"

    def read(self, number: int, task: Task) -> ClipResult | None:
        """Return the saved fall if it is intact, matches the shot and hit, and has the needed pictures."""
        with suppress(OSError, ValueError, EOFError, KeyError, TypeError, zipfile.BadZipFile, zlib.error):
            outcome = ClipResult.unpack(self._path(number, task).read_bytes())
            if (len(outcome.tiles) or not task.sheet) and (len(outcome.film) or not task.movie):
                return outcome
        return None

    def write(self, number: int, task: Task, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for outdated in self._folder.glob(f"{number:04}-*.npz"):
            outdated.unlink()
        self._path(number, task).write_bytes(content)
