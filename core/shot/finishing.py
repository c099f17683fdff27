"""Finishes the characters' pose tracks: hands, face, hair and the other parts that have no body."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..dynamics.terrain import Terrain
from ..errors import suggest
from ..finishing.figure import FinishingFigure
from ..finishing.finish import (
    EASE_OUT,
    FallTiming,
    FinishingInputs,
    apply_finishing,
    finish_fall,
    frames_in_motion,
)
from ..finishing.severing import sever
from ..math.vectors import Array, Mask
from ..model import Character
from ..posing.pose_track import PoseTrack
from ..posing.timeline import PoseTimeline
from ..rules import History, cues, log
from .records import SceneReader, ShotObject
from .scene_context import SceneContext


@dataclass(frozen=True, eq=False)
class DyingFace:
    frames: NDArray[np.int_]
    slack: Array  # from 0 to 1 on each of the frames
    jaw: float
    eyelids: float


def finish(
    context: SceneContext, history: History, tracks: Mapping[ShotObject, PoseTrack]
) -> dict[ShotObject, PoseTrack]:
    """Return the pose tracks, finished. With finishing off, loose chains are still kept out of the ground."""
    finished = dict(tracks)
    for character, timeline, track in _finishable(context, tracks):
        item, matrices = context.objects[character.name], track.matrices.copy()
        falls = list(_falls(context, history, character, timeline, track))
        if not falls:
            continue
        facts = context.read(SceneReader.finishing, character.name)
        is_needed = character.finishing.enabled or FinishingFigure.from_text(facts.figure).has_loose_skin
        for rows, timing in falls if is_needed else ():
            count = frames_in_motion(matrices[rows], timing)
            frames = track.frames[rows][:count].tolist()
            given = _inputs(context, character, timeline, frames, matrices[rows][:count], timing.first(count))
            given = replace(given, held=_held_bodies(context, history, character.name, timeline))
            result = context.scheduler.solver.remembered(
                character.name, given.key(), partial(finish_fall, given)
            )
            apply_finishing(matrices[rows], result)
        for rows, _ in falls if facts.may_sever else ():
            sever(timeline.binding, matrices[rows], timeline.animation(track.frames[rows].tolist()))
        finished[item] = replace(track, matrices=matrices)
    return finished


def dying_faces(
    context: SceneContext, history: History, tracks: Mapping[ShotObject, PoseTrack]
) -> dict[ShotObject, DyingFace]:
    faces = {}
    for character, timeline, track in _finishable(context, tracks):
        slack = np.zeros(len(track.frames))
        for rows, timing in _falls(context, history, character, timeline, track):
            slack[rows] = timing.face()
        if character.finishing.enabled and slack.any():
            jaw, eyelids = character.finishing.jaw, character.finishing.eyelids
            faces[context.objects[character.name]] = DyingFace(track.frames, slack, jaw, eyelids)
    return faces


def _finishable(
    context: SceneContext, tracks: Mapping[ShotObject, PoseTrack]
) -> Iterator[tuple[Character, PoseTimeline, PoseTrack]]:
    for name, character in context.characters.items():
        timeline, track = context.timelines.get(name), tracks.get(context.objects[name])
        if timeline and track:
            yield character, timeline, track


def _falls(
    context: SceneContext, history: History, character: Character, timeline: PoseTimeline, track: PoseTrack
) -> Iterator[tuple[slice, FallTiming]]:
    """Yield the rows from each release until finishing has eased out, or until the character cuts away."""
    frames, behavior = track.frames.tolist(), character.behavior
    fallen = np.array([timeline.fallen(frame) is not None for frame in frames])
    dead = _dead(history, character.name, track)
    dying_time = (behavior.dying_time or 0.0) + behavior.writhe.enabled * behavior.writhe.duration
    stop, rising_time = 0, character.ragdoll.get_up_time
    for start in np.flatnonzero(fallen).tolist():
        if start < stop:
            continue
        stop, times, got_up = start + 1, [0.0], 0.0
        while stop < len(frames) and frames[stop] == frames[stop - 1] + 1 and frames[stop] not in track.cuts:
            time = times[-1] + context.scheduler.seconds(frames[stop - 1])
            got_up = time if fallen[stop - 1] else got_up
            if time - got_up >= rising_time + EASE_OUT:
                break
            times.append(time)
            stop += 1
        rows = slice(start, stop)
        yield rows, FallTiming(np.array(times), fallen[rows], dead[rows], dying_time, rising_time)


def _dead(history: History, name: str, track: PoseTrack) -> Mask:
    dead = np.zeros(len(track.frames), bool)
    for event in history.events:
        if isinstance(event, log.Died | log.Revived | log.Respawned) and event.target == name:
            dead[track.frames >= event.frame] = isinstance(event, log.Died)
    return dead


def _inputs(
    context: SceneContext,
    character: Character,
    timeline: PoseTimeline,
    frames: list[int],
    bones: Array,
    timing: FallTiming,
) -> FinishingInputs:
    binding, facts = timeline.binding, context.read(SceneReader.finishing, character.name)
    _check_corrections(context, character, timeline, FinishingFigure.from_text(facts.figure))
    carriers = dict(zip(binding.bone_names, binding.carriers, strict=True))
    gripping, dropping = (
        tuple(sorted({carriers[bone] for bone in holding if bone in carriers}))
        for holding in (facts.gripping, facts.dropping)
    )
    return FinishingInputs(
        settings=character.finishing,
        figure=facts.figure,
        binding=binding,
        connected=facts.connected,
        gripping=gripping,
        dropping=dropping,
        bones=bones,
        timing=timing,
        gravity=np.array([context.scheduler.gravity(frame) for frame in frames]),
        terrains=_terrains(timeline, frames, bones[:, binding.body_bones[0], :3, 3]),
    )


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
