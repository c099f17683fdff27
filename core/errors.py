"""The error for bad input, and the wording that its messages share."""

import difflib
from collections.abc import Iterable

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
