"""Writes a run's files together or not at all, and never over the user's own work."""

import errno
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...core.errors import InputError, first_few
from ..blender.progress import raise_if_stopped, stoppable, uninterrupted
from .lock import folder_lock

LIVE, BAKED, REPORT, SHEET = "live.blend", "baked.blend", "report.json", "fall.png"

LEDGER = ".deadweight.json"
"""This file records a digest of each output as it was written, so that later edits can be detected."""

CLIP_FILES = r".*\.(glb|fbx)|sheet(_\d+)?\.png|clips\.mp4"
RUN_FILES = r"fall\.png|snapshot_.*\.json"
_DRAFT = re.compile(r"\.draft-[0-9a-f]{8}[-.].+")
_NAMED_LEFTOVERS = 50


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Create and lock the folder, and clear a killed run's drafts. A new folder left empty is removed."""
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        with ExitStack() as stack:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                is_locked = stack.enter_context(folder_lock(folder))
            except OSError as error:
                cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
                raise InputError(
                    f"{folder}: cannot be the output folder ({cause}). Choose another."
                ) from None
            # Without a lock, the drafts might belong to a run that is still going.
            for path in list(folder.iterdir()) if is_locked else ():
                if _DRAFT.fullmatch(path.name):
                    with suppress(OSError):
                        path.unlink()
            yield
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def staged(
    folder: Path, names: Iterable[str], *, force: bool = False, inputs: Iterable[Path] = ()
) -> Iterator[Mapping[str, Path]]:
    """Lock the folder, give a draft path for each name, and move the drafts into place on success."""
    with stoppable(), claimed(folder.absolute()), _drafted(folder, names, force, inputs) as drafts:
        yield drafts


@contextmanager
def _drafted(
    folder: Path, names: Iterable[str], force: bool, inputs: Iterable[Path]
) -> Iterator[Mapping[str, Path]]:
    """The drafts are in `folder` itself, so that the moves are atomic and relative paths stay valid."""
    folder = folder.absolute()  # Blender does not resolve paths against the working directory.
    mark = secrets.token_hex(4)
    drafts = {name: folder / f".draft-{mark}-{name}" for name in names}
    try:
        check_outputs(folder, list(drafts), force=force, inputs=inputs)
        yield drafts
        # A run can be long, and the user may have saved one of the files meanwhile.
        _refuse_edited(folder, drafts, force)
        raise_if_stopped()
        with uninterrupted():
            _commit(folder, drafts, folder / f".draft-{mark}{LEDGER}")
    finally:
        with suppress(OSError):
            for draft in folder.glob(f".draft-{mark}*"):
                draft.unlink()


def check_outputs(folder: Path, names: list[str], *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` if one of these files must not be replaced. Call it before long work."""
    _refuse_inputs([folder / name for name in names], list(inputs))
    _refuse_edited(folder, names, force)


def leftover_warnings(folder: Path, written: Iterable[str], pattern: str) -> list[str]:
    """Name the files matching `pattern` that earlier runs wrote and this one did not. They are kept."""
    others = sorted(_read_ledger(folder).keys() - set(written))
    names = [name for name in others if re.fullmatch(pattern, name) and (folder / name).is_file()]
    if not names:
        return []
    return [
        f"{folder} also holds files from an earlier run, which may be out of date: "
        f"{first_few(names, _NAMED_LEFTOVERS)}. Delete them if you no longer need them."
    ]


def write_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, inputs: Iterable[Path] = ()
) -> None:
    """Lock the folder and write the files, all or none."""
    with stoppable(), claimed(folder.absolute()):
        write_claimed(folder, files, force=force, inputs=inputs)


def write_claimed(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    force: bool,
    inputs: Iterable[Path] = (),
    outdates: Iterable[str] = (),
) -> None:
    """Write files to a folder that is already `claimed`. Files that have the same content are left alone.

    If any file changes, those named in `outdates` are deleted first, unless the user has edited them.
    """
    ledger = _read_ledger(folder)

    def is_current(name: str) -> bool:
        wanted = hashlib.sha256(files[name]).hexdigest()
        return (
            wanted in ledger.get(name, ()) and (folder / name).is_file() and _digest(folder / name) == wanted
        )

    if names := [name for name in files if not is_current(name)]:
        with _drafted(folder, names, force, inputs) as drafts:
            for name, draft in drafts.items():
                draft.write_bytes(files[name])
            for name in outdates:
                if (folder / name).is_file() and _digest(folder / name) in ledger.get(name, ()):
                    (folder / name).unlink()


def write_whole(path: Path, content: bytes) -> None:
    """Write one file that the user has named. An existing file is replaced only if the write succeeds."""
    draft = path.with_name(f".draft-{secrets.token_hex(4)}-{path.name}")
    try:
        draft.write_bytes(content)
        with _replacing(path):
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _replacing(target: Path) -> Iterator[None]:
    """Windows cannot replace a file that is open."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EBUSY):
            raise
        raise InputError(
            f"{target}: is open in another program, or is read-only. Close it, or choose another folder."
        ) from None


def _refuse_inputs(targets: list[Path], inputs: list[Path]) -> None:
    for target in filter(Path.exists, targets):
        if any(path.exists() and target.samefile(path) for path in inputs):
            raise InputError(f"{target}: is an input of this run, so it is kept. Choose another folder.")


def _refuse_edited(folder: Path, names: Iterable[str], force: bool) -> None:
    ledger = _read_ledger(folder)
    for name in names:
        target = folder / name
        if target.is_dir():
            raise InputError(f"{target}: is a folder, where a file is to be written. Move it away.")
        if target.exists():
            with _replacing(target):
                target.rename(target)  # This changes nothing, and fails where replacing the file would.
        if not force and target.exists() and _digest(target) not in ledger.get(name, ()):
            cause = "has been edited since it was written" if name in ledger else "is not from an earlier run"
            raise InputError(f"{target}: {cause}. Choose another folder, or replace it with --force.")


def _commit(folder: Path, drafts: Mapping[str, Path], ledger_draft: Path) -> None:
    ledger = _read_ledger(folder)
    for name, draft in drafts.items():
        # The old digest is kept too. If the run is killed between moves, old files will not look edited.
        target = folder / name
        outgoing = {_digest(target)} & set(ledger.get(name, ())) if target.exists() else set()
        ledger[name] = sorted({_digest(draft), *outgoing})
    ledger_draft.write_text(json.dumps(ledger, indent=2), encoding="utf-8")
    moves = {LEDGER: ledger_draft, **drafts}
    for draft in moves.values():
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
    for name, draft in moves.items():
        with _replacing(folder / name):
            draft.replace(folder / name)


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    try:
        ledger = json.loads((folder / LEDGER).read_bytes())
        return {name: [str(digest) for digest in digests] for name, digests in ledger.items()}
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def free_stem(stem: str, taken: Sequence[str]) -> str:
    """Return a file name stem that is not taken. Case is ignored, as it is on some file systems."""
    folded = {each.casefold() for each in taken}
    numbered = (f"{stem}{f'_{number}' if number > 1 else ''}" for number in range(1, len(taken) + 2))
    return next(each for each in numbered if each.casefold() not in folded)
