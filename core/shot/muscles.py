"""Gives each fall its keyed muscle strengths and its target, and follows a state that changes the tone."""

from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.acting import EndPose, Release, StrengthKeys
from ..dynamics.actor import Actor
from ..dynamics.job import from_frame, without_still_end
from ..dynamics.layout import per_joint, read_layout
from ..math.vectors import Array
from ..model import Character
from ..model.behavior import Behavior
from ..model.muscles import Aim, Muscles
from ..performance.compiling import keyed_acting
from ..posing.pose_track import PoseTrack
from ..posing.timeline import PoseTimeline
from ..rules import Logged, log
from ..rules.history import Status
from .scene_context import SceneContext

POSE_TIME = 3.0  # s


@dataclass(frozen=True, eq=False)
class _Aimed:
    first: int  # the frame of the first pose
    poses: Array
    settings: Muscles


class MuscleMotion:
    def __init__(self, context: SceneContext) -> None:
        self._context, self._scheduler = context, context.scheduler
        self._aims: dict[str, _Aimed | None] = {}
        self._tones: dict[Actor, list[tuple[int, float]]] = {}  # each change of tone, with its frame

    def follow(self, event: Logged, status: Status) -> None:
        """Call this after the event has been acted out."""
        settings = status.settings
        if not isinstance(event, log.RagdollStarted | log.StateChanged) or not isinstance(
            settings, Character
        ):
            return
        timeline = self._context.live(event.target) if status.ragdoll else None
        actor = timeline.fallen(event.frame) if timeline else None
        if timeline is None or actor is None:
            return
        if isinstance(event, log.RagdollStarted):
            self._aims[event.target] = self._aim(timeline, event.frame, settings.muscles)
            self.direct(actor)
        elif actor.release and actor.gone is None:
            self._set_tone(actor, actor.release, event.frame, settings.ragdoll.tone)

    def _aim(self, timeline: PoseTimeline, frame: int, muscles: Muscles) -> _Aimed | None:
        context, binding, name = self._context, timeline.binding, timeline.name
        if muscles.aim is Aim.PRESET:
            return None
        placement = timeline.placement(frame)
        if muscles.aim is Aim.ANIMATION:
            bones = timeline.animation(range(frame, context.frames.stop))
            poses = without_still_end(binding.poses(bones if placement is None else placement @ bones))
            return _Aimed(frame, poses, muscles)
        if not muscles.action:
            context.warn(f"The muscles of {name} have no action to aim at. Choose one, or set Aim to Preset.")
            return None
        clip = context.action(name, muscles.action).bones
        return _Aimed(
            frame,
            binding.poses(clip[-1:] if muscles.aim is Aim.POSE else timeline.eased_in(frame, clip)),
            muscles,
        )

    def direct(self, actor: Actor) -> None:
        """Complete the release of a ragdoll that has not been simulated yet."""
        release, aimed = actor.release, self._aims.get(actor.name)
        if release is None or not actor.articulation.joints:
            return
        release = replace(release, strengths=self._strengths(actor, release))
        if aimed:
            muscles, poses = aimed.settings, from_frame(aimed.poses, actor.first - aimed.first)
            actor.articulation = actor.articulation.widen_limits(poses)
            if muscles.aim is Aim.POSE:
                duration = POSE_TIME if muscles.duration is None else muscles.duration
                release = replace(release, end_pose=EndPose(actor.articulation.angles(poses[-1]), duration))
            else:
                timeline = self._context.timeline(actor.name)
                layout = read_layout(actor.articulation, release.rest_angles)
                assert timeline
                ages = self._scheduler.ages(range(actor.first, actor.first + len(poses)))
                terrain = timeline.terrain(actor.first, poses[0, 0, :3, 3])
                firmness = muscles.assist * min(release.ragdoll.tone, 1.0)
                acting = keyed_acting(
                    actor.articulation, layout, ages, poses, terrain, muscles.duration, firmness
                )
                ragdoll = replace(release.ragdoll, tipping=0.0, straighten=0.0)
                release = replace(release, ragdoll=ragdoll, acting=acting)
        actor.release = release

    def _strengths(self, actor: Actor, release: Release) -> StrengthKeys | None:
        context, frames = self._context, range(actor.first, self._context.frames.stop)
        passed = actor.first - context.frames.start
        curves = {group: curve[passed:] for group, curve in context.strengths(actor.name).items()}
        if not curves and actor not in self._tones:
            return None
        values = per_joint(read_layout(actor.articulation, release.rest_angles), curves, len(frames))
        tones = np.ones(len(frames))
        for frame, tone in self._tones.get(actor, ()):
            tones[frame - actor.first :] = tone / release.ragdoll.tone
        values = without_still_end(values * tones[:, None])
        return (
            None if (values == 1).all() else StrengthKeys(self._scheduler.ages(frames[: len(values)]), values)
        )

    def _set_tone(self, actor: Actor, release: Release, frame: int, tone: float) -> None:
        before = self._tones[actor][-1][1] if actor in self._tones else release.ragdoll.tone
        if tone == before or not actor.articulation.joints:
            return
        self._scheduler.push(actor, frame, None)
        if not release.ragdoll.tone:
            # There is no strength to scale. A body that began limp is in no state to take steps.
            ragdoll = replace(release.ragdoll, tone=tone)
            release = replace(release, ragdoll=ragdoll, behavior=Behavior())
        self._tones.setdefault(actor, []).append((frame, tone))
        actor.release = replace(release, strengths=self._strengths(actor, release))

    def with_limp_limbs(self, timeline: PoseTimeline, track: PoseTrack | None) -> PoseTrack | None:
        """The character's pose track, with the frames added on which only a weak limb differs."""
        limp = self._context.limp_limbs.get(timeline.name)
        known = dict(zip(track.frames.tolist(), track.matrices, strict=True)) if track else {}
        missing = [frame for span in (limp.spans if limp else ()) for frame in span if frame not in known]
        if not missing:
            return track
        known |= {frame: timeline.bones(frame) for frame in missing}
        frames = sorted(known)
        matrices = np.array([known[frame] for frame in frames])
        is_open = frames[-1] >= self._context.frames[-1]
        return PoseTrack(np.array(frames), matrices, track.cuts if track else (), is_open)
