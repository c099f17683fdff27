"""Has a worker solve a shot from its records, so that a window stays in the artist's hands."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import bpy
from bpy.types import Scene

from ...core.saved.cache import ResultCache, SavedResult
from ...core.shot.records import SceneRecords
from ...core.shot.solve import Solution, solve
from ..blender.progress import checkpoint, watched
from ..effects.kick import kicks_off
from ..reading.reader import reading
from ..workers.pool import POLL_SECONDS, Call, workers
from ..workers.serve import Stopped, ask, report
from .fall_cache import BlenderSolver, UsedFalls, file_falls, used_falls

NEXT_QUESTION = 0.03  # s for which the scene is kept ready for reading, since questions come in bursts


@dataclass(eq=False)
class BackgroundSolve:
    scene: int  # its `session_uid`
    edit: object  # tells the state in which the scene was read from any later one
    records: SceneRecords
    reads: set[int]  # the `session_uid` of all that has been sampled for it
    known: list[SavedResult]
    call: Call
    solution: Solution | None = None  # stays None where the worker failed
    used: list[SavedResult] = field(default_factory=list)

    def is_for(self, scene: Scene, edit: object) -> bool:
        return (self.scene, self.edit) == (scene.session_uid, edit)


class Background:
    def __init__(self) -> None:
        self.running: BackgroundSolve | None = None
        self.finished: BackgroundSolve | None = None

    @property
    def is_busy(self) -> bool:
        return self.running is not None

    @property
    def has_question(self) -> bool:
        return self.running is not None and self.running.call.question is not None

    def share(self) -> float:
        """How far the worker has got through the shot's falls, from 0 to 1."""
        return self.running.call.progress if self.running else 0.0

    def start(self, scene: Scene, edit: object, records: SceneRecords, reads: set[int]) -> None:
        known = file_falls.likely(scene)
        call = workers.call(solve_in_worker, records, known)
        self.running = BackgroundSolve(scene.session_uid, edit, records, reads, known, call)

    def cancel(self) -> None:
        self.finished = None
        if self.running:
            self.running.call.stop()

    def cancel_unless(self, scene: Scene, edit: object) -> None:
        if self.running and self.running.scene == scene.session_uid and self.running.edit != edit:
            self.cancel()

    def poll(self, seconds: float = 0.0) -> None:
        """Take in the worker's result or its question, waiting at most so long for one."""
        deadline = time.monotonic() + seconds
        workers.poll()
        while self.running and not self.running.call.done():
            if self.has_question or time.monotonic() >= deadline:
                return
            time.sleep(POLL_SECONDS)
            checkpoint()
            workers.poll()
        done, self.running = self.running, None
        if done and not done.call.cancelled() and not done.call.exception():
            done.solution, used = done.call.result()
            done.used = file_falls.learn(used, done.known)
        if done and not done.call.is_stopped:
            self.finished = done

    def answer(self) -> None:
        """Read what the worker has asked for. Our handlers must be paused."""
        running = self.running
        if running is None or not self.has_question:
            return
        try:
            (scene,) = (each for each in bpy.data.scenes if each.session_uid == running.scene)
            with reading(scene, running.records.scenario, running.reads) as reader, kicks_off(scene):
                while self.has_question:
                    running.call.reply(reader.read(running.call.question))
                    self.poll(NEXT_QUESTION)
        except Exception:  # noqa: BLE001 - solving in place raises it again, where it is reported
            running.call.stop()
            self.finished = running

    def wait(self) -> None:
        """Our handlers must be paused."""
        while self.is_busy:
            self.answer()
            self.poll(1.0)

    def take(self, scene: Scene, edit: object) -> BackgroundSolve | None:
        """Wait for the worker, and return its work if that is on the scene as it is now."""
        self.cancel_unless(scene, edit)
        self.wait()
        if not (self.finished and self.finished.is_for(scene, edit)):
            return None
        found, self.finished = self.finished, None
        return found

    def close(self) -> None:
        workers.close()
        self.running = self.finished = None


background = Background()


def solve_in_worker(records: SceneRecords, known: list[SavedResult]) -> tuple[Solution | None, UsedFalls]:
    """After a cancel there is no solution, but the falls that were finished are returned."""
    solver, solution, reported = BlenderSolver(ResultCache(known)), None, 0

    def report_progress() -> None:
        nonlocal reported
        if (done := len(solver.used)) != reported:
            report((reported := done) / max(len(known), done + 1))

    with suppress(Stopped), watched(report_progress):
        solution = solve(records, solver, ask)[0]
    return solution, used_falls(solver, known)
