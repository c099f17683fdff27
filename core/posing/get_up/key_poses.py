"""The key poses and the timing of each way of getting up.

All are written with the left side leading: the left foot is planted in front, while the right hand and knee
carry the weight. They give only directions, so that they suit any proportions. The fit makes them touch the
ground.
"""

from dataclasses import dataclass, replace
from enum import Enum

Triple = tuple[float, float, float]
LEAD, REAR = 1, -1


@dataclass(frozen=True)
class LimbPose:
    """Directions are outwards from the body's middle, forwards and up."""

    upper: Triple
    lower: Triple
    # In degrees from flat on the ground and pointing forwards: tipped down, and turned outwards.
    # At None the hand or foot is relaxed.
    end: tuple[float, float] | None = None


@dataclass(frozen=True)
class KeyPose:
    """The trunk is in degrees from standing: bent forwards, leaning to the left, twisted to the left."""

    pelvis: Triple
    chest: Triple
    head: Triple
    legs: tuple[LimbPose, LimbPose]  # the leading one first
    arms: tuple[LimbPose, LimbPose]

    def mirrored(self) -> "KeyPose":
        pelvis, chest, head = (
            (bend, -lean, -twist) for bend, lean, twist in (self.pelvis, self.chest, self.head)
        )
        return KeyPose(pelvis, chest, head, self.legs[::-1], self.arms[::-1])


class Part(Enum):
    SEAT = "seat"
    HAND = "hand"
    KNEE = "knee"
    TOES = "toes"
    FOOT = "foot"
    HAND_ON_KNEE = "hand on knee"


@dataclass(frozen=True)
class Plant:
    """A part stays where it is from `start` to `end`. It is carried there through the air from `lifted`."""

    part: Part
    side: int
    start: float
    end: float
    lifted: float | None = None


@dataclass(frozen=True)
class Routine:
    """The way to the first step. Times are shares of a get-up that ends with a single step."""

    keys: tuple[tuple[float, KeyPose], ...]
    plants: tuple[Plant, ...]
    entries: tuple[int, ...]  # the keys that a fallen body may start from


_L = LimbPose
_FLAT = (0, 8)
_KNEELING = _L((0.06, -0.1, -1), (-0.05, -0.93, 0.33), (85, 0))

