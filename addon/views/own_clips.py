"""What has been understood of a character's own clips, in words."""

from typing import Any

from ...core.model.performance import ClipFace, OwnClip
from ...core.performance.clip_analysis import face_of
from ...core.performance.record import Performance, Posture, Timing, spans
from ...core.saved.own_clips import performance_of
from ..data.convert import read_fields

USES = {"death": "Death", "ground": "On the ground", "get up": "Get-up", "reaction": "Reaction"}
FACES = {ClipFace.UP: "face up", ClipFace.DOWN: "face down", ClipFace.SIDE: "on its side"}


def understood(stored: Any) -> Performance | None:
    return performance_of(OwnClip(**read_fields(stored)))


def use_in_words(clip: Performance | None) -> str:
    return USES.get(clip.traits.purpose, "By name") if clip else "Damaged"


def moments(clip: Performance) -> dict[str, float]:
    """The times that are in use, by the name of the setting that corrects each."""
    falls = next((each.end for each in clip.phases if each.timing is Timing.HOLD), 0.0)
    return {"falls": falls, "lands": clip.lands, "lets_go": clip.lets_go}


def description(clip: Performance) -> str:
    traits, seconds = clip.traits, next((p.end for p in clip.phases[::-1] if p.name != "still"), 0.0)
    feet, hands = (sum(len(spans(clip.planted[:, limb])) for limb in pair) for pair in ((2, 3), (0, 1)))
    words = [f"{use_in_words(clip)}, {seconds:.1f} s."]
    if traits.stance is not Posture.LYING:
        wound = f" in the {traits.wounds[0]}" if traits.wounds else ""
        words.append(f"Begins {traits.stance}, hit{wound} from the {traits.shot_from[0]}.")
    if traits.purpose in ("death", "ground", "get up"):
        verb, row = ("Begins", 0) if traits.purpose == "get up" else ("Ends", -1)
        lies = FACES[face_of(clip, row)]
        words.append(f"{verb} {'upright' if clip.turns[row, 0, 2, 2] > 0.7 else lies}.")
    return " ".join([*words, f"Contacts: {feet} of the feet, {hands} of the hands."])
