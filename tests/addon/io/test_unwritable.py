"""A place that cannot be written to is named in one line, and nothing is half made."""

import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest

from deadweight.addon.io.outputs import write_files
from deadweight.addon.workers import process
from deadweight.addon.workers.pool import WorkerPool
from deadweight.core.errors import InputError

SHOT = {
    "frames": [1, 6],
    "character": [{"name": "C"}],
    "event": [{"frame": 3, "type": "kill", "target": "C"}],
}
WITH_LITTLE_ROOM = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
from deadweight.addon.cli import console
console()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("command", [["export"], ["batch", "--count=1", "--format=fbx", "--no-mesh"]])
def test_a_full_temporary_folder_is_named(tmp_path, child_environment, command):
    (tmp_path / "shot.json").write_text(json.dumps(SHOT))
    (temporary := tmp_path / "temporary").mkdir()
    done = subprocess.run(
        [sys.executable, "-P", "-c", WITH_LITTLE_ROOM, *command, "shot.json", "--out", "out"],
        cwd=tmp_path,
        env=child_environment | {"TMPDIR": str(temporary)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and f"temporary folder {temporary} is full" in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("ending", [process.NO_ROOM, "No space left on device"])
def test_a_worker_that_ends_for_want_of_room_is_not_blamed(monkeypatch, ending):
    program = [sys.executable, "-S", "-c", f"raise SystemExit({ending!r})"]
    monkeypatch.setattr(process, "script_command", lambda _: program)
    pool = WorkerPool(1)
    call = pool.call(print)
    call.worker.process.wait()
    pool.poll()
    pool.close()
    assert "temporary folder" in str(call.exception()) and "worker" not in str(call.exception())


def test_an_output_that_is_open_elsewhere_is_named_before_any_file_is_replaced(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.glb": b"old", "b.glb": b"old"}, force=False)

    def as_on_windows(source, target):
        if target.name == "b.glb":
            raise PermissionError(errno.EACCES, "The file is being used by another process")

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "rename", as_on_windows)
    with (
        (tmp_path / "b.glb").open("rb"),
        pytest.raises(InputError, match=r"b\.glb: is open in another program"),
    ):
        write_files(tmp_path, {"a.glb": b"new", "b.glb": b"new"}, force=True)
    assert (tmp_path / "a.glb").read_bytes() == b"old"
