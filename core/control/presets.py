"""The numbers behind each preset."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..anatomy import JointKind
from ..model.ragdoll import Preset


@dataclass(frozen=True)
class Tone:
    strength: float  # 1 holds a limb out level, or a leg half bent
    lasts: float = 1.0  # share of the fade time
    bend: float = 0.0  # degrees of flexion that it adds to the pose at death


@dataclass(frozen=True)
class Style:
    fade: float  # s
    tones: Mapping[JointKind, Tone]
    other: Tone
    bend_time: float = 0.5  # s
    uneven: float = 0.0  # how much sooner one leg gives way than the other
    lean: float = 0.0  # m/s at the head, so that a body in perfect balance does not stay standing
    leans_with_hit: bool = False  # otherwise a hit with an impulse replaces the lean
    steady: float = 0.0  # share of the fade time for which the trunk keeps its balance
    throw: tuple[float, float] = (0.0, 0.0)  # m/s along the hit, and upwards
    helps: bool = True  # whether the body may be tipped over and straightened out


STYLES = {
    Preset.NATURAL: Style(
        fade=1.0,
        tones={
            JointKind.SPINE: Tone(0.8, 1.1, 12),
            JointKind.NECK: Tone(1.2, 1.1, 12),
            JointKind.HIP: Tone(0.9, 0.9, 45),
            JointKind.KNEE: Tone(0.8, 0.8, 50),
            JointKind.ANKLE: Tone(0.4, 0.6, 10),
            JointKind.ELBOW: Tone(0.8, 0.8, 20),
        },
        other=Tone(0.5, 0.8),
        uneven=0.4,
        lean=0.3,
    ),
    Preset.LIMP: Style(
        fade=0.2, tones={JointKind.KNEE: Tone(0.3, 1.0, 40)}, other=Tone(0.0), bend_time=0.1, helps=False
    ),
    Preset.BUCKLE: Style(
        fade=1.5,
        tones={
            JointKind.SPINE: Tone(1.2, 1.0, 4),
            JointKind.NECK: Tone(1.5, 1.0, 20),
            JointKind.HIP: Tone(3.5, 0.8, 0),
            JointKind.KNEE: Tone(3.5, 0.7, 105),
            JointKind.ANKLE: Tone(0.2, 0.4, -20),
        },
        other=Tone(0.25, 0.6),
        bend_time=0.2,
        steady=0.6,
    ),
    Preset.STIFF: Style(
        fade=2.2, tones={JointKind.ANKLE: Tone(0.15)}, other=Tone(5.0), lean=1.2, leans_with_hit=True
    ),
    Preset.BLOWN_BACK: Style(
        fade=0.9,
        tones={
            JointKind.SPINE: Tone(0.8, 1.0, 12),
            JointKind.NECK: Tone(1.5, 1.2, 15),
            JointKind.SHOULDER: Tone(2.0, 1.0, 70),
            JointKind.HIP: Tone(0.8, 1.0, 45),
            JointKind.KNEE: Tone(0.3, 1.0, 20),
        },
        other=Tone(0.6),
        bend_time=0.25,
        uneven=0.3,
        lean=1.5,
        leans_with_hit=True,
        throw=(2.6, 1.6),
    ),
    Preset.SLUMP: Style(
        fade=2.6,
        tones={
            JointKind.SPINE: Tone(1.2, 1.0, 14),
            JointKind.NECK: Tone(1.2, 0.6, 35),
            JointKind.HIP: Tone(2.0, 1.0, 0),
            JointKind.KNEE: Tone(2.0, 1.0, 0),
            JointKind.ANKLE: Tone(0.1, 0.5),
        },
        other=Tone(0.6, 0.4),
        bend_time=1.6,
        helps=False,
    ),
}
