"""Gathers what the settings and the events ask of each fall, and says what could not be met."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.articulation import Articulation
from ..dynamics.impulse import Push
from ..dynamics.layout import read_layout
from ..errors import InputError, suggest
from ..math.transforms import moved
from ..math.vectors import LEVEL, Array, length
from ..model import Character, Event
from ..model.behavior import Behavior
from ..model.marks import BEATS, Face, FallDirection, Land
from ..model.muscles import Aim
from ..model.performance import AUTO, PassThroughPose, Perform, ReachFor, find_clip
from ..model.ragdoll import Preset
from ..performance.crawling import is_crawl
from ..performance.direction import Direction, Neighbour, find
from ..performance.key_poses import offered_performances
from ..performance.layers import Reach
from ..performance.marks import REACHED_ANGLE, REACHED_FACE, FallMark, MarkGauge
from ..performance.passing import KeyPose
from ..performance.record import Performance, Posture
from ..posing.timeline import PoseTimeline
from ..rules import FallCause, RagdollStarted
from ..rules.directions import FallDirections
from ..saved.own_clips import library_of, performance_of
from ..scenario import resolve_hitbox
from .scene_context import SceneContext

FACES = {Face.ANY: 0, Face.UP: 1, Face.DOWN: -1}
KINDS: dict[type[FallDirection], str] = {
    Land: "mark",
    Perform: "performance",
    ReachFor: "reach",
    PassThroughPose: "pose",
}
BEAT_WORDS = {"knees": "kneels", "ground": "lands", "still": "is still"}
NEIGHBOURHOOD = 10.0  # m
MOST_NEIGHBOURS = 4
RECENT = 3.0  # s
MEETING = 0.6  # s between the looks at where a walker will be
FALLING = 1.0  # s in which a body that is let go comes down
WALKING_SPEED = 1.0  # m/s of one who is dying
ON_TIME = 2  # frames
BREATH = 0.4  # s between landing and going on on the ground


@dataclass(eq=False)
class Brief:
    """The events that direct one fall."""

    mark: FallMark = field(default_factory=FallMark)
    beats: dict[str, int] = field(default_factory=dict)  # the frames that are asked for
    name: str = ""  # of the performance that an event has chosen
    sequels: list[tuple[int, str]] = field(default_factory=list)  # the performances that follow, by frame
    crawls: dict[int, FallMark] = field(default_factory=dict)  # where each sequel that crawls is to end
    reaches: list[ReachFor] = field(default_factory=list)
    poses: list[PassThroughPose] = field(default_factory=list)
    last_mark: FallMark = field(default_factory=FallMark)  # of what it does last on the ground
    actor: Actor | None = None
    first: int = 0
    until: int | None = None  # the frame on which it goes on from where it landed


class Directing:
    def __init__(self, scene_context: SceneContext) -> None:
        self._context, self._scheduler = scene_context, scene_context.scheduler
        self._directions = FallDirections(scene_context.scenario)
        self.absent: set[str] = set()  # the hidden, who are in nobody's way
        self._briefs: list[Brief] = []
        self._performed: list[tuple[Actor, Array]] = []

    def _frame(self, event: Event) -> int:
        return self._context.clock.frame_at(self._context.clock.time_of(event))

    def claim(self, fall: RagdollStarted, character: Character) -> Brief:
        """A `land` event places the last crawl that has begun by its frame, or else the fall itself."""
        brief = Brief(first=fall.frame)
        brief.reaches = self._directions.claim(ReachFor, fall, character)
        brief.poses = self._directions.claim(PassThroughPose, fall, character)
        is_death = fall.cause is not FallCause.KNOCKDOWN
        named = [(fall.frame, character.performance.name)] * (character.performance.enabled and is_death)
        for frame, name in named + [
            (self._frame(e), e.name) for e in self._directions.claim(Perform, fall, character)
        ]:
            if frame > fall.frame or _is_on_ground(name, character):
                brief.sequels.append((max(frame, fall.frame + 1), name))
                brief.name = brief.name or AUTO * (frame <= fall.frame)
            else:
                brief.name = name
        lands = self._directions.claim(Land, fall, character)
        brief.beats = {name: frame for event in lands for name, frame in event.beats.items()}
        for index, (frame, name) in reversed(list(enumerate(brief.sequels))):
            later = [each for each in lands if max(self._frame(each), fall.frame + 1) >= frame]
            if (mark := self._mark(later, frame)).position is not None and self._crawls(name, character):
                brief.crawls[index], lands = replace(mark, face=0), lands[: -len(later)]
        brief.mark = self._mark(lands, fall.frame)
        self._briefs.append(brief)
        return brief

    def _mark(self, events: list[Land], frame: int) -> FallMark:
        """The last event to set a field decides it."""
        position, head_towards, face = None, None, 0
        for event in events:
            face = FACES[event.face] or face
            position = position if event.position is None else np.array(event.position)
            head_towards = head_towards if event.head_towards is None else np.array(event.head_towards)
            if event.marker:
                matrix = self._context.animated(self._context.object(event.marker), frame)
                position, head_towards = matrix[:3, 3], matrix[:3, 3] + matrix[:3, 1]
        return FallMark(position, face, head_towards)

    def _crawls(self, name: str, character: Character) -> bool:
        performance = _named(name, character)
        return performance is not None and _is_on_ground(name, character) and is_crawl(performance)

    def direction(
        self, timeline: PoseTimeline, brief: Brief, frame: int, character: Character, hit: Push | None
    ) -> Direction:
        """For the fall from this frame on, which may be in the middle of it."""
        ragdoll, behavior, name = character.ragdoll, character.behavior, brief.name
        seed, passed = f"{self._context.scenario.seed}/{character.name}", self._seconds(brief.first, frame)
        if character.muscles.aim in (Aim.ANIMATION, Aim.ACTION):  # That is the whole performance.
            return Direction(hit=hit, behavior=Behavior(), seed=seed)
        if behavior.dying_time is not None:
            behavior = replace(behavior, dying_time=max(behavior.dying_time - passed, 0.0))
        beats = {
            name: self._seconds(frame, each)
            for name, each in brief.beats.items()
            if each > frame or not passed
        }
        kneels, lands, stills = map(beats.get, BEATS)
        poses = {self._frame(each): each for each in brief.poses if self._frame(each) > frame}
        collapses = ragdoll.preset is not Preset.NATURAL and name in ("", AUTO)
        is_thrown = collapses and ragdoll.preset is Preset.BLOWN_BACK
        place = timeline.binding.poses(timeline.bones(frame))[0, :3, 3]
        clip = find_clip(character.performance.clips, name)
        return Direction(
            hit=hit,
            name=clip.name if clip else name or AUTO * bool(brief.reaches),
            library=library_of(character.performance) if name else (),
            uses_built_in=character.performance.built_in,
            behavior=behavior,
            collapses=collapses,
            slumps=collapses and ragdoll.preset is Preset.SLUMP and ragdoll.fade is None,
            balance=ragdoll.balance * min(ragdoll.tone, 1.0) * (not is_thrown),
            mark=replace(brief.mark, kneels=kneels, lands=lands, stills=stills),
            poses=tuple(self._pose(timeline, each, frame) for each in poses.values()),
            reaches=tuple(filter(None, (self._reach(timeline, each, frame) for each in brief.reaches))),
            neighbours=self._neighbours(character.name, frame, place),
            others=partial(self.others, {timeline.name}, frame, place),
            is_under_way=frame > brief.first,
            seed=seed,
        )

    def _seconds(self, start: int, end: int) -> float:
        return float(self._scheduler.ages(range(start, max(end, start) + 1))[-1])

    def _reach(self, timeline: PoseTimeline, event: ReachFor, frame: int) -> Reach | None:
        binding, start = timeline.binding, self._frame(event)
        names = [binding.bone_names[bone] for bone in binding.body_bones]
        bone = resolve_hitbox(event.hitbox, dict(zip(names, binding.hitboxes, strict=True)))
        if bone is None:
            raise InputError(
                f"{timeline.name} has no part {event.hitbox!r} to reach with. {suggest(event.hitbox, names)}"
            )
        frames = range(frame, start + math.ceil(event.duration * self._scheduler.fps) + 2)
        if len(frames) < 2:
            return None
        points = self._context.animated_on(self._context.object(event.object), frames)[:, :3, 3]
        begins = self._seconds(frame, start)
        return Reach(names.index(bone), begins, begins + event.duration, self._scheduler.ages(frames), points)

    def _pose(self, timeline: PoseTimeline, event: PassThroughPose, frame: int) -> KeyPose:
        action = self._context.action(timeline.name, event.action)
        row = 0 if event.action_frame is None else round(event.action_frame - action.first)
        bones = action.bones[min(max(row, 0), len(action.bones) - 1)]
        return KeyPose(self._seconds(frame, self._frame(event)), timeline.binding.poses(bones))

    def _neighbours(self, name: str, frame: int, place: Array) -> tuple[Neighbour, ...]:
        found = []
        for actor, there in sorted(self._performed, key=lambda each: float(length(each[1] - place))):
            acting, age = actor.release and actor.release.acting, self._scheduler.age(actor, frame)
            is_near = actor.name != name and length(there - place) < NEIGHBOURHOOD
            if acting and is_near and age < acting.lands + RECENT:
                found.append(Neighbour(acting.name, acting.is_down_at - age, acting.lands - age))
        return tuple(found[:MOST_NEIGHBOURS])

    def others(
        self,
        ignored: Collection[str],
        frame: int,
        place: Array,
        distance: float,
        seconds: float,
        *,
        stays: bool = False,
    ) -> Array:
        """Points on the fallen where they will lie, and on the living as they are when he gets to them.

        For one who `stays` where he gets to, the living count from then on as well.
        """
        context, found = self._context, [np.zeros((0, 3))]
        times = np.arange(0, seconds + 1e-9, MEETING)
        frames = frame + np.rint(times * self._scheduler.fps).astype(int)
        for name in context.characters:
            if name in ignored or name in self.absent:
                continue
            # Reading a whole crowd's animation would cost more than the fall. A mark is worth it.
            known = context.timelines.get(name)
            if not (seconds or known or self._is_within(name, frame, place, distance)):
                continue
            if (other := context.timeline(name)) is None:
                continue
            if fallen := other.fallen(frame):
                if fallen.gone is not None:
                    continue
                acting = fallen.release and fallen.release.acting
                is_dying = acting and self._scheduler.age(fallen, frame) < acting.lands
                # One who is dragged never lies, and the shot's length must not decide where he is.
                soon = frame + round((FALLING if stays else max(seconds, 2 * FALLING)) * self._scheduler.fps)
                poses = acting.poses[-1] if acting and is_dying else fallen.poses(soon)
                points = _points_on(fallen.articulation, poses[None])[0]
            else:
                other.animation(frames.tolist())
                bones = np.array([other.bones(each) for each in frames.tolist()])
                if length(bones[..., :3, 3] - place).min() > 1.2 * distance:
                    continue
                points = _points_on(other.binding.articulation(bones[0]), other.binding.poses(bones))
                arrives = np.minimum(length((points - place) * LEVEL) / WALKING_SPEED, times[-1])
                late = times[:, None] - arrives
                points = points[(late >= -MEETING) & (stays | (late <= MEETING))]
            found.append(points[length(points - place) < distance])
        return np.concatenate(found)

    def _is_within(self, name: str, frame: int, place: Array, distance: float) -> bool:
        origin = self._context.animated(self._context.objects[name], frame)[:3, 3]
        return bool(length((origin - place) * LEVEL) < distance)

    def watch(self, actor: Actor, brief: Brief) -> None:
        """A fall that goes on as another actor, as after its kept frames, is judged by that one."""
        brief.actor = actor
        self._performed.append((actor, actor.track[0, 0, :3, 3]))

    def go_on(
        self, timeline: PoseTimeline, brief: Brief, frame: int, name: str, character: Character
    ) -> int | None:
        """Begin a performance that follows.

        One on the ground waits for the landing: then return that frame.
        """
        actor = timeline.fallen(frame)
        if actor is None or actor.release is None or actor.gone is not None:
            return None
        is_on_ground = _is_on_ground(name, character)
        self._scheduler.settle()
        if is_on_ground and actor.articulation.joints:
            layout = read_layout(actor.articulation, actor.release.rest_angles)
            landing = actor.first + MarkGauge(actor.articulation, layout, FallMark()).landing(actor.track)
            if (ready := landing + round(BREATH * self._scheduler.fps)) > frame:
                return ready
            brief.until = brief.until or frame
        mark = brief.mark
        if is_on_ground:
            due = [index for index, each in enumerate(brief.sequels) if each[1] == name and each[0] <= frame]
            mark = brief.last_mark = brief.crawls.get(due[-1], FallMark())
        rest = replace(brief, name=name, mark=mark)
        rest.beats = {k: v for k, v in brief.beats.items() if k == "still" or not is_on_ground}
        direction = self.direction(timeline, rest, frame, character, None)
        behavior = Behavior() if is_on_ground else direction.behavior
        if not timeline.perform(frame, replace(direction, behavior=behavior, balance=1.0)):
            self._context.warn(
                f"{timeline.name} cannot go on with {name!r} on frame {frame}, because it is no humanoid or "
                "its pose is like none in that performance. Move the event, or choose another."
            )
        return None

    def warnings(self) -> list[str]:
        """Call this once all motion is settled."""
        found = [self._miss(brief, brief.actor) for brief in self._briefs if brief.actor]
        found += [self._crawl_miss(brief, brief.actor) for brief in self._briefs if brief.actor]
        for kind, what in KINDS.items():
            found += [
                f"{event.target} has a {what} but does not fall after it. Add a kill, or remove the {what}."
                for event in self._directions.unclaimed(kind)
                if self._context.live(event.target)
            ]
        return [each for each in found if each]

    def _judged(self, brief: Brief, actor: Actor) -> tuple[MarkGauge, Array, dict[str, int]] | None:
        """A fall is judged where it first comes to rest, and not where it is dragged to later."""
        if actor.release is None or not actor.articulation.joints:
            return None
        end = min(each for each in (self._context.frames[-1], actor.gone) if each is not None)
        whole = actor.track[: max(end - actor.first, 0) + 1]
        layout = read_layout(actor.articulation, actor.release.rest_angles)
        gauge = MarkGauge(actor.articulation, layout, brief.mark)
        track = _until_rest(whole[: brief.until - actor.first + 1] if brief.until else whole)
        rows = gauge.beats(track) | ({"still": gauge.stilling(whole)} if brief.until else {})
        return gauge, track, {name: min(actor.first + row, end - 1) for name, row in rows.items()}

    def beats(self, brief: Brief) -> dict[str, int]:
        """The frames on which the fall's beats have come. Call this once all motion is settled."""
        judged = self._judged(brief, brief.actor) if brief.actor else None
        return judged[2] if judged else {}

    def _crawl_miss(self, brief: Brief, actor: Actor) -> str:
        if brief.last_mark.is_open or actor.release is None or brief.until is None:
            return ""
        layout = read_layout(actor.articulation, actor.release.rest_angles)
        gauge = MarkGauge(actor.articulation, layout, brief.last_mark)
        track = actor.onwards(brief.until)[: self._context.frames[-1] - brief.until + 1]
        # He may be dragged away afterwards.
        distance = min(gauge.miss(each[None], np.zeros(1)).distance for each in track[::-6])
        if distance <= gauge.tolerance:
            return ""
        is_cut = actor.gone is None and actor.last >= self._context.frames[-1]
        fix = "Lengthen the shot, or move the mark nearer." if is_cut else "Move the mark, or clear the way."
        what = f"crawls to {distance:.2f} m from its mark"
        return f"In the fall from frame {brief.first}, {actor.name} {what}. {fix}"

    def _miss(self, brief: Brief, actor: Actor) -> str:
        judged = None if brief.mark.is_open and not brief.beats else self._judged(brief, actor)
        if judged is None or actor.release is None:
            return ""
        gauge, track, beats = judged
        miss, faults = gauge.miss(track, np.zeros(len(track))), []
        if miss.distance > gauge.tolerance:
            faults.append(f"ends {miss.distance:.2f} m from its mark")
        if abs(miss.turn) > REACHED_ANGLE:
            faults.append(f"has its head {abs(math.degrees(miss.turn)):.0f}° from the mark's direction")
        if miss.face < REACHED_FACE:
            faults.append(f"is not face {'up' if brief.mark.face > 0 else 'down'}")
        fix = "That is the nearest fall found. Move the mark nearer, clear the way, or allow more steps."
        if not faults:
            fix = "That is the nearest that keeps its weight. Move the beat, or choose another death."
        for name, wanted in brief.beats.items():
            if wanted <= actor.first > brief.first:  # That beat is in the kept frames.
                continue
            if name not in beats:
                faults.append("does not kneel")
            elif abs(beats[name] - wanted) > ON_TIME * (2 if name == "still" else 1):
                faults.append(f"{BEAT_WORDS[name]} on frame {beats[name]} and not on {wanted}")
        if actor.gone is None and actor.first + len(track) > self._context.frames[-1]:
            fix = "It is still moving when the shot ends, so lengthen the shot."
        elif not (actor.release.acting and actor.release.acting.lets_go):
            fix = (
                "It takes no steps in this fall, so it can only lean that way. Steps need a humanoid on its "
                "feet, with muscle tone, and a hit that does not throw it."
            )
        what = ", and ".join(faults)
        return f"In the fall from frame {brief.first}, {actor.name} {what}. {fix}" if faults else ""


