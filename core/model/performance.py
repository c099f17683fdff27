"""Which death a character acts, and the events that direct the acting."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar

from ..names import matching_name
from .declare import REQUIRED, Choice, Record, Refers, Unit, setting
from .marks import FallDirection

AUTO = "auto"
_AS_FOUND = AUTO, "As it is found in the motion"


class ClipUse(Choice):
    AUTO = _AS_FOUND
    DEATH = "death", "It is chosen for the deaths that it suits"
    GROUND = "ground", "It goes on from a fall, like a crawl, where it is named"
    GET_UP = "get_up", "It is chosen for a body that lies as it begins"
    REACTION = "reaction", "It is chosen for a survivor's stagger"
    OTHER = "other", "It plays only where it is named"


class ClipStance(Choice):
    AUTO = _AS_FOUND
    STANDING = "standing"
    WALKING = "walking"
    RUNNING = "running"
    CROUCHING = "crouching"


class ClipSide(Choice):
    AUTO = _AS_FOUND
    FRONT = "front"
    BACK = "back"
    LEFT = "left"
    RIGHT = "right"


class ClipWound(Choice):
    AUTO = _AS_FOUND
    ANY = "any", "It suits every wound"
    HEAD = "head"
    CHEST = "chest"
    BELLY = "belly"
    ARM = "arm", "The left arm. Its mirror serves for the right"
    LEG = "leg", "The left leg. Its mirror serves for the right"


class ClipFace(Choice):
    AUTO = _AS_FOUND
    UP = "up", "It lies on its back"
    DOWN = "down", "It lies on its front"
    SIDE = "side", "It lies on its side"


def _moment(description: str, label: str = "") -> Any:
    words = f"{description}, from the clip's start. When not set, it is found in the motion"
    return setting(None, words, label=label, typical=1.0, min=0, soft_max=10, unit=Unit.SECONDS)


class OwnClip(Record):
    """One of the artist's own clips, and corrections of what is found in it."""

    name: str = setting(REQUIRED, "The name by which a death or an event chooses it")
    use: ClipUse = setting(ClipUse.AUTO, "What it is chosen for")
    stance: ClipStance = setting(ClipStance.AUTO, "How the body is as it begins")
    shot_from: ClipSide = setting(ClipSide.AUTO, "The side that the hit comes from")
    wound: ClipWound = setting(ClipWound.AUTO, "The wound that it suits")
    face: ClipFace = setting(
        ClipFace.AUTO, "How it lies as it ends, or as a get-up begins. A clip that lies otherwise rolls over"
    )
    falls: float | None = _moment("When the legs give way. Steps to a mark go before this", "Falls At")
    lands: float | None = _moment("When the trunk lands", "Lands At")
    lets_go: float | None = _moment("When physics takes over on open, level ground", "Lets Go At")
    plants: bool = setting(
        True, "Keep hands and feet in place while they are still on the ground", label="Plant Contacts"
    )
    file: str = setting("", "The file that it was read from, which is not needed again", encoded=True)
    take: str = setting("", "Its action or take in that file", encoded=True)
    motion: str = setting(
        "",
        "The motion, as it was read. Without it, this corrects the library's clip of this name",
        encoded=True,
    )


def find_clip(clips: Sequence[OwnClip], name: str) -> OwnClip | None:
    """By its own name, else by its take's, else by its file's."""
    by_name = {PureWindowsPath(clip.file).stem: clip for clip in reversed(clips)}
    by_name |= {part: clip for clip in reversed(clips) for part in (clip.take, *clip.take.split("|")[1:2])}
    by_name |= {clip.name: clip for clip in clips}
    return by_name.get(matching_name(name, by_name)) if name not in ("", AUTO) else None


class PerformanceSettings(Record):
    """Acts a death from the library, in place of a passive fall."""

    shorthand: ClassVar[str] = "name"

    enabled: bool = setting(True, "Act each death as a performance", label="Perform", switch=True)
    name: str = setting(
        AUTO,
        "The performance. With auto, it is chosen by the wound, the pose, the room around and the seed",
        label="Death",
        refers=Refers.PERFORMANCE,
    )
    library: tuple[Path, ...] = setting(
        (), "Your own clips: FBX, glTF, BVH or blend files, or folders of them", stored=False
    )
    built_in: bool = setting(
        True, "Choose among the built-in deaths too, and not among your clips alone", label="Built-in Deaths"
    )
    clips: tuple[OwnClip, ...] = setting((), "The clips that have been read, and corrections", key="clip")
    notes: str = setting("", "What was left out when clips were last added, and why", encoded=True)


class Perform(FallDirection, type="perform"):
    """Goes on with another performance from here. Before a fall, it chooses the one that begins it."""

    name: str = setting(
        REQUIRED, "The performance", label="Performance", typical="crawl", refers=Refers.PERFORMANCE
    )


class ReachFor(FallDirection, type="reach"):
    """Puts a hand, a foot or the head of a dying character on an object, by its own effort."""

    hitbox: str = setting(
        REQUIRED, "The body part or bone that reaches", typical="hand.R", refers=Refers.HITBOX
    )
    object: str = setting(REQUIRED, "The object that it is on from this frame", refers=Refers.OBJECT)
    duration: float = setting(0.6, "How long it stays there", min=0, max=30, soft_max=5, unit=Unit.SECONDS)


class PassThroughPose(FallDirection, type="pose"):
    """A falling character passes through a pose on this frame. It ends in a last one after its landing."""

    action: str = setting(REQUIRED, "The action that has the pose", refers=Refers.ACTION)
    action_frame: int | None = setting(
        None, "The pose's frame in that action. When not set, it is the first", typical=1
    )
