"""Keeps a character on the mount or the vehicle that carries it, wherever physics takes that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..dynamics.job import on_frame
from ..math.transforms import inverted
from ..math.vectors import Array, length
from ..posing.keyed import Animation
from ..posing.pose_track import PoseTrack
from ..rules import Logged, log
from .object_motion import ObjectMotion, carriers_of
from .records import ShotObject
from .scene_context import SceneContext

TILT = np.radians(25)  # by which a fallen mount may lean, before its rider is thrown
DROP = 0.2  # m by which it may sink


class Riders:
    def __init__(self, context: SceneContext, objects: ObjectMotion) -> None:
        self._context, self._objects = context, objects
        self.mounts: dict[str, list[ShotObject]] = {}  # all that carries each rider, the nearest first
        self._on_foot: dict[str, list[range]] = {}
        self._fell: dict[str, int] = {}  # the frame since which each character is down
        self._recorded = recorded = {each.item for each in context.records.recordings if each.motion}
        for name in context.characters:
            item = context.objects[name]
            mounts = list(carriers_of(item))
            may_stray = any(each in context.names or each.is_dynamic for each in mounts)
            if may_stray and item not in recorded and (timeline := context.timeline(name)):
                self.mounts[name] = mounts
                if not item.is_baked:
                    timeline.animation = partial(self._carried, name, timeline.animation)

    def follow(self, event: Logged) -> None:
        """One who gets up has left the saddle, until a respawn. Call this before the event is acted out."""
        if isinstance(event, log.RagdollStarted):
            self._fell[event.target] = event.frame
        elif isinstance(event, log.RagdollStopped):
            self._fell.pop(event.target, None)
        if event.target in self.mounts and isinstance(event, log.RagdollStopped | log.Respawned):
            spans = self._on_foot.setdefault(event.target, [])
            if isinstance(event, log.Respawned):
                spans[:] = [range(each.start, min(each.stop, event.frame)) for each in spans]
            else:
                spans.append(range(event.frame, 2**31))

    def _carriages(self, name: str, frames: Sequence[int]) -> Array:
        """What takes the rider from where the animation alone has its mount to where that is."""
        context, item = self._context, self._context.objects[name]
        for mount in (item, *self.mounts[name]):  # Sampling all frames at once is much cheaper.
            context.animated_on(mount, frames)
            if context.names.get(mount, "") in context.characters:
                context.own_animation(context.names[mount])(frames)
        self._objects.simulate(max(frames), *self.mounts[name])  # Only physics tells how it is carried.
        shown = np.array([self._objects.matrix(item, frame) for frame in frames])
        carriages = shown @ inverted(context.animated_on(item, frames))
        carriages[[any(frame in span for span in self._on_foot.get(name, ())) for frame in frames]] = np.eye(
            4
        )
        return carriages

    def _carried(self, name: str, own: Animation, frames: Sequence[int]) -> Array:
        return self._carriages(name, frames)[:, None] @ own(frames)

    def is_unseated(self, name: str, frame: int) -> bool:
        context = self._context
        item, mounts = context.objects[name], self.mounts[name]
        falls = [self._fell[each] for each in map(context.names.get, mounts) if each in self._fell]
        # In a fall that an earlier release has saved, he stayed in the saddle.
        stays = self._recorded.intersection(mounts) and not context.characters[name].impacts.enabled
        if not falls or stays or any(frame in span for span in self._on_foot.get(name, ())):
            return False
        self._objects.simulate(frame, *mounts)
        then, now = (self._objects.matrix(item, each) for each in (min(falls), frame))
        upwards = (now @ inverted(then))[:3, 2]
        return bool(upwards[2] < np.cos(TILT) * length(upwards) or (then - now)[2, 3] > DROP)

    def placed(self, tracks: Mapping[ShotObject, PoseTrack]) -> dict[ShotObject, PoseTrack]:
        """The finished tracks. A rider's says where its armature is shown, as its bones are keyed in that."""
        found = dict(tracks)
        for name, mounts in self.mounts.items():
            item = self._context.objects[name]
            if (
                item in tracks
                and not item.is_baked
                and any(each in tracks or each.is_dynamic for each in mounts)
            ):
                origins = self._shown(item, tracks[item].frames.tolist(), tracks)
                found[item] = replace(tracks[item], origins=origins[:, None])
        return found

    def _shown(self, item: ShotObject, frames: list[int], tracks: Mapping[ShotObject, PoseTrack]) -> Array:
        """Finishing may have moved the bone that carries it, so its mount's track decides."""
        context, mount = self._context, item.carrier
        timeline = context.timeline(context.names[mount]) if mount and mount in context.names else None
        animated = context.animated_on(item, frames)
        if not (mount and mount in tracks and timeline and item.carrier_bone in timeline.binding.bone_names):
            return np.array([self._objects.matrix(item, frame) for frame in frames])
        track, bone = tracks[mount], timeline.binding.bone_names.index(item.carrier_bone)
        shown = on_frame(track.matrices[:, bone], np.searchsorted(track.frames, frames))
        carried = shown @ inverted(context.own_animation(timeline.name)(frames)[:, bone]) @ animated
        return np.where(np.isin(frames, track.frames)[:, None, None], carried, animated)
