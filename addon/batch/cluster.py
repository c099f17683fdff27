"""Runs a batch on a Dask cluster. The shot and the clips travel as bytes, so no shared disk is needed."""

import atexit
import logging
import sys
import threading
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from ...core.errors import InputError
from ..workers.pool import POLL_SECONDS, WorkerError
from .local import LocalPool

CONNECT_SECONDS = 15
NO_WORKER_SECONDS = 30
SILENT_WORKER_SECONDS = 60
CHECK_SECONDS = 1

_this_thread = threading.local()


def perform(shot: bytes, task: str) -> bytes:
    """Make one clip on a Dask worker. Each of its threads keeps a Blender process for the next clip."""
    if not hasattr(_this_thread, "pool"):
        _this_thread.pool = LocalPool(1, threads_each=1)
        atexit.register(_this_thread.pool.close)
    pool: LocalPool = _this_thread.pool
    future = pool.submit(shot, task)
    while not future.done():
        time.sleep(POLL_SECONDS)
        pool.poll()
    clips: bytes = future.result()
    return clips


def _check_online_access() -> None:
    """Refuse a connection that Blender's user has not allowed.

    The pip package has no preferences to allow it in. There, naming a scheduler is the permission.
    """
    bpy: Any = sys.modules.get("bpy")
    if not (bpy and bpy.app.binary_path) or bpy.app.online_access:
        return
    fix = (
        "Start Blender without --offline-mode"
        if bpy.app.online_access_override
        else "Turn on Allow Online Access in Preferences > System > Network, or start it with --online-mode"
    )
    raise InputError(f"scheduler: Blender is offline, so it may not connect to a cluster. {fix}.")


class ClusterPool:
    def __init__(self, address: str) -> None:
        _check_online_access()
        try:
            self._dask: Any = import_module("distributed")
        except ImportError:
            raise InputError(
                "a scheduler needs Dask. Install it with: python -m pip install 'dask[distributed]'"
            ) from None
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise InputError(
                f"scheduler: {address!r} is not an address ({error}). Give tcp://HOST:PORT."
            ) from None
        except OSError:
            raise WorkerError(
                f"no Dask scheduler answers at {address}. Start one, or fix the address."
            ) from None
        self._address = address
        # `LocalPool` already tries a clip again, and Dask's own retries would multiply that number.
        self._executor = self._client.get_executor(pure=False, retries=0)
        self._shot: Any = None
        self._checked_at = 0.0
        self._staffed_at: float | None = None
        self._heartbeats: dict[str, tuple[float, float]] = {}
        # Dask logs a traceback for each lost connection, which we report in one line instead.
        names = ("distributed", "distributed.client")
        self._log_levels = {log: log.level for log in map(logging.getLogger, names)}
        for log in self._log_levels:
            log.setLevel(logging.CRITICAL + 1)

    def submit(self, shot: bytes, task: str) -> Future[bytes]:
        # A local function is sent as code, so it can report a worker that lacks Deadweight.
        def remotely(shot: bytes, task: str) -> bytes | tuple[bool, str]:
            try:
                return import_module("deadweight.addon.batch.cluster").perform(shot, task)
            except ImportError:
                return False, "a Dask worker lacks Deadweight. Install it on every worker."
            except (ValueError, OSError) as error:
                return isinstance(error, ValueError), str(error)

        try:
            if self._shot is None:
                # Unlike scattered data, a task can be run again when the worker that held it is lost.
                self._shot = self._client.submit(bytes, shot, pure=False)
            remote = self._executor.submit(remotely, self._shot, task)
        except Exception:
            if self._client.status == "running" and not (self._shot and self._shot.cancelled()):
                raise
            raise self._lost_scheduler() from None
        result: Future[bytes] = Future()
        remote.add_done_callback(partial(self._deliver, result))
        return result

    def _deliver(self, result: Future[bytes], remote: Future[Any]) -> None:
        try:
            reply = remote.result()
        except CancelledError:
            result.set_exception(self._lost_scheduler())
        except self._dask.KilledWorker:
            message = "Dask gave up on a clip because its workers kept dying. Check their logs and memory."
            result.set_exception(WorkerError(message))
        except Exception as error:  # noqa: BLE001 - the batch would otherwise wait for this clip for ever
            result.set_exception(WorkerError(f"Dask failed to make a clip ({error!r:.200}). Check its logs."))
        else:
            if isinstance(reply, bytes):
                result.set_result(reply)
            else:
                result.set_exception((InputError if reply[0] else WorkerError)(reply[1]))

    def poll(self) -> None:
        """Raise `WorkerError` if the cluster cannot finish the clips. Dask itself would wait for ever."""
        if time.monotonic() < self._checked_at + CHECK_SECONDS:
            return
        busy = self._ask("processing")
        now = self._checked_at = time.monotonic()
        if busy or self._staffed_at is None:
            self._staffed_at = now
        elif now - self._staffed_at > NO_WORKER_SECONDS:
            raise WorkerError(
                f"the Dask scheduler at {self._address} has had no workers for {NO_WORKER_SECONDS} s. "
                f"Start one with `dask worker {self._address}`, and run the batch again."
            )
        for address, worker in self._ask("identity")["workers"].items():
            # Only changes of the scheduler's time stamp count, because its clock may differ from ours.
            stamp, since = self._heartbeats.get(address, (None, now))
            if stamp != worker["last_seen"]:
                self._heartbeats[address] = worker["last_seen"], now
            elif now - since > SILENT_WORKER_SECONDS and busy.get(address):
                raise WorkerError(
                    f"the Dask worker at {address} has not answered for {SILENT_WORKER_SECONDS} s. "
                    "Restart it, and run the batch again to resume."
                )

    def _ask(self, question: str) -> Any:
        try:
            return self._client.sync(
                getattr(self._client.scheduler, question), callback_timeout=CONNECT_SECONDS
            )
        except (OSError, RuntimeError, AttributeError, CancelledError):
            raise self._lost_scheduler() from None

    def _lost_scheduler(self) -> WorkerError:
        return WorkerError(
            f"the connection to the Dask scheduler at {self._address} was lost. "
            "Start the scheduler, and run the batch again to resume."
        )

    def close(self) -> None:
        try:
            # Closing the client cancels its tasks. It must not wait long for a scheduler that is gone.
            with suppress(OSError, RuntimeError, CancelledError):
                self._client.close(timeout=2)
        finally:
            for log, level in self._log_levels.items():
                log.setLevel(level)
