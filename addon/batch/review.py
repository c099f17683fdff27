"""Measures a simulated clip, flags its faults, and finds the moments that a game needs to know."""

from dataclasses import asdict

import numpy as np

from ...core.batch.quality import Flag, Measures, StandingMeasures, body_size, measure, measure_standing
from ...core.batch.timing import ClipMoment, GroundContacts, MomentType
from ...core.dynamics.actor import ActorKind
from ...core.math.transforms import moved, yaw_of
from ...core.math.vectors import Array, as_tuple
from ...core.model import ClipKind, Hit
from ...core.rules.damage import blow_of
from ...core.shot.event_dispatch import EventDispatcher
from ...core.shot.pushes import chest_of, push_on_body
from .messages import Review


class Reviewer:
    """Reviews the clips that follow from one hit. Use it while the shot is planned."""

    def __init__(self, dispatcher: EventDispatcher, hit: Hit, frame: int) -> None:
        timeline = dispatcher.timeline(hit.target)
        assert timeline is not None
        self._dispatcher, self._timeline, self._hit, self._frame = dispatcher, timeline, hit, frame
        self._binding = binding = timeline.binding
        self._struck = timeline.bones(frame)
        self._articulation, self._standing = binding.articulation(self._struck), binding.poses(self._struck)
        pairs = zip(binding.hitboxes, binding.body_bones, strict=True)
        self._parts = [hitbox.part or binding.bone_names[bone] for hitbox, bone in pairs]
        self._fps = dispatcher.scene_context.clock.fps

    def fall(self, first: int, bones: Array, span: range, acting: float) -> Review:
        """Review a clip that begins on frame `first`, and holds the fall that lasts for `span`."""
        down = next((frame for frame in reversed(span) if self._timeline.fallen(frame)), span[0])
        actor = self._timeline.fallen(down)
        contacts, hit = self._contacts(first, bones), self._hit_moment(first)
        if actor is None:
            return Review(None, [Flag.NO_FALL], {}, [hit])
        track, rests = actor.track[: down + 1 - actor.first], actor.last <= down
        found = measure(actor.articulation, track, self._fps, self._floor(), rests=rests)
        flags = found.flags(acting)
        start = min(max(hit.step, 0), len(bones) - 1)
        landing = contacts.landing(start)
        # The feet of a body that is half way down take no steps.
        steps = [
            each for each in contacts.footfalls() if not landing or each.step < contacts.dropped(start, 0.5)
        ]
        moments = [hit, *steps, *([landing] if landing else [])]
        if Flag.RESTLESS not in flags:
            moments.append(contacts.rest(self._fps))
        moments = sorted((each for each in moments if 0 <= each.step < len(bones)), key=lambda e: e.step)
        acted = actor.release and actor.release.acting
        performance = acted.name if acted and acted.name else None
        return Review(self._face(down), list(flags), _rounded(found), moments, performance=performance)

    def standing(self, kind: ClipKind, first: int, bones: Array) -> Review:
        """Review a clip that should end in the pose in which the character was hit."""
        contacts, track = self._contacts(first, bones), self._binding.poses(bones)
        steps = contacts.footfalls()
        found = measure_standing(self._articulation, track, self._standing, self._floor(), len(steps))
        is_get_up = kind is ClipKind.GET_UP
        end = ClipMoment(MomentType.REST, len(bones) - 1, self._parts[0], as_tuple(track[-1, 0, :3, 3]))
        moments = [*([] if is_get_up else [self._hit_moment(first)]), *steps, end]
        turn = round(float(np.degrees(yaw_of(track[-1, 0, :3, :3] @ self._standing[0, :3, :3].T))), 2) + 0.0
        face = self._face(first) if is_get_up else None
        return Review(face, list(found.flags(kind)), _rounded(found), moments, turn)

    def _face(self, frame: int) -> str:
        return "up" if self._timeline.lies_face_up(frame) else "down"

    def _contacts(self, first: int, bones: Array) -> GroundContacts:
        timeline, articulation, track = self._timeline, self._articulation, self._binding.poses(bones)
        terrains = [timeline.terrain(first + step, poses[0, :3, 3]) for step, poses in enumerate(track)]
        size = body_size(articulation, self._standing)
        return GroundContacts(articulation, timeline.layout(self._struck), self._parts, track, terrains, size)

    def _hit_moment(self, first: int) -> ClipMoment:
        blow = blow_of(self._hit, self._dispatcher.scene_context.characters[self._hit.target])
        push = push_on_body(self._binding, self._struck, blow, even_without_impulse=True)
        body = push.body if push else chest_of(self._binding)
        place = self._standing[body, :3, 3] if push is None or push.position is None else push.position
        return ClipMoment(MomentType.HIT, self._frame - first, self._parts[body], as_tuple(place))

    def _floor(self) -> float | None:
        """The height of the add-on's floor, if it has one that is level and still."""
        tops = (
            float(moved(each.track[0, 0], each.articulation.points[0])[:, 2].max())
            for each in self._dispatcher.scheduler.actors
            if each.kind is ActorKind.FLOOR and len(each.track) == 1 and each.track[0, 0, 2, 2] > 1 - 1e-6
        )
        return max(tops, default=None)


def _rounded(measures: Measures | StandingMeasures) -> dict[str, float]:
    return {key: round(value, 3) for key, value in asdict(measures).items()}
