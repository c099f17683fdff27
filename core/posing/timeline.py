"""One character's poses through a shot: its animation, and whatever takes over from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import MotionState
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push
from ..dynamics.job import Release, on_frame
from ..dynamics.layout import Layout, read_layout
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.transforms import smoothstep, translation
from ..math.vectors import Array
from ..model.behavior import Behavior
from ..model.ragdoll import Facing, Quality, Ragdoll, Recovery
from .flinch import DURATION, PendingFlinch, flinched, plan_flinch
from .get_up import GetUpInputs, alignment, is_face_up, plan_get_up, turning_time
from .mark_search import steer
from .marks import FallMark
from .pose_track import PoseTrack
from .release import fall_settings, with_wound
from .route import gait_pace
from .stumble import StumbleInputs, longest_stumble, plan_stumble
from .takes import varied_release
from .velocity import animated_state, implied_velocity

Animation = Callable[[Sequence[int]], Array]
"""Gives the bones in the world, (frames, bones, 4, 4), on those frames."""

CYCLE = 1.2  # s in which each foot of a walk or a run is planted at least once
CROSSFADE = 0.25  # s
STAGGER = 2.0  # times a flinch, for a stagger without steps
SAME_LEVEL = 0.06  # m: a smaller difference in the ground's height is only the body's own unevenness


@dataclass(frozen=True, eq=False)
class SampledAction:
    """Another action, a pose for each frame."""

    bones: Array

    def __call__(self, frames: Sequence[int]) -> Array:
        return self.bones[np.clip(frames, 0, len(self.bones) - 1)]


@dataclass(frozen=True, eq=False)
class _Acting:
    """Plays the animation or a clip, moved as a whole, after easing in for `lead` frames."""

    first: int
    placement: Array | None = None
    clip: SampledAction | None = None
    lead: int = 0
    ease: Callable[[float, Array], Array] | None = None
    steps: Array | None = None  # the bones that replace the animation from `first` on, in a stumble
    before: "_Acting | None" = None  # what a stumble interrupts


@dataclass(frozen=True, eq=False)
class _Falling:
    first: int
    actor: Actor
    bones: Array  # at the release
    recorded: SampledAction | None = None  # the bones of a locked fall
    old_course: Sequence[Array] = ()  # the bones that it fades from, on its first frames


@dataclass
class PoseTimeline:
    """Takes its cues in time order. A cue replaces whatever was to come after its frame."""

    name: str
    binding: RagdollBinding
    animation: Animation
    scheduler: Scheduler
    first_frame: int
    terrain: Callable[[int, Array], Terrain]  # the set on a frame, around a point
    _phases: list[_Acting | _Falling] = field(default_factory=list)
    _flinches: list[PendingFlinch] = field(default_factory=list)
    _kicks: dict[int, Array] = field(default_factory=dict)  # by frame: the velocity that a stumble began with

    def _phase(self, frame: int) -> _Acting | _Falling:
        return next((phase for phase in reversed(self._phases) if phase.first <= frame), _UNTOUCHED)

    def _begin(self, phase: _Acting | _Falling) -> None:
        if fallen := self.fallen(phase.first):
            self.scheduler.remove(fallen, phase.first)
        self._phases = [*(earlier for earlier in self._phases if earlier.first < phase.first), phase]

    def _frames(self, seconds: float) -> int:
        return max(round(seconds * self.scheduler.fps), 1)

    def fallen(self, frame: int) -> Actor | None:
        """Its ragdoll, if physics has it on that frame."""
        phase = self._phase(frame)
        return phase.actor if isinstance(phase, _Falling) else None

    def placement(self, frame: int) -> Array | None:
        """How its animation was last moved as a whole, if it was."""
        acting = (
            p for p in reversed(self._phases) if p.first <= frame and isinstance(p, _Acting) and not p.clip
        )
        return next(acting, _UNTOUCHED).placement

    def bones(self, frame: int) -> Array:
        """Its pose on a frame, as far as the cues so far decide it."""
        return self._bones_in(self._phase(frame), [frame])[0]

    def _bones_in(self, phase: _Acting | _Falling, frames: Sequence[int]) -> Array:
        if isinstance(phase, _Falling):
            if phase.recorded:
                return phase.recorded([frame - phase.first for frame in frames])
            self.scheduler.settle(max(frames))
            # The frames of its rest, which are most of a long shot, are worked out once.
            moving, rows = np.unique(np.minimum(frames, phase.actor.last), return_inverse=True)
            result = self.binding.carried(
                phase.bones, on_frame(phase.actor.track, moving - phase.actor.first)
            )[rows]
            for row, frame in enumerate(frames):
                if 0 <= (step := frame - phase.first) < len(phase.old_course):
                    result[row] = self._fade_from(phase.old_course[step])(
                        step / len(phase.old_course), result[row]
                    )
            return result
        result = self._unflinched(phase, frames)
        for row, frame in enumerate(frames):
            if felt := [each for each in self._flinches if 0 < frame - each.frame < self._frames(DURATION)]:
                ages = np.array([frame - each.frame for each in felt]) / self.scheduler.fps
                result[row] = flinched(self.binding, result[row], [each.flinch for each in felt], ages)
            # The pose that it eases from has its flinch already.
            if phase.ease and frame < phase.first + phase.lead:
                result[row] = phase.ease(max(frame - phase.first, 0) / phase.lead, result[row])
        return result

    def _unflinched(self, phase: _Acting, frames: Sequence[int]) -> Array:
        result = (
            phase.clip([frame - phase.first for frame in frames]) if phase.clip else self.animation(frames)
        )
        result = result.copy() if phase.placement is None else phase.placement @ result
        for row, frame in enumerate(frames):
            if phase.before and frame < phase.first:
                result[row] = self._unflinched(phase.before, [frame])[0]
            elif phase.steps is not None and frame < phase.first + len(phase.steps):
                result[row] = phase.steps[frame - phase.first]
        return result

    def state(self, frame: int) -> MotionState:
        """Every body's pose and velocity on a frame."""
        if fallen := self.fallen(frame):
            self.scheduler.settle(frame + 1)
            return self.scheduler.state(fallen, frame)
        poses_on = partial(self._poses_in, self._phase(frame))
        return animated_state(
            poses_on, frame, self.scheduler.seconds(frame), is_first=frame <= self.first_frame
        )

    def _poses_in(self, phase: _Acting | _Falling, frames: Sequence[int]) -> Array:
        return self.binding.poses(self._bones_in(phase, frames))

    def layout(self, bones: Array) -> Layout:
        return read_layout(self.binding.articulation(bones), self.binding.rest_angles())

    def fall(
        self,
        frame: int,
        hit: Push | None,
        ragdoll: Ragdoll,
        behavior: Behavior,
        seed: str,
        *,
        survives: bool,
        mark: FallMark | None = None,
        take: int = 0,
    ) -> Actor:
        """Hand the character to physics.

        The hit may have no impulse, and then says only where the wound is.
        """
        self._flinches = [each for each in self._flinches if each.frame < frame]
        state, bones = self.state(frame), self.bones(frame)
        articulation = self.binding.articulation(bones, skinned=True).widen_limits(state.poses)
        if behavior.stagger.speed_from_feet and articulation.joints:
            cycle = self._poses_in(self._phase(frame), range(frame - self._frames(CYCLE), frame + 1))
            lacking = implied_velocity(self.layout(bones), cycle, self.scheduler.seconds(frame))
            state = replace(state, linear=state.linear + lacking)
        tones, fades = np.array([(hitbox.tone, hitbox.fade) for hitbox in self.binding.hitboxes]).T
        push = hit if hit and hit.impulse.any() else None
        release = Release(state, push, fall_settings(ragdoll), tones, fades, self.binding.rest_angles(), seed)
        if mark:
            behavior = replace(behavior, stagger=replace(behavior.stagger, enabled=True))
        if behavior.is_active:
            terrain = self.terrain(frame, state.poses[0, :3, 3])
            wound = with_wound(articulation, state.poses, hit) if hit else None
            release = replace(release, behavior=behavior, wound=wound, terrain=terrain, survives=survives)
        release = varied_release(release, articulation, take)
        safe = ragdoll.quality is Quality.SAFE
        actor = Actor(self.name, ActorKind.RAGDOLL, articulation, frame, state.poses[None], release, safe)
        self._begin(_Falling(frame, actor, bones))
        self.scheduler.add(actor, release.state)
        if mark:
            actor.release = replace(release, steering=steer(self.scheduler, actor, mark))
        return actor

    def replay(self, actor: Actor, bones: Array) -> None:
        """Play a recorded fall, whose bodies are the obstacle `actor`."""
        self._flinches = [each for each in self._flinches if each.frame < actor.first]
        self._begin(_Falling(actor.first, actor, bones[0], SampledAction(bones)))

    def fade_fall_from(self, old_course: Array) -> None:
        """Make the fall that has just begun fade in from these bones, which it would otherwise have shown."""
        *earlier, phase = self._phases
        assert isinstance(phase, _Falling)
        self._phases = [*earlier, replace(phase, old_course=list(old_course))]

    def hit(self, frame: int, push: Push, flinch: float) -> None:
        """Push the fallen body, or make the standing one flinch by that amount."""
        if fallen := self.fallen(frame):
            self.scheduler.push(fallen, frame, push)
        elif flinch > 0:
            self._flinches.append(self._flinch(frame, push, flinch))

    def _flinch(self, frame: int, push: Push, amount: float, *, capped: bool = False) -> PendingFlinch:
        bones = self.bones(frame)
        masses = self.binding.articulation(bones).masses
        inputs = ("big flinch" if capped else "flinch", self.binding.poses(bones), masses, push, amount)
        compute = partial(plan_flinch, self.binding, bones, push, amount, capped=capped)
        return PendingFlinch(frame, partial(self.scheduler.solver.remembered, self.name, inputs, compute))

    def stagger(self, frame: int, kick: Array, hit: Push, shove: Push, flinch: float, seed: str) -> bool:
        """Take steps along the level velocity `kick`, flinching from `hit`, and return True.

        A body that cannot step makes a big flinch from `shove` instead.
        """
        if self.fallen(frame):
            self.hit(frame, shove, flinch)
            return False
        big = self._flinch(frame, shove, STAGGER * max(flinch, 1.0), capped=True)
        # Only a stagger that release 0.1.0 saved holds no feet, and that release took no steps.
        if big.flinch.held is None or not self._stumble(frame, kick, seed):
            self._flinches.append(big)
            return False
        if all(each.frame != frame for each in self._flinches):
            self.hit(frame, hit, flinch)
        return True

    def _stumble(self, frame: int, kick: Array, seed: str) -> bool:
        phase = self._phase(frame)
        if isinstance(phase, _Falling) or phase.clip or frame < phase.first + phase.lead:
            return False
        start = self._unflinched(phase, [frame])[0]
        if not self.binding.joints or not (layout := self.layout(start)).is_humanoid:
            return False
        # Hits on one frame, such as a shotgun's pellets, add up.
        kick = self._kicks[frame] = self._kicks.get(frame, 0.0) + kick
        placement = np.eye(4) if phase.placement is None else phase.placement
        frames = range(frame, frame + self._frames(longest_stumble(gait_pace(layout))) + 3)
        state = animated_state(
            lambda near: self.binding.poses(self._unflinched(phase, near)),
            frame,
            self.scheduler.seconds(frame),
            is_first=frame <= self.first_frame,
        )
        animation, terrain = placement @ self.animation(frames), self.terrain(frame, state.poses[0, :3, 3])
        given = StumbleInputs(
            self.binding, start, animation, state.linear[0], kick, terrain, self.scheduler.fps, seed
        )
        found = self.scheduler.solver.remembered(self.name, given.key(), partial(plan_stumble, given))
        if found:
            self._begin(_Acting(frame, translation(found[0]) @ placement, steps=found[1], before=phase))
        return bool(found)

    def jump(self, frame: int, placement: Array | None = None) -> None:
        """Cut to the animation, moved as a whole by `placement`."""
        self._flinches = [each for each in self._flinches if each.frame < frame]
        if placement is not None or self._phase(frame) is not _UNTOUCHED:
            self._begin(_Acting(frame, placement))

    def placement_here(self, frame: int, start: Array | None = None, on_frame: int | None = None) -> Array:
        """What moves the animation, or a clip's `start`, to where the body is on this frame."""
        standing = self.binding.poses(self.animation([on_frame or frame])[0] if start is None else start)
        here = self.binding.poses(self.bones(frame))
        earlier = self.placement(frame)
        rise = 0.0 if earlier is None else float(earlier[2, 3])
        if fallen := self.fallen(frame):
            self.scheduler.settle()
            stride = self.binding.poses(self.animation(range(frame, frame + self._frames(0.4))))
            ground = min(fallen.articulation.lowest(poses) for poses in stride)
            found = fallen.articulation.lowest(fallen.track[-1]) - ground
            rise = found if abs(found - rise) > SAME_LEVEL else rise
        return alignment(standing[0], here[0], rise)

    def play(self, frame: int, clip: SampledAction, *, hold: bool) -> None:
        """Fade into a clip where the body is. Then hold its last pose, or resume the animation there."""
        start = self.bones(frame)
        lead = self._frames(CROSSFADE * (2 if self.fallen(frame) else 1))
        placement = self.placement_here(frame, clip.bones[0])
        self._begin(_Acting(frame, placement, clip, min(lead, len(clip.bones)), self._fade_from(start)))
        if not hold:
            end = frame + max(len(clip.bones) - 1, 1)
            last = self.bones(end)
            standing = self.binding.poses(self.animation([end])[0])
            onward = alignment(standing[0], self.binding.poses(last)[0], float(placement[2, 3]))
            self._begin(_Acting(end, onward, None, self._frames(CROSSFADE), self._fade_from(last)))

    def _fade_from(self, start: Array) -> Callable[[float, Array], Array]:
        return lambda share, bones: self.binding.blend(start, bones, float(smoothstep(share)))

    def lies_face_up(self, frame: int) -> bool:
        standing, lying = self.animation([frame])[0], self.bones(frame)
        return is_face_up(
            self.binding.articulation(standing), self.binding.poses(lying), self.binding.poses(standing)
        )

    def get_up(self, frame: int, ragdoll: Ragdoll, clip: SampledAction | None) -> None:
        earlier = self.placement(frame)
        if ragdoll.recovery is Recovery.SNAP_BACK:
            self.jump(frame, earlier)
        elif clip:
            self.play(frame, clip, hold=False)
            if ragdoll.get_up_facing is Facing.AS_BEFORE:
                end = self._phases[-1].first
                turning = replace(ragdoll, get_up_time=turning_time(self.placement(end), earlier))
                self._rise(end, turning, earlier, is_up=True)
        else:
            self._rise(frame, ragdoll, earlier, is_up=False)

    def _rise(self, frame: int, ragdoll: Ragdoll, earlier: Array | None, *, is_up: bool) -> None:
        lead, lying = self._frames(ragdoll.get_up_time), self.bones(frame)
        animation = self.animation(range(frame, frame + lead + 1))
        # The animation may travel meanwhile. It is met where it is as the body leaves its crouch.
        suggested = self.placement_here(frame, on_frame=frame + round(0.8 * lead))
        terrain = partial(self.terrain, frame, self.binding.poses(lying)[0, :3, 3])
        given = GetUpInputs(
            self.binding, lying, animation, suggested, earlier, terrain, ragdoll, self.state(frame), is_up
        )
        placement, bones = self.scheduler.solver.remembered(
            self.name, given.key(), partial(plan_get_up, given)
        )
        self._begin(_Acting(frame, placement, None, lead, lambda share, _: bones[round(share * lead)]))

    def pose_track(self, last_frame: int) -> PoseTrack | None:
        """The frames up to `last_frame` on which it is not simply animated; None if there are none."""
        self.scheduler.settle()
        phases = [_UNTOUCHED, *self._phases]
        ends = [phase.first for phase in self._phases] + [last_frame + 1]
        jolts = {each.frame + step for each in self._flinches for step in range(self._frames(DURATION) + 1)}
        frames: list[int] = []
        poses, cuts = [], []
        for phase, end in zip(phases, ends, strict=True):
            end = min(end, last_frame + 1)
            if isinstance(phase, _Acting) and phase.placement is None:
                span = sorted(frame for frame in jolts if phase.first <= frame < end)
            else:
                span = list(range(phase.first, end))
            if isinstance(phase, _Acting) and not (phase.ease or phase.before or phase is _UNTOUCHED):
                cuts.append(phase.first)
            if span:
                frames += span
                poses.append(self._bones_in(phase, span))
        if not frames:
            return None
        return PoseTrack(
            np.array(frames), np.concatenate(poses), tuple(cuts), open_ended=frames[-1] >= last_frame
        )


_UNTOUCHED = _Acting(first=-(2**31))
