"""Sets up a character in one step, and removes the set-up again."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core.errors import InputError
from ...core.model import Owner, PerformanceSettings
from ...core.model.behavior import USUAL_BEHAVIOR
from ...core.model.finishing import Finishing
from .. import data
from ..animation.keyed_physics import holder_drivers
from ..blender.generated import is_baked, role
from ..blender.meshes import world_bounds
from ..data.convert import write_fields
from ..data.events import stored_events
from ..data.versions import is_newer
from ..rig.floor import add_floor, find_floor
from ..rig.hitboxes import tag_automatically
from ..rig.mounts import show_bodies
from ..rig.ragdoll import generate_ragdoll, has_ragdoll, remove_ragdoll
from ..rig.survey import surveyed
from ..views.selection import stand_in_of
from .mapping import write_hitboxes
from .markers import removing_markers
from .steps import Steps


def has_ground(scene: Scene) -> bool:
    """Whether there is a generated floor, or a passive rigid body under each character. A table is none."""
    bodies = (item for item in scene.objects if item.rigid_body and not role(item))
    grounds = [world_bounds(item) for item in bodies if item.rigid_body.type == "PASSIVE"]

    def is_over_one(item: Object) -> bool:
        heads = [item.matrix_world @ bone.head for bone in data.hitbox_bones(item)]
        x, y, z = np.mean([each[:] for each in heads], axis=0)
        return any(low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] < z for low, high in grounds)

    characters = filter(data.hitbox_bones, data.owners(scene).values())
    return find_floor(scene) is not None or (bool(grounds) and all(map(is_over_one, characters)))


def set_up(scene: Scene, view_layer: ViewLayer, armatures: Sequence[Object]) -> Steps:
    """Give each armature health, hitboxes and a ragdoll, and the scene a floor. What is there is kept.

    A character that was not set up before also staggers, clutches and braces, and gets finishing.
    """
    with ExitStack() as undo, surveyed(armatures):
        for count, armature in enumerate(armatures):
            yield count / len(armatures)
            undo.enter_context(restored_on_failure(armature))
            is_new = not data.is_owner(armature)
            equip(scene, view_layer, armature)
            if is_new:
                write_fields(
                    data.owner_data(armature),
                    {
                        "performance": PerformanceSettings(),
                        "behavior": USUAL_BEHAVIOR,
                        "finishing": Finishing(),
                    },
                )
        if not has_ground(scene):
            add_floor(scene)
    return None


def equip(scene: Scene, view_layer: ViewLayer, armature: Object, character: Owner | None = None) -> None:
    """Give the armature the hitboxes and ragdoll that it lacks, and the settings of `character` if given."""
    if not data.hitbox_bones(armature):
        tag_automatically(armature)
    data.make_owner(armature)
    if character is not None:
        data.write_owner(armature, character)
    is_new = not has_ragdoll(armature)
    generate_ragdoll(scene, armature)
    if is_new:
        # Hide the bodies. The overlay already draws the hitboxes, and the wireframes would catch every click.
        show_bodies(view_layer, armature, shown=False)


@contextmanager
def restored_on_failure(item: Object) -> Iterator[None]:
    """Restore the object's settings, and remove a new ragdoll, if the block fails or is cancelled."""
    if item.library:
        raise InputError(f"{item.name!r} is linked from another file. Make a library override of it first.")
    settings = data.read_owner(item) if data.is_owner(item) else None
    hitboxes, had_ragdoll = data.read_hitboxes(item), has_ragdoll(item)
    try:
        yield
    except BaseException:
        if not had_ragdoll:
            remove_ragdoll(item)
        if not is_newer(item):
            data.clear_owner(item)
            if settings is not None:
                data.write_owner(item, settings)
            write_hitboxes(item, hitboxes)
        raise


def remove_set_up(scene: Scene, item: Object) -> None:
    """Take away the ragdoll, the settings and the events aimed at this character or prop."""
    if is_baked(item):
        raise InputError(f"{item.name!r} plays a bake. Press Back to Live first.")
    if stand_in_of(scene, item):
        raise InputError(f"{item.name!r} is being posed. Key or cancel the pose first.")
    for curve in holder_drivers(item).values():
        item.animation_data.drivers.remove(curve)
    remove_ragdoll(item)
    data.clear_owner(item)
    with removing_markers(scene):
        for index, event in reversed(list(enumerate(stored_events(scene)))):
            if event.has_target and event.target == item:
                data.remove_event(scene, index)
