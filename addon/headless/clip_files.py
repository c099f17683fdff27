"""Reads the artist's clips from files, folders and actions.

Files are opened in workers, so that an importer leaves nothing behind in the open file, and cannot crash it.
"""

import re
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

import bpy
from bpy.types import Action, Object, Scene

from ... import register
from ...core.body.retargeting import Retargeter
from ...core.errors import InputError, first_few, suggest
from ...core.model.performance import AUTO, OwnClip, PerformanceSettings, find_clip
from ...core.performance.clip_analysis import cleaned
from ...core.performance.record import RATE
from ...core.saved.own_clips import performance_of, stored_motion
from ..animation.sampling import sample_clip
from ..blender.clock import frame_rate
from ..blender.progress import checkpoint, run_through
from ..io.blend_files import import_file, open_scene
from ..rig.survey import survey
from ..workers.pool import POLL_SECONDS, WorkerPool, core_count
from .actions import moves_bones, take_names

SUFFIXES = (".fbx", ".glb", ".gltf", ".bvh", ".blend")
FILES_PER_WORKER = 6  # Starting one takes as long as reading so many.
MOST_NAMED = 4  # takes in one note
SILENCE = 300.0  # s after which an importer has hung


@dataclass(frozen=True)
class FoundClips:
    clips: tuple[OwnClip, ...] = ()
    notes: tuple[str, ...] = ()  # each names what was left out or will not be chosen, and says why


_read: dict[tuple[Path, int, int], FoundClips] = {}  # by a file's path, size and time


