"""Runs worker processes on this machine. Each makes many clips, and is replaced if it dies or hangs.

The workers are polled, because Blender does not support threads that outlive a script.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import InputError
from ..workers.process import script_command
from .messages import HEARTBEAT, REPLY, WORKER_FOLDER

ATTEMPTS = 3
POLL_SECONDS = 0.01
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
            return float(text)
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
        # The output goes to a file, because Windows cannot read a pipe without waiting.
        log = Path(self._folder.name, "output")
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                script_command(BOOT),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                env=limits | dict(os.environ) | folders,
                start_new_session=True,
                creationflags=flags,
            )
        self._output, self._unfinished_line = log.open("rb", buffering=0), b""
        self._outcome = Path(self._folder.name, "outcome")
        self._heard_at, self._last_output = time.monotonic(), ""

    def start(self, shot: bytes, task: str) -> None:
        shot_path, task_path = Path(self._folder.name, "shot.zip"), Path(self._folder.name, "task")
        self._heard_at, self._last_output = time.monotonic(), ""
        if self._process.poll() is not None:  # It may have removed its folder. `result` reports its end.
            return
        if shot != self._shot:
            shot_path.write_bytes(shot)
            self._shot = shot
        # The request only names files, so that it never fills the pipe while the worker is starting.
        task_path.write_text(task, encoding="utf-8")
        request = {"task": str(task_path), "shot": str(shot_path), "outcome": str(self._outcome)}
        with suppress(OSError):
            print(json.dumps(request), file=self._process.stdin, flush=True)

    def result(self) -> bytes | None:
        """Return the clip, or None while the worker is still making it. This never waits."""
        status = self._process.poll()  # This comes first, so that all of a dead worker's output is read.
        for line in self._new_lines(to_the_end=status is not None):
            if line.startswith(REPLY):
                reply = json.loads(line.removeprefix(REPLY))
                if "bad_input" in reply:
                    raise InputError(reply["bad_input"])
                if "fault" in reply:
                    raise WorkerError(f"a worker failed. Please report this:\n{reply['fault']}")
                return self._outcome.read_bytes()
            if line not in ("", HEARTBEAT):
                self._last_output = f" Its last output was: {line[:300]}"
        if status is not None:
            raise _DiedError(f"ended with status {status}.{self._last_output}")
        if time.monotonic() > self._heard_at + self._patience:
            raise _DiedError(
                f"hung: it made no progress for {self._patience:g} s. "
                f"If the shot is just very heavy, set {HUNG_VARIABLE} to more seconds."
            )
        return None

    def _new_lines(self, *, to_the_end: bool) -> list[str]:
        *lines, self._unfinished_line = (self._unfinished_line + self._output.readall()).split(b"\n")
        if lines:
            self._heard_at = time.monotonic()
        if to_the_end and not self._unfinished_line.startswith(REPLY.encode()):
            lines.append(self._unfinished_line)
        return [line.decode(errors="replace").strip() for line in lines]

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._output.close()
        self._folder.cleanup()


@dataclass
class _Request:
    shot: bytes
    task: str
    future: Future[bytes] = field(default_factory=Future)
    deaths: int = 0


class LocalPool:
    """Starts its workers at once, so that they load Blender while the shot is being prepared.

    Call `check` often: only then are finished clips delivered and the next ones handed out.
    """

    def __init__(self, jobs: int, threads_each: int | None = None) -> None:
        self._jobs, self._threads = jobs, threads_each or max(_cores() // jobs, 1)
        self._waiting: deque[_Request] = deque()
        self._busy: dict[_Process, _Request] = {}
        self._idle = [_Process(self._threads) for _ in range(jobs)]

    def submit(self, shot: bytes, task: str) -> Future[bytes]:
        request = _Request(shot, task)
        self._waiting.append(request)
        self._hand_out()
        return request.future

    def check(self) -> None:
        for process, request in list(self._busy.items()):
            try:
                if (content := process.result()) is None:
                    continue
                request.future.set_result(content)
            except _DiedError as error:
                del self._busy[process]
                process.close()
                self._try_again(request, str(error))
                continue
            except (InputError, OSError) as error:
                request.future.set_exception(error)
            self._idle.append(process)
            del self._busy[process]
        self._hand_out()

    def _try_again(self, request: _Request, cause: str) -> None:
        request.deaths += 1
        if request.deaths < ATTEMPTS:
            self._waiting.appendleft(request)
        else:
            message = f"{ATTEMPTS} workers in a row failed on one clip. The last one {cause}"
            request.future.set_exception(WorkerError(message))

    def _hand_out(self) -> None:
        while self._waiting and len(self._busy) < self._jobs:
            process = self._idle.pop() if self._idle else _Process(self._threads)
            request = self._busy[process] = self._waiting.popleft()
            process.start(request.shot, request.task)

    def close(self) -> None:
        for request in (*self._waiting, *self._busy.values()):
            request.future.cancel()
        processes = {*self._idle, *self._busy}
        self._waiting.clear()
        self._idle, self._busy = [], {}
        for process in processes:
            process.kill()
        for process in processes:
            process.close()
