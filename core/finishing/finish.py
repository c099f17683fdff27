"""Finishes one fall: the frames from its release until the character has eased back into its animation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.binding import RagdollBinding
from ..dynamics.terrain import Terrain
from ..math.transforms import inverted, smoothstep
from ..math.vectors import Array, Mask
from ..model.finishing import Finishing
from .bends import share_bends
from .chains import loose_bones, swing_chains
from .curling import give_way, relax
from .digits import find_fingers, find_toes
from .face import find_face, slacken
from .figure import FinishingFigure
from .ground import GroundPlanes, ground_maps
from .rig import FinishingRig, PoseRun

EASE_OUT = 0.8  # s, for every part
RELAXING = 0.7  # s that the fingers and toes take
LETTING_GO = 0.15  # s in which a hand opens to drop something
AT_ONCE = 0.1  # s, for the parts that start from the animated pose by themselves
FACE = 1.4  # s that the face takes, beyond the time that the character spends dying
AFTERMATH = 1.2  # s after the body's last movement, by when all parts are still


@dataclass(frozen=True, eq=False)
class FallTiming:
    """Each array has a row for each frame."""

    times: Array  # s since the release
    fallen: Mask
    dead: Mask
    dying_time: float
    rising_time: float  # s for which the chains go on swinging once the character begins to get up

    def ramp(self, is_on: Mask, rise: float) -> Array:
        """A weight that rises to 1 in `rise` seconds while it is on, and falls back while it is off."""
        level, levels = 0.0, [0.0]
        for on, seconds in zip(is_on[:-1].tolist(), np.diff(self.times).tolist(), strict=True):
            level = min(level + seconds / rise, 1.0) if on else max(level - seconds / EASE_OUT, 0.0)
            levels.append(level)
        return smoothstep(np.array(levels))

    def face(self) -> Array:
        """How slack the face is. It changes least at first, while the character is still dying."""
        return self.ramp(self.fallen & self.dead, FACE + self.dying_time) ** (2 if self.dying_time else 1)

    def swinging(self) -> Array:
        """How loose the chains are. They start in the animated pose, so they need no easing in."""
        is_on = self.times - np.maximum.accumulate(self.times * self.fallen) <= self.rising_time
        return np.where(np.logical_and.accumulate(is_on), 1.0, self.ramp(is_on, AT_ONCE))

    def first(self, count: int) -> "FallTiming":
        return replace(self, times=self.times[:count], fallen=self.fallen[:count], dead=self.dead[:count])


@dataclass(frozen=True, eq=False)
class FinishingInputs:
    settings: Finishing
    figure: str  # a `FinishingFigure` as text
    binding: RagdollBinding
    connected: tuple[bool, ...]  # per bone
    gripping: tuple[int, ...]  # the bodies that hold something and keep it
    dropping: tuple[int, ...]  # the bodies that let something go at death
    bones: Array  # (frames, bones, 4, 4)
    timing: FallTiming
    gravity: Array  # per frame
    terrains: Sequence[Terrain]  # per frame

    def key(self) -> tuple[object, ...]:
        """All that decides the result, for finding a saved one."""
        hands = self.gripping, self.dropping
        poses = self.bones[[0, -1]], self.bones[:, list(self.binding.body_bones), :3]
        shapes = [body.points for body in self.binding.bodies]
        world = self.timing, self.gravity, [each.triangles for each in dict.fromkeys(self.terrains)]
        return "finishing", self.settings, self.figure, self.connected, hands, poses, shapes, world


def frames_in_motion(bones: Array, timing: FallTiming) -> int:
    """How many frames need finishing. On the others, the last result holds."""
    changes = (bones[1:] != bones[:-1]).any((1, 2, 3)) | (timing.fallen[1:] != timing.fallen[:-1])
    moved_until = timing.times[1:][changes].max(initial=0)
    died = timing.times[1:][timing.dead[1:] != timing.dead[:-1]].max(initial=0)
    end = max(
        moved_until + AFTERMATH + timing.rising_time * (not timing.fallen[-1]),
        died + FACE + timing.dying_time,
    )
    return min(int(np.searchsorted(timing.times, end)) + 1, len(bones))


def finish_fall(given: FinishingInputs, _version: int = 0) -> list[Array]:
    """Return the bones that change, and on each frame each one's change in its own space, as 3×4 matrices."""
    settings, timing = given.settings, given.timing
    rig = FinishingRig(FinishingFigure.from_text(given.figure), given.binding, given.connected)
    run, maps, loose = PoseRun(rig, given.bones), ground_maps(given.terrains), loose_bones(rig, settings)
    following, slack = timing.ramp(timing.fallen, AT_ONCE), timing.face()
    share_bends(run, following, settings.bends, settings.shoulders)
    _finish_digits(run, given, set(loose), maps)
    slacken(run, find_face(rig), settings.jaw * slack, settings.eyelids * slack)
    if loose and settings.chains:
        bodies = given.binding.articulation(given.bones[0])
        world = timing.times, given.gravity, maps
        swing_chains(run, loose, timing.swinging(), settings.chains, bodies, world)
    changed = sorted(run.changed)
    changes = inverted(given.bones[:, changed]) @ run.matrices[:, changed]
    return [np.array(changed, float), changes[..., :3, :].astype(np.float32)]


def apply_finishing(bones: Array, result: Sequence[Array]) -> None:
    """Change these poses by a result of `finish_fall`, whose last frame holds if it is shorter."""
    changed, changes = result[0].astype(int), result[1]
    before = bones[:, changed]
    after = before[..., :3] @ changes[np.minimum(np.arange(len(bones)), len(changes) - 1)].astype(float)
    after[..., 3] += before[..., 3]
    bones[:, changed] = after


def _finish_digits(
    run: PoseRun, given: FinishingInputs, loose: set[int], maps: Sequence[GroundPlanes]
) -> None:
    rig, settings, timing = run.rig, given.settings, given.timing
    carriers, relaxing = given.binding.carriers, timing.ramp(timing.fallen, RELAXING)
    released = timing.fallen & timing.dead
    opening = timing.ramp(released, LETTING_GO)
    # A hand that drops something opens wide at once, and then sinks into its curl.
    reopened, whole = 0.2 + 0.8 * timing.ramp(released, 2 * RELAXING), np.ones(len(released))
    rows = [(toe, settings.toes * relaxing, whole) for toe in find_toes(rig, loose) if settings.toes]
    for finger in find_fingers(rig, loose) if settings.fingers else ():
        if carriers[finger.host] in given.gripping:
            continue
        drops = carriers[finger.host] in given.dropping
        rows.append(
            (finger, settings.fingers * (opening if drops else relaxing), reopened if drops else whole)
        )
    if rows:
        digits = [row[0] for row in rows]
        weights, curls = np.stack([row[1] for row in rows], 1), np.stack([row[2] for row in rows], 1)
        relax(run, digits, weights, curls)
        give_way(run, digits, np.minimum(4 * weights, 1), maps, timing.times)
