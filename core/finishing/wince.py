"""Screws up a face in pain, with the bones or shape keys whose names say what they move."""

import math
import re
from collections.abc import Iterable

import numpy as np

from ..anatomy.hints import name_words
from ..math.transforms import smoothstep, translation, turned
from ..math.vectors import Array
from .face import MOST_FACE_BONES, FaceBones, face_shape_keys, turn_lids
from .face_net import LID, apply_warp
from .rig import PoseRun

ONSET, HOLD, LASTS = 0.08, 0.3, 0.75  # s after a hit
JAW_ANGLE, LID_ANGLE = math.radians(3.5), math.radians(30)
JAW_VALUE, LID_VALUE = 0.12, 0.8

# How each bone moves outwards and upwards, in thousandths of the body's size. The first match counts.
_SHIFTS = {
    r"\bout.*brow|brow.*\bout": (-0.5, -1.2),
    r"brow": (-2.0, -3.2),
    rf"(?:{LID}|blink).*\b(?:low|lower|bottom)\b|\b(?:low|lower|bottom)\b.*{LID}": (0.0, 1.5),
    r"cheek": (0.3, 2.8),
    r"(?:mouth|lip) ?corner|corner ?(?:mouth|lip)": (3.0, -1.2),
    r"upper ?lip|lip ?(?:up|upper|top)\b|caninus": (0.0, 1.8),
}
# Within each group the first pattern that matches is used: ARKit's names, and then VRM's.
_KEYS = (
    {r"brow ?(?:down|lower)": 0.9, r"brw angry$": 0.8},
    {r"brow inner up$": 0.4, r"brw sorrow$": 0.4},
    {r"mouth ?stretch": 0.7, r"mth i$|^(?:ih|い)$": 0.8},
    {r"eye ?squint": 0.7},
    {r"cheek ?squint": 0.8},
    {r"nose ?sneer": 0.7},
    {r"mouth upper up": 0.5},
    {r"mouth ?frown": 0.4},
)
_WHOLE_FACE = {r"\b(?:wince|pain)$": 1.0, r"\b(?:sorrow|sad)$": 0.8, r"\bangry$": 0.7}


def wince_after(ages: Array) -> Array:
    """How far the face is screwed up, at these seconds after a hit."""
    return smoothstep(ages / ONSET) * smoothstep((LASTS - ages) / (LASTS - HOLD))


def wince_shape_keys(names: Iterable[str]) -> dict[str, float]:
    """Of one mesh's shape keys, those of a wince, each with its value at the height of it."""
    words = {name: name_words(name) for name in names}

    def best(group: dict[str, float]) -> dict[str, float]:
        matches = ({name: group[each] for name in words if re.search(each, words[name])} for each in group)
        return next(filter(None, matches), {})

    jaw, lids = face_shape_keys(words)
    parts = {name: value for group in _KEYS for name, value in best(group).items()}
    return (parts or best(_WHOLE_FACE)) | dict.fromkeys(jaw, JAW_VALUE) | dict.fromkeys(lids, LID_VALUE)


def wince(run: PoseRun, face: FaceBones, pain: Array) -> None:
    """Move the face's bones by this amount on each frame."""
    rig = run.rig
    for warp, angle in ((face.jaw_warp, JAW_ANGLE), (face.lid_warp, LID_ANGLE)):
        if warp:
            apply_warp(run, warp, angle * pain)
    if face.jaw:
        run.turn(face.jaw, turned(run.rotations(face.jaw), rig.left) * JAW_ANGLE * pain[:, None, None])
    turn_lids(run, face, LID_ANGLE * pain)
    shifts: dict[int, Array] = {}
    for bone in face.bones if len(face.bones) <= MOST_FACE_BONES else ():  # A net of bones would tear.
        shift = next((_SHIFTS[each] for each in _SHIFTS if re.search(each, rig.words(bone))), None)
        if shift and not rig.connected[bone] and shifts.keys().isdisjoint(rig.above(bone)):
            aside = (rig.heads[bone] - rig.heads[face.bones].mean(0)) @ rig.left / rig.size
            side = np.sign(aside) * (abs(aside) > 0.004)
            shifts[bone] = (shift[0] * side * rig.left + shift[1] * rig.up) * rig.size / 1000
    if bones := list(shifts):
        into_world = run.matrices[:, bones, :3, :3] @ rig.unrest[bones, :3, :3]
        run.move(bones, translation(turned(into_world, np.array([*shifts.values()])) * pain[:, None, None]))
