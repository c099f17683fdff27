"""Temporary folders, and the one error that is raised when they are full."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_TRIAL_BYTES = 1 << 20


class TemporaryFolderError(OSError):
    def __str__(self) -> str:
        return (
            f"the temporary folder {tempfile.tempdir or 'of this system'} is full, or cannot be written. "
            "Free some space there, or name another folder in the environment variable TMPDIR."
        )


def lacked_room(folder: Path, error: object) -> bool:
    """Tell whether work in a temporary folder failed for want of space. Blender does not always say so."""
    if isinstance(error, TemporaryFolderError) or any(words in str(error) for words in _NO_ROOM):
        return True
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(_TRIAL_BYTES))
    except OSError as refusal:
        return not isinstance(refusal, FileNotFoundError)
    return False


def new_folder() -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(prefix="deadweight-", ignore_cleanup_errors=True)
    except OSError:
        raise TemporaryFolderError from None


@contextmanager
def writing_to(folder: Path) -> Iterator[Path]:
    """Whatever fails inside the block because this temporary folder is full is reported as that."""
    try:
        yield folder
    except (OSError, RuntimeError) as error:
        if lacked_room(folder, error):
            raise TemporaryFolderError from None
        raise


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with new_folder() as name, writing_to(Path(name)) as folder:
        yield folder
