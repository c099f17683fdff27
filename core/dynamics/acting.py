"""What decides how one character falls: the record of its release, and what it acts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..math.curves import resampled
from ..math.vectors import Array
from ..model.behavior import Behavior
from ..model.ragdoll import Ragdoll
from .articulation import MotionState
from .impulse import Push


@dataclass(frozen=True, eq=False)
class Acting:
    """A performance that has been compiled for one body and one set. Its times are seconds after the release.

    It is played from its keys while nothing disturbs it. After that only the `carried` bodies follow the
    keys, and muscles move the others. Once it lets go, muscles alone aim at its joint angles.
    """

    ages: Array
    poses: Array  # (ages, bodies, 4, 4) in the world
    strengths: Array  # (ages, joints): 1 is firm
    lets_go: float
    keyed_until: float = 0.0  # when it comes near the set, at the latest
    carried: tuple[int, ...] = ()
    firmness: float = 1.0  # scales what it takes to make it let go early
    is_whole: bool = True  # It acts to the end. Otherwise the preset takes over as it lets go.
    is_propped: bool = False  # It leans on the set, which therefore does not disturb it.
    name: str = ""
    lands: float = 0.0
    is_down_at: float = 0.0  # when the hips or the trunk land, whichever is first
    arrives: float = 0.0  # Until then it finds its way past the set, and brushing that does not disturb it.
    drops: float = 0.0  # when what the hands hold leaves them
    small_joints: Array | None = None  # (ages, 2, n): a clip's, as in `Capture`

    def at(self, *ages: float) -> Array:
        return resampled(self.poses, self.ages, np.array(ages))

    def retimed(self, later: Callable[[Any], Any]) -> "Acting":
        """With each of its times replaced by what a rising function gives for it."""
        names = "lets_go", "keyed_until", "lands", "is_down_at", "drops", "arrives"
        times = later(np.array([getattr(self, name) for name in names])).tolist()
        return replace(self, ages=later(self.ages), **dict(zip(names, times, strict=True)))

    def row(self, age: float) -> int:
        return min(int(np.searchsorted(self.ages, age)), len(self.ages) - 1)

    def strength(self, age: float) -> Array:
        return np.asarray(self.strengths[self.row(age)])


@dataclass(frozen=True, eq=False)
class StrengthKeys:
    """What each joint's muscle is scaled by, at these seconds after the release."""

    ages: Array
    values: Array  # (ages, joints)

    def at(self, age: float) -> Array:
        return np.array([np.interp(age, self.ages, each) for each in self.values.T])


@dataclass(frozen=True, eq=False)
class EndPose:
    """The joint angles that the limbs settle into."""

    angles: Array
    duration: float  # s for which the muscles aim at them


@dataclass(frozen=True, eq=False)
class MusclePose:
    """Joint angles that the muscles come to, hold and leave, at these seconds after the release."""

    angles: Array
    ages: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Release:
    """As it was when the character left its animation."""

    state: MotionState  # the animated pose and its velocities
    push: Push | None
    ragdoll: Ragdoll  # only the settings that shape a fall; the others are at their defaults
    tones: Array  # per body: its hitbox's `tone` and `fade`
    fades: Array
    rest_angles: Array
    seed: str
    behavior: Behavior = field(default_factory=Behavior)  # only brace, writhe and dying time count
    wound: Push | None = None  # where the character was hit, even with no impulse
    survives: bool = False  # it is a knockdown
    drops_at_once: bool = False  # after a hit to the head
    leans: Array | None = None  # the level direction of its mark, for a body that cannot step there
    strengths: StrengthKeys | None = None
    acting: Acting | None = None
    end_pose: EndPose | None = None
    key_poses: tuple[MusclePose, ...] = ()  # those that come after it has let go
