"""Runs worker processes on this machine. Each makes many clips, and is replaced if it dies or hangs.

The workers are polled, because Blender does not support threads that outlive a script.
"""

import os
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import InputError
from ..blender.progress import watched
from ..workers.process import CORES_VARIABLE, SolverProcess, WorkerFailedError, core_count

ATTEMPTS = 3
POLL_SECONDS = 0.01
HUNG_SECONDS = 120.0
HUNG_VARIABLE = "DEADWEIGHT_WORKER_TIMEOUT"
HEARTBEAT = "deadweight-working"  # A worker prints this line to show that it has not hung.
HEARTBEAT_SECONDS = 0.5
OUTPUT, SHOT = "output", "shot.zip"  # files in a worker's folder


class WorkerError(OSError):
    """A clip could not be made because a worker or the cluster failed. The input is not at fault."""


class _DiedError(Exception):
    pass


def _hung_seconds() -> float:
    text = os.environ.get(HUNG_VARIABLE) or str(HUNG_SECONDS)
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f"{HUNG_VARIABLE}: must be a number of seconds above 0, not {text!r}.")


def _work(folder: Path, task: str, threads: int) -> bytes | str:
    """What a worker runs for each task. It returns the clips, or else the message about a bad input."""
    # The workers share the cores already, and idle helper threads would spin on each other's.
    os.environ[CORES_VARIABLE] = "1"
    os.environ.setdefault("LP_NUM_THREADS", str(threads))
    # The output goes to a file, where the batch can watch it without waiting.
    with (folder / OUTPUT).open("ab") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    from .worker import perform

    last_beat = 0.0

    def beat() -> None:
        nonlocal last_beat
        if time.monotonic() > last_beat + HEARTBEAT_SECONDS:
            last_beat = time.monotonic()
            os.write(1, f"\n{HEARTBEAT}\n".encode())

    try:
        with watched(beat):
            return perform(task, folder / SHOT)
    except InputError as error:
        return str(error)


class _Process:
    """A worker that is given one task at a time, and is watched for signs of life."""

    def __init__(self) -> None:
        self._patience = _hung_seconds()
        self.solver = SolverProcess()
        self._shot: bytes | None = None
        self._heard_at, self._heard_bytes = time.monotonic(), 0

    def start(self, shot: bytes, task: str, threads: int) -> None:
        self._heard_at = time.monotonic()
        try:
            if shot != self._shot:
                (self.solver.folder / SHOT).write_bytes(shot)
                self._shot = shot
            self.solver.call(_work, self.solver.folder, task, threads)
        except FileNotFoundError:  # The worker has ended and removed its folder, which `result` reports.
            pass

    def result(self) -> bytes | None:
        """Return the clips, or None while the worker is still making them. This never waits."""
        try:
            answer: bytes | str | None = self.solver.answer()
        except WorkerFailedError as error:
            if self.solver.is_alive:
                raise WorkerError(f"a worker failed. Please report this:\n{error}") from None
            raise _DiedError(f"{str(error).removeprefix('The worker ')}{self._last_words()}") from None
        if isinstance(answer, str):
            raise InputError(answer)
        with suppress(OSError):
            if (size := (self.solver.folder / OUTPUT).stat().st_size) != self._heard_bytes:
                self._heard_at, self._heard_bytes = time.monotonic(), size
        if answer is None and time.monotonic() > self._heard_at + self._patience:
            raise _DiedError(
                f"hung: it made no progress for {self._patience:g} s. "
                f"If the shot is just very heavy, set {HUNG_VARIABLE} to more seconds."
            )
        return answer

    def _last_words(self) -> str:
        try:
            lines = (self.solver.folder / OUTPUT).read_text(encoding="utf-8", errors="replace").splitlines()
        except OSError:
            return " It never began the clip. To see why, run `deadweight demo` where the workers run."
        said = [line.strip() for line in lines if line.strip() not in ("", HEARTBEAT)]
        return f" Its last output was: {said[-1][:300]}" if said else ""

    def close(self) -> None:
        self.solver.close()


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
        self._jobs, self._threads = jobs, threads_each
        self._waiting: deque[_Request] = deque()
        self._busy: dict[_Process, _Request] = {}
        self._idle = [_Process() for _ in range(jobs)]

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
            process = self._idle.pop() if self._idle else _Process()
            request = self._busy[process] = self._waiting.popleft()
            process.start(request.shot, request.task, self._threads or max(core_count() // self._jobs, 1))

    def close(self) -> None:
        for request in (*self._waiting, *self._busy.values()):
            request.future.cancel()
        processes = {*self._idle, *self._busy}
        self._waiting.clear()
        self._idle, self._busy = [], {}
        for process in processes:
            process.close()
