"""Finishes one fall: the frames from its release until the character has eased back into its animation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.binding import RagdollBinding
from ..dynamics.terrain import Terrain
from ..math.transforms import inverted, smoothstep
from ..math.vectors import Array, Mask
from ..model.finishing import Finishing
from .bends import share_bends
from .chains import loose_bones, swing_chains
from .clearance import Clearance
from .curling import give_way, relax_fingers, relax_toes
from .digits import find_fingers, find_toes
from .face import find_face, slacken
from .figure import FinishingFigure
from .lifting import lift_chains
from .rig import FinishingRig, PoseRun
from .shoulders import find_collarbones, shrug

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
    held: tuple[int, ...] = ()  # the bodies that a grab or a constraint holds, which must stay exactly there

    def key(self) -> tuple[object, ...]:
        """All that decides the result, for finding a saved one."""
        hands = self.gripping, self.dropping, self.held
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


def finish_fall(given: FinishingInputs) -> list[Array]:
    """Return the bones that change, and on each frame each one's change in its own space, as 3×4 matrices.

    With finishing off, loose chains are only kept out of the ground.
    """
    settings = given.settings
    rig = FinishingRig(FinishingFigure.from_text(given.figure), given.binding, given.connected)
    loose = loose_bones(rig, settings)
    run = _finish_firm_parts(rig, given, loose.keys()) if settings.enabled else PoseRun(rig, given.bones)
    if loose and settings.enabled and settings.chains:
        bodies, world = (
            given.binding.articulation(given.bones[0]),
            (given.timing.times, given.gravity, given.terrains),
        )
        swing_chains(run, loose, given.timing.swinging(), settings.chains, bodies, world)
    count = len(run.matrices)
    clearance = Clearance(run, given.terrains, given.timing.times[:count])
    lift_chains(run, loose.keys(), given.timing.swinging()[:count], clearance)
    changed = sorted(run.changed)
    changes = inverted(given.bones[:count, changed]) @ run.matrices[:, changed]
    return [np.array(changed, float), changes[..., :3, :].astype(np.float32)]


def apply_finishing(bones: Array, result: Sequence[Array]) -> None:
    """Change these poses by a result of `finish_fall`, whose last frame holds if it is shorter."""
    changed, changes = result[0].astype(int), result[1]
    before = bones[:, changed]
    after = before[..., :3] @ changes[np.minimum(np.arange(len(bones)), len(changes) - 1)].astype(float)
    after[..., 3] += before[..., 3]
    bones[:, changed] = after


def _finish_firm_parts(rig: FinishingRig, given: FinishingInputs, loose: Collection[int]) -> PoseRun:
    """Move all but the chains. The run ends on the last frame on which any of that can change."""
    settings, timing = given.settings, given.timing
    released = timing.fallen & timing.dead
    ramps = [timing.ramp(timing.fallen, AT_ONCE), timing.ramp(timing.fallen, RELAXING), timing.face()]
    ramps += [timing.ramp(released, seconds) for seconds in (LETTING_GO, 2 * RELAXING)]
    changes = np.diff(ramps).any(0) | (given.bones[1:] != given.bones[:-1]).any((1, 2, 3))
    count = min(int(np.flatnonzero(changes).max(initial=0)) + 3, len(given.bones))
    following, relaxing, slack, opening, closing = (ramp[:count] for ramp in ramps)
    run = PoseRun(rig, given.bones[:count])
    clearance = Clearance(run, given.terrains, timing.times[:count])
    if settings.bends:
        share_bends(run, settings.bends * following, clearance, given.held)
    if settings.shoulders and (collarbones := list(find_collarbones(rig, given.held))):
        shrug(run, collarbones, settings.shoulders * following, clearance)
    if settings.toes and (toes := list(find_toes(rig, loose))):
        relax_toes(run, toes, settings.toes * relaxing, clearance)
    carriers = given.binding.carriers
    fingers = [each for each in find_fingers(rig, loose) if carriers[each.host] not in given.gripping]
    if settings.fingers and fingers:
        # A hand that drops something opens wide at once, and then sinks into its curl.
        drops = [carriers[finger.host] in given.dropping for finger in fingers]
        weights = settings.fingers * np.where(drops, opening[:, None], relaxing[:, None])
        relax_fingers(run, fingers, weights, np.where(drops, 0.2 + 0.8 * closing[:, None], 1.0))
        give_way(run, fingers, np.minimum(4 * weights, 1), clearance)
    slacken(run, find_face(rig), settings.jaw * slack, settings.eyelids * slack, clearance)
    return run
