"""Reads scenario files, and says how to mend one that is broken."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..damaged_files import LFS_POINTER, is_cut_off_json, is_lfs_pointer
from ..errors import InputError
from ..model import Scenario
from ..names import matching_path
from . import limits
from .read import parse_scenario

# This finds long runs of brackets and long dotted keys, on which tomllib takes quadratic time.
_DEEP = re.compile(
    rf"""(?:[\[{{]\s*+){{{limits.NESTING + 1}}}"""
    rf"""|(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{{0,80}}+"|'[^'\n]{{0,80}}+')[ \t]*+){{{limits.NESTING}}}"""
)
_WITH_BACKSLASH = r'[^"\n\\]*\\[^"\n]*'
_FILE_KEY = r'\bfile"?[ \t]*[=:][ \t]*"'
_SOUND_AHEAD = r'"(?=[^"\n]*\.(?i:wav|ogg|mp3|flac|aiff?|m4a|opus)")'
_FILE_VALUE = re.compile(f'({_FILE_KEY}|{_SOUND_AHEAD})({_WITH_BACKSLASH})(")')
_SLIPS = (
    (r"[“”‘’]", "Use straight quotes."),
    (r"[\u00a0\u2000-\u200f\u202f\u3000]", "Type its spaces again: one is a special character."),
    (r"```", "Remove the lines of backticks around the scenario."),
    (r"(?m)^\s*(//|/\*)", "Remove the comment. JSON has none, and in TOML they begin with #."),
    (r"(?m)[=:] *-?\d+,\d", "Write numbers with a decimal point and no commas."),
    (r",\s*[}\]]", "Remove the comma after the last entry."),
)


def load_scenario(path: str | os.PathLike[str]) -> Scenario:
    """Read and check a TOML or JSON scenario. Raises `InputError`, naming the file."""
    file = matching_path(Path(path))
    try:
        return parse_scenario(_parse(_decode(_read(file)), file.suffix.lower()), file.absolute().parent)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}). Give the path of a .toml or .json file.") from None
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.FILE_BYTES:,} bytes. Split the scenario.")
    if is_lfs_pointer(content):
        raise InputError(LFS_POINTER)
    return content


def _decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not UTF-8 text, or is cut off. Save the scenario as UTF-8."
        ) from None


def _parse(text: str, suffix: str) -> Any:
    if not text.strip():
        raise InputError("is empty. A scenario is TOML or JSON with at least one character or prop.")
    if _DEEP.search(text):
        raise _too_deep()
    is_json = suffix == ".json" or (suffix != ".toml" and text.lstrip().startswith("{"))
    text = _FILE_VALUE.sub(_forward_slashes, text)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except InputError:
        raise
    except ValueError as error:
        problem = f"is not valid {'JSON' if is_json else 'TOML'}: {error}."
        if is_cut_off_json(text, error) or _ends_in_mid_line(text, error):
            raise InputError(f"{problem} It seems to be cut off. Copy it again, or finish its end.") from None
        raise InputError(f"{problem} {_advice(text, error)}") from None


def _ends_in_mid_line(text: str, error: ValueError) -> bool:
    """Tell whether TOML parsing failed at the end of the text, or on a word that the end cuts short."""
    last_line = f"(at line {text.count(chr(10)) + 1},"
    is_partial_word = re.search(r"(= *(t|tr|tru|f|fa|fal|fals|-)|\d\.)\Z", text) is not None
    return "at end of document" in str(error) or (last_line in str(error) and is_partial_word)


def _advice(text: str, error: ValueError) -> str:
    """Suggest a fix. The parsers seldom name a cause, and some causes are invisible in an editor."""
    place = re.search(r"line (\d+)", str(error))
    lines = text.split("\n")
    number = min(int(place[1]), len(lines)) if place else len(lines)
    near = "\n".join(lines[max(number - 2, 0) : number + 1])
    fix = next((fix for sign, fix in _SLIPS if re.search(sign, near)), "Fix it.")
    return f"The line is {lines[number - 1].strip()[:80]!r}. {fix}"


def _forward_slashes(match: re.Match[str]) -> str:
    r"""In "rigs\new.glb" the backslash is a Windows separator, though both formats read a line break."""
    return match[1] + re.sub(r"\\\\|\\/|\\(?!u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})", "/", match[2]) + match[3]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"the key {key!r} is given twice in one table. Keep one of them.")
        table[key] = value
    return table


def _too_deep() -> InputError:
    return InputError(f"is nested deeper than the limit of {limits.NESTING} levels. Check its brackets.")
