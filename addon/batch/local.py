"""Worker processes on this machine. They stay warm, and one that dies is replaced."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .messages import REPLY

ATTEMPTS = 3
BOOT = Path(__file__).with_name("boot.py")


class WorkerError(OSError):
    """A clip could not be made, through no fault of the input."""


class _DiedError(Exception):
    pass


def default_jobs() -> int:
    """Each takes a few hundred megabytes, and more than eight seldom pay for a batch of the usual size."""
    return min(_cores(), 8)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _command() -> list[str]:
    bpy: Any = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        return [bpy.app.binary_path, "--background", "--factory-startup", "-noaudio", "--python", str(BOOT)]
    return [sys.executable, "-P", str(BOOT)]


class _Process:
    def __init__(self, threads: int) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="deadweight-", ignore_cleanup_errors=True)
        self._shot: bytes | None = None
        # Idle helper threads spin, and would take the other workers' cores.
        limits = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "LP_NUM_THREADS": str(threads)}
        self._process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=limits | dict(os.environ) | {"TMPDIR": self._folder.name},
            start_new_session=True,  # Ctrl+C is for the batch, which then ends its workers
        )

    def perform(self, shot: bytes, task: str) -> bytes:
        path, outcome = Path(self._folder.name, "shot.zip"), Path(self._folder.name, "outcome")
        if shot != self._shot:
            path.write_bytes(shot)
            self._shot = shot
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin is not None and stdout is not None
        with suppress(OSError):
            print(
                json.dumps({"task": task, "shot": str(path), "outcome": str(outcome)}),
                file=stdin,
                flush=True,
            )
        chatter: deque[str] = deque(maxlen=12)
        for line in stdout:
            if line.startswith(REPLY):
                reply = json.loads(line.removeprefix(REPLY))
                if "bad_input" in reply:
                    raise InputError(reply["bad_input"])
                if "fault" in reply:
                    raise WorkerError(f"a worker failed. Please report this:\n{reply['fault']}")
                return outcome.read_bytes()
            chatter.append(line)
        raise _DiedError(f"status {self._process.wait()}\n{''.join(chatter)}".strip())

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for stream in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                stream.close()
        self._folder.cleanup()


class Crew:
    """Gives each thread that calls `perform` a process to itself. Blender runs only on a main thread."""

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
        raise WorkerError(f"{ATTEMPTS} workers in a row died on one clip. The last ended with {cause}")

    def stop(self) -> None:
        """Makes every `perform` that is under way return."""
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
        self._crew = Crew(max(_cores() // jobs, 1))
        self._threads = ThreadPoolExecutor(jobs)
        self._crew.warm(jobs)

    def submit(self, shot: bytes, task: str) -> Future[bytes]:
        return self._threads.submit(self._crew.perform, shot, task)

    def close(self) -> None:
        self._crew.stop()
        self._threads.shutdown(cancel_futures=True)
        self._crew.close()
