"""Creates a shot's effects: debris, damage numbers, sounds, keyed values, hiding and the camera kick.

Effects use only keys and simple drivers, so they play and render without the add-on. Each module compares the
scene with what the history needs, and changes only what differs.
"""

from bpy.types import Scene

from . import effect_objects, face_keys, hiding, kick, sounds


def has_effects(scene: Scene) -> bool:
    """Return whether the scene has any effects that a refresh might have to remove."""
    return any(effect_objects.is_ours(item) or hiding.note_of(item) for item in scene.objects) or bool(
        sounds.ours(scene) or face_keys.has_any(scene)
    )


def release(scene: Scene) -> None:
    """Hand the effects over to the artist, so that Deadweight never updates or removes them again."""
    kick.release(scene)
    face_keys.release(scene)
    for item in scene.objects:
        effect_objects.release(item)
        item.pop(hiding.NOTE, None)
    for collection in scene.collection.children_recursive:
        collection.pop(effect_objects.KEY, None)
    sounds.release(scene)
