"""Spreads independent physics jobs over the machine's cores.

This process works too, and a worker is given a job only once it is ready. So a worker that is slow to start,
dies or cannot start at all costs no result, and the results are the same for any number of workers.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from ...core.dynamics.job import SimJob, SimResult
from ...core.errors import InputError
from .. import physics
from ..blender.progress import checkpoint, watched
from .process import SolverProcess, WorkerFailedError

CORES_VARIABLE = "DEADWEIGHT_CORES"
MOST_CORES = 8  # each worker takes a few hundred megabytes
WORTH_STARTING = 6  # jobs that could have run side by side. Starting a worker costs about three falls
MOST_DEATHS = 3
POLL = 0.003  # s


def core_count() -> int:
    """How many processes may solve at once."""
    if text := os.environ.get(CORES_VARIABLE):
        if not text.isdecimal() or not int(text):
            raise InputError(f"{CORES_VARIABLE}: must be a whole number from 1 up, not {text!r}.")
        return int(text)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_CORES)


def solve_alone(job: SimJob) -> SimResult:
    """What a worker runs."""
    return physics.simulate(job, pool=_worker_pool())


@cache
def _worker_pool() -> physics.ObjectPool:
    return physics.ObjectPool()


class Crew:
    def __init__(self) -> None:
        self.workers: list[SolverProcess] = []
        self._offered = self._deaths = 0

    def start(self, count: int) -> None:
        with suppress(OSError):
            while len(self.workers) < min(count, core_count() - 1) and self._deaths < MOST_DEATHS:
                self.workers.append(SolverProcess())

    def close(self) -> None:
        while self.workers:
            self.workers.pop().close()
        self._offered = self._deaths = 0

    def solve(self, jobs: Sequence[SimJob], here: Callable[[SimJob], SimResult]) -> list[SimResult]:
        if len(jobs) < 2:
            return [here(job) for job in jobs]
        self._offered += len(jobs)
        if self._offered >= WORTH_STARTING:
            self.start(len(jobs) - 1)
        results: dict[int, SimResult] = {}
        waiting, running = list(range(len(jobs))), dict[SolverProcess, int]()
        failed: list[int] = []  # these are solved here, where a fault of their own is raised properly

        def tend() -> None:
            for worker in list(self.workers):
                try:
                    if (worker.is_busy or not worker.is_alive) and (result := worker.answer()):
                        results[running.pop(worker)] = result
                    if waiting and not worker.is_busy and worker.is_ready:
                        running[worker] = waiting.pop()
                        worker.call(solve_alone, jobs[running[worker]])
                except (WorkerFailedError, OSError):
                    failed.extend([running.pop(worker)] if worker in running else [])
                    self._deaths += 1
                    self._dismiss(worker)

        try:
            with watched(tend):
                while len(results) < len(jobs):
                    if queue := failed or waiting:
                        index = queue.pop(0)
                        tend()
                        results[index] = here(jobs[index])
                    else:
                        time.sleep(POLL)
                        checkpoint()
        finally:
            for worker in running:
                self._dismiss(worker)
        return [results[index] for index in range(len(jobs))]

    def _dismiss(self, worker: SolverProcess) -> None:
        self.workers.remove(worker)
        worker.close()


crew = Crew()
