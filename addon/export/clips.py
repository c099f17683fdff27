"""Exports what a scene plays, live or baked, with whatever the artist has layered on top."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.batch.kinds import ClipSpan, clip_names, clip_spans
from ...core.batch.quality import longest_fall
from ...core.clips.library import file_stem
from ...core.clips.motion import Motion, markers
from ...core.errors import InputError
from ...core.model.clip_set import ClipKind
from ...core.model.export import Export
from ...core.rules import History
from .. import data, playback
from ..blender.clock import first_frame, frame_rate, last_frame, output_frame
from ..blender.generated import is_baked
from ..io.outputs import free_stem, write_files
from ..playback.session import working
from .model import read_model
from .parts import sample_motion

STILL_TIME = 0.25  # s for which a body must have lain still at the end of the shot to count as at rest
SAME_FALL = 1e-3  # m


@dataclass(frozen=True, eq=False)
class _Clip:
    armature: Object
    character: str
    span: ClipSpan
    motion: Motion  # of all the span's frames


def export_clips(
    scene: Scene,
    armatures: Sequence[Object] | None,
    folder: Path,
    settings: Export,
    *,
    force: bool = False,
    inputs: Sequence[Path] = (),
    warnings: list[str] | None = None,
) -> list[Path]:
    """Write the clips of these armatures, or of every character, and add to `warnings`.

    An armature that is not set up is exported for the whole shot.
    """
    warnings = [] if warnings is None else warnings
    names = _chosen(scene, armatures)
    history = playback.refresh(scene).history if any(map(data.is_owner, names)) else None
    stems: dict[Object, str] = {}
    clips: list[_Clip] = []
    with working(scene):
        for item, name in names.items():
            if spans := _spans(scene, history if data.is_owner(item) else None, name, settings):
                stems[item] = free_stem(file_stem(name), list(stems.values()))
                for title, span in zip(clip_names(stems[item], spans), spans, strict=True):
                    clips.append(
                        _Clip(item, name, span, sample_motion(scene, item, title, span.frames, trim=False))
                    )
        models = {item: read_model(scene, item, settings) for item in stems}
    if not clips:
        what = "falls" if settings.reactions is False else "falls or reacts to a hit"
        raise InputError(f"nobody {what} in the frame range, so there is no clip to export. Add a hit first.")
    if history and settings.trim:
        clips = _played_out(scene, history, clips, warnings)
    files: dict[str, bytes] = {}
    for item, model in models.items():
        own = [each for each in clips if each.armature == item]
        keyed = []
        for before, clip in zip([None, *own], own, strict=False):
            is_rising = before and before.span.kind.is_fall and clip.span.kind is ClipKind.GET_UP
            motion = clip.motion.until_rest() if settings.trim else clip.motion
            keyed.append(model.keyer.clip(motion, before.motion.bones[0] if before and is_rising else None))
        groups = {stems[item]: keyed} if settings.single_file else {clip.name: [clip] for clip in keyed}
        files |= {f"{stem}.{model.settings.format}": model.content(each) for stem, each in groups.items()}
        warnings += model.warnings
    write_files(folder, files, force=force, inputs=[*inputs, *filter(None, [settings.source])])
    return [folder / name for name in files]


def _chosen(scene: Scene, armatures: Sequence[Object] | None) -> Mapping[Object, str]:
    """Return the armatures to export, each with its character's name."""
    for item in armatures or ():
        if item.type != "ARMATURE" or scene.objects.get(item.name) is None:
            raise InputError(
                f"{item.name!r} is not an armature of this scene. Choose a character's armature."
            )
    owners = {item: name for name, item in data.owners(scene).items() if item.type == "ARMATURE"}
    chosen = list(owners) if armatures is None else list(armatures)
    if editing := [item.name for item in chosen if item.mode == "EDIT"]:
        raise InputError(f"{editing[0]!r} is in Edit Mode. Leave it, then export.")
    return {item: owners.get(item, item.name) for item in chosen}