def clip_files(paths: Iterable[Path]) -> list[Path]:
    """The files, and those in the folders and below them. Raises `InputError` for a path that has none."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"there is no file or folder {path}. Correct the path.")
        files = [path] if path.is_file() else sorted(_below(path))
        if not files:
            raise InputError(f"the folder {path} holds no clips. Clips end in {', '.join(SUFFIXES)}.")
        found += files
    return list(dict.fromkeys(each.resolve() for each in found))


def _below(folder: Path) -> Iterator[Path]:
    """Hidden files are left out, such as the twin that macOS puts beside each file on a shared drive."""
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in SUFFIXES and path.is_file() and not is_hidden:
            yield path


def reading_clips(paths: Iterable[Path]) -> Generator[float, None, FoundClips]:
    """Yield the progress, and return the clips. A file that has not changed is read only once."""
    keys = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in clip_files(paths)]
    found = {key: _read[key] for key in keys if key in _read}
    size = min(len(keys) // FILES_PER_WORKER + 1, core_count())
    with closing(WorkerPool(size, SILENCE)) as pool:
        calls = {key: pool.call(_read_file, key[0]) for key in keys if key not in found}
        while waiting := sum(not call.done() for call in calls.values()):
            yield 1 - waiting / len(calls)
            time.sleep(POLL_SECONDS)
            checkpoint()
            pool.poll()
    for key, call in calls.items():
        if error := call.exception():
            note = str(error) if isinstance(error, InputError) else f"{key[0]} cannot be read: {error}"
            found[key] = FoundClips(notes=(note,))
        else:
            found[key] = _read[key] = call.result()
    return FoundClips(
        tuple(clip for key in keys for clip in found[key].clips),
        tuple(note for key in keys for note in found[key].notes),
    )


def with_library(
    settings: PerformanceSettings, stored: Sequence[OwnClip]
) -> tuple[PerformanceSettings, FoundClips]:
    """With the clips of its `library` read, beside those that the character has `stored` already.

    A scenario's clip that has no motion corrects the clip of its name.
    """
    found = run_through(reading_clips(settings.library))
    if settings.library and not found.clips:
        raise InputError(" ".join(["none of these clips can be used.", *found.notes]))
    clips = merged([each for each in settings.clips if each.motion] or stored, found.clips)
    for wanted in (each for each in settings.clips if not each.motion):
        if (clip := find_clip(clips, wanted.name)) is None:
            known = [each.name for each in clips]
            raise InputError(f"it has no clip {wanted.name!r} to correct. {suggest(wanted.name, known)}")
        clips[clips.index(clip)] = replace(wanted, file=clip.file, take=clip.take, motion=clip.motion)
    return replace(settings, library=(), clips=tuple(clips)), found


def merged(old: Sequence[OwnClip], new: Sequence[OwnClip]) -> list[OwnClip]:
    """A clip that is read again keeps its name and its corrections. Other namesakes are numbered."""
    clips = list(old)
    for clip in new:
        sources = [(each.file, each.take) for each in clips]
        if (source := (clip.file, clip.take)) in sources:
            clips[sources.index(source)] = replace(clips[sources.index(source)], motion=clip.motion)
        else:
            taken = {AUTO, *(each.name for each in clips)}
            names = chain([clip.name], (f"{clip.name} {number}" for number in count(2)))
            clips.append(replace(clip, name=next(name for name in names if name not in taken)))
    return clips


def _read_file(path: Path) -> FoundClips:
    """This replaces the open file."""
    register()
    if path.suffix.lower() == ".blend":
        scene = open_scene(path)
        fps = frame_rate(scene)
    else:
        scene = open_scene(None)
        scene.render.fps = round(RATE)  # glTF has seconds, which its importer turns into the scene's frames.
        fps = import_file(scene, path).fps or RATE
    if path.suffix.lower() == ".bvh":
        stated = re.search(rb"(?i)frame\s+time:\s*(\S+)", path.read_bytes())
        if not stated or not float(stated[1]) > 0:
            raise InputError(f"{path} has no Frame Time above 0, so its speed is unknown. Export it again.")
        fps = 1 / float(stated[1])
    # A control rig's file also holds its metarig, which has fewer bones.
    armatures = sorted((each for each in scene.objects if each.pose), key=lambda each: -len(each.pose.bones))
    actions = {action: _player(action, armatures) for action in bpy.data.actions}
    clips: list[OwnClip] = []
    problems: dict[str, list[str]] = {}
    for armature in armatures:
        for action in (action for action, player in actions.items() if player == armature):
            take = take_names(armature).get(action, action.name)
            try:
                motion = _motion(scene, armature, action, fps)
                clips.append(OwnClip(name=_short(take), file=str(path), take=take, motion=motion))
            except InputError as error:
                problems.setdefault(str(error), []).append(take)
    if not clips:
        problem = next(iter(problems), "has no animation of a skeleton. Export it again with its motion.")
        raise InputError(f"{path} {problem}")
    if len(clips) == 1:  # Exporters add an empty take beside the real one.
        clips, problems = [replace(clips[0], name=path.stem)], {}
    notes = [f"{path}: {_listed(takes)} {problem}" for problem, takes in problems.items()]
    return FoundClips(tuple(clips), (*notes, *_unused(str(path), clips)))


def action_clip(scene: Scene, action: Action) -> FoundClips:
    """An action of the open file, as the armature plays it that it was made for."""
    armatures = sorted(
        (each for each in bpy.data.objects if each.pose), key=lambda each: -len(each.pose.bones)
    )
    armature = _player(action, [each for each in armatures if not each.name.startswith(".")])
    if armature is None:
        raise InputError(f"{action.name} moves no armature of this file. Import its rig, or add its file.")
    try:
        motion = _motion(scene, armature, action, frame_rate(scene))
    except InputError as error:
        raise InputError(f"{action.name} {error}") from None
    clip = OwnClip(name=action.name, take=action.name, motion=motion)
    return FoundClips((clip,), tuple(_unused("This file", [clip])))


def _player(action: Action, armatures: Sequence[Object]) -> Object | None:
    """The armature that has the action, or else the one with most of the bones that it moves."""

    def claim(armature: Object) -> tuple[bool, int]:
        animation = armature.animation_data
        has_it = bool(animation) and (animation.action == action or action in take_names(armature))
        return has_it, moves_bones(action, armature)

    return max((each for each in armatures if moves_bones(action, each)), key=claim, default=None)


def _motion(scene: Scene, armature: Object, action: Action, fps: float) -> str:
    retargeter, step = Retargeter(survey(armature)), max(int(fps / RATE + 0.01), 1)
    bones = sample_clip(scene, armature, action, step=step)
    return stored_motion(cleaned(retargeter.capture(bones, fps / step)))


def _short(take: str) -> str:
    """FBX names a take Object|Take|Layer, and Blender's own exporter repeats the object."""
    parts = [part for part in take.split("|")[1:] if not re.fullmatch(r"(Base ?)?Layer\d*", part)]
    return parts[-1] if parts else take


def _listed(names: Sequence[str]) -> str:
    """As the subject of a verb in the singular."""
    return f"{'each of ' * (len(names) > 1)}{first_few(names, MOST_NAMED)}"


def _unused(source: str, clips: Sequence[OwnClip]) -> Iterator[str]:
    found = (performance_of(clip) for clip in clips)
    if names := [each.name for each in found if each and each.traits.purpose == "other"]:
        yield (
            f"{source}: {_listed(names)} will not be chosen as a death, because the body does not end on the "
            "ground. To play such a clip, name it or set its Use."
        )
