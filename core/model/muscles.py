"""How strong a character's muscles are over time, and what they aim at during a fall."""

from typing import Any

from .declare import REQUIRED, Choice, Record, Refers, Unit, setting
from .events import OwnerEvent


class MuscleGroup(Choice):
    """Each member has a strength in `Muscles`, under the same name."""

    BODY = "body", "Every muscle"
    TRUNK = "trunk", "The spine"
    NECK = "neck", "The neck"
    LEFT_ARM = "left_arm", "The left shoulder, elbow and wrist"
    RIGHT_ARM = "right_arm", "The right shoulder, elbow and wrist"
    LEFT_LEG = "left_leg", "The left hip, knee and ankle"
    RIGHT_LEG = "right_leg", "The right hip, knee and ankle"


class Aim(Choice):
    PRESET = "preset", "The preset and the behaviors decide what the muscles do"
    ANIMATION = "animation", "The muscles go on playing the character's own animation"
    ACTION = "action", "The muscles play another action, from where the character stands"
    POSE = "pose", "The character falls as usual, and its limbs settle into the last pose of an action"


def _strength(description: str) -> Any:
    return setting(1.0, description, min=0, max=10, soft_max=2, unit=Unit.FACTOR, keyable=True)


class Muscles(Record):
    """What the muscles aim at, and their strengths. The strengths can be keyed, and 0 is limp."""

    aim: Aim = setting(Aim.PRESET, "What the muscles aim at while physics moves the character")
    action: str = setting("", "The action to aim at, or to take the end pose from", refers=Refers.ACTION)
    body: float = _strength("Scales every muscle. Below 0.5 a living character collapses")
    trunk: float = _strength("Scales the spine's muscles. Below 0.5 a living character collapses")
    neck: float = _strength("Scales the neck's muscles. At 0 the head hangs")
    left_arm: float = _strength("Scales the left arm's muscles. At 0 the arm hangs")
    right_arm: float = _strength("Scales the right arm's muscles. At 0 the arm hangs")
    left_leg: float = _strength("Scales the left leg's muscles. Below 0.5 a living character collapses")
    right_leg: float = _strength("Scales the right leg's muscles. Below 0.5 a living character collapses")
    assist: float = setting(
        1.0,
        "Scales the helping force that keeps the body on the path of the animation or action, until "
        "something stops it. At 0 only the muscles move it",
        min=0,
        max=2,
        advanced=True,
    )
    duration: float | None = setting(
        None,
        "How long the muscles keep aiming. When not set, until the motion ends, or 3 s for a pose",
        typical=3.0,
        min=0,
        soft_max=20,
        unit=Unit.SECONDS,
        advanced=True,
    )


class SetStrength(OwnerEvent, type="strength"):
    """Changes the strength of a character's muscles. At 0 it goes limp without dying."""

    muscles: MuscleGroup = setting(MuscleGroup.BODY, "The muscles that change")
    value: float = setting(
        REQUIRED,
        "The new strength. 0 is limp, and 1 is normal",
        label="Strength",
        typical=0.0,
        min=0,
        max=10,
        soft_max=2,
        unit=Unit.FACTOR,
    )
    blend: float = setting(0.0, "How long the change takes", min=0, soft_max=5, unit=Unit.SECONDS)
