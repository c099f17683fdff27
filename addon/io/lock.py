"""Keeps two runs from writing to one folder at the same time.

The operating system holds the lock and releases it when the process ends, so a killed run blocks nobody.
"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...core.errors import InputError

LOCK = ".deadweight.lock"


@contextmanager
def folder_lock(folder: Path) -> Iterator[bool]:
    """Lock an existing folder. Yields False if its file system has no locks, as on some network drives."""
    path = folder / LOCK
    descriptor, is_locked = _acquire(path)
    try:
        yield is_locked
    finally:
        # Windows cannot delete an open file. Elsewhere the file must go while we still hold its lock.
        if sys.platform == "win32":
            os.close(descriptor)
        with suppress(OSError):
            path.unlink()
        if sys.platform != "win32":
            os.close(descriptor)


def _acquire(path: Path) -> tuple[int, bool]:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            _lock(descriptor)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                return descriptor, False
            os.close(descriptor)
            raise InputError(
                f"{path.parent}: another run is writing to this folder. Wait for it, or choose another."
            ) from None
        # The previous holder may have deleted the file after we opened it.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor, True
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
