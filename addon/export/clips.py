"""Exports what a scene plays, live or baked, with whatever the artist has layered on top."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from ...core.batch.variation import falls
from ...core.clips.library import file_stem
from ...core.clips.motion import Motion, frames_until_rest
from ...core.errors import InputError
from ...core.model.export import Export
from ...core.rules import History, RagdollStopped, log
from .. import data, playback
from ..animation.sampling import evaluations, world_bones
from ..blender.clock import first_frame, frame_rate, last_frame
from ..io.outputs import write_files
from ..playback.session import working
from .model import read_model


def export_clips(
    scene: Scene,
    armatures: Sequence[Object] | None,
    folder: Path,
    settings: Export,
    *,
    force: bool = False,
    inputs: Sequence[Path] = (),
) -> list[Path]:
    """Write a clip for each fall of these armatures, or of every character.

    An armature that is not set up is exported for the whole shot.
    """
    for item in armatures or ():
        if item.type != "ARMATURE" or scene.objects.get(item.name) is None:
            raise InputError(
                f"{item.name!r} is not an armature of this scene. Choose a character's armature."
            )
    owners = {item: name for name, item in data.owners(scene).items() if item.type == "ARMATURE"}
    chosen = list(owners) if armatures is None else list(armatures)
    if editing := [item.name for item in chosen if item.mode == "EDIT"]:
        raise InputError(f"{editing[0]!r} is in Edit Mode. Leave it, then export.")
    history = playback.refresh(scene).history if owners else None
    files: dict[str, bytes] = {}
    stems: list[str] = []
    with working(scene):
        for item in chosen:
            name = owners.get(item, item.name)
            whole = range(first_frame(scene), last_frame(scene) + 1)
            spans = fall_spans(history, name) if history and item in owners else [whole]
            if not spans:
                continue
            stems.append(_free(file_stem(name), stems))
            spans = spans if settings.trim else [whole]
            model = read_model(scene, item, settings)
            titles = [f"{stems[-1]}_Death{f'_{n + 1}' if n else ''}" for n in range(len(spans))]
            clips = [
                model.keyer.clip(sample_motion(scene, item, title, span, trim=settings.trim))
                for title, span in zip(titles, spans, strict=True)
            ]
            groups = {stems[-1]: clips} if settings.single_file else {clip.name: [clip] for clip in clips}
            files |= {f"{stem}.{model.settings.format}": model.content(each) for stem, each in groups.items()}
    if not files:
        raise InputError("nobody falls in the frame range, so there is no clip to export. Add a hit first.")
    write_files(folder, files, force=force, inputs=inputs)
    return [folder / name for name in files]


def _free(stem: str, taken: Sequence[str]) -> str:
    """Return a file name stem that is not taken. Case is ignored, as it is on some file systems."""
    folded = {each.casefold() for each in taken}
    numbered = (f"{stem}{f'_{number}' if number > 1 else ''}" for number in range(1, len(taken) + 2))
    return next(each for each in numbered if each.casefold() not in folded)


def fall_spans(history: History, name: str) -> list[range]:
    """Return the frames of each fall, from the hit until the character gets up or the shot ends."""
    clock = history.clock
    ups = [
        e.frame for e in history.events if e.target == name and isinstance(e, RagdollStopped | log.Respawned)
    ]
    spans: list[range] = []
    for fall in falls(history, name):
        is_down = bool(spans) and fall.frame < spans[-1].stop
        if not is_down:
            stop = min([frame for frame in ups if frame > fall.frame] + [clock.last_frame + 1])
            spans.append(range(max(fall.frame, clock.first_frame), stop))
    return [span for span in spans if span]


def sample_motion(scene: Scene, armature: Object, name: str, frames: range, *, trim: bool) -> Motion:
    bones = np.array(
        [world_bones(armature.evaluated_get(each)) for each in evaluations(scene, [armature], frames)]
    )
    fps = frame_rate(scene)
    return Motion(name, fps, bones[: frames_until_rest(bones)] if trim else bones)
