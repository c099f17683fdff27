"""Saves each finished simulation beside the clips, so that a resumed batch makes only the missing ones."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.digest import digest
from .messages import ClipResult, unpack_results
from .order import Order, OrderEntry

FOLDER = ".deadweight-falls"


class ClipCache:
    def __init__(self, out: Path, order: Order) -> None:
        self._folder, self._order = out / FOLDER, order

    def path(self, entry: OrderEntry, attempt: int) -> Path:
        task = replace(self._order.task(entry, attempt), shot="", sheet=False, movie=False)
        key = digest([self._order.fingerprint, task.pack()])
        return self._folder / f"{_prefix(entry, attempt)}-{key[:24]}.npz"

    def read(self, entry: OrderEntry, attempt: int) -> list[ClipResult] | None:
        """Return the saved clips if they are intact, match the shot and hit, and have the needed pictures."""
        wanted = self._order.common
        with suppress(OSError, ValueError, EOFError, KeyError, TypeError, zipfile.BadZipFile, zlib.error):
            results = unpack_results(self.path(entry, attempt).read_bytes())
            if (len(results[0].tiles) or not wanted.sheet) and (len(results[0].film) or not wanted.movie):
                return results
        return None

    def write(self, entry: OrderEntry, attempt: int, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for outdated in self._folder.glob(f"{_prefix(entry, attempt)}-*.npz"):
            outdated.unlink()
        self.path(entry, attempt).write_bytes(content)


def _prefix(entry: OrderEntry, attempt: int) -> str:
    return entry.label if attempt == 1 else f"{entry.label}.{attempt}"
