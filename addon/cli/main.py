"""Turns a command's outcome into a message and an exit status."""

import io
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NoReturn

from ...core.errors import InputError
from ..blender.progress import STOP_SIGNALS, stoppable
from ..headless.blender import BlenderUnavailableError
from ..workers.process import exit_at_once
from .commands import make_parser


class ExitStatus(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None, shot: Path | None = None) -> int:
    """Run one command and return its exit status, without ending the process."""
    try:
        options = make_parser(shot).parse_args(arguments)
    except SystemExit as stop:
        return ExitStatus.BAD_INPUT if stop.code else ExitStatus.SUCCESS
    try:
        with stoppable():
            options.command(options)
            sys.stdout.flush()
    except InputError as error:
        return _fail(error, ExitStatus.BAD_INPUT)
    except BrokenPipeError:
        return ExitStatus.FAILURE
    except (BlenderUnavailableError, OSError) as error:
        return _fail(error, ExitStatus.FAILURE)
    except KeyboardInterrupt:
        return _fail("stopped.", ExitStatus.FAILURE)
    except Exception:  # noqa: BLE001 - even after a bug of ours, `console` must reach its clean exit
        traceback.print_exc()
        return ExitStatus.FAILURE
    return ExitStatus.SUCCESS


def prepare_process() -> None:
    """Set up the signals and the output streams of a process that only runs one of our commands."""
    # A render farm's request to stop then clears the drafts away, as Ctrl+C does.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    # On Windows, redirected output uses a code page that cannot hold every name.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")


def console() -> NoReturn:
    """The `deadweight` program."""
    prepare_process()
    status = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    exit_at_once(status)


def _fail(message: object, status: ExitStatus) -> ExitStatus:
    print(f"deadweight: {message}", file=sys.stderr)
    return status
