"""One worker process, and the messages to and from it.

Blender does not support threads that outlive a script, so the caller never waits. A message is a file in the
worker's folder. The caller looks for the worker's files, and announces its own through a pipe.
"""

import ctypes
import io
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

FOLDER_VARIABLE = "DEADWEIGHT_WORKER_FOLDER"
CALL, REPLY, STOP, QUIT = "call", "reply", "stop", "quit"  # to a worker
READY, OUTPUT, PROGRESS, QUESTION, ANSWER = "ready", "output", "progress", "question", "answer"  # from it
NO_ROOM = 74  # the exit status of a worker that cannot write to its folder
PACKAGE = __name__.rsplit(".", 3)[0]


def script_command(script: Path) -> list[str]:
    """Return the command that runs a script in another process of this Blender, or of this Python."""
    bpy: Any = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        flags = ["--background", "--factory-startup", "--offline-mode", "-noaudio"]
        return [bpy.app.binary_path, *flags, "--python", str(script)]
    return [sys.executable, "-P", str(script)]


def exit_at_once(status: int) -> NoReturn:
    """End this process without shutting Python down, during which bpy can hang or crash."""
    if sys.platform == "win32":
        # There `os._exit` still unloads libraries, and Blender's then complains of memory that is not freed.
        ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), status)
    os._exit(status)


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


class Worker:
    """Raises `OSError` where no process can be started. The worker ends when this process does."""

    def __init__(self, parent_folder: Path, variables: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=parent_folder))
        self.heard_at, self._heard = time.monotonic(), 0
        folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP", FOLDER_VARIABLE), str(self.folder))
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        with (self.folder / OUTPUT).open("ab") as output:
            self.process = subprocess.Popen(
                script_command(Path(__file__).with_name("boot.py")),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **variables, **folders},
                start_new_session=True,
                creationflags=flags,
            )

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def send(self, name: str, *content: object) -> None:
        if content:
            write_message(self.folder / name, content)
        self.heard_at = time.monotonic()
        with suppress(OSError):  # The pool notices a worker that has died.
            assert self.process.stdin
            self.process.stdin.write(f"{name}\n".encode())

    def silent_seconds(self) -> float:
        """The time since it last printed something or passed a checkpoint."""
        with suppress(OSError):
            if (stamp := (self.folder / OUTPUT).stat().st_mtime_ns) != self._heard:
                self.heard_at, self._heard = time.monotonic(), stamp
        return time.monotonic() - self.heard_at

    def last_output(self) -> str:
        with suppress(OSError):
            text = (self.folder / OUTPUT).read_text(encoding="utf-8", errors="replace")
            return text.strip().rpartition("\n")[2].strip()[:300]
        return ""

    def close(self) -> None:
        self.send(QUIT)  # On Windows, `kill` may reach only the launcher of a virtual environment.
        self.process.kill()
        self.process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)
