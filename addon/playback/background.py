"""In a window, has a worker solve the shot while the old falls stay on screen.

The worker gets a copy of the scene, and returns the falls that it solved. They go into the file's cache, and
the shot is then planned here as always. So whatever goes wrong with a worker, the result is that of solving
in place.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bpy.types import Scene

from ..blender.progress import checkpoint
from ..workers.process import SolverProcess, WorkerFailedError
from .copies import ShotCopy
from .fall_cache import file_falls

MOST_DEATHS = 3  # in a row, after which falls are solved in place
PROGRESS = "progress"
POLL = 0.01  # s


@dataclass
class _Solving:
    scene: int  # its `session_uid`
    edit: Any  # tells the state of the scene that was copied from any later one
    is_cancelled: bool = False


class Background:
    def __init__(self) -> None:
        self.worker: SolverProcess | None = None
        self._request: _Solving | None = None
        self._deaths = 0

    def warm(self) -> bool:
        """Start the worker if there is none. Return False where none can run."""
        if self.worker and not self._request and not self.worker.is_alive:
            self._bury()
        if self.worker is None and self._deaths < MOST_DEATHS:
            try:
                self.worker = SolverProcess()
            except OSError:
                self._deaths = MOST_DEATHS
        return self.worker is not None

    @property
    def is_busy(self) -> bool:
        return self._request is not None

    def start(self, scene: Scene, edit: Any, work: Any) -> bool:
        """Have the worker call `work` on a copy of the scene. Return False if that cannot be done."""
        if not self.warm():
            return False
        assert self.worker
        folder = self.worker.folder
        try:
            (folder / PROGRESS).unlink(missing_ok=True)
            self.worker.call(work, ShotCopy.write(scene, folder))
        except OSError:
            return False
        self._request = _Solving(scene.session_uid, edit)
        return True

    def cancel(self) -> None:
        if self._request and self.worker:
            self._request.is_cancelled = True
            self.worker.cancel()

    def cancel_unless(self, scene: Scene, edit: Any) -> None:
        if self._request and self._request.scene == scene.session_uid and self._request.edit != edit:
            self.cancel()

    def share(self) -> float:
        """How far the worker has got through the shot's falls, from 0 to 1."""
        with suppress(OSError, ValueError):
            if self.worker and self._request:
                return float(Path(self.worker.folder, PROGRESS).read_text())
        return 0.0

    def collect(self) -> tuple[int, Any] | None:
        """Take in what the worker has solved. Return the scene and edit that it is done with, if any."""
        request, worker = self._request, self.worker
        if request is None or worker is None:
            return None
        try:
            results = worker.answer()
            if results is None:
                return None
            file_falls.learn(results)
            self._deaths = 0
        except (WorkerFailedError, OSError):
            if not worker.is_alive:
                self._bury()
                request.is_cancelled = True  # it is tried again
        self._request = None
        return None if request.is_cancelled else (request.scene, request.edit)

    def wait(self) -> None:
        while self.is_busy:
            self.collect()
            checkpoint()
            time.sleep(POLL)

    def _bury(self) -> None:
        self._deaths += 1
        self._end_worker()

    def _end_worker(self) -> None:
        if self.worker:
            self.worker.close()
        self.worker = self._request = None

    def close(self) -> None:
        self._end_worker()
        self._deaths = 0


background = Background()
