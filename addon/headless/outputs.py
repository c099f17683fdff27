"""Writes a run's files together or not at all, and never over the user's own work."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ...core.errors import InputError

LIVE, BAKED, REPORT, SHEET = "live.blend", "baked.blend", "report.json", "fall.png"

LEDGER = ".deadweight.json"
"""Beside the outputs: the digests that they had when they were written."""


@contextmanager
def staged(
    folder: Path, names: Iterable[str], *, force: bool = False, inputs: Iterable[Path] = ()
) -> Iterator[Mapping[str, Path]]:
    """Give a draft path for each name, and move the drafts into place if the block succeeds.

    The drafts lie in `folder` itself, so that the moves are atomic and relative paths in them hold.
    """
    folder = folder.absolute()  # Blender resolves no path against the working directory.
    mark = secrets.token_hex(4)
    drafts = {name: folder / f".draft-{mark}-{name}" for name in names}
    ledger_draft = folder / f".draft-{mark}{LEDGER}"
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        _prepare(folder, ledger_draft)
        _refuse_inputs([folder / name for name in drafts], list(inputs))
        _refuse_edited(folder, drafts, force)
        yield drafts
        # A run can be long, and the user may have saved one of the files meanwhile.
        _refuse_edited(folder, drafts, force)
        _commit(folder, drafts, ledger_draft)
    finally:
        with suppress(OSError):
            for draft in folder.glob(f".draft-{mark}*"):
                draft.unlink()
        for path in created:
            with suppress(OSError):
                path.rmdir()


def check_outputs(folder: Path, names: Iterable[str], *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise now what `staged` would, before long work. Leaves no trace."""
    with suppress(_OnlyAskingError), staged(folder, names, force=force, inputs=inputs):
        raise _OnlyAskingError


def write_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, inputs: Iterable[Path] = ()
) -> None:
    """As `staged`. A file that an earlier run wrote with the same content is left alone."""
    ledger = _read_ledger(folder)

    def is_current(name: str) -> bool:
        wanted = hashlib.sha256(files[name]).hexdigest()
        return (
            wanted in ledger.get(name, ()) and (folder / name).is_file() and _digest(folder / name) == wanted
        )

    if names := [name for name in files if not is_current(name)]:
        with staged(folder, names, force=force, inputs=inputs) as drafts:
            for name, draft in drafts.items():
                draft.write_bytes(files[name])


def write_whole(path: Path, content: bytes) -> None:
    """One file that the user has named. What is there is replaced only by all of the new content."""
    draft = path.with_name(f".draft-{secrets.token_hex(4)}-{path.name}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


class _OnlyAskingError(Exception):
    pass


def _prepare(folder: Path, probe: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{folder}: cannot be the output folder ({cause}). Choose another.") from None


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
        if not force and target.exists() and _digest(target) not in ledger.get(name, ()):
            cause = "has been edited since it was written" if name in ledger else "is not from an earlier run"
            raise InputError(f"{target}: {cause}. Choose another folder, or replace it with --force.")


def _commit(folder: Path, drafts: Mapping[str, Path], ledger_draft: Path) -> None:
    ledger = _read_ledger(folder)
    for name, draft in drafts.items():
        # The outgoing digest stays on record, so a run killed between two moves blames nobody for an edit.
        target = folder / name
        outgoing = {_digest(target)} & set(ledger.get(name, ())) if target.exists() else set()
        ledger[name] = sorted({_digest(draft), *outgoing})
    ledger_draft.write_text(json.dumps(ledger, indent=2), encoding="utf-8")
    moves = {LEDGER: ledger_draft, **drafts}
    for draft in moves.values():
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
    for name, draft in moves.items():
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
