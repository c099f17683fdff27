import json

import pytest

from deadweight.core.errors import InputError
from deadweight.core.scenario import limits, load_scenario

TOML = '[[character]]\nname = "Zoë Ångström"\nfile = "rigs/new guard.glb"\n'
JSON = json.dumps({"character": [{"name": "Zoë Ångström", "file": "rigs/new guard.glb"}]}, ensure_ascii=False)


def load(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_scenario(folder / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("name", "text"), [("a.TOML", TOML), ("a.Json", JSON), ("a.txt", TOML), ("a", JSON)])
def test_any_unicode_encoding_and_extension_reads_the_same(tmp_path, encoding, name, text):
    (guard,) = load(tmp_path, name, text.replace("\n", "\r\n").encode(encoding)).characters
    assert (guard.name, guard.file) == ("Zoë Ångström", tmp_path / "rigs" / "new guard.glb")


@pytest.mark.parametrize("separator", ["\\", "\\\\"])
@pytest.mark.parametrize(("name", "text"), [("a.toml", TOML), ("a.json", JSON)])
def test_backslashes_separate_folders(tmp_path, separator, name, text):
    (guard,) = load(tmp_path, name, text.replace("/", separator)).characters
    assert guard.file == tmp_path / "rigs" / "new guard.glb"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.toml", b"", "is empty"),
        ("a.toml", TOML.encode("cp1252"), "line 2 .* UTF-8"),
        ("a.toml", "seed = “1”", "straight quotes"),
        ("a.toml", "fps =\u00a024", "special character"),
        ("a.toml", "fps = 23,976", "'fps = 23,976'. Write numbers with a decimal point"),
        ("a.json", '{\n"fps": 24,\n}', "Remove the comma"),
        ("a.json", '// mine\n{"fps": 24}', "Remove the comment"),
        ("a.toml", "fps = nan", "fps: must be a finite"),
        ("a.json", '{"fps": Infinity}', "fps: must be a finite"),
        ("a.json", '{"seed": 1, "seed": 2}', "'seed' is given twice"),
        ("a.json", "[]", "must be a table"),
        ("a.json", "[" * 5000, "nested deeper"),
        ("a.json", '{"a":' * 50_000, "nested deeper"),
        ("a.toml", "a" + ".a" * 50_000 + " = 1", "nested deeper"),
        ("a.toml", b" " * (limits.FILE_BYTES + 1), "larger than"),
    ],
    ids=lambda value: str(value[:12]),
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(tmp_path, name, content)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_scenario(tmp_path / "absent.toml")
    with pytest.raises(InputError, match="cannot be read"):
        load_scenario(tmp_path)


def test_backslashes_separate_folders_in_a_list_of_sounds(tmp_path):
    (guard,) = load(
        tmp_path, "a.toml", TOML + r'feedback.heal_sounds = ["a.wav", "sfx\tonic.WAV"]'
    ).characters
    assert guard.feedback.heal_sounds == (tmp_path / "a.wav", tmp_path / "sfx" / "tonic.WAV")
