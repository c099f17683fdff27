"""Sounds, as strips in the scene's sequencer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Scene

from ...core.damaged_files import find_damage
from ...core.rules.cues import SoundPlayed
from ..blender.clock import output_frame
from ..blender.compat import strip_span, strips
from .effect_objects import KEY, is_ours

CHANNELS = 128


def ours(scene: Scene) -> list[Any]:
    editor = scene.sequence_editor
    return [strip for strip in strips(editor) if is_ours(strip)] if editor else []


def release(scene: Scene) -> None:
    for strip in ours(scene):
        del strip[KEY]


def update(scene: Scene, sounds: Sequence[SoundPlayed]) -> list[str]:
    """Add and remove sound strips, and return any warnings. A strip that stays keeps its volume."""
    counts: Counter[str] = Counter()
    wanted, warnings = {}, []
    for sound in sounds:
        name = f"{sound.target} {output_frame(scene, sound.frame)} {sound.file.name}"
        counts[name] += 1
        wanted[f"{name} {counts[name]}"] = sound
    for strip in ours(scene):
        kept = wanted.get(strip[KEY])
        if kept and strip.sound and bpy.path.abspath(strip.sound.filepath) == str(kept.file):
            del wanted[strip[KEY]]
        else:
            _remove(scene, strip)
    for key, sound in wanted.items():
        if not bpy.app.build_options.audaspace:
            return ["This Blender was built without audio, so sounds are logged but get no strips."]
        if problem := _add(scene, key, sound):
            warnings.append(f"The sound {sound.file} {problem}")
    return warnings


def _add(scene: Scene, key: str, sound: SoundPlayed) -> str:
    if not sound.file.is_file():
        return "is missing. Choose another file."
    if damage := find_damage(sound.file):
        return damage
    all_strips = strips(scene.sequence_editor or scene.sequence_editor_create())
    others = [(each.channel, *strip_span(each)) for each in all_strips]
    try:
        # Time Stretching does not apply to the sequencer.
        frame = output_frame(scene, sound.frame)
        strip = all_strips.new_sound(f"{sound.target} {sound.file.stem}", str(sound.file), CHANNELS, frame)
    except RuntimeError:
        return "cannot be read. Choose another file."
    strip[KEY] = key
    first, end = strip_span(strip)
    busy = {channel for channel, start, stop in others if start < end and first < stop}
    strip.channel = min(set(range(1, CHANNELS)) - busy, default=CHANNELS)
    return ""


def _remove(scene: Scene, strip: Any) -> None:
    sound = strip.sound
    is_artists = sound and bpy.path.basename(sound.filepath) not in strip[KEY]
    strips(scene.sequence_editor).remove(strip)
    if sound and not sound.users:
        if is_artists:
            sound.use_fake_user = True
        else:
            bpy.data.sounds.remove(sound)