def _all_spans(scene: Scene, history: History, name: str) -> list[ClipSpan]:
    def action_length(action: str) -> float:
        first, last = bpy.data.actions[action].frame_range[:]
        return (last - first) / frame_rate(scene)

    return clip_spans(history, name, action_length)


def _spans(scene: Scene, history: History | None, name: str, settings: Export) -> list[ClipSpan]:
    whole = range(first_frame(scene), last_frame(scene) + 1)
    if history is None:
        return [ClipSpan(ClipKind.DEATH, whole)]
    spans = _all_spans(scene, history, name)
    kinds = {span.kind for span in spans}
    if not (ClipKind.DEATH not in kinds if settings.reactions is None else settings.reactions):
        spans = [span for span in spans if span.kind.is_fall]
    if settings.trim or not spans:
        return spans
    # The whole shot is named after the worst that happens in it.
    ranking = ClipKind.DEATH, ClipKind.KNOCKDOWN, ClipKind.STAGGER, ClipKind.HIT_REACTION, ClipKind.GET_UP
    return [ClipSpan(next(kind for kind in ranking if kind in kinds), whole)]


def _is_unfinished(clip: _Clip) -> bool:
    if not (clip.span.is_cut_short and clip.span.kind.is_fall):
        return clip.span.is_cut_short
    moving = len(clip.motion.until_rest().bones)
    return moving <= 2 or len(clip.motion.bones) - moving < STILL_TIME * clip.motion.fps


def _played_out(scene: Scene, history: History, clips: list[_Clip], warnings: list[str]) -> list[_Clip]:
    """Return the clips, with those that the shot cuts short continued to their end."""
    unfinished = [clip for clip in clips if _is_unfinished(clip)]
    live = [clip for clip in unfinished if not is_baked(clip.armature)]
    longer: dict[_Clip, _Clip] = {}
    if live:
        names = {clip.character for clip in live}
        seconds = max(longest_fall(each) for each in history.scenario.characters if each.name in names)
        with _lengthened(scene, round(seconds * frame_rate(scene))) as extended, working(scene):
            longer = {clip: _continued(scene, extended, clip) for clip in live}
    for clip in unfinished:
        if clip not in longer and not _ends_still(clip.motion):
            warnings.append(
                f"{clip.motion.name} stops in mid-motion, where its bake ends. Go Back to Live and export "
                "again, or lengthen the shot and bake again."
            )
        elif longer.get(clip) is clip:
            warnings.append(
                f"{clip.motion.name} stops where the shot ends, because it would play differently in a "
                "longer shot. Lengthen the shot, look at the result, and export again."
            )
    return [longer.get(clip, clip) for clip in clips]


def _ends_still(motion: Motion) -> bool:
    return len(motion.until_rest().bones) < len(motion.bones)


def _continued(scene: Scene, history: History, clip: _Clip) -> _Clip:
    """Return the clip as the lengthened shot plays it, or the clip itself if that begins differently."""
    start, seen = clip.span.frames.start, clip.motion.bones
    for span in _all_spans(scene, history, clip.character):
        if (span.kind, span.frames.start) == (clip.span.kind, start) and len(span.frames) >= len(seen):
            motion = sample_motion(scene, clip.armature, clip.motion.name, span.frames, trim=False)
            if np.abs(markers(motion.bones[: len(seen)]) - markers(seen)).max() < SAME_FALL:
                return replace(clip, span=span, motion=motion)
    return clip


@contextmanager
def _lengthened(scene: Scene, frames: int) -> Iterator[History]:
    """Make the shot longer within the block. Afterwards the scene plays and saves what it did before."""
    end = scene.frame_end
    try:
        with working(scene):
            scene.frame_end = output_frame(scene, last_frame(scene) + frames)
        yield playback.refresh(scene).history
    finally:
        with working(scene):
            scene.frame_end = end
        playback.refresh(scene)