def _points_on(articulation: Articulation, poses: Array) -> Array:
    """(frames, points, 3): on the bodies' hulls, and inside them, so that a long one has no gaps."""
    corners = articulation.points[:, :: max(articulation.points.shape[1] // 8, 1)]
    points = np.concatenate([corners, 0.5 * corners, 0 * corners[:, :1]], axis=1)
    return np.asarray(moved(poses[:, :, None], points).reshape(len(poses), -1, 3))


def _named(name: str, character: Character) -> Performance | None:
    """None for `auto`. Raises `InputError` for a name that is not known."""
    settings = character.performance
    if clip := find_clip(settings.clips, name):
        if (performance := performance_of(clip)) is None:
            raise InputError(f"{character.name}'s clip {name!r} is damaged. Add its file again.")
        return performance
    if name not in (known := [*offered_performances(), *(each.name for each in settings.clips)]):
        raise InputError(
            f"{character.name} is to perform {name!r}, which is not known. {suggest(name, known)}"
        )
    return find(name, Direction())


def _is_on_ground(name: str, character: Character) -> bool:
    performance = _named(name, character)
    return performance is not None and performance.traits.stance is Posture.LYING


def _until_rest(track: Array) -> Array:
    rests = np.flatnonzero((track[2:] == track[1:-1]).all((1, 2, 3)))
    return track[: rests[0] + 2] if len(rests) else track
