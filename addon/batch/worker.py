"""The code of a worker process, which keeps the shot open and simulates one clip after another."""

import json
import os
import shutil
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import register
from ...core.batch.quality import Flag, acting_time, measure
from ...core.clips.keyer import pack_tracks
from ...core.clips.motion import Motion, frames_until_rest
from ...core.dynamics.actor import ActorKind
from ...core.errors import InputError
from ...core.math.transforms import moved
from ...core.math.vectors import Array
from ...core.model import Character, LockFall
from ...core.pictures import Picture
from .. import data
from ..blender.clock import first_frame, frame_rate, last_frame
from ..blender.progress import watched
from ..data.convert import write_fields
from ..export.clips import fall_spans
from ..headless.sheet.compose import spread
from ..headless.sheet.studio import photograph
from ..io.blend_files import open_scene
from ..pipeline.event_dispatch import EventDispatcher
from ..playback.fall_cache import file_falls
from ..playback.plan import planned
from ..playback.session import show_pose_tracks, working
from .messages import HEARTBEAT, REPLY, WORKER_FOLDER, ClipResult, Task, unpack_shot
from .prepare import versions

LONGEST_FALL = (
    10.0  # A fall may last this many seconds more than its behaviors, even past the end of the shot.
)
TILES = 5
HEARTBEAT_SECONDS = 0.5
_NO_PICTURES: Picture = np.zeros((0, 0, 0, 3), np.uint8)


def serve() -> None:
    """Answer each line of standard input, until that is closed."""
    register()
    last_beat = 0.0

    def beat() -> None:
        nonlocal last_beat
        if time.monotonic() > last_beat + HEARTBEAT_SECONDS:
            last_beat = time.monotonic()
            print(HEARTBEAT, flush=True)

    try:
        with watched(beat):
            _answer_requests()
    finally:
        # A batch that was killed cannot remove the folder that it made for this worker.
        if folder := os.environ.get(WORKER_FOLDER):
            shutil.rmtree(folder, ignore_errors=True)


def _answer_requests() -> None:
    shot: _Shot | None = None
    for line in sys.stdin:
        request = json.loads(line)
        try:
            task = Task.unpack(Path(request["task"]).read_text(encoding="utf-8"))
            if task.versions != versions():
                raise InputError(
                    f"a worker has {versions()}, and this machine has {task.versions}. Their falls would "
                    "differ. Install the same versions on both."
                )
            if shot is None or shot.name != task.shot:
                shot = _Shot(task, Path(request["shot"]))
            Path(request["outcome"]).write_bytes(shot.perform(task).pack())
            reply = {}
        except InputError as error:
            reply = {"bad_input": str(error)}
        except Exception:  # noqa: BLE001 - the batch reports it
            reply = {"fault": traceback.format_exc()}
        print(f"\n{REPLY}{json.dumps(reply)}", flush=True)


