"""Spreads independent work, such as physics jobs, over the machine's cores.

This process works too, and a worker is given a job only once it is ready. So a worker that is slow to start,
dies or cannot start at all costs no result, and the results are the same for any number of workers.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ...core.dynamics.job import SimJob, SimResult
from .. import physics
from ..blender.progress import checkpoint, watched
from .process import SolverProcess, WorkerFailedError, core_count

WORTH_STARTING = 4  # jobs that could have run side by side. Starting a worker costs about three falls
MOST_DEATHS = 3
POLL = 0.003  # s

Item = TypeVar("Item")
Result = TypeVar("Result")


worker_pool = physics.ObjectPool()
"""What a worker keeps from one job to the next. Close it before opening a file."""


def solve_alone(job: SimJob) -> SimResult:
    """What a worker runs."""
    return physics.simulate(job, pool=worker_pool)


class Crew:
    def __init__(self) -> None:
        self.workers: list[SolverProcess] = []
        self._offered = self._deaths = 0
        self._is_taken = False

    def start(self, count: int) -> None:
        with suppress(OSError):
            while len(self.workers) < min(count, core_count() - 1) and self._deaths < MOST_DEATHS:
                self.workers.append(SolverProcess())

    def close(self) -> None:
        while self.workers:
            self.workers.pop().close()
        self._offered = self._deaths = 0

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Inside the block the cores are in use, so further work is not shared."""
        before, self._is_taken = self._is_taken, True
        try:
            yield
        finally:
            self._is_taken = before

    def width(self, count: int) -> int:
        """Note that so many jobs could run side by side, and return how many can begin at once now."""
        if count < 2 or self._is_taken:
            return 1
        self._offered += count
        if self._offered >= WORTH_STARTING:
            self.start(count - 1)
        return 1 + sum(worker.is_ready for worker in self.workers)

    def solve(self, jobs: Sequence[SimJob], here: Callable[[SimJob], SimResult]) -> list[SimResult]:
        return self.share(jobs, here, lambda job: (solve_alone, job))

    def share(
        self, items: Sequence[Item], here: Callable[[Item], Result], there: Callable[[Item], tuple[Any, ...]]
    ) -> list[Result]:
        """Return a result for each item.

        `there` gives the function that a worker calls, and its arguments.
        """
        if len(items) < 2 or self._is_taken:
            return [here(item) for item in items]
        self.width(len(items))
        results: dict[int, Result] = {}
        waiting, running = list(range(len(items))), dict[SolverProcess, int]()
        failed: list[int] = []  # these are solved here, where a fault of their own is raised properly

        def tend() -> None:
            for worker in list(self.workers):
                try:
                    if (worker.is_busy or not worker.is_alive) and (result := worker.answer()) is not None:
                        results[running.pop(worker)] = result
                    if waiting and not worker.is_busy and worker.is_ready:
                        running[worker] = waiting.pop()
                        worker.call(*there(items[running[worker]]))
                except (WorkerFailedError, OSError):
                    failed.extend([running.pop(worker)] if worker in running else [])
                    self._deaths += 1
                    self._dismiss(worker)

        try:
            with watched(tend), self.taken():
                while len(results) < len(items):
                    if queue := failed or waiting:
                        index = queue.pop(0)
                        tend()
                        results[index] = here(items[index])
                    else:
                        time.sleep(POLL)
                        checkpoint()
        finally:
            for worker in running:
                self._dismiss(worker)
        return [results[index] for index in range(len(items))]

    def _dismiss(self, worker: SolverProcess) -> None:
        self.workers.remove(worker)
        worker.close()


crew = Crew()
