"""Adds the artist's own clips to a character."""

from bpy.types import Object

from ...core.errors import InputError, counted
from .. import data
from ..data.convert import write_fields
from ..headless.clip_files import FoundClips, merged


def add_clips(armature: Object, found: FoundClips) -> str:
    """Turn performances on too, and return what to tell the artist. Raises `InputError` for no clip."""
    if not found.clips:
        raise InputError(" ".join(found.notes))
    character = data.read_character(armature)
    clips = merged(character.performance.clips, found.clips)
    data.prepare_write(armature)
    stored = data.owner_data(armature).performance
    write_fields(stored, {"enabled": True, "clips": clips})
    stored.clips_index = min(len(character.performance.clips), len(clips) - 1)
    stored.notes = "\n".join(found.notes)
    return f"Read {counted(len(found.clips), 'clip')}{'. See the notes under Your Clips' * bool(found.notes)}"
