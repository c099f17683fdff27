"""Finds what moves an object or a bone that holds a ragdoll: physics, a character's timeline or its keys."""

from dataclasses import dataclass

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.job import without_still_end
from ..math.transforms import inverted, rigid
from ..math.vectors import Array
from ..posing.timeline import PoseTimeline
from .grips import Carrier
from .object_motion import ObjectMotion
from .records import SceneReader, ShotObject
from .scene_context import SceneContext


@dataclass(frozen=True, eq=False)
class HolderMotion:
    """How a holder moves from a frame on, as far as the events so far decide it."""

    track: Array  # (frames, 4, 4). Where physics moves it, there is only the first
    actor: Actor | None = None  # the ragdoll, prop or obstacle that it is a part of
    body: int = 0


class Holder:
    """An object, or one of its bones."""

    def __init__(
        self, context: SceneContext, objects: ObjectMotion, item: ShotObject, bone: str = ""
    ) -> None:
        self.item, self._bone, self._context, self._objects = item, bone, context, objects
        self._chain: list[tuple[ShotObject, str]] = []
        carrier: ShotObject | None = item
        while carrier:
            self._chain.append((carrier, bone))
            bone, carrier = carrier.carrier_bone, carrier.carrier

    @property
    def owners(self) -> set[str]:
        """The characters and props whose events may move it."""
        return {self._context.names[item] for item, _ in self._chain if item in self._context.names}

    def _own_track(self, frames: range) -> Array:
        """From the artist's animation alone."""
        context = self._context
        if not self._bone:
            return context.animated_on(self.item, frames)
        track = context.read(SceneReader.bone_track, self.item, self._bone)
        return track[frames.start - context.frames.start :][: len(frames)]

    def motion(self, frame: int) -> HolderMotion:
        context, objects = self._context, self._objects
        frames = range(frame, context.frames.stop)
        for item, bone in self._chain:
            name = context.names.get(item)
            timeline = context.live(name) if name else None
            if timeline and bone in timeline.binding.bone_names:
                return self._on_bone(timeline, timeline.binding.bone_names.index(bone), frames)
            piece = objects.piece(item, frame)
            if piece and piece.actor.gone is None:
                carriage = objects.matrix(item, frame) @ inverted(context.animated(item, frame))
                return HolderMotion(rigid(carriage @ self._own_track(frames)[:1]), piece.actor, piece.body)
        carriage = objects.matrix(self.item, frame) @ inverted(context.animated(self.item, frame))
        track = without_still_end(rigid(carriage @ self._own_track(frames)))
        obstacles = (context.add_set().obstacles.get(item) for item, _ in self._chain)
        return HolderMotion(track, next(filter(None, obstacles), None))

    def carrier(self, frame: int) -> Carrier | None:
        """None unless the holder is on a body of a character."""
        for item, bone in self._chain:
            name = self._context.names.get(item)
            timeline = self._context.timeline(name) if name else None
            if timeline is None or bone not in timeline.binding.bone_names:
                continue
            binding, bones = timeline.binding, timeline.bones(frame)
            body = binding.carriers[binding.bone_names.index(bone)]
            if body >= 0 and binding.joints:
                is_hand = any(body == arm.bodies[-1] for arm in timeline.layout(bones).arms)
                return Carrier(binding.articulation(bones), binding.poses(bones), body, is_hand)
        return None

    def _on_bone(self, timeline: PoseTimeline, bone: int, frames: range) -> HolderMotion:
        fallen, body = timeline.fallen(frames[0]), timeline.binding.carriers[bone]
        frames = frames[:1] if fallen else frames
        animated = self._context.own_animation(timeline.name)(frames)[:, bone]
        shown = np.array([timeline.bones(frame)[bone] for frame in frames])
        track = without_still_end(rigid(shown @ inverted(animated) @ self._own_track(frames)))
        is_simulated = fallen is not None and fallen.gone is None and body >= 0
        return HolderMotion(track, fallen, body) if is_simulated else HolderMotion(track)
