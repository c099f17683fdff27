import subprocess
import sys

import pytest

from deadweight.addon.io.outputs import LEDGER, staged
from deadweight.core.errors import InputError


def write(folder, text, **options):
    with staged(folder, ["a.txt", "b.txt"], **options) as drafts:
        for draft in drafts.values():
            draft.write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != LEDGER}


def test_untouched_outputs_are_replaced(tmp_path):
    write(tmp_path, "first")
    write(tmp_path, "second")
    assert contents(tmp_path) == {"a.txt": "second", "b.txt": "second"}


def test_an_edited_output_is_replaced_only_by_force(tmp_path):
    write(tmp_path, "first")
    (tmp_path / "b.txt").write_text("mine")
    with pytest.raises(InputError, match=r"b\.txt.*edited.*--force"):
        write(tmp_path, "second")
    assert contents(tmp_path) == {"a.txt": "first", "b.txt": "mine"}
    write(tmp_path, "second", force=True)
    assert contents(tmp_path) == {"a.txt": "second", "b.txt": "second"}


def test_an_edit_during_the_run_is_kept(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(InputError, match="edited"), staged(tmp_path, ["a.txt"]) as drafts:
        drafts["a.txt"].write_text("second")
        (tmp_path / "a.txt").write_text("mine")
    assert contents(tmp_path) == {"a.txt": "mine", "b.txt": "first"}


@pytest.mark.parametrize("ledger", [None, "", "[]", '{"a.txt": 3}'])
def test_a_file_that_is_not_on_record_is_kept(tmp_path, ledger):
    (tmp_path / "a.txt").write_text("mine")
    if ledger is not None:
        (tmp_path / LEDGER).write_text(ledger)
    with pytest.raises(InputError, match="not from an earlier run"):
        write(tmp_path, "new")
    assert contents(tmp_path) == {"a.txt": "mine"}


def test_an_input_is_kept_even_under_force(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(InputError, match="is an input"):
        write(tmp_path, "second", force=True, inputs=[tmp_path / "a.txt"])


def test_a_failure_keeps_the_earlier_result(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, ["a.txt", "b.txt"]) as drafts:
        drafts["a.txt"].write_text("second")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.txt": "first", "b.txt": "first"}


def test_a_failure_leaves_no_new_folder(tmp_path):
    with pytest.raises(OSError, match="full"), staged(tmp_path / "new" / "out", ["a.txt"]) as drafts:
        drafts["a.txt"].write_text("half")
        raise OSError("the disk is full")
    assert list(tmp_path.iterdir()) == []


def test_a_file_cannot_be_the_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="it is a file"):
        write(tmp_path / "out", "new")


def test_a_second_run_cannot_write_to_a_folder_in_use(tmp_path):
    with staged(tmp_path, ["a.txt"]) as drafts:
        drafts["a.txt"].write_text("first")
        with pytest.raises(InputError, match="another run is writing"):
            write(tmp_path, "second")
    assert contents(tmp_path) == {"a.txt": "first"}


def test_a_killed_run_leaves_no_lock_and_its_drafts_are_cleared(tmp_path, child_environment):
    program = (
        "import os, pathlib, sys\n"
        "from deadweight.addon.io.outputs import staged\n"
        "with staged(pathlib.Path(sys.argv[1]), ['c.txt']) as drafts:\n"
        "    drafts['c.txt'].write_text('half')\n"
        "    os._exit(9)\n"
    )
    subprocess.run([sys.executable, "-P", "-c", program, tmp_path], env=child_environment, timeout=60)
    assert "half" in contents(tmp_path).values()
    (tmp_path / ".draft-notes").write_text("mine")
    write(tmp_path, "new")
    assert contents(tmp_path) == {"a.txt": "new", "b.txt": "new", ".draft-notes": "mine"}
