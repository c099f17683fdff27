"""The error for bad input, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Sequence

_LISTED_NAMES = 12


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known name closest to `name`, or else lists the known names."""
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    close = difflib.get_close_matches(name.strip().casefold()[:200], folded, n=1)
    if close:
        return f"Did you mean {folded[close[0]]!r}?"
    if not names:
        return "There are none yet; add one first."
    more = ", ..." if len(names) > _LISTED_NAMES else "."
    return f"Use one of {', '.join(map(repr, names[:_LISTED_NAMES]))}{more}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """The names, or the first of them and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