SUPINE = KeyPose(
    (-90, 0, -8), (-90, 0, -8), (-85, 0, 0),
    legs=(_L((0.1, 1, 0.15), (0.1, 1, -0.15)), _L((0.15, 1, 0.05), (0.1, 1, -0.05))),
    arms=(_L((0.5, 0.85, -0.1), (0.3, 0.9, 0.1)),) * 2,
)  # fmt: skip
ON_ELBOW = KeyPose(
    (-72, 0, -18), (-45, -8, -28), (-12, 0, -15),
    legs=(_L((0.05, 0.65, 0.75), (0, 0.65, -0.75), _FLAT), _L((0.4, 0.9, 0.2), (-0.2, 0.95, -0.15))),
    arms=(_L((0.15, 0.7, -0.6), (-0.35, 0.85, 0.3)), _L((0.5, -0.45, -0.75), (0.3, 0.75, -0.5), (0, 55))),
)  # fmt: skip
SITTING = KeyPose(
    (-25, -12, -15), (15, -22, -18), (18, -5, -8),
    legs=(_L((0.15, 0.6, 0.8), (0, 0.42, -0.9), _FLAT), _L((0.62, 0.78, 0.1), (-0.9, -0.35, -0.1))),
    arms=(_L((0.15, 0.8, -0.55), (-0.25, 0.95, 0.05)), _L((0.45, -0.35, -0.8), (0.3, 0, -0.95), (0, 55))),
)  # fmt: skip
TRIPOD = KeyPose(
    (22, -28, -12), (48, -40, -12), (32, -12, 0),
    legs=(_L((0.25, 0.95, 0.1), (0, 0, -1), _FLAT), _L((0.25, 0.3, -0.92), (-0.35, -0.9, 0.2))),
    arms=(_L((0.4, 0.3, -0.85), (-0.1, 0.85, -0.5)), _L((0.2, -0.25, -0.95), (0.15, 0, -1), (0, 55))),
)  # fmt: skip
PRONE = KeyPose(
    (90, 0, 5), (90, 0, 5), (85, 0, 0),
    legs=(_L((0.15, -1, -0.1), (0.1, -1, 0.1)), _L((0.1, -1, -0.1), (0.1, -1, 0.1))),
    arms=(_L((0.6, -0.8, 0.1), (0.5, -0.8, -0.2)),) * 2,
)  # fmt: skip
HANDS_UNDER = KeyPose(
    (86, 0, 0), (74, 0, 4), (55, 0, 5),
    legs=(_L((0.15, -1, -0.15), (0.05, -1, 0.1)), _L((0.12, -1, -0.15), (0, -1, 0.15))),
    arms=(_L((0.6, -0.75, 0.1), (-0.1, 0.4, -0.9), (0, 15)),) * 2,
)  # fmt: skip
PRESSING = KeyPose(
    (74, 0, -6), (70, 0, 4), (62, 0, 0),
    legs=(_L((0.12, -0.7, -0.7), (0, -1, 0.15)), _L((0.25, -0.4, -0.85), (-0.05, -1, 0.2))),
    arms=(_L((0.3, -0.35, -0.9), (0, 0.25, -1), (0, 15)),) * 2,
)  # fmt: skip
ALL_FOURS = KeyPose(
    (74, 0, 5), (82, 0, 3), (60, 0, 0),
    legs=(_L((0.15, -0.2, -1), (0, -1, 0.25)), _L((0.06, 0.15, -1), (-0.05, -0.95, 0.3), (95, 0))),
    arms=(_L((0.18, -0.05, -1), (0.03, 0.25, -1), (0, 15)),) * 2,
)  # fmt: skip
KNEE_THROUGH = KeyPose(
    (62, -5, 14), (76, -3, 10), (50, 0, 0),
    legs=(_L((0.35, 0.8, -0.45), (-0.05, -0.9, -0.4), (60, 10)), _KNEELING),
    arms=(_L((0.45, -0.2, -0.85), (0.1, 0.5, -0.85)), _L((0.12, 0, -1), (0.03, 0.25, -1), (0, 15))),
)  # fmt: skip
LUNGE = replace(
    KNEE_THROUGH,
    pelvis=(45, -4, 4),
    chest=(64, -5, 8),
    head=(35, 0, 0),
    legs=(_L((0.2, 1, 0.02), (0, -0.2, -1), _FLAT), _KNEELING),
    arms=(_L((0.55, -0.55, -0.6), (-0.15, 0.75, -0.6)), _L((0.12, 0, -1), (0.03, 0.25, -1), (20, 15))),
)
ON_SIDE = KeyPose(
    (90, 0, 85), (90, 0, 85), (90, 0, 75),
    legs=(_L((0.4, -0.9, -0.2), (-0.1, -1, -0.1)), _L((-0.35, -0.9, 0), (0.1, -1, 0))),
    arms=(_L((0.5, -0.7, -0.4), (0.8, -0.2, -0.5)), _L((-0.9, -0.3, -0.1), (-0.8, 0.5, 0))),
)  # fmt: skip
PROPPED = KeyPose(
    (78, 5, 65), (62, 10, 50), (45, 5, 30),
    legs=(_L((0.7, -0.65, -0.3), (-0.3, -0.95, -0.05)), _L((-0.85, -0.5, -0.05), (0.4, -0.9, 0))),
    arms=(_L((0.7, -0.35, -0.6), (0.2, 0.4, -0.9), (0, 0)), _L((0.15, 0.1, -1), (-0.55, 0.8, -0.2))),
)  # fmt: skip
ON_HIP = KeyPose(
    (68, 8, 38), (64, 10, 22), (52, 0, 10),
    legs=(_L((0.6, -0.35, -0.7), (-0.1, -1, 0.1)), _L((-0.65, -0.1, -0.75), (0.2, -1, 0.1))),
    arms=(_L((0.35, -0.2, -0.9), (0.1, 0.3, -0.95), (0, 0)), _L((0.2, -0.15, -1), (0, 0.35, -1), (0, 15))),
)  # fmt: skip
ON_ONE_KNEE = KeyPose(
    (26, -4, -4), (44, -4, -2), (18, 0, 0),
    legs=(_L((0.14, 1, -0.05), (0, -0.3, -0.95), _FLAT), _KNEELING),
    arms=(_L((0.5, -0.4, -0.75), (-0.3, 0.75, -0.6)), _L((0.25, 0, -1), (0.1, 0.5, -0.85))),
)  # fmt: skip
PUSHING_OFF = KeyPose(
    (32, 0, -4), (44, 2, 4), (16, 0, 0),
    legs=(_L((0.1, 0.78, -0.62), (0, -0.42, -0.9), _FLAT), _L((0.05, 0.02, -1), (0, -0.85, -0.5), (55, 0))),
    arms=(_L((0.4, -0.45, -0.8), (-0.2, 0.45, -0.85)), _L((0.25, 0.1, -1), (0.05, 0.7, -0.7))),
)  # fmt: skip
STANDING = KeyPose(
    (0, 0, 0), (3, 0, 0), (0, 0, 0),
    legs=(_L((0.05, 0.1, -1), (0.03, -0.1, -1), _FLAT),) * 2,
    arms=(_L((0.2, -0.05, -1), (0.1, 0.25, -1)),) * 2,
)  # fmt: skip
STEPPING = KeyPose(
    (12, 0, 0), (18, 2, 2), (10, 0, 0),
    legs=(_L((0.05, 0.3, -0.95), (0, -0.22, -1), _FLAT), _L((0.1, 0.38, -0.92), (0, -0.45, -0.9), (15, 8))),
    arms=(_L((0.25, -0.1, -1), (0.05, 0.45, -0.9)), _L((0.22, -0.15, -1), (0.08, 0.35, -0.95))),
)  # fmt: skip

