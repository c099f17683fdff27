"""The pool of worker processes, which solves behind a window, shares a shot's falls, and makes batches."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from ...core.errors import InputError
from ..blender.progress import checkpoint, watched
from ..io.temporary import TemporaryFolderError, lacked_room, new_folder, writing_to
from . import process
from .process import Worker, take_message

CORES_VARIABLE = "DEADWEIGHT_CORES"
TIMEOUT_VARIABLE = "DEADWEIGHT_WORKER_TIMEOUT"
MOST_CORES = 8  # each worker takes a few hundred megabytes
ATTEMPTS = 3  # to make one call, and to start a worker
WORTH_STARTING = 4  # jobs that could have run side by side. Starting a worker costs about three falls
POLL_SECONDS = 0.003

Item = TypeVar("Item")
Result = TypeVar("Result")


class WorkerError(OSError):
    """A worker or a cluster failed. The input is not at fault."""


def core_count() -> int:
    """How many processes may solve at once."""
    if text := os.environ.get(CORES_VARIABLE):
        if not text.isdecimal() or not int(text):
            raise InputError(f"{CORES_VARIABLE}: must be a whole number from 1 up, not {text!r}.")
        return int(text)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_CORES)


class Call(Future[Any]):
    """A function that a worker runs. Its error is an `InputError` or an `OSError`, such as `WorkerError`."""

    def __init__(self, *function_and_arguments: object) -> None:
        super().__init__()
        self.content = function_and_arguments
        self.worker: Worker | None = None
        self.question: Any = None  # what the function has passed to `serve.ask`, and waits to hear about
        self.attempts = 0
        self.is_stopped = False

    @property
    def progress(self) -> float:
        """What the function last passed to `serve.report`."""
        with suppress(OSError, ValueError):
            return float((self.worker.folder / process.PROGRESS).read_text()) if self.worker else 0.0
        return 0.0

    def reply(self, value: object) -> None:
        if self.worker and self.question is not None:
            self.worker.send(process.REPLY, value)
        self.question = None

    def stop(self) -> None:
        """Raise `serve.Stopped` in it. Unless it still returns a result, the call is cancelled."""
        self.is_stopped, self.question = True, None
        if self.worker:
            self.worker.send(process.STOP)
        else:
            self.cancel()


class WorkerPool:
    """Runs calls in warm workers, and tries a call again in a new worker if one dies or hangs.

    Nothing happens between two calls of `poll`. Without a `size`, it leaves one core to this process.
    A worker has hung when it passes no checkpoint for `timeout` seconds.
    """

    def __init__(
        self, size: int = 0, timeout: float = float("inf"), variables: Mapping[str, str] | None = None
    ) -> None:
        self.workers: dict[Worker, Call | None] = {}
        self._size, self._timeout, self._variables = size, timeout, variables or {}
        self._waiting: deque[Call] = deque()
        self._folder: TemporaryDirectory[str] | None = None
        self._failed_starts = self._jobs_seen = 0
        self._is_sharing = True

    @property
    def folder(self) -> Path:
        """For files that the workers read. It goes when the pool closes, or this process dies."""
        if self._folder is None or not Path(self._folder.name).is_dir():
            self._folder = new_folder()
        return Path(self._folder.name)

    def start(self, count: int = 1) -> bool:
        """Have so many workers load Blender ahead of their calls. Return False where none can run."""
        self.poll()
        while len(self.workers) < count and self._failed_starts < ATTEMPTS:
            with suppress(OSError):
                self._add_worker()
        return bool(self.workers)

    def call(self, function: Callable[..., object], *arguments: object) -> Call:
        self._waiting.append(call := Call(function, *arguments))
        self._hand_out()
        return call

    def poll(self) -> None:
        """Take in answers and questions, and hand out the calls that wait. This never blocks."""
        for worker, call in list(self.workers.items()):
            status = worker.process.poll()
            if call and worker.has(process.ANSWER):
                self._finish(worker, call)
            elif status is not None:
                said = worker.last_output()
                hint = f"Its last output was: {said}" if said else "To see why, run `deadweight demo` there."
                self._replace(worker, f"ended with status {status}. {hint}")
            elif call and worker.has(process.QUESTION):
                question = take_message(worker.folder / process.QUESTION)
                call.question = None if call.is_stopped else question
            elif call and worker.silent_seconds() > self._timeout:
                hint = f"If the shot is just very heavy, set {TIMEOUT_VARIABLE} to more seconds."
                self._replace(worker, f"hung: it made no progress for {self._timeout:g} s. {hint}")
        self._hand_out()

    def close(self) -> None:
        for call in filter(None, (*self._waiting, *self.workers.values())):
            call.cancel()
        while self.workers:
            self.workers.popitem()[0].close()
        if self._folder:
            self._folder.cleanup()
        self._waiting.clear()
        self._failed_starts = self._jobs_seen = 0

    def width(self, count: int) -> int:
        """Note that so many jobs could run side by side, and return how many can begin at once now."""
        if count < 2 or not self._is_sharing:
            return 1
        self._jobs_seen += count
        if self._jobs_seen >= WORTH_STARTING:
            self.start(min(count, core_count()) - 1)
        return min(1 + len(self._ready()), core_count())

    def map(
        self, items: Sequence[Item], here: Callable[[Item], Result], there: Callable[[Item], tuple[Any, ...]]
    ) -> list[Result]:
        """Return a result for each item. `there` gives the function that a worker calls, and its arguments.

        This process works too, and does whatever a worker fails at, so workers can only save time.
        """
        if len(items) < 2 or not self._is_sharing or core_count() == 1:
            return [here(item) for item in items]
        self.width(len(items))
        results: dict[int, Result] = {}
        waiting, calls = list(range(len(items))), dict[int, Call]()

        def keep_workers_busy() -> None:
            self.poll()
            while waiting and self._ready():
                index = waiting.pop()
                calls[index] = self.call(*there(items[index]))

        try:
            with watched(keep_workers_busy), self.not_sharing():
                while waiting:
                    index = waiting.pop(0)
                    keep_workers_busy()
                    results[index] = here(items[index])
                for index, call in calls.items():
                    while not call.done() and call.attempts < 2:
                        time.sleep(POLL_SECONDS)
                        checkpoint()
                    results[index] = (
                        call.result() if call.done() and not call.exception() else here(items[index])
                    )
        finally:
            for call in calls.values():
                call.stop()
        return [results[index] for index in range(len(items))]

    @contextmanager
    def not_sharing(self) -> Iterator[None]:
        """Inside the block the cores are in use, so `map` keeps its work in this process."""
        before, self._is_sharing = self._is_sharing, False
        try:
            yield
        finally:
            self._is_sharing = before

    def _ready(self) -> list[Worker]:
        return [worker for worker, call in self.workers.items() if not call and worker.has(process.READY)]

    def _add_worker(self) -> Worker:
        try:
            with writing_to(self.folder):
                worker = Worker(self.folder, self._variables)
        except OSError:
            self._failed_starts += 1
            raise
        self.workers[worker] = None
        return worker

    def _hand_out(self) -> None:
        while self._waiting:
            idle = self._ready() or [worker for worker, call in self.workers.items() if not call]
            if not idle and len(self.workers) >= (self._size or max(core_count() - 1, 1)):
                return
            if (call := self._waiting.popleft()).cancelled():
                continue
            try:
                worker = idle[0] if idle else self._add_worker()
                for stale in (process.PROGRESS, process.QUESTION):
                    (worker.folder / stale).unlink(missing_ok=True)
                with writing_to(worker.folder):
                    worker.send(process.CALL, *call.content)
            except OSError as error:
                call.set_exception(error)
            else:
                self.workers[worker], call.worker = call, worker
                call.attempts += 1

    def _finish(self, worker: Worker, call: Call) -> None:
        result, error = take_message(worker.folder / process.ANSWER)
        self.workers[worker] = call.worker = call.question = None
        self._failed_starts = 0
        if error is None:
            call.set_result(result)
        elif call.is_stopped:
            call.cancel()
        elif not isinstance(error, InputError) and lacked_room(worker.folder, error):
            call.set_exception(TemporaryFolderError())
        elif isinstance(error, str):
            call.set_exception(WorkerError(f"a worker failed. Please report this:\n{error}"))
        else:
            call.set_exception(error)

    def _replace(self, worker: Worker, cause: str) -> None:
        call = self.workers.pop(worker)
        self._failed_starts += not worker.has(process.READY)
        is_full = worker.process.returncode == process.NO_ROOM or lacked_room(worker.folder, cause)
        worker.close()
        if call is None:
            return
        call.worker = call.question = None
        if call.is_stopped:
            call.cancel()
        elif is_full:
            call.set_exception(TemporaryFolderError())
        elif call.attempts < ATTEMPTS:
            self._waiting.appendleft(call)
        else:
            call.set_exception(WorkerError(f"{ATTEMPTS} workers in a row failed. The last one {cause}"))


workers = WorkerPool()
"""The pool of the open file. A batch opens one of its own size."""
