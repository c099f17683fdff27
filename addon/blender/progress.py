"""Lets the caller of long work watch its progress and stop it, also with Ctrl+C or SIGTERM.

Blender catches any exception that is raised inside a handler or an operator, including the one for Ctrl+C.
So a request to stop is also remembered here, and is raised again at the next checkpoint.
"""

import ctypes
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import wraps
from typing import Any, NoReturn, TypeVar

STOP_SIGNALS = tuple(
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)
)


Outcome = TypeVar("Outcome")
_STANDARD_STREAMS = (1, 2)


@dataclass
class _Stop:
    is_requested: bool = False
    is_delayed: bool = False


_watchers: list[Callable[[], None]] = []
_stops: list[_Stop] = []  # It holds one item inside `stoppable`, and none outside.


def checkpoint() -> None:
    """Long work calls this often, at points where an exception leaves nothing half done."""
    raise_if_stopped()
    for watcher in _watchers:
        watcher()


@contextmanager
def watched(watcher: Callable[[], None]) -> Iterator[None]:
    """Call `watcher` at every checkpoint inside the block."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def raise_if_stopped() -> None:
    if _stops and _stops[0].is_requested:
        raise KeyboardInterrupt


@contextmanager
def stoppable() -> Iterator[None]:
    """Make sure that a stop signal ends the block with `KeyboardInterrupt`, even if Blender catches it.

    This applies to the signals that raise `KeyboardInterrupt` already. A script's own handlers are kept.
    """
    if _stops or threading.current_thread() is not threading.main_thread():
        yield
        return
    stop, print_error = _Stop(), sys.excepthook

    def on_signal(*_: Any) -> None:
        stop.is_requested = True
        if not stop.is_delayed:
            raise KeyboardInterrupt

    def print_other_errors(kind: type[BaseException], *details: Any) -> None:
        if not issubclass(kind, KeyboardInterrupt):
            print_error(kind, *details)

    numbers = [number for number in STOP_SIGNALS if signal.getsignal(number) is signal.default_int_handler]
    _stops.append(stop)
    try:
        sys.excepthook = print_other_errors
        for number in numbers:
            signal.signal(number, on_signal)
        yield
    except Exception:
        # An operator that was interrupted reports an error of its own.
        if not stop.is_requested:
            raise
    finally:
        stop.is_delayed = True
        _stops.clear()
        sys.excepthook = print_error
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
    if stop.is_requested:
        raise KeyboardInterrupt


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Inside `stoppable`, let a short block finish before a stop signal takes effect."""
    stop = _stops[0] if _stops else _Stop()
    was_delayed, stop.is_delayed = stop.is_delayed, True
    try:
        yield
    finally:
        stop.is_delayed = was_delayed
    raise_if_stopped()


def passing_on_interrupts(handler: Callable[..., None]) -> Callable[..., None]:
    """Wrap a Blender handler so that Ctrl+C inside it reaches the script that set the handler off."""

    @wraps(handler)
    def wrapped(*arguments: Any) -> None:
        try:
            handler(*arguments)
        except KeyboardInterrupt:
            if _stops:
                _stops[0].is_requested = True
                return
            # Blender would swallow the exception, so tracing raises it on the script's next line.
            callers = (frame for frame, _ in traceback.walk_stack(sys._getframe().f_back))
            if script := next((each for each in callers if each.f_globals is not handler.__globals__), None):
                script.f_trace = _interrupt
                sys.settrace(lambda *_: None)

    return wrapped


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def run_through(steps: Generator[float, None, Outcome]) -> Outcome:
    """Run all the steps of long work without pausing, as a script needs."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        outcome: Outcome = end.value
        return outcome


@contextmanager
def quiet() -> Iterator[None]:
    """Discard what Python and Blender's C code print. An operator that fails still raises."""
    _flush()
    originals = {stream: os.dup(stream) for stream in _STANDARD_STREAMS}
    sink = os.open(os.devnull, os.O_WRONLY)
    try:
        for stream in originals:
            os.dup2(sink, stream)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        _flush()
        for stream, original in originals.items():
            os.dup2(original, stream)
            os.close(original)
        os.close(sink)
        raise_if_stopped()  # The operator inside the block may have caught Ctrl+C.


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream:  # A program without a console on Windows has none.
            stream.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
