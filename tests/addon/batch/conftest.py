import shutil
from concurrent.futures import Future

import pytest

from deadweight.addon.batch import launch, worker


class OwnProcessPool:
    """Does the workers' work in this process, which saves starting Blender. It replaces the open file."""

    def __init__(self, folder):
        self.tasks, self._shot, self._waiting = [], folder / "shot.zip", []

    def submit(self, shot, task):
        self._waiting.append((Future(), shot, task))
        return self._waiting[-1][0]

    def poll(self):
        if self._waiting:
            future, shot, task = self._waiting.pop(0)
            self._shot.write_bytes(shot)
            self.tasks.append(task)
            future.set_result(worker.perform(task, self._shot))

    def close(self):
        self._waiting.clear()


@pytest.fixture
def own_process(tmp_path_factory, monkeypatch):
    """Make every batch of the test simulate in this process. The pool's `tasks` lists what it simulated."""
    pool = OwnProcessPool(tmp_path_factory.mktemp("worker"))
    monkeypatch.setattr(launch, "open_pool", lambda *_: pool)
    return pool


@pytest.fixture
def copy_of(tmp_path):
    """Copy a finished batch's folder, so that the test can resume it."""
    return lambda folder: shutil.copytree(folder, tmp_path / "copy")
