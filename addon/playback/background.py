"""In a window, has a worker solve the shot while the old falls stay on screen.

The worker gets a copy of the scene, and returns the falls that it solved. They go into the file's cache, and
the shot is then planned here as always. So whatever goes wrong with a worker, the result is that of solving
in place.
"""

import time
from typing import Any

from bpy.types import Scene

from ..blender.progress import checkpoint
from ..workers.pool import POLL_SECONDS, Call, workers
from .copies import ShotCopy
from .fall_cache import file_falls


class Background:
    def __init__(self) -> None:
        self.call: Call | None = None
        self._solving: tuple[int, Any] = (
            0,
            None,
        )  # the scene's `session_uid`, and its state when it was copied

    @property
    def is_busy(self) -> bool:
        return self.call is not None

    def start(self, scene: Scene, edit: Any, work: Any) -> bool:
        """Have a worker call `work` on a copy of the scene. Return False if that cannot be done."""
        if not workers.start():
            return False
        try:
            self.call = workers.call(work, ShotCopy.write(scene, workers.folder))
        except OSError:
            return False
        self._solving = scene.session_uid, edit
        return True

    def cancel(self) -> None:
        if self.call:
            self.call.stop()

    def cancel_unless(self, scene: Scene, edit: Any) -> None:
        if self._solving[0] == scene.session_uid and self._solving[1] != edit:
            self.cancel()

    def share(self) -> float:
        """How far the worker has got through the shot's falls, from 0 to 1."""
        return self.call.progress if self.call else 0.0

    def collect(self) -> tuple[int, Any] | None:
        """Take in what the worker has solved. Return the scene and edit that it is done with, if any."""
        workers.poll()
        if self.call is None or not self.call.done():
            return None
        call, self.call = self.call, None
        if not call.cancelled() and not call.exception():
            file_falls.learn(call.result())
        return None if call.is_stopped else self._solving

    def wait(self) -> None:
        while self.is_busy:
            self.collect()
            checkpoint()
            time.sleep(POLL_SECONDS)

    def close(self) -> None:
        workers.close()
        self.call = None


background = Background()
