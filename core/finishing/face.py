"""Slackens the jaw and lowers the eyelids, with the bones or shape keys whose names say that they do that."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..anatomy.hints import name_words
from ..math.transforms import to_rotation_vectors, transposed, turned
from ..math.vectors import Array, cross, distances, norm
from .clearance import Clearance
from .face_net import LID, FaceNet, Warp, apply_warp
from .rig import FinishingRig, PoseRun

JAW_ANGLE = math.radians(7)
LID_ANGLE = math.radians(28)
JAW_VALUE = 0.3  # of a shape key that opens the mouth wide
LID_VALUE = 0.75  # of one that shuts an eye
MOST_FACE_BONES = 60  # A face with more is taken for a net of bones, in which no one bone is the jaw.
EYE_REACH = 0.03  # of the body's size

_JAW_BONES = (r"\b(?:jaw|mandible)|lower ?jaw|顎|あご", r"mouth low|lower mouth|\bchin\b", r"^mouth$")
_LID_BONE = rf"{LID}|eye ?blink"
_LOWER = r"\b(?:low|lower|bottom|bot|b|down|under|inner|outer|in|out)\b"
_SIDE = r"(?: (?:l|r|left|right))"
_JAW_KEYS = (
    r"jaw ?(?:open|drop)$",
    r"mouth ?open$|open ?mouth$",
    r"\b(?:mth a|v aa|viseme aa)$|^(?:aa?|あ)$",
)
_LID_KEYS = (
    rf"(?:blink|eyes? ?closed?){_SIDE}$|\b(?:l|r|left|right) (?:eye )?blink$",
    r"(?:blink|eyes? ?closed?|close ?eyes?)$|まばたき$",
)


@dataclass(frozen=True)
class FaceBones:
    bones: list[int]  # all that grow from the head
    jaw: list[int]
    lids: list[tuple[int, int]]  # each upper lid, with the bone about whose head it turns
    jaw_warp: Warp | None = None  # These two take the place of the bones on a film rig.
    lid_warp: Warp | None = None


def find_face(rig: FinishingRig) -> FaceBones:
    heads = [bone for bone, (stem, _) in rig.parts.items() if stem == "head"]
    bones = [bone for head in heads for bone in rig.below(head)[1:] if bone not in rig.chains]
    if len(bones) > MOST_FACE_BONES:
        net = FaceNet(rig, heads[0], bones)
        jaw, lids = net.jaw(), net.lids()
        named = _named_bones(rig, bones)
        return FaceBones(bones, [] if jaw else named.jaw, [] if lids else named.lids, jaw, lids)
    return _named_bones(rig, bones)


def _named_bones(rig: FinishingRig, bones: list[int]) -> FaceBones:
    words = {bone: rig.words(bone) for bone in bones}
    bones = [bone for bone in bones if not re.search(r"\b(?:tip|end|leaf|nub)\b", words[bone])]
    jaws = [bone for pattern in _JAW_BONES for bone in bones if re.search(pattern, words[bone])]
    jaws = [bone for bone in jaws if not re.search(r"\bup|upper", words[bone])]
    lids = [
        bone for bone in bones if re.search(_LID_BONE, words[bone]) and not re.search(_LOWER, words[bone])
    ]
    lids = [bone for bone in lids if set(rig.above(bone)[1:]).isdisjoint(lids)]
    eyes = [bone for bone in bones if re.search(r"\beye(?:ball)?\b(?! (?:blink|lid|brow|lash))", words[bone])]
    return FaceBones(bones, jaws[:1], [(lid, _pivot(rig, lid, eyes)) for lid in lids])


def _pivot(rig: FinishingRig, lid: int, eyes: list[int]) -> int:
    if not eyes or rig.connected[lid]:
        return lid
    eye = eyes[int(distances(rig.heads[eyes], rig.heads[lid]).argmin())]
    return eye if norm(rig.heads[eye] - rig.heads[lid]) < EYE_REACH * rig.size else lid


def slacken(run: PoseRun, face: FaceBones, jaw: Array, lids: Array, clearance: Clearance) -> None:
    """Turn the bones by these amounts on each frame, from where the animation left them."""
    rig = run.rig
    for warp, angles in ((face.jaw_warp, JAW_ANGLE * jaw), (face.lid_warp, LID_ANGLE * lids)):
        if warp:
            apply_warp(run, warp, angles)
    if face.jaw and jaw.any():
        parents = run.rotations([rig.parents[face.jaw[0]]])
        opened = to_rotation_vectors(transposed(parents) @ run.rotations(face.jaw)) @ rig.left
        # A mouth that was open in a scream closes to the same angle.
        angles = (JAW_ANGLE - opened) * jaw[:, None]
        turns, hinge = turned(parents, rig.left) * angles[..., None], run.heads(face.jaw)
        run.turn(face.jaw, clearance.held_back(face.jaw, turns, hinge), hinge)
    turn_lids(run, face, LID_ANGLE * lids)


def turn_lids(run: PoseRun, face: FaceBones, angles: Array) -> None:
    rig = run.rig
    if face.lids and angles.any():
        bones, pivots = (list(each) for each in zip(*face.lids, strict=True))
        # An animal's eyes look sideways, so each lid closes about an axis of its own.
        axes = np.array([cross(rig.up, rig.tips[lid] - rig.heads[pivot]) for lid, pivot in face.lids])
        axes = np.array([axis / norm(axis) if norm(axis) > 1e-4 * rig.size else rig.left for axis in axes])
        axes = np.where(axes @ rig.left[:, None] > 0.7, rig.left, axes)
        turns = turned(run.rotations([rig.parents[bone] for bone in bones]), axes)
        run.turn(bones, turns * angles[:, None, None], run.heads(pivots))


def face_shape_keys(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Of one mesh's shape keys, those that open the jaw and those that shut the eyes."""
    words = {name: name_words(name) for name in names}

    def best(patterns: tuple[str, ...]) -> list[str]:
        matches = ([name for name in words if re.search(pattern, words[name])] for pattern in patterns)
        return next(filter(None, matches), [])

    return best(_JAW_KEYS)[:1], best(_LID_KEYS)[:2]
