"""Runs worker processes on this machine. Each makes many clips, and is replaced if it dies or hangs."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ...core.errors import InputError
from ..workers.process import script_command
from .messages import HEARTBEAT, REPLY, WORKER_FOLDER

ATTEMPTS = 3
HUNG_SECONDS = 120.0
HUNG_VARIABLE = "DEADWEIGHT_WORKER_TIMEOUT"
BOOT = Path(__file__).parents[1] / "workers" / "boot.py"


class WorkerError(OSError):
    """A clip could not be made because a worker or the cluster failed. The input is not at fault."""


class _DiedError(Exception):
    pass


def default_jobs() -> int:
    """Use at most eight workers: each takes a few hundred megabytes, and more seldom help a usual batch."""
    return min(_cores(), 8)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _hung_seconds() -> float:
    text = os.environ.get(HUNG_VARIABLE) or str(HUNG_SECONDS)
    with suppress(ValueError):
        if float(text) > 0:
            return min(float(text), threading.TIMEOUT_MAX)
    raise InputError(f"{HUNG_VARIABLE}: must be a number of seconds above 0, not {text!r}.")


class _Process:
    def __init__(self, threads: int) -> None:
        self._patience = _hung_seconds()
        self._folder = tempfile.TemporaryDirectory(prefix="deadweight-", ignore_cleanup_errors=True)
        self._shot: bytes | None = None
        # Idle helper threads spin, and would take the other workers' cores.
        limits = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "LP_NUM_THREADS": str(threads)}
        limits["DEADWEIGHT_CORES"] = "1"
        # Blender reads TEMP on Windows and TMPDIR elsewhere, and Windows itself prefers TMP.
        folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP", WORKER_FOLDER), self._folder.name)
        # Ctrl+C must reach only the batch, which then ends its workers. Windows has no sessions.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        self._process = subprocess.Popen(
            script_command(BOOT),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=limits | dict(os.environ) | folders,
            start_new_session=True,
            creationflags=flags,
        )
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._read_output, daemon=True).start()

    def _read_output(self) -> None:
        """A thread does this because Windows cannot wait for a pipe with a time limit."""
        assert self._process.stdout is not None
        with suppress(OSError), self._process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(None)

    def _next_line(self) -> str | None:
        try:
            return self._lines.get(timeout=self._patience)
        except queue.Empty:
            raise _DiedError(
                f"hung: it made no progress for {self._patience:g} s. "
                f"If the shot is just very heavy, set {HUNG_VARIABLE} to more seconds."
            ) from None

    def perform(self, shot: bytes, task: str) -> bytes:
        path, outcome = Path(self._folder.name, "shot.zip"), Path(self._folder.name, "outcome")
        if shot != self._shot:
            path.write_bytes(shot)
            self._shot = shot
        with suppress(OSError):
            print(
                json.dumps({"task": task, "shot": str(path), "outcome": str(outcome)}),
                file=self._process.stdin,
                flush=True,
            )
        last_output = ""
        while (line := self._next_line()) is not None:
            if line.startswith(REPLY):
                reply = json.loads(line.removeprefix(REPLY))
                if "bad_input" in reply:
                    raise InputError(reply["bad_input"])
                if "fault" in reply:
                    raise WorkerError(f"a worker failed. Please report this:\n{reply['fault']}")
                return outcome.read_bytes()
            if line.strip() not in ("", HEARTBEAT):
                last_output = f" Its last output was: {line.strip()[:300]}"
        raise _DiedError(f"ended with status {self._process.wait()}.{last_output}")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._folder.cleanup()


class WorkerGroup:
    """Gives each thread that calls `perform` its own process, because Blender only runs on a main thread."""

    def __init__(self, threads_each: int = 1) -> None:
        self._threads = threads_each
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._all: set[_Process] = set()
        self._stopped = False

    def warm(self, count: int) -> None:
        self._idle += [self._take() for _ in range(count)]

    def _take(self) -> _Process:
        with self._lock:
            if self._stopped:
                raise WorkerError("the batch was stopped.")
            process = self._idle.pop() if self._idle else _Process(self._threads)
            self._all.add(process)
            return process

    def perform(self, shot: bytes, task: str) -> bytes:
        cause = ""
        for _ in range(ATTEMPTS):
            process = self._take()
            try:
                return process.perform(shot, task)
            except _DiedError as error:
                cause = str(error)
                self._all.discard(process)
                process.close()
            finally:
                if process in self._all:
                    self._idle.append(process)
        raise WorkerError(f"{ATTEMPTS} workers in a row failed on one clip. The last one {cause}")

    def stop(self) -> None:
        """Kill the workers, which ends every call of `perform` that is in progress."""
        with self._lock:
            self._stopped = True
            for process in list(self._all):
                process.kill()

    def close(self) -> None:
        self.stop()
        while self._all:
            self._all.pop().close()


class LocalPool:
    """Starts its workers at once, so that they load Blender while the shot is being prepared."""

    def __init__(self, jobs: int) -> None:
        self._workers = WorkerGroup(max(_cores() // jobs, 1))
        self._threads = ThreadPoolExecutor(jobs)
        self._workers.warm(jobs)

    def submit(self, shot: bytes, task: str) -> Future[bytes]:
        return self._threads.submit(self._workers.perform, shot, task)

    def check(self) -> None:
        """A local worker that dies or hangs is noticed by its own thread, so there is nothing to ask."""

    def close(self) -> None:
        self._workers.stop()
        self._threads.shutdown(cancel_futures=True)
        self._workers.close()
