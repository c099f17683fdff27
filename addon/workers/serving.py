"""The main loop of a worker process."""

import os
import shutil
import sys
import traceback
from pathlib import Path

from ..blender.progress import watched
from .process import ANSWER, CALL, CANCEL, FOLDER_VARIABLE, READY, take_message, write_message


class Cancelled(BaseException):
    """This is not an `Exception`, so that the work's own error handling does not catch it."""


def serve() -> None:
    """Make a call for each line of standard input, which closes when the process that started this ends."""
    folder, parent = Path(os.environ[FOLDER_VARIABLE]), os.getppid()

    def watch() -> None:
        if (folder / CANCEL).exists() or os.getppid() != parent:
            raise Cancelled

    try:
        (folder / READY).touch()
        for _ in sys.stdin:
            try:
                function, arguments = take_message(folder / CALL)
                with watched(watch):
                    answer = function(*arguments), ""
            except (Exception, Cancelled):  # noqa: BLE001 - it is passed to the caller
                answer = None, traceback.format_exc()
            write_message(folder / ANSWER, answer)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
