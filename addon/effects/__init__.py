"""What a history adds to a scene besides takes: copies, numbers, sounds, values, hiding and the camera kick.

All of it is keys, or drivers of the frame alone, so it plays and renders without the add-on. Each part
compares what is there with what is wanted, and changes only the difference.
"""

from bpy.types import Scene

from . import hiding, kick, made, sounds

__all__ = ["has_effects", "release"]


def has_effects(scene: Scene) -> bool:
    """Whether there is anything that a refresh would have to take away."""
    return any(made.is_ours(item) or hiding.note_of(item) for item in scene.objects) or bool(
        sounds.ours(scene)
    )


def release(scene: Scene) -> None:
    """Leave everything as it is for good, as the artist's own."""
    kick.release(scene)
    for item in scene.objects:
        made.release(item)
        item.pop(hiding.NOTE, None)
    for collection in scene.collection.children_recursive:
        collection.pop(made.KEY, None)
    sounds.release(scene)
