"""One character's poses through a shot: its animation, and whatever takes over from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..body.blending import eased_from
from ..dynamics.acting import Release
from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import MotionState
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push
from ..dynamics.job import on_frame
from ..dynamics.layout import Layout, leftward, read_layout
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.vectors import UP, Array
from ..model.ragdoll import Facing, Quality, Ragdoll, Recovery
from ..performance.deaths import take_seed
from ..performance.direction import Direction
from ..performance.record import Performance
from . import falling
from .flinches import Flinches
from .keyed import Animation, KeyedPiece, Survivor, alignment
from .pose_track import PoseTrack
from .velocity import animated_state, implied_velocity

CYCLE = 1.2  # s in which each foot of a walk or a run is planted at least once
EASING = 0.25  # s from one source of motion to another
STAGGER = 2.0  # times a flinch, for a stagger without steps
SAME_LEVEL = 0.06  # m: a smaller difference in the ground's height is only the body's own unevenness


@dataclass(frozen=True, eq=False)
class _Playing:
    """Plays some keys, and then the animation, moved as a whole."""

    first: int
    placement: Array | None = None
    keys: Array | None = None  # the bones on each frame
    holds: bool = False  # the last key stays, and the animation does not go on
    before: "_Playing | None" = None  # what it interrupts, from which its velocity comes
    may_step: bool = True  # a hit may interrupt the keys with a stumble


@dataclass(frozen=True, eq=False)
class _Falling:
    first: int
    actor: Actor
    bones: Array  # at the release
    recorded: Array | None = None  # the bones of a locked fall
    old_course: Array | None = None  # the bones that it eases from, on its first two frames


_UNTOUCHED = _Playing(first=-(2**31))


@dataclass
class PoseTimeline:
    """Takes its cues in time order. A cue replaces whatever was to come after its frame.

    Cues run physics where they need it. To read a fall's poses, `simulate` it first.
    """

    name: str
    binding: RagdollBinding
    animation: Animation
    scheduler: Scheduler
    first_frame: int
    terrain: Callable[[int, Array], Terrain]  # the set on a frame, around a point
    library: Callable[[], Sequence[Performance]] = tuple  # the artist's own clips
    directions: dict[int, Direction] = field(default_factory=dict)  # by the frame on which each fall begins
    _phases: list[_Playing | _Falling] = field(default_factory=list)
    _kicks: dict[int, Array] = field(default_factory=dict)  # by frame: the velocity that a stumble began with
    _on_beat: set[Actor] = field(default_factory=set)  # the falls that must land on time

    def __post_init__(self) -> None:
        self._flinches = Flinches(self.binding, self.scheduler.fps)

    def _phase(self, frame: int) -> _Playing | _Falling:
        return next((phase for phase in reversed(self._phases) if phase.first <= frame), _UNTOUCHED)

    def _begin(self, phase: _Playing | _Falling) -> None:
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
        playing = (
            p for p in reversed(self._phases) if p.first <= frame and isinstance(p, _Playing) and not p.holds
        )
        return next(playing, _UNTOUCHED).placement

    def simulate(self, frame: int) -> None:
        """Run physics as far as this frame, if it has the character then."""
        if self.fallen(frame):
            self.scheduler.settle(frame)

    def simulate_to_rest(self, frame: int) -> None:
        """Run physics to its end, if the character has been falling since before this frame."""
        if (fallen := self.fallen(frame)) and fallen.first < frame:
            self.scheduler.settle()

    def bones(self, frame: int) -> Array:
        """Its pose on a frame, as far as the cues so far decide it."""
        return self._bones_in(self._phase(frame), [frame])[0]

    def _bones_in(self, phase: _Playing | _Falling, frames: Sequence[int]) -> Array:
        if isinstance(phase, _Playing):
            return self._flinches.added(self._unflinched(phase, frames), frames)
        steps = np.array(frames) - phase.first
        if phase.recorded is not None:
            return on_frame(phase.recorded, steps)
        assert self.scheduler.is_settled(max(frames)), "A fall is read before it is simulated"
        result, easing = self._simulated(phase, frames), self._frames(EASING) + 1
        if phase.old_course is not None and (is_eased := (steps >= 0) & (steps < easing)).any():
            start = self._simulated(phase, range(phase.first, phase.first + easing))
            result[is_eased] = eased_from(self.binding.tree, phase.old_course, start, easing)[steps[is_eased]]
        return result

    def _simulated(self, phase: _Falling, frames: Sequence[int]) -> Array:
        # The frames of its rest, which are most of a long shot, are worked out once.
        moving, rows = np.unique(np.minimum(frames, phase.actor.last), return_inverse=True)
        poses = on_frame(phase.actor.track, moving - phase.actor.first)
        return self.binding.carried(phase.bones, poses)[rows]

    def _unflinched(self, phase: _Playing, frames: Sequence[int]) -> Array:
        steps, keys = np.array(frames) - phase.first, phase.keys
        is_keyed = np.zeros(len(steps), bool) if keys is None else (steps < len(keys)) | phase.holds
        result = np.empty((len(frames), *self.binding.rest.shape))
        if keys is not None:
            result[is_keyed] = on_frame(keys, steps[is_keyed])
        if not is_keyed.all():
            animated = self.animation((steps[~is_keyed] + phase.first).tolist())
            result[~is_keyed] = animated if phase.placement is None else phase.placement @ animated
        if phase.before and (steps < 0).any():
            result[steps < 0] = self._unflinched(phase.before, (steps[steps < 0] + phase.first).tolist())
        return result

    def state(self, frame: int) -> MotionState:
        """Every body's pose and velocity on a frame. Those of a fall need the next frame too."""
        if fallen := self.fallen(frame):
            assert not fallen.moves or self.scheduler.is_settled(frame + 1), "It is not simulated yet"
            return self.scheduler.state(fallen, frame)
        return self._state(partial(self._bones_in, self._phase(frame)), frame)

    def _state(self, bones_on: Animation, frame: int) -> MotionState:
        seconds, is_first = self.scheduler.seconds(frame), frame <= self.first_frame
        return animated_state(
            lambda frames: self.binding.poses(bones_on(frames)), frame, seconds, is_first=is_first
        )

    def layout(self, bones: Array) -> Layout:
        return read_layout(self.binding.articulation(bones), self.binding.rest_angles())

    def fall(
        self, frame: int, ragdoll: Ragdoll, direction: Direction, *, survives: bool, take: int = 0
    ) -> Actor:
        """Make the character a ragdoll, which acts as directed."""
        self._flinches.end(frame)
        self.simulate(frame + 1)
        state, bones, behavior = self.state(frame), self.bones(frame), direction.behavior
        articulation = self.binding.articulation(bones, skinned=True).widen_limits(state.poses)
        if behavior.stagger.speed_from_feet and articulation.joints and not direction.is_under_way:
            cycle = self._bones_in(self._phase(frame), range(frame - self._frames(CYCLE), frame + 1))
            lacking = implied_velocity(
                self.layout(bones), self.binding.poses(cycle), self.scheduler.seconds(frame)
            )
            state = replace(state, linear=state.linear + lacking)
        seed, hit = take_seed(direction.seed, take), direction.hit
        hit = falling.varied_hit(hit, seed) if hit and take else hit
        wound = hit and falling.with_wound(articulation, state.poses, hit)
        tones, fades = np.array([(hitbox.tone, hitbox.fade) for hitbox in self.binding.hitboxes]).T
        shaping, reflexes = falling.fall_settings(ragdoll, behavior)
        push, rest_angles = hit if hit and hit.impulse.any() else None, self.binding.rest_angles()
        release = Release(state, push, shaping, tones, fades, rest_angles, seed, reflexes, wound, survives)
        is_acted = behavior.is_active or bool(direction.name) or not direction.mark.is_open
        if is_acted and wound and articulation.joints and behavior.head_hit_drops and not survives:
            layout = self.layout(bones)
            release = replace(release, drops_at_once=wound.body == layout.head != layout.chest)
        is_safe = ragdoll.quality is Quality.SAFE
        actor = Actor(self.name, ActorKind.RAGDOLL, articulation, frame, state.poses[None], release, is_safe)
        self._begin(_Falling(frame, actor, bones))
        self.scheduler.add(actor, state)
        self.directions[frame] = direction = replace(direction, hit=wound, seed=seed)
        is_chosen = bool(direction.name) and not direction.collapses
        may_act = direction.slumps or (is_acted and (is_chosen or not release.drops_at_once))
        if not direction.mark.is_open or (may_act and not survives):
            is_acted = self.perform(frame, direction)
        acting = actor.release and actor.release.acting
        if take and actor.release and not (is_acted and acting and acting.lets_go):
            actor.release = falling.with_lean(actor.release, articulation)
            self.scheduler.restart(actor, actor.release.state)
        return actor

    def perform(self, frame: int, direction: Direction) -> bool:
        """Let its ragdoll go on with a performance from this frame. Return whether one suits it."""
        actor = self.fallen(frame)
        assert actor
        self.scheduler.push(actor, frame, None)
        if direction.mark.lands is not None or direction.behavior.dying_time is not None:
            self._on_beat.add(actor)
        terrain = self.terrain(frame, actor.poses(frame)[0, :3, 3])
        return falling.perform(self.scheduler, actor, frame, direction, terrain)

    def replay(self, actor: Actor, bones: Array) -> None:
        """Play a recorded fall, whose bodies are the obstacle `actor`."""
        self._flinches.end(actor.first)
        self._begin(_Falling(actor.first, actor, bones[0], bones))

    def ease_fall_from(self, old_course: Array) -> None:
        """Make the fall that has just begun ease in from the bones that its first two frames would have
        shown.
        """
        *earlier, phase = self._phases
        assert isinstance(phase, _Falling)
        self._phases = [*earlier, replace(phase, old_course=old_course)]

    def hit(self, frame: int, push: Push, flinch: float) -> None:
        """Push the fallen body, or make the standing one flinch by that amount."""
        if fallen := self.fallen(frame):
            self.simulate(frame)
            if not falling.jerk(self.scheduler, fallen, frame, push, may_wait=fallen not in self._on_beat):
                self.scheduler.push(fallen, frame, push)
        elif flinch > 0:
            self._flinch(frame, push, flinch)

    def _flinch(self, frame: int, push: Push, amount: float, *, capped: bool = False) -> None:
        self._flinches.add(frame, self.bones(frame), push, amount, capped=capped)

    def react(self, frame: int, kick: Array, seed: str) -> None:
        """Play one of the artist's reactions on the spot, if one suits and nothing else is playing."""
        phase = self._phase(frame)
        if (
            isinstance(phase, _Falling)
            or phase.holds
            or (phase.keys is not None and frame < phase.first + len(phase.keys))
        ):
            return
        if any(each.traits.purpose == "reaction" for each in self.library()):
            bones_on = partial(self._unflinched, phase)
            survivor = self._survivor(frame, bones_on([frame])[0], self._state(bones_on, frame))
            if keys := survivor.stumble(kick, np.zeros((0, 3)), seed, returns=False, in_place=True):
                self._begin(_Playing(frame, keys.placement, keys.bones, before=phase))

    def stagger(
        self,
        frame: int,
        kick: Array,
        hit: Push,
        shove: Push,
        flinch: float,
        others: Array,
        seed: str,
        *,
        returns: bool,
    ) -> bool:
        """Take steps along the level velocity `kick`, past the points on `others`, and return True.

        It flinches from `hit`. A body that cannot step makes a big flinch from `shove` instead.
        """
        phase, keys = self._phase(frame), None
        if isinstance(phase, _Falling):
            self.hit(frame, shove, flinch)
            return False
        if phase.may_step or (
            phase.keys is not None and frame >= phase.first + len(phase.keys) and not phase.holds
        ):
            # Hits on one frame, such as a shotgun's pellets, add up.
            kick = self._kicks[frame] = self._kicks.get(frame, 0.0) + kick
            phase = phase.before if phase.first == frame and phase.before else phase
            bones_on = partial(self._unflinched, phase)
            survivor = self._survivor(frame, bones_on([frame])[0], self._state(bones_on, frame))
            keys = survivor.stumble(kick, others, seed, returns=returns)
        if keys is None:
            self._flinch(frame, shove, STAGGER * max(flinch, 1.0), capped=True)
            return False
        self._begin(_Playing(frame, keys.placement, keys.bones, before=phase))
        if frame not in self._flinches.hits:
            self.hit(frame, hit, flinch)
        return True

    def _survivor(self, frame: int, bones: Array, state: MotionState) -> Survivor:
        terrain, fps = self.terrain(frame, state.poses[0, :3, 3]), self.scheduler.fps
        animation, placement = self.animation, self.placement(frame)
        return Survivor(self.binding, frame, bones, state, animation, placement, terrain, fps, self.library())

    def jump(self, frame: int, placement: Array | None = None) -> None:
        """Cut to the animation, moved as a whole by `placement`."""
        self._flinches.end(frame)
        if placement is not None or self._phase(frame) is not _UNTOUCHED:
            self._begin(_Playing(frame, placement))

    def placement_here(self, frame: int, start: Array | None = None) -> Array:
        """What moves the animation, or a clip's `start`, to where the body is on this frame.

        A fall must be simulated to its end, where it shows the height of the ground.
        """
        standing = self.binding.poses(self.animation([frame])[0] if start is None else start)
        here, earlier = self.binding.poses(self.bones(frame)), self.placement(frame)
        rise = 0.0 if earlier is None else float(earlier[2, 3])
        if (fallen := self.fallen(frame)) and fallen.first < frame:
            stride = self.binding.poses(self.animation(range(frame, frame + self._frames(0.4))))
            ground = min(fallen.articulation.lowest(poses) for poses in stride)
            found = fallen.articulation.lowest(fallen.track[-1]) - ground
            rise = found if abs(found - rise) > SAME_LEVEL else rise
        return alignment(standing[0], here[0], rise)

    def eased_in(self, frame: int, clip: Array) -> Array:
        """A clip's bones, moved to where the body is on this frame, and eased in from its motion."""
        phase = self._phase(frame)
        self.simulate_to_rest(frame)
        lead = self._frames(EASING * (2 if isinstance(phase, _Falling) and phase.first < frame else 1))
        old = (
            self._unflinched(phase, [frame])
            if isinstance(phase, _Playing)
            else self._bones_in(phase, [frame])
        )
        clip = self.placement_here(frame, clip[0]) @ on_frame(clip, np.arange(max(len(clip), lead + 1)))
        return eased_from(self.binding.tree, old, clip, lead)

    def play(self, frame: int, clip: Array, *, hold: bool) -> None:
        """Ease into a clip where the body is. Then hold its last pose, or resume the animation there."""
        keys, rise = self.eased_in(frame, clip), float(self.placement_here(frame, clip[0])[2, 3])
        if hold:
            self._begin(_Playing(frame, None, keys, holds=True, may_step=False))
            return
        end, lead = max(len(clip) - 1, 1), self._frames(EASING)
        animated = self.animation(range(frame + end, frame + end + lead + 1))
        onward = alignment(self.binding.poses(animated[0])[0], self.binding.poses(keys[end])[0], rise)
        resuming = eased_from(self.binding.tree, keys[end : end + 1], onward @ animated, lead)
        self._begin(_Playing(frame, onward, np.concatenate([keys[:end], resuming[:-1]]), may_step=False))

    def lies_face_up(self, frame: int) -> bool:
        standing, lying = self.animation([frame])[0], self.binding.poses(self.bones(frame))
        poses = self.binding.poses(standing)
        forward = np.cross(leftward(self.binding.articulation(standing), poses), UP)
        return bool((lying[0, :3, :3] @ poses[0, :3, :3].T @ forward)[2] > 0)

    def get_up(self, frame: int, ragdoll: Ragdoll, clip: Array | None, others: Array) -> None:
        """It keeps clear of the points on `others`, unless it plays a `clip`."""
        turns_back, earlier = ragdoll.get_up_facing is Facing.AS_BEFORE, self.placement(frame)
        if ragdoll.recovery is Recovery.SNAP_BACK:
            self.jump(frame, earlier)
        elif clip is None:
            self.simulate(frame + 1)
            survivor = self._survivor(frame, self.bones(frame), self.state(frame))
            self._play_keys(frame, survivor.get_up(ragdoll.get_up_time, others, turns_back=turns_back))
        else:
            self.play(frame, clip, hold=False)
            end, risen = frame + max(len(clip) - 1, 1), self.placement(frame)
            if turns_back and risen is not None:
                state, bones = self.state(end), self.bones(end)
                terrain = self.terrain(end, state.poses[0, :3, 3])
                survivor = Survivor(
                    self.binding, end, bones, state, self.animation, earlier, terrain, self.scheduler.fps
                )
                self._play_keys(end, survivor.turn_back(risen))

    def _play_keys(self, frame: int, keys: KeyedPiece) -> None:
        self._begin(_Playing(frame, keys.placement, keys.bones, may_step=False))

    def pose_track(self, last_frame: int) -> PoseTrack | None:
        """The frames up to `last_frame` on which it is not simply animated; None if there are none."""
        phases = [_UNTOUCHED, *self._phases]
        ends = [phase.first for phase in self._phases] + [last_frame + 1]
        jolts = self._flinches.frames()
        frames: list[int] = []
        poses, cuts = [], []
        for phase, end in zip(phases, ends, strict=True):
            end = min(end, last_frame + 1)
            if isinstance(phase, _Playing) and phase.placement is None and not phase.holds:
                keyed = () if phase.keys is None else range(phase.first, phase.first + len(phase.keys) + 1)
                span = sorted(frame for frame in {*jolts, *keyed} if phase.first <= frame < end)
            else:
                span = list(range(phase.first, end))
            if isinstance(phase, _Playing) and phase.keys is None and phase is not _UNTOUCHED:
                cuts.append(phase.first)
            if span:
                frames += span
                poses.append(self._bones_in(phase, span))
        if not frames:
            return None
        return PoseTrack(
            np.array(frames), np.concatenate(poses), tuple(cuts), open_ended=frames[-1] >= last_frame
        )