class _Shot:
    def __init__(self, task: Task, path: Path) -> None:
        self.name = task.shot
        blend, self._keyer = unpack_shot(path)
        self._scene = open_scene(blend)
        if self._scene.name != task.scene:
            self._scene = bpy.context.window_manager.windows[0].scene = bpy.data.scenes[task.scene]
        # Clips are in animation frames, which Time Stretching does not change.
        render, frames = self._scene.render, (first_frame(self._scene), last_frame(self._scene))
        render.frame_map_old = render.frame_map_new = 100
        self._scene.frame_start, self._scene.frame_end = frames
        self._events = data.read_scene(self._scene).events
        self._last_frame = self._scene.frame_end

    def perform(self, task: Task) -> ClipResult:
        """Make one clip. It resets everything that a task can change, so the order of tasks is irrelevant."""
        scene, name = self._scene, task.hit.target
        armature, fps = data.owners(scene)[name], frame_rate(scene)
        place = min(task.replaces, default=len(self._events))
        events = [event for index, event in enumerate(self._events) if index not in task.replaces]
        # A locked fall would make every clip the same.
        unlocked = [each for each in events if not (isinstance(each, LockFall) and each.target == name)]
        place -= sum(each not in unlocked for each in events[:place])
        file_falls.forget()
        with working(scene):
            data.write_events(scene, [*unlocked[:place], task.hit, *unlocked[place:]])
            data.owner_data(armature).ragdoll.preset = task.preset
            character = data.read_owner(armature)
            assert isinstance(character, Character)
            behavior = task.behavior.applied_to(character.behavior)
            write_fields(data.owner_data(armature), {"behavior": behavior})
            acting = acting_time(behavior)
            delay = character.ragdoll.start_delay + acting
            scene.frame_end = (
                task.frame + round((delay + LONGEST_FALL) * fps) if task.trim else self._last_frame
            )
            with planned(scene) as solved:
                plan, dispatcher, pose_tracks = solved.plan, solved.dispatcher, solved.pose_tracks
                spans = [span for span in fall_spans(plan.history, name) if span.stop > task.frame]
                span = spans[0] if spans else range(task.frame, task.frame + 2)
                frames = span if task.trim else range(scene.frame_start, scene.frame_end + 1)
                bones = _bones(dispatcher, name, frames)
                bones = bones[: frames_until_rest(bones)] if task.trim else bones
                face, flags, measures = _judge(dispatcher, name, span, fps, acting)
                joints = bones[..., :3, 3].take(dispatcher.timeline(name).binding.body_bones, axis=1)
                if task.sheet or task.movie:
                    show_pose_tracks(scene, pose_tracks)
            tiles = film = _NO_PICTURES
            if task.sheet:
                tiles = _tiles(scene, armature, frames.start, joints, fps)
            if task.movie:
                film = np.array(photograph(scene, [armature], frames[: len(bones)]))
        keys = pack_tracks(self._keyer.clip(Motion(name, fps, bones)).tracks), self._keyer.fingerprint
        return ClipResult(frames.start, face, flags, measures, list(plan.warnings), bones, tiles, film, *keys)


def _bones(dispatcher: EventDispatcher, name: str, frames: range) -> Array:
    timeline = dispatcher.timeline(name)
    assert timeline is not None
    pose_track = timeline.pose_track(frames[-1])
    shown = dict(zip(pose_track.frames.tolist(), pose_track.matrices, strict=True)) if pose_track else {}
    if others := [frame for frame in frames if frame not in shown]:
        shown.update(zip(others, timeline.animation(others), strict=True))
    return np.array([shown[frame] for frame in frames])


def _judge(
    dispatcher: EventDispatcher, name: str, span: range, fps: float, acting: float
) -> tuple[str | None, list[str], dict[str, float]]:
    """Return whether the body ends face up or down, its quality flags, and their measurements."""
    timeline = dispatcher.timeline(name)
    actor = timeline.fallen(span[-1]) if timeline else None
    if timeline is None or actor is None:
        return None, [Flag.NO_FALL], {}
    tops = [
        moved(each.track[0, 0], each.articulation.points[0])[:, 2].max()
        for each in dispatcher.scheduler.actors
        if each.kind is ActorKind.FLOOR and len(each.track) == 1 and each.track[0, 0, 2, 2] > 1 - 1e-6
    ]
    track = actor.track[: span.stop - actor.first]
    found = measure(actor.articulation, track, fps, max(tops, default=None), rests=actor.last <= span[-1])
    face = "up" if timeline.lies_face_up(span[-1]) else "down"
    return face, list(found.flags(acting)), {key: round(value, 3) for key, value in asdict(found).items()}


def _tiles(scene: Scene, armature: Object, first: int, joints: Array, fps: float) -> Picture:
    steps = spread(joints, fps, min(TILES, len(joints))) if len(joints) > 1 else [0]
    steps += steps[-1:] * (TILES - len(steps))
    return np.array(photograph(scene, [armature], [first + step for step in steps], small=True))
