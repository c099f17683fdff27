"""Finishes the characters' pose tracks: hands, face, hair and the other parts that have no body."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..dynamics.terrain import Terrain
from ..errors import suggest
from ..finishing.curling import relax_fingers
from ..finishing.digits import Digit, find_fingers
from ..finishing.face import find_face
from ..finishing.figure import FinishingFigure
from ..finishing.finish import (
    EASE_OUT,
    LETTING_GO,
    FallTiming,
    FinishingInputs,
    apply_finishing,
    finish_fall,
    frames_in_motion,
    sever,
)
from ..finishing.hands import OPEN
from ..finishing.rig import FinishingRig, PoseRun
from ..finishing.wince import LASTS, wince, wince_after
from ..math.transforms import smoothstep
from ..math.vectors import Array, Mask
from ..model import Character
from ..posing.pose_track import PoseTrack
from ..posing.timeline import PoseTimeline
from ..rules import History, cues, log
from .directed_falls import DirectedFall
from .drops import beats_on
from .object_motion import carriers_of
from .records import SceneReader, ShotObject
from .scene_context import SceneContext

IsRecorded = Callable[[str, int], bool]
"""Whether a character plays what an earlier release saved on a frame."""


@dataclass(frozen=True, eq=False)
class DyingFace:
    frames: NDArray[np.int_]
    slack: Array  # from 0 to 1 on each of the frames
    pain: Array  # likewise
    jaw: float
    eyelids: float


class Finisher:
    """`tracks` are those of the whole shot, before finishing."""

    def __init__(
        self,
        context: SceneContext,
        history: History,
        tracks: Mapping[ShotObject, PoseTrack],
        directed: Sequence[DirectedFall],
        is_recorded: IsRecorded,
    ) -> None:
        self._context, self._history, self._tracks = context, history, tracks
        self._directed, self._is_recorded = directed, is_recorded
        self._falls = {
            name: list(self._timings(context.characters[name], timeline, tracks[context.objects[name]]))
            for name, timeline in context.timelines.items()
            if timeline and context.objects[name] in tracks
        }
        self.faces = {
            context.objects[name]: face
            for name, character in context.characters.items()
            if character.finishing.enabled and (face := self._face(character))
        }

    def finished(self, character: Character) -> PoseTrack | None:
        """With finishing off, loose chains are still kept out of the ground."""
        context, name = self._context, character.name
        track, timeline = self._tracks.get(context.objects[name]), context.timelines.get(name)
        if track and timeline and (falls := self._falls[name]):
            facts, matrices = context.read(SceneReader.finishing, name), track.matrices.copy()
            is_needed = character.finishing.enabled or FinishingFigure.from_text(facts.figure).has_loose_skin
            for rows, timing in falls if is_needed else ():
                count = frames_in_motion(matrices[rows], timing)
                frames = track.frames[rows][:count].tolist()
                given = self._inputs(character, timeline, frames, matrices[rows][:count], timing.first(count))
                result = context.scheduler.solver.remembered(name, given.key(), partial(finish_fall, given))
                apply_finishing(matrices[rows], result)
            for rows, _ in falls if facts.may_sever else ():
                sever(timeline.binding, matrices[rows], timeline.animation(track.frames[rows].tolist()))
            track = replace(track, matrices=matrices)
        return self._with_reflexes(character, track) if character.finishing.enabled else track

    def _face(self, character: Character) -> DyingFace | None:
        context, name, settings = self._context, character.name, character.finishing
        frames = np.array(context.frames)
        slack, agony, pain = np.zeros((3, len(frames)))
        for rows, timing in self._falls.get(name, ()):
            own = self._tracks[context.objects[name]].frames[rows] - frames[0]
            slack[own[own >= 0]], agony[own[own >= 0]] = timing.face()[own >= 0], timing.agony()[own >= 0]
        times = context.scheduler.ages(context.frames)
        for event in (each for each in self._history.events if each.target == name):
            row = min(max(event.frame - frames[0], 0), len(frames) - 1)
            if _hurts(event) and event.frame >= frames[0]:
                pain = np.maximum(pain, wince_after(times - times[row]))
            elif isinstance(event, log.Respawned):
                pain[row:] = 0
        pain = np.maximum(pain, agony) * settings.wince * (1 - slack) ** 2
        pain[[row for row in np.flatnonzero(pain) if self._is_recorded(name, int(frames[row]))]] = 0
        is_moved = slack.any() or pain.any()
        return DyingFace(frames, slack, pain, settings.jaw, settings.eyelids) if is_moved else None

    def _with_reflexes(self, character: Character, track: PoseTrack | None) -> PoseTrack | None:
        """Add the wince, and the opening of a hand that drops something outside a fall."""
        context, name, frames = self._context, character.name, np.array(self._context.frames)
        face, drops = self.faces.get(context.objects[name]), self._drops(name)
        if not ((face and face.pain.any()) or drops) or not (timeline := context.live(name)):
            return track
        binding, facts = timeline.binding, context.read(SceneReader.finishing, name)
        rig = FinishingRig(FinishingFigure.from_text(facts.figure), binding, facts.connected)
        if face and (bones := find_face(rig)).bones:
            track = _edited(
                timeline, track, rig, frames, face.pain, lambda run, pain: wince(run, bones, pain)
            )
        for hand, held in drops:
            fingers = [each for each in find_fingers(rig, ()) if binding.carriers[each.host] == hand]
            if fingers and not timeline.fallen(int(held[0])):
                ages = (frames - held[0]) / context.clock.fps
                opened = smoothstep(ages / LETTING_GO + 0.5) * smoothstep(2 - 2 * ages / LASTS)
                opened *= character.finishing.fingers
                track = _edited(timeline, track, rig, frames, opened, partial(_open, fingers))
        return track

    def _drops(self, name: str) -> list[tuple[int, NDArray[np.int_]]]:
        """For each object that it has let go, the body that held it and the frames on which it is loose."""
        armature, timeline = self._context.objects[name], self._context.timelines.get(name)
        found = []
        for item, track in self._tracks.items() if timeline else ():
            bone = carriers_of(item).get(armature)
            if timeline and item.is_mesh and bone in timeline.binding.bone_names:
                found.append(
                    (timeline.binding.carriers[timeline.binding.bone_names.index(bone)], track.frames)
                )
        return found

    def _timings(
        self, character: Character, timeline: PoseTimeline, track: PoseTrack
    ) -> Iterator[tuple[slice, FallTiming]]:
        """Yield the rows from each release until finishing has eased out, or until a cut."""
        frames, behavior = track.frames.tolist(), character.behavior
        actors = [timeline.fallen(frame) for frame in frames]
        ends = {
            actor: beats_on(timeline, self._directed, frame).expires
            for actor, frame in dict(zip(actors, frames, strict=True)).items()
        }
        fallen = np.array([each is not None for each in actors])
        acts = fallen & (track.frames < [ends[each] for each in actors])
        dead = _dead(self._history, character.name, track)
        stop, rising_time = 0, character.ragdoll.get_up_time
        for start in np.flatnonzero(fallen).tolist():
            if start < stop:
                continue
            stop, times, got_up = start + 1, [0.0], 0.0
            while (
                stop < len(frames) and frames[stop] == frames[stop - 1] + 1 and frames[stop] not in track.cuts
            ):
                time = times[-1] + self._context.scheduler.seconds(frames[stop - 1])
                got_up = time if fallen[stop - 1] else got_up
                if time - got_up >= rising_time + EASE_OUT:
                    break
                times.append(time)
                stop += 1
            rows = slice(start, stop)
            dying_time = 0.0 if acts[rows].any() else behavior.dying_time or 0.0
            dying_time += behavior.writhe.enabled * behavior.writhe.duration
            yield (
                rows,
                FallTiming(np.array(times), fallen[rows], dead[rows], acts[rows], dying_time, rising_time),
            )

    def _small_joints(self, timeline: PoseTimeline, frames: list[int]) -> Array | None:
        """The collarbones and the fingers of the clip that the fall ends in, if it has any."""
        actor = timeline.fallen(frames[0])
        acting = actor and actor.release and actor.release.acting
        if not actor or not acting or acting.small_joints is None:
            return None
        return acting.small_joints[
            [acting.row(self._context.scheduler.age(actor, frame)) for frame in frames]
        ]

    def _inputs(
        self,
        character: Character,
        timeline: PoseTimeline,
        frames: list[int],
        bones: Array,
        timing: FallTiming,
    ) -> FinishingInputs:
        context, binding = self._context, timeline.binding
        facts = context.read(SceneReader.finishing, character.name)
        _check_corrections(context, character, timeline, FinishingFigure.from_text(facts.figure))
        carriers = dict(zip(binding.bone_names, binding.carriers, strict=True))
        holding = {carriers[bone]: np.inf for bone in facts.holding if bone in carriers}
        for hand, loose in self._drops(character.name):
            holding[hand] = float(timing.times[np.isin(frames, loose)].min(initial=holding.get(hand, np.inf)))
        return FinishingInputs(
            small_joints=self._small_joints(timeline, frames),
            settings=character.finishing,
            figure=facts.figure,
            binding=binding,
            connected=facts.connected,
            holding=holding,
            bones=bones,
            timing=timing,
            gravity=np.array([context.scheduler.gravity(frame) for frame in frames]),
            terrains=_terrains(timeline, frames, bones[:, binding.body_bones[0], :3, 3]),
            held=_held_bodies(context, self._history, character.name, timeline),
        )


def _hurts(event: log.Logged) -> bool:
    if isinstance(event, log.Damaged):
        return event.health_damage > 0 or any(event.impulse)
    return isinstance(event, log.Died | log.KnockedDown | cues.Staggered | cues.Pushed)


def _open(fingers: Sequence[Digit], run: PoseRun, amounts: Array) -> None:
    weights = np.outer(amounts, np.ones(len(fingers)))
    relax_fingers(run, fingers, weights, np.tile(OPEN, (*weights.shape, 1)))


def _edited(
    timeline: PoseTimeline,
    track: PoseTrack | None,
    rig: FinishingRig,
    frames: NDArray[np.int_],
    amounts: Array,
    edit: Callable[[PoseRun, Array], None],
) -> PoseTrack | None:
    """The track, edited on the frames that have an amount. It grows to cover them and one more."""
    is_edited = np.convolve(amounts > 0, np.ones(3), "same") > 0
    if not is_edited.any():
        return track
    frames, old = (
        frames[is_edited],
        track or PoseTrack(frames[:0], np.zeros((0, *timeline.binding.rest.shape))),
    )
    whole = np.union1d(old.frames, frames)
    matrices, is_old = np.empty((len(whole), *old.matrices.shape[1:])), np.isin(whole, old.frames)
    matrices[is_old], rows = old.matrices, np.isin(whole, frames)
    if not is_old.all():
        matrices[~is_old] = timeline.animation(whole[~is_old].tolist())
    edit(run := PoseRun(rig, matrices[rows]), amounts[is_edited])
    matrices[rows] = run.matrices
    return replace(old, frames=whole, matrices=matrices) if run.changed else track


def _dead(history: History, name: str, track: PoseTrack) -> Mask:
    dead = np.zeros(len(track.frames), bool)
    for event in history.events:
        if isinstance(event, log.Died | log.Revived | log.Respawned) and event.target == name:
            dead[track.frames >= event.frame] = isinstance(event, log.Died)
    return dead


def _check_corrections(
    context: SceneContext, character: Character, timeline: PoseTimeline, figure: FinishingFigure
) -> None:
    settings, parents = character.finishing, {bone.name: bone.parent for bone in figure.bones}
    framework = set()
    for name in character.hitboxes if settings.loose_bones else ():
        while name:
            framework.add(name)
            name = parents.get(name, "")
    for name in (*settings.loose_bones, *settings.firm_bones):
        problem = ""
        if name not in timeline.binding.bone_names:
            problem = f"the armature has no such bone. {suggest(name, list(parents))}"
        elif name not in parents:
            problem = "it moves no skin. Name the deforming bone instead."
        elif name in framework and name in settings.loose_bones:
            problem = "it is a hitbox or leads to one. Untag that hitbox to let it swing."
        if problem:
            context.warn(f"The finishing of {character.name} ignores the bone {name!r}, because {problem}")


def _held_bodies(
    context: SceneContext, history: History, name: str, timeline: PoseTimeline
) -> tuple[int, ...]:
    """The bodies that a grab or a constraint of the artist's holds at any time."""
    bones = {each.body for each in history.events if isinstance(each, cues.Grabbed) and each.target == name}
    for constraint in context.read(SceneReader.body_constraints):
        bones.update(end.item.parent_bone for end in constraint.ends_on(context.objects[name]))
    binding = timeline.binding
    return tuple(body for body, bone in enumerate(binding.body_bones) if binding.bone_names[bone] in bones)


def _terrains(timeline: PoseTimeline, frames: list[int], pelvis: Array) -> list[Terrain]:
    """The set on each frame. Where nothing in it moves, one reading serves them all."""
    probes = [timeline.terrain(frames[row], pelvis[-1]) for row in (0, len(frames) // 2, -1)]
    if all(np.array_equal(each.triangles, probes[-1].triangles) and not each.moving.any() for each in probes):
        return probes[-1:] * len(frames)
    found: list[Terrain] = []
    for frame in frames:
        terrain = timeline.terrain(frame, pelvis[-1])
        found.append(
            found[-1] if found and np.array_equal(found[-1].triangles, terrain.triangles) else terrain
        )
    return found
