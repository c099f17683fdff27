"""Sums up what the artist controls of a recorded episode, in order to tell when it has been edited.

Nothing here comes from a solver, and no object's or bone's name counts. These numbers are only ever compared
within one release, because each release records the motion again.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ...dynamics.contact import envelope, touching
from ...dynamics.job import on_frame
from ...math.vectors import Array
from ...model import LockFall
from ...model.declare import Record, Refers, declared
from ...model.marks import FallDirection
from ...model.muscles import Aim
from ...rules import Blow, History, Logged, cues, log
from ...rules.directions import FallDirections
from ...saved.fingerprint import sums
from ...saved.recorded import Episode, Inputs, RecordedMotion, summed
from ...saved.skeleton import SkeletonFit
from ..records import SceneReader, ShotObject
from ..scene_context import SceneContext

PUSHES = (log.Damaged, log.KnockedDown, cues.Pushed)
RISES = (log.RagdollStopped, log.Respawned, log.Revived)
_CUES = (*RISES, log.RagdollStarted, cues.Staggered, cues.DeathClipStarted, cues.Grabbed, cues.Released)
_CUE_FIELDS = (
    "impulse",
    "direction",
    "position",
    "origin",
    "radius",
    "strength",
    "place",
    "heading",
    "blend",
)
_EVERYWHERE = np.array([[[-np.inf] * 3, [np.inf] * 3]])
_RISING = ("recovery", "get_up")


def motion_cues(history: History, name: str) -> list[Logged]:
    """The logged events that move an owner."""

    def moves(event: Logged) -> bool:
        if isinstance(event, log.ActivityStarted | log.ActivityStopped):
            activity = history.tracks[name].status.at(event.time).settings.activities.get(event.activity)
            return bool(activity and activity.action)
        return any(event.impulse) if isinstance(event, PUSHES) else isinstance(event, _CUES)

    return [event for event in history.events if event.target == name and moves(event)]


class InputReader:
    """Reads the inputs of episodes from one pass over a shot."""

    def __init__(self, context: SceneContext, history: History, locks: Sequence[LockFall]) -> None:
        """`locks` are the artist's own."""
        self._context, self._history, self._locks = context, history, locks
        self._extents: dict[range, Array] = {}  # a box around all that each piece of the set does

    def character(self, name: str, motion: RecordedMotion, episode: Episode, fit: SkeletonFit) -> Inputs:
        context, clock, frames = self._context, self._context.clock, episode.frames
        own = [each for each in motion_cues(self._history, name) if each.frame in frames]
        inputs = {"events": self._events(name, own, frames, fit)}
        locks = (each for each in self._locks if clock.frame_of(each) in frames)
        kept = [(each.until, each.motion) for each in locks if each.target == name]
        if kept or episode.inputs:  # To lock it is no edit, but to unlock it is.
            inputs["locks"] = summed(kept)
        if episode.is_physical or not all(isinstance(each, PUSHES) for each in own):
            finishing = context.characters[name].finishing
            inputs["finishing"] = summed(self._chosen(finishing, ("loose_bones", "firm_bones")))
            inputs["ragdoll"], inputs["seed"] = (
                self._ragdoll(name, fit, frames),
                summed(context.scenario.seed),
            )
            inputs |= self._set(context.objects[name], motion, episode)
        for number, grab in enumerate(each for each in own if isinstance(each, cues.Grabbed)):
            if not (holder := context.object(grab.object)).is_baked:
                inputs[f"holder {number}"] = self._holder(holder, grab.bone, range(grab.frame, frames.stop))
        return inputs if context.objects[name].is_baked else inputs | self._animation(name, frames, fit)

    def prop(self, item: ShotObject | None, debris: str, motion: RecordedMotion, episode: Episode) -> Inputs:
        """`item` is None for debris."""
        context, events = self._context, self._history.events
        spawns = [each for each in events if isinstance(each, cues.ObjectSpawned)]
        spawns = [each for each in spawns if debris.startswith(f"spawn {each.target} {each.object} ")]
        props = (each.name for each in context.scenario.props)
        pushed = [name for name in props if item in context.family(context.objects[name])]
        dying = [name for name, each in context.characters.items() if item and item.name in each.ragdoll.drop]
        dying += [each.target for each in spawns]
        own: list[Logged] = [*spawns, *self.blasts(episode.boxes)]
        own += [each for name in pushed for each in motion_cues(self._history, name)]
        own += [
            each for each in events if isinstance(each, log.Died | log.Respawned) and each.target in dying
        ]
        frames = range(motion.start, episode.end - 1)
        rows = self._per_frame(frames, lambda frame: [self._cue(e, None) for e in own if e.frame == frame])
        seed = summed(context.scenario.seed if debris else 0)
        return {"events": rows, "seed": seed} | self._set(item, motion, episode)

    def blasts(self, boxes_on: Callable[[Sequence[int]], Array]) -> Iterator[Logged]:
        """The shots and explosions that push something in the box that `boxes_on` gives for their frame."""
        for event in self._history.events:
            if isinstance(event, cues.ShotFired) and any(event.impulse) and not event.target:
                centre, radius = event.end, 0.0
            elif isinstance(event, cues.Exploded) and event.strength:
                centre, radius = event.position, event.radius
            else:
                continue
            if touching(np.array([[centre, centre]]), boxes_on([event.frame]), radius).any():
                yield event

    def _per_frame(self, frames: range, values_on: Callable[[int], Any]) -> Array:
        """A row for each frame. Those outside a shot that has been trimmed are unknown."""
        known = self._context.frames[:-1]
        return np.array([summed(values_on(each)) if each in known else [np.nan] * 2 for each in frames])

    def _chosen(self, record: Record, without: tuple[str, ...] = ()) -> list[Any]:
        """The settings that are not at their defaults. An action counts by its keys."""
        found = []
        for setting in declared(type(record)):
            value = getattr(record, setting.name)
            if value != setting.default and not setting.name.startswith(without):
                value = self._action(value) if setting.refers is Refers.ACTION else value
                value = self._chosen(value) if isinstance(value, Record) else value
                found.append((setting.name, setting.refers is Refers.OBJECT or value))
        return found

    def _action(self, name: str | None) -> str:
        return self._context.read(SceneReader.action_keys, name) if name else ""

    def _events(self, name: str, own: Sequence[Logged], frames: range, fit: SkeletonFit) -> Array:
        """Each frame's cues and muscle strengths, with the settings that they and physics use."""
        context, strengths = self._context, sorted(self._context.strengths(name).items())

        def values_on(frame: int) -> list[Any]:
            status: Any = self._history.status_on(name, frame)
            ragdoll, muscles = status.settings.ragdoll, status.settings.muscles
            row = frame - context.frames.start
            found = [context.clock.fps, [(group, each[row]) for group, each in strengths if each[row] != 1]]
            if status.ragdoll:
                found += self._chosen(ragdoll, (*_RISING, "drop", "flinch", "animated_layer"))
                found += [self._chosen(status.settings.behavior), self._chosen(status.settings.performance)]
                found.append(status.layer)
                found += [muscles.aim, self._action(muscles.action), muscles.assist, muscles.duration]
            for event in (each for each in own if each.frame == frame):
                used = _RISING if isinstance(event, RISES) else () if status.ragdoll else ("flinch",)
                found += [each for each in self._chosen(ragdoll) if each[0].startswith(used)]
                found += [self._cue(event, fit), self._directions.get(event, ())]
            return found

        return self._per_frame(frames, values_on)

    def _cue(self, event: Logged, fit: SkeletonFit | None) -> list[Any]:
        found: list[Any] = [event.type, self._action(getattr(event, "action", None))]
        if isinstance(event, Blow) and event.blast:
            # How a blast meets the bodies depends on their shapes, which are generated.
            blasts = (each for each in self._history.events if isinstance(each, cues.Exploded))
            return found + [self._cue(each, fit) for each in blasts if each.frame == event.frame]
        if fit and (body := getattr(event, "body", "")) in fit.binding.bone_names:
            found.append(fit.columns[fit.binding.bone_names.index(body)])
        values: dict[str, Any] = {name: getattr(event, name, None) for name in _CUE_FIELDS}
        if values["position"] and values["direction"]:  # So does where a line enters a body.
            values["position"] = np.cross(values["position"], values["direction"])
        return [*found, *values.values()]

    @cached_property
    def _directions(self) -> dict[Logged, list[Any]]:
        """The events that direct each fall, such as its mark and its take, with the objects they name."""
        context, found = self._context, dict[Logged, list[Any]]()
        directions = FallDirections(context.scenario)
        for fall in (each for each in self._history.events if isinstance(each, log.RagdollStarted)):
            found[fall] = []
            for event in directions.claim(FallDirection, fall, context.characters[fall.target]):
                if isinstance(event, LockFall):
                    continue
                names = (getattr(event, e.name) for e in declared(type(event)) if e.refers is Refers.OBJECT)
                frame = max(context.clock.frame_of(event), fall.frame)
                found[fall] += [event.type, frame, self._chosen(event, ("target", "frame", "time", "hitbox"))]
                found[fall] += [context.animated(context.object(name), frame) for name in names if name]
        return found

    def _holder(self, holder: ShotObject, bone: str | None, frames: range) -> Array:
        context = self._context
        track = (
            context.read(SceneReader.bone_track, holder, bone)
            if bone
            else context.animated_on(holder, context.frames)
        )
        return self._per_frame(frames, lambda frame: track[frame - context.frames.start])

    def _animation(self, name: str, frames: range, fit: SkeletonFit) -> Inputs:
        """The animation of the hitboxes wherever it shows, and the pose that the episode goes on from."""
        context, bodies = self._context, fit.columns[list(fit.binding.body_bones)]
        timeline, before = context.timeline(name), frames.start - 1
        assert timeline is not None
        span = range(before, frames.stop)
        is_down = np.array([self._history.status_on(name, each).ragdoll for each in (before - 1, *span)])
        shows = ~(is_down[:-1] & is_down[1:]) | (context.characters[name].muscles.aim is Aim.ANIMATION)
        animated = context.own_animation(name)(list(compress(span, shows))) if shows.any() else ()
        bones = fit.as_recorded(np.array([timeline.bones(before), *animated]))
        found = sums(bones.reshape(*bones.shape[:2], 16))
        found[:, ~np.isin(np.arange(fit.recorded_bones), bodies)] = np.nan
        rows = np.full((len(span), *found.shape[1:]), np.nan)
        rows[shows] = found[1:]
        return {"start": found[0], "animation": rows}

    def _ragdoll(self, name: str, fit: SkeletonFit, frames: range) -> Array:
        """A row for each recorded bone: its hitbox, and the artist's edits of its body and joint."""
        edits = self._context.read(SceneReader.ragdoll_edits, name, frames)
        hitboxes = self._context.characters[name].hitboxes
        rows = np.full((fit.recorded_bones, 2), np.nan)
        for bone, column in zip(fit.binding.bone_names, fit.columns, strict=True):
            if column >= 0:
                hitbox = [True, self._chosen(hitboxes[bone], ("multiplier",))] if bone in hitboxes else []
                rows[column] = summed(hitbox) + edits.get(bone, 0)
        return rows

    def _set(self, own: ShotObject | None, motion: RecordedMotion, episode: Episode) -> Inputs:
        """Gravity, force fields, and the rigid bodies within the episode's reach, with their constraints."""
        context, scheduler = self._context, self._context.scheduler
        frames = range(episode.first, episode.end if episode.placement is None else episode.last + 1)
        shot = range(motion.start, max(motion.end, frames.stop))
        pieces, reach = context.read(SceneReader.set_pieces, shot), episode.boxes(frames)
        rows = np.array(frames) - shot.start
        if shot not in self._extents:
            extents = [_EVERYWHERE if each.boxes is None else envelope(each.boxes) for each in pieces]
            self._extents[shot] = np.array(extents).reshape(-1, 2, 3)
        close = compress(pieces, touching(envelope(reach), self._extents[shot])[0])
        near = {e.item for e in close if e.boxes is None or touching(on_frame(e.boxes, rows), reach).any()}
        templates = map(context.object, context.scenario.templates)
        near |= {own} if own else {member for each in templates for member in context.family(each)}
        joined = [each for each in pieces if near.intersection(each.ends)]
        near |= {item for each in joined for item in (each.item, *each.ends)}
        moving = range(episode.first, episode.last + 1)
        return {
            "set": sum((on_frame(e.sums, rows) for e in pieces if e.item in near), np.zeros((len(rows), 2))),
            "gravity": self._per_frame(
                moving, lambda frame: [scheduler.gravity(frame), 100 * scheduler.seconds(frame)]
            ),
        }
