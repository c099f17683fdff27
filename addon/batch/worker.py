"""The work of a batch's worker process, which keeps the shot open and simulates one hit after another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ... import register
from ...core.batch.kinds import clip_spans
from ...core.batch.quality import acting_time, longest_fall
from ...core.clips.keyer import ClipSpace, pack_attachments, pack_tracks
from ...core.clips.motion import Motion, frames_until_rest
from ...core.errors import InputError
from ...core.math.vectors import Array, as_tuple
from ...core.model import Character, ChooseTake, ClipKind, Event, GetUp, LockFall
from ...core.model.performance import Perform
from ...core.performance import flinch
from ...core.saved.own_clips import longest_clip
from ...core.shot.units import scaled_world
from .. import data
from ..blender.clock import first_frame, frame_rate, last_frame
from ..blender.units import unit_length
from ..data.convert import write_fields
from ..export.parts import has_attachments, with_attachments_sampled
from ..headless.sheet.compose import spread
from ..headless.sheet.pictures import Picture
from ..headless.sheet.studio import photograph
from ..io.blend_files import open_scene
from ..playback.fall_cache import file_falls
from ..playback.plan import SolvedShot, planned
from ..playback.session import show_pose_tracks, working
from .messages import ClipResult, Review, Task, pack_results, unpack_shot
from .prepare import versions
from .review import Reviewer
from .start_pose import hold_start_pose

# A clip is cut where its motion ends, so these are only limits. All are in seconds.
LONGEST_STAGGER = 2.5  # for a body 1 m tall. It grows with the square root of the height
AFTER_RISING = 2.0  # for turning back, and for the fingers and hair to settle
TILES = 5
_NO_PICTURES: Picture = np.zeros((0, 0, 0, 3), np.uint8)

_open_shots: list["_Shot"] = []  # It holds at most one.


def perform(packed_task: str, shot: Path) -> bytes:
    """Make the clips of one task, and return them packed."""
    register()
    task = Task.unpack(packed_task)
    if task.versions != versions():
        raise InputError(
            f"a worker has {versions()}, and this machine has {task.versions}. Their falls would "
            "differ. Use only machines with the same system and the same versions."
        )
    if not _open_shots or _open_shots[0].key != (task.shot, task.start_pose):
        _open_shots.clear()
        _open_shots.append(_Shot(task, shot))
    return pack_results(_open_shots[0].perform(task))


class _Shot:
    def __init__(self, task: Task, path: Path) -> None:
        self.key = task.shot, task.start_pose
        blend, self._keyer = unpack_shot(path)
        self._scene = open_scene(blend)
        if self._scene.name != task.scene:
            self._scene = bpy.context.window_manager.windows[0].scene = bpy.data.scenes[task.scene]
        # Clips are in animation frames, which Time Stretching does not change.
        render, frames = self._scene.render, (first_frame(self._scene), last_frame(self._scene))
        render.frame_map_old = render.frame_map_new = 100
        self._scene.frame_start, self._scene.frame_end = frames
        if task.start_pose:
            hold_start_pose(self._scene, task.hit.target, task.start_pose)
        self._events = data.read_scene(self._scene).events
        self._last_frame, self._fps = self._scene.frame_end, frame_rate(self._scene)
        self._armature = data.owners(self._scene)[task.hit.target]

    def perform(self, task: Task) -> list[ClipResult]:
        """This resets everything that a task can change, so the order of tasks is irrelevant."""
        file_falls.forget()
        with working(self._scene):
            acting = self._set_up(task)
            with planned(self._scene) as solved:
                clips = [self._cut(solved, task, ClipKind(kind), acting) for kind in task.kinds]
                timeline = solved.dispatcher.timeline(task.hit.target)
                assert timeline is not None
                start = scaled_world(timeline.bones(task.frame)[None], 1 / unit_length(self._scene))
                joints = list(timeline.binding.body_bones)
                warnings = list(solved.plan.warnings)
                more_moves = has_attachments(self._scene, self._armature)
                if task.sheet or task.movie or more_moves:
                    show_pose_tracks(self._scene, solved.pose_tracks)
            results = []
            for kind, label, (first, bones, review) in zip(task.kinds, task.labels, clips, strict=True):
                lead = start if kind == ClipKind.GET_UP else start[:0]
                motion = Motion(task.hit.target, self._fps, bones)
                if more_moves:
                    stop = self._scene.frame_end + 1 if kind == ClipKind.DEATH else 0
                    frames = range(first, max(stop, first + len(bones)))
                    motion = with_attachments_sampled(self._scene, self._armature, motion, frames)
                clip = ClipSpace(self._keyer, motion, lead).clip()
                pictures = self._pictures(
                    task, first, bones[..., :3, 3][:, joints], label, bool(review.flags)
                )
                keys = pack_tracks(clip.tracks), self._keyer.fingerprint, pack_attachments(motion)
                results.append(ClipResult(first, review, warnings, motion.bones, lead, *pictures, *keys))
        return results

    def _set_up(self, task: Task) -> float:
        """Write the task's events and settings to the scene. Returns the time that the behaviors add."""
        settings = data.owner_data(self._armature)
        settings.ragdoll.preset = task.preset
        character = data.read_character(self._armature)
        behavior = task.behavior.applied_to(character.behavior)
        write_fields(settings, {"behavior": behavior})
        acting = acting_time(behavior, performs=character.performance.enabled)
        kind = ClipKind(task.kinds[0])
        events = self._events_with_hit(task)
        seconds = longest_fall(replace(character, behavior=behavior))
        if kind is ClipKind.HIT_REACTION:
            own = longest_clip(character.performance, "reaction") * self._slowness
            seconds = max(flinch.DURATION, own) + 2 / self._fps
        elif kind is ClipKind.STAGGER:
            seconds = max(LONGEST_STAGGER, longest_clip(character.performance, "reaction")) * self._slowness
        end = task.frame + round(seconds * self._fps)
        if ClipKind.GET_UP in task.kinds:
            events.append(GetUp(target=task.hit.target, frame=end))
            end += round((self._rising_time(character) + AFTER_RISING) * self._fps)
        data.write_events(self._scene, events)
        self._scene.frame_end = end if task.trim else self._last_frame
        return acting

    def _events_with_hit(self, task: Task) -> list[Event]:
        name, place = task.hit.target, min(task.replaces, default=len(self._events))
        # A locked fall would make every clip the same, and a chosen take every attempt.
        unwanted = (LockFall, ChooseTake) if task.take else (LockFall,)

        def kept(indices: range) -> list[Event]:
            events = (self._events[index] for index in indices if index not in task.replaces)
            return [each for each in events if not (isinstance(each, unwanted) and each.target == name)]

        take = [ChooseTake(target=name, frame=task.frame, number=task.take)] if task.take else []
        cast = [Perform(target=name, frame=task.frame, name=task.performance)] if task.performance else []
        return [*kept(range(place)), task.hit, *take, *cast, *kept(range(place, len(self._events)))]

    @property
    def _slowness(self) -> float:
        """The root of its height, with which the time of its movements grows."""
        return math.sqrt(max(float(np.ptp(self._keyer.figure.rest[:, :3, 3], axis=0).max()), 1))

    def _rising_time(self, character: Character) -> float:
        ragdoll = character.ragdoll
        actions = [
            bpy.data.actions[name] for name in (ragdoll.get_up_face_up, ragdoll.get_up_face_down) if name
        ]
        own = longest_clip(character.performance, "get up") * self._slowness
        return max([ragdoll.get_up_time, own, *(np.ptp(each.frame_range[:]) / self._fps for each in actions)])

    def _cut(
        self, solved: SolvedShot, task: Task, kind: ClipKind, acting: float
    ) -> tuple[int, Array, Review]:
        """Return the clip's first frame, its bones on each frame, and its review."""
        scene, name = self._scene, task.hit.target
        later = [each for each in clip_spans(solved.plan.history, name) if each.frames.stop > task.frame]
        own = [each.frames for each in later if each.kind is kind]
        span = own[0] if own else range(task.frame, task.frame + 2)
        if not kind.is_fall:
            span = range(span.start, scene.frame_end + 1)
        frames = span if task.trim else range(scene.frame_start, scene.frame_end + 1)
        bones = _bones(solved, name, self._armature, frames, unit := unit_length(scene))
        bones = bones[: frames_until_rest(bones)] if task.trim else bones
        reviewer = Reviewer(solved.dispatcher, task.hit, task.frame)
        if kind.is_fall:
            review = reviewer.fall(frames.start, bones, span, acting)
        else:
            review = reviewer.standing(kind, frames.start, bones)
        moments = [
            replace(each, position=as_tuple(np.divide(each.position, unit))) for each in review.moments
        ]
        return frames.start, scaled_world(bones, 1 / unit), replace(review, moments=moments)

    def _pictures(
        self, task: Task, first: int, joints: Array, label: str, is_flagged: bool
    ) -> tuple[Picture, Picture]:
        """Return the tiles for the sheet, and the frames for the movie."""
        # In a set, every hit is seen from the side and travels from left to right.
        along = task.hit.direction if task.start_pose else None

        def taken(steps: Sequence[int], *, small: bool) -> Picture:
            frames = [first + step for step in steps]
            labels = [label.replace("_", " ")] * (1 if small else len(frames))
            style: dict[str, Any] = {"small": small, "along": along, "is_flagged": is_flagged}
            return np.array(photograph(self._scene, [self._armature], frames, labels=labels, **style))

        tiles = film = _NO_PICTURES
        if task.sheet:
            steps = spread(joints, self._fps, min(TILES, len(joints))) if len(joints) > 1 else [0]
            tiles = taken(steps + steps[-1:] * (TILES - len(steps)), small=True)
        if task.movie:
            film = taken(range(len(joints)), small=False)
        return tiles, film


def _bones(solved: SolvedShot, name: str, armature: Object, frames: range, unit: float) -> Array:
    """The character's bones as the scene shows them, in metres, with the fingers, face and hair finished."""
    timeline, pose_track = solved.dispatcher.timeline(name), solved.pose_tracks.get(armature)
    assert timeline is not None
    shown = (
        dict(zip(pose_track.frames.tolist(), scaled_world(pose_track.matrices, unit), strict=True))
        if pose_track
        else {}
    )
    if others := [frame for frame in frames if frame not in shown]:
        shown.update(zip(others, timeline.animation(others), strict=True))
    return np.array([shown[frame] for frame in frames])
