"""One warm worker process, which calls a function of ours at a time.

Blender does not support threads that outlive a script. So nothing here waits: a call and its answer are files
in a private folder, and the caller polls.
"""

import io
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.errors import InputError

CORES_VARIABLE = "DEADWEIGHT_CORES"
MOST_CORES = 8  # each worker takes a few hundred megabytes
FOLDER_VARIABLE = "DEADWEIGHT_SOLVER_FOLDER"
CALL, ANSWER, READY, CANCEL = "call", "answer", "ready", "cancel"
PACKAGE = __name__.rsplit(".", 3)[0]


class WorkerFailedError(Exception):
    """The worker died, or the function raised. The caller then does the work itself."""


def core_count() -> int:
    """How many processes may solve at once."""
    if text := os.environ.get(CORES_VARIABLE):
        if not text.isdecimal() or not int(text):
            raise InputError(f"{CORES_VARIABLE}: must be a whole number from 1 up, not {text!r}.")
        return int(text)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_CORES)


def script_command(script: Path) -> list[str]:
    """Return the command that runs a script in another process of this Blender, or of this Python."""
    bpy: Any = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        flags = ["--background", "--factory-startup", "--offline-mode", "-noaudio"]
        return [bpy.app.binary_path, *flags, "--python", str(script)]
    return [sys.executable, "-P", str(script)]


def write_message(path: Path, content: object) -> None:
    draft = path.with_suffix(".draft")
    draft.write_bytes(pickle.dumps((PACKAGE, pickle.dumps(content))))
    draft.replace(path)


def take_message(path: Path) -> Any:
    sender, content = pickle.loads(path.read_bytes())
    path.unlink()

    class Reader(pickle.Unpickler):
        """An installed extension has another package name than the same code has in a worker."""

        def find_class(self, module: str, name: str) -> Any:
            is_ours = module.startswith(f"{sender}.")
            return super().find_class(PACKAGE + module.removeprefix(sender) if is_ours else module, name)

    return Reader(io.BytesIO(content)).load()


class SolverProcess:
    """Raises `OSError` where no process can be started. The worker ends when this process does."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="deadweight-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        self.is_busy = False
        variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP", FOLDER_VARIABLE), self._folder.name)
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        self._process = subprocess.Popen(
            script_command(Path(__file__).with_name("boot.py")),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ) | variables,
            start_new_session=True,
            creationflags=flags,
        )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_ready(self) -> bool:
        """Whether it has finished loading Blender. A call may be sent before that."""
        return (self.folder / READY).exists()

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        (self.folder / CANCEL).unlink(missing_ok=True)
        write_message(self.folder / CALL, (function, arguments))
        self.is_busy = True
        with suppress(OSError):  # `answer` reports a worker that has died
            assert self._process.stdin
            self._process.stdin.write(b"\n")
            self._process.stdin.flush()

    def cancel(self) -> None:
        """Ask the function to stop at its next checkpoint. An answer still follows."""
        with suppress(OSError):
            (self.folder / CANCEL).touch()

    def answer(self) -> Any:
        """What the function returned, or None while it runs. Raises `WorkerFailedError`."""
        is_alive = self.is_alive
        if not (self.folder / ANSWER).exists():
            if is_alive:
                return None
            raise WorkerFailedError(f"The worker ended with status {self._process.returncode}.")
        self.is_busy = False
        value, fault = take_message(self.folder / ANSWER)
        if fault:
            raise WorkerFailedError(fault)
        return value

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._folder.cleanup()
