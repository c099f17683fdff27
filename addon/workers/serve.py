"""What runs inside a worker process: its main loop, and the ways in which a call speaks to its caller."""

import os
import shutil
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ...core.errors import InputError
from ..blender.progress import watched
from . import process
from .process import exit_at_once, take_message, write_message

HEARTBEAT_SECONDS = 0.5

_announced: SimpleQueue[str] = SimpleQueue()
_stop = threading.Event()


class Stopped(BaseException):
    """Raised at a checkpoint once the caller has stopped the call. No `except Exception` swallows it."""


def ask(question: object) -> Any:
    """Wait for the caller's reply. The question must not be None."""
    if not _stop.is_set():
        write_message(_folder() / process.QUESTION, question)
        if _announced.get() == process.REPLY:
            return take_message(_folder() / process.REPLY)[0]
    raise Stopped


def report(share: float) -> None:
    """Tell the caller how far the call has got, from 0 to 1, without waiting."""
    with suppress(OSError):
        (_folder() / process.PROGRESS).write_text(str(share))


def _folder() -> Path:
    return Path(os.environ[process.FOLDER_VARIABLE])


def serve() -> None:
    # On Windows, loading a library hangs while a thread waits on standard input, so the pipe is moved away.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=[pipe], daemon=True).start()
    try:
        (_folder() / process.READY).touch()
        while True:
            if _announced.get() == process.CALL:
                write_message(_folder() / process.ANSWER, _answer())
    except OSError:
        exit_at_once(process.NO_ROOM)


def _listen(pipe: int) -> None:
    """The pipe closes when the caller's process ends, however it ends. The worker then ends too."""
    for name in map(str.strip, os.fdopen(pipe)):
        if name == process.QUIT:
            exit_at_once(0)
        elif name == process.STOP:
            _stop.set()
        elif name == process.CALL:
            _stop.clear()
        _announced.put(name)
    os.closerange(1, 3)  # Windows cannot remove the output while it is open.
    shutil.rmtree(_folder().parent, ignore_errors=True)
    exit_at_once(0)


def _answer() -> tuple[object, Exception | str | None]:
    """Return the call's result, and what went wrong: an error meant for the user, or else a traceback."""
    last_beat = 0.0

    def at_checkpoint() -> None:
        nonlocal last_beat
        if _stop.is_set():
            raise Stopped
        if time.monotonic() > last_beat + HEARTBEAT_SECONDS:
            last_beat = time.monotonic()
            os.utime(_folder() / process.OUTPUT)

    try:
        function, *arguments = take_message(_folder() / process.CALL)
        with watched(at_checkpoint):
            return function(*arguments), None
    except (InputError, OSError) as error:
        return None, error
    except (Exception, Stopped):  # noqa: BLE001 - it is passed to the caller
        return None, traceback.format_exc()
