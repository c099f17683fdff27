"""Finishes one fall: the frames from its release until the character has eased back into its animation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.binding import SEVERED, RagdollBinding
from ..dynamics.terrain import Terrain
from ..math.transforms import inverted, smoothstep
from ..math.vectors import Array, Mask
from ..model.finishing import Finishing
from .bends import share_bends
from .chains import loose_bones, swing_chains
from .clearance import Clearance
from .curling import relax_toes
from .digits import find_fingers, find_toes
from .face import find_face, slacken
from .figure import FinishingFigure
from .hands import pose_fingers
from .lifting import lift_chains
from .rig import FinishingRig, PoseRun
from .shoulders import find_collarbones, shrug

EASE_OUT = 0.8  # s, for every part
RELAXING = 0.7  # s that the fingers and toes take
LETTING_GO = 0.15  # s in which a hand opens to drop something
AT_ONCE = 0.1  # s, for the parts that start from the animated pose by themselves
FACE = 1.4  # s that the face takes, beyond the time that the character spends dying
EXPIRING = 0.8  # s that the face and the hands take to go slack as a performance ends
BREATH = 1.1  # s from one wave of pain to the next
AFTERMATH = 1.2  # s after the body's last movement, by when all parts are still


@dataclass(frozen=True, eq=False)
class FallTiming:
    """Each array has a row for each frame."""

    times: Array  # s since the release
    fallen: Mask
    dead: Mask
    acts: Mask  # a performance is still under way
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
        seconds = (EXPIRING if self.acts.any() else FACE) + self.dying_time
        return self.ramp(self.fallen & self.dead & ~self.acts, seconds) ** (2 if self.dying_time else 1)

    def agony(self) -> Array:
        """The pain that lasts between a fatal hit and the slack face. It comes in waves."""
        waves = 0.55 + 0.2 * np.cos(2 * np.pi * (self.times - 0.2) / BREATH)
        return np.asarray(self.ramp(self.fallen & self.dead, AT_ONCE) * waves * self.dead)

    def swinging(self) -> Array:
        """How loose the chains are. They start in the animated pose, so they need no easing in."""
        is_on = self.times - np.maximum.accumulate(self.times * self.fallen) <= self.rising_time
        return np.where(np.logical_and.accumulate(is_on), 1.0, self.ramp(is_on, AT_ONCE))

    def first(self, count: int) -> "FallTiming":
        return replace(
            self,
            times=self.times[:count],
            fallen=self.fallen[:count],
            dead=self.dead[:count],
            acts=self.acts[:count],
        )


@dataclass(frozen=True, eq=False)
class FinishingInputs:
    settings: Finishing
    figure: str  # a `FinishingFigure` as text
    binding: RagdollBinding
    connected: tuple[bool, ...]  # per bone
    holding: Mapping[int, float]  # by body: until how many seconds after the release it holds something
    bones: Array  # (frames, bones, 4, 4)
    timing: FallTiming
    gravity: Array  # per frame
    terrains: Sequence[Terrain]  # per frame
    held: tuple[int, ...] = ()  # the bodies that a grab or a constraint holds, which must stay exactly there
    small_joints: Array | None = None  # (frames, 2, n): a clip's, as in `Capture`

    def key(self) -> tuple[object, ...]:
        """All that decides the result, for finding a saved one."""
        hands = sorted(self.holding.items()), self.held, self.small_joints
        poses = self.bones[[0, -1]], self.bones[:, list(self.binding.body_bones), :3]
        shapes = [body.points for body in self.binding.bodies]
        world = self.timing, self.gravity, [each.triangles for each in dict.fromkeys(self.terrains)]
        return "finishing", self.settings, self.figure, self.connected, hands, poses, shapes, world


def frames_in_motion(bones: Array, timing: FallTiming) -> int:
    """How many frames need finishing. On the others, the last result holds."""
    changes = (bones[1:] != bones[:-1]).any((1, 2, 3)) | (timing.fallen[1:] != timing.fallen[:-1])
    moved_until = timing.times[1:][changes].max(initial=0)
    died = timing.times[1:][np.diff(timing.dead & ~timing.acts)].max(initial=0)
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
        bodies = given.binding.articulation(given.bones[0])
        world = (given.timing.times, given.gravity, given.terrains)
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
    carriers, times = given.binding.carriers, timing.times
    fingers = [
        each for each in find_fingers(rig, loose) if given.holding.get(carriers[each.host], 0) < times[-1]
    ]
    hands = {carriers[each.host] for each in fingers}
    opens = {hand: timing.fallen & (times >= given.holding[hand]) for hand in hands & given.holding.keys()}
    ramps = [timing.ramp(timing.fallen, AT_ONCE), timing.ramp(timing.fallen, RELAXING), timing.face()]
    ramps += [timing.ramp(timing.acts, AT_ONCE)]
    # A hand that drops something opens wide at once, and then sinks into its curl.
    taken = {hand: timing.ramp(is_on, LETTING_GO) for hand, is_on in opens.items()}
    wide = {hand: 1 - timing.ramp(is_on, RELAXING) for hand, is_on in opens.items()}
    changes = np.diff([*ramps, *wide.values()]).any(0) | (given.bones[1:] != given.bones[:-1]).any((1, 2, 3))
    count = min(int(np.flatnonzero(changes).max(initial=0)) + 3, len(given.bones))
    following, relaxing, slack, alive = (ramp[:count] for ramp in ramps)
    run = PoseRun(rig, given.bones[:count])
    clearance = Clearance(run, given.terrains, timing.times[:count])
    acted = np.zeros((count, 2, 2)) if given.small_joints is None else given.small_joints[:count]
    shrugs, curls = acted[..., :2], acted[..., 2:] if acted.shape[2] > 2 else None
    if settings.bends:
        share_bends(run, settings.bends * following, clearance, given.held)
    if settings.shoulders and (collarbones := list(find_collarbones(rig, given.held))):
        shrug(run, collarbones, settings.shoulders * following, clearance, shrugs)
    if settings.toes and (toes := list(find_toes(rig, loose))):
        relax_toes(run, toes, settings.toes * relaxing, clearance)
    if settings.fingers and fingers:
        free = timing.ramp(timing.fallen, 2 * LETTING_GO) if timing.acts.any() else ramps[1]
        weights = np.stack([taken.get(carriers[each.host], free) for each in fingers], 1)[:count]
        opened = np.stack([wide.get(carriers[each.host], 0 * free) for each in fingers], 1)[:count]
        pose_fingers(run, fingers, settings.fingers * weights, alive, opened, clearance, curls)
    slacken(run, find_face(rig), settings.jaw * slack, settings.eyelids * slack, clearance)
    return run


def sever(binding: RagdollBinding, bones: Array, animated: Array) -> None:
    """Shrink the fallen `bones` that the animation scales to nothing on some of these frames, as it does.

    All other bones keep the scale that they had at the release, which is the one that the physics knows.
    """
    root = [binding.body_bones[0]]
    fallen, keyed = (np.abs(np.linalg.det(each[..., :3, :3])) for each in (bones, animated))
    is_gone = keyed < SEVERED * keyed[:, root]
    wanted, shown = keyed * fallen[:, root], fallen * keyed[:, root]
    shares = np.cbrt(np.divide(wanted, shown, out=np.ones_like(shown), where=wanted < shown)) * ~is_gone
    for bone in np.flatnonzero(is_gone.any(0)).tolist():
        top = bone
        while (parent := binding.bone_parents[top]) >= 0 and is_gone[:, parent].any():
            top = parent
        stump = bones[:, top, :3, 3]
        bones[:, bone, :3, 3] = stump + (bones[:, bone, :3, 3] - stump) * shares[:, [top]]
        bones[:, bone, :3, :3] *= shares[:, bone, None, None]
