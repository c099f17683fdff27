"""Keeps Blender's progress messages off the terminal."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from ..blender.progress import raise_if_stopped

_STANDARD_STREAMS = (1, 2)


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
