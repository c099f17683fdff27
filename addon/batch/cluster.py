"""Workers on a Dask cluster. The shot goes out and the clips come back as bytes, so no disk is shared."""

import atexit
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from typing import Any

from ...core.errors import InputError
from .local import ATTEMPTS, Crew, WorkerError

CONNECT_SECONDS = 15


@cache
def _crew() -> Crew:
    crew = Crew()
    atexit.register(crew.close)
    return crew


def perform(shot: bytes, task: str) -> bytes:
    """Runs on a Dask worker, whose Blender processes stay warm from one batch to the next."""
    return _crew().perform(shot, task)


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            distributed: Any = import_module("distributed")
        except ImportError:
            raise InputError(
                "a scheduler needs Dask. Install it with: python -m pip install 'dask[distributed]'"
            ) from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise InputError(
                f"scheduler: {address!r} is no address ({error}). Give tcp://HOST:PORT."
            ) from None
        except OSError:
            raise WorkerError(
                f"no Dask scheduler answers at {address}. Start one, or mend the address."
            ) from None
        self._executor = self._client.get_executor(pure=False, retries=ATTEMPTS - 1)
        self._shot: Any = None

    def submit(self, shot: bytes, task: str) -> Future[bytes]:
        if self._shot is None:
            # A task, not scattered data: the scheduler can then make it again when its worker is lost.
            self._shot = self._client.submit(bytes, shot, pure=False)

        # Local, so that it is sent as code: here the package may go by an extension's name.
        def remotely(shot: bytes, task: str) -> bytes:
            try:
                module = import_module("deadweight.addon.batch.cluster")
            except ImportError:
                raise OSError("a Dask worker lacks Deadweight. Install it on every worker.") from None
            return module.perform(shot, task)

        return self._executor.submit(remotely, self._shot, task)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