KNEELS, PUSHES, STEPS_OFF = 0.65, 0.775, 0.79  # when every routine has him on one knee, and what follows
STEP, SETTLING = 0.14, 0.07  # how long a step takes, and how long he stands after the last one

_PUSH = (PUSHES, PUSHING_OFF)
_FROM_FOURS_KEYS = (
    (0.41, ALL_FOURS),
    (0.5, KNEE_THROUGH),
    (0.58, LUNGE),
    (KNEELS + 0.02, ON_ONE_KNEE),
    _PUSH,
)
_FROM_FOURS_PLANTS = (
    Plant(Part.TOES, REAR, 0.46, STEPS_OFF),
    Plant(Part.FOOT, LEAD, 0.58, STEPS_OFF, lifted=0.41),
    Plant(Part.HAND_ON_KNEE, LEAD, 0.65, 0.78),
)
ROUTINES = (
    Routine(
        ((0, SUPINE), (0.16, ON_ELBOW), (0.3, SITTING), (0.48, TRIPOD), (KNEELS + 0.02, ON_ONE_KNEE), _PUSH),
        (
            Plant(Part.SEAT, REAR, 0, 0.29),
            Plant(Part.HAND, REAR, 0.17, 0.57, lifted=0.02),
            Plant(Part.FOOT, LEAD, 0.22, 0.49, lifted=0.03),
            Plant(Part.FOOT, LEAD, 0.61, STEPS_OFF, lifted=0.49),
            Plant(Part.KNEE, REAR, 0.49, KNEELS + 0.02, lifted=0.31),
            Plant(Part.TOES, REAR, 0.59, STEPS_OFF),
            Plant(Part.HAND_ON_KNEE, LEAD, 0.62, 0.78),
        ),
        entries=(0, 2, 4),
    ),
    Routine(
        ((0, PRONE), (0.15, HANDS_UNDER), (0.29, PRESSING), *_FROM_FOURS_KEYS),
        (
            Plant(Part.SEAT, REAR, 0, 0.13),
            Plant(Part.HAND, REAR, 0.13, 0.56, lifted=0),
            Plant(Part.HAND, LEAD, 0.16, 0.46, lifted=0.02),
            Plant(Part.KNEE, LEAD, 0.04, 0.41),
            Plant(Part.KNEE, REAR, 0, 0.23),
            Plant(Part.KNEE, REAR, 0.38, KNEELS + 0.02, lifted=0.23),
            *_FROM_FOURS_PLANTS,
        ),
        entries=(0, 3),
    ),
    Routine(
        ((0, ON_SIDE), (0.17, PROPPED), (0.3, ON_HIP), *_FROM_FOURS_KEYS),
        (
            Plant(Part.SEAT, REAR, 0, 0.2),
            Plant(Part.HAND, LEAD, 0.13, 0.46, lifted=0),
            Plant(Part.HAND, REAR, 0.25, 0.56, lifted=0.1),
            Plant(Part.KNEE, REAR, 0.19, KNEELS + 0.02),
            Plant(Part.KNEE, LEAD, 0.3, 0.41),
            *_FROM_FOURS_PLANTS,
        ),
        entries=(0,),
    ),
)
ALREADY_UP = Routine(
    ((STEPS_OFF - 0.04, STANDING),),
    (Plant(Part.FOOT, LEAD, 0, STEPS_OFF), Plant(Part.FOOT, REAR, 0, STEPS_OFF)),
    entries=(0,),
)
