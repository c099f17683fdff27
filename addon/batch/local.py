"""Gives a batch's clips to worker processes on this machine."""

import os
from contextlib import suppress
from pathlib import Path

from ...core.errors import InputError
from ..io.temporary import writing_to
from ..workers.pool import CORES_VARIABLE, TIMEOUT_VARIABLE, Call, WorkerPool, core_count

TIMEOUT_SECONDS = 120


class LocalPool(WorkerPool):
    """Starts its workers at once, so that they load Blender while the shot is being prepared."""

    def __init__(self, jobs: int, threads_each: int | None = None) -> None:
        # The workers share the cores already, and idle helper threads would spin on each other's.
        threads = os.environ.get("LP_NUM_THREADS") or threads_each or max(core_count() // jobs, 1)
        super().__init__(jobs, _timeout(), {CORES_VARIABLE: "1", "LP_NUM_THREADS": str(threads)})
        self._shot = b""
        self.start(jobs)

    def submit(self, shot: bytes, task: str) -> Call:
        path = self.folder / "shot.zip"
        if shot != self._shot or not path.exists():
            self._shot = b""  # until it is written whole
            with writing_to(path.parent):
                path.write_bytes(shot)
            self._shot = shot
        return self.call(_perform, task, path)


def _perform(task: str, shot: Path) -> bytes:
    from .worker import perform  # It loads Blender, which the process of a Dask worker must not.

    return perform(task, shot)


def _timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or str(TIMEOUT_SECONDS)
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f"{TIMEOUT_VARIABLE}: must be a number of seconds above 0, not {text!r}.")
