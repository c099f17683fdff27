"""The names of body parts, and which part stands in for one that a rig lacks."""

import re
from collections.abc import Iterable
from enum import StrEnum


class BodyKind(StrEnum):
    """What a skeleton is to be read as."""

    AUTOMATIC = "automatic"
    HUMANOID = "humanoid"
    ANIMAL = "animal"


TRUNK_PARTS = ("pelvis", "spine", "chest", "head")
ARM_PARTS = ("upper_arm", "forearm", "hand")
LEG_PARTS = ("thigh", "shin", "foot")
FRONT_LEG_PARTS = ("front_thigh", "front_shin", "front_foot")
SIDES = ("L", "R")

HUMANOID_PARTS: tuple[str, ...] = TRUNK_PARTS + tuple(
    f"{part}.{side}" for limb in (ARM_PARTS, LEG_PARTS) for side in SIDES for part in limb
)

# The parts that can stand in for each missing part, best first. Arms and front legs stand in for each other.
_COVERS: dict[str, tuple[str, ...]] = {
    "pelvis": ("spine", "chest"),
    "spine": ("pelvis", "chest"),
    "chest": ("spine", "pelvis"),
    "neck": ("head", "chest", "spine", "pelvis"),
    "head": ("neck", "chest", "spine", "pelvis"),
    "tail": ("pelvis", "spine", "chest"),
    "upper_arm": ("front_thigh", "wing", "forearm", "front_shin", "chest", "spine", "pelvis"),
    "forearm": ("front_shin", "upper_arm", "front_thigh", "wing", "chest", "spine", "pelvis"),
    "hand": ("front_foot", "forearm", "front_shin", "upper_arm", "front_thigh", "chest", "spine", "pelvis"),
    "front_thigh": ("upper_arm", "chest", "spine", "pelvis"),
    "front_shin": ("forearm", "front_thigh", "upper_arm", "chest", "spine", "pelvis"),
    "front_foot": ("hand", "front_shin", "forearm", "front_thigh", "upper_arm", "chest", "spine", "pelvis"),
    "thigh": ("shin", "pelvis", "spine", "chest"),
    "shin": ("thigh", "pelvis", "spine", "chest"),
    "foot": ("shin", "thigh", "pelvis", "spine", "chest"),
}
_PART = re.compile(r"(?P<stem>.*?)(?P<number>_\d+)?(?:\.(?P<side>[LR]))?", re.DOTALL)


def split_part(name: str) -> tuple[str, str]:
    """A part's stem and side: `tail_2` gives `("tail", "")`, and `shin.L` gives `("shin", "L")`."""
    match = _PART.fullmatch(name)
    assert match is not None
    return match["stem"], match["side"] or ""


def mirror_part(name: str) -> str:
    """The same part on the other side; a part on the midline is its own mirror."""
    side = split_part(name)[1]
    return name[:-1] + ("R" if side == "L" else "L") if side else name


def resolve_part(name: str, available: Iterable[str]) -> str | None:
    """Return the part if it is available, or else the one that stands in for it.

    Return None if `name` is not a body part.
    """
    present = [part for part in available if part]
    if name in present:
        return name
    stem, side = split_part(name)
    is_limb = stem in ARM_PARTS + LEG_PARTS + FRONT_LEG_PARTS
    if stem not in _COVERS or is_limb != bool(side):
        return None
    for cover in (stem, *_COVERS[stem]):
        for candidate in (f"{cover}.{side}", cover):
            if candidate in present:
                return candidate
    return present[0] if present else None
