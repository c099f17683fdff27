"""Reads hints from bone names. A hint can settle a close decision, but is never enough on its own."""

import re
from functools import lru_cache

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PATTERNS = {
    role: re.compile(rf"\b(?:{pattern})\b")
    for role, pattern in {
        "head": r"head(?! (?:top|end|tip|leaf|nub))|skull",
        "upper_arm": r"up(?:per)? ?arm|(?<!fore )(?<!lower )(?<!low )arm(?! lower)|shldr|humerus",
        "forearm": r"fore ?arm|low(?:er)? ?arm|arm lower|elbow",
        "hand": r"hand(?! (?:thumb|index|middle|ring|pinky))|wrist",
        "thigh": r"thigh|up(?:per)? ?leg|leg upper|femur",
        "shin": r"shin|calf|knee|low(?:er)? ?leg|leg lower",
        "foot": r"foot|ankle",
        "arm": r"(?:up|upper|lower|fore)?arm|shldr|hand|wrist|elbow",
        "leg": r"(?:up|upper|lower)?leg|thigh|shin|calf|foot|knee",
        "tail": r"(?<!pony )(?<!twin )(?<!coat )tail",
        "wing": r"wing",
        "helper": r"twist|roll|share|ik|pole|target|end|nub|\w*捩\w*",
        "dressing": r"hair|skirt|cape|cloak|coat|cloth|dress|scarf|sleeve|ribbon|ponytail|ear|breast|bust"
        r"|weapon|sword|shield|gun|prop",
        "left": r"l|left",
        "right": r"r|right",
    }.items()
}


@lru_cache(maxsize=8192)
def name_words(name: str) -> str:
    """A bone's or a shape key's name as lower-case words, with any text in another script kept."""
    name = name.rpartition(":")[2]
    return " ".join([*_WORDS.findall(name), *re.findall(r"[^\x00-\x7f]+", name)]).lower()


def suggests(name: str, role: str) -> bool:
    return _PATTERNS[role].search(name_words(name)) is not None


def is_numbered_alike(first: str, second: str) -> bool:
    """Whether two names differ only in their numbers, like `upperleg01` and `upperleg02`."""
    return name_words(first) == name_words(second) and len(name_words(first)) > 2
