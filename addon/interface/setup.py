"""Sets a character up in one step, and takes the set-up away again."""

from collections.abc import Sequence
from contextlib import ExitStack

from bpy.types import Object, Scene

from ...core.errors import InputError
from .. import data
from ..built import is_baked, role
from ..rig.floor import add_floor, find_floor
from ..rig.hitboxes import tag_automatically
from ..rig.ragdoll import generate_ragdoll, has_ragdoll, remove_ragdoll


def has_ground(scene: Scene) -> bool:
    """Whether there is our floor, or a passive rigid body of the artist's, to land on."""
    return find_floor(scene) is not None or any(
        item.rigid_body and item.rigid_body.type == "PASSIVE" and not role(item) for item in scene.objects
    )


def set_up(scene: Scene, armatures: Sequence[Object]) -> None:
    """Give each armature health, hitboxes and a ragdoll, and the scene a floor. What is there is kept."""
    with ExitStack() as undo:
        for armature in armatures:
            if not data.is_owner(armature) and not data.hitbox_bones(armature) and not armature.library:
                undo.callback(data.clear_owner, armature)
            if not data.hitbox_bones(armature):
                tag_automatically(armature)
            data.make_owner(armature)
            if not has_ragdoll(armature):
                undo.callback(remove_ragdoll, armature)
            generate_ragdoll(scene, armature)
        if not has_ground(scene):
            add_floor(scene)
        undo.pop_all()


def remove_set_up(scene: Scene, item: Object) -> None:
    """Take away the ragdoll, the settings and the events aimed at this character or prop."""
    if is_baked(item):
        raise InputError(f"{item.name!r} plays a bake. Press Back to Live first.")
    remove_ragdoll(item)
    data.clear_owner(item)
    for index, event in reversed(list(enumerate(data.scene_data(scene).events))):
        if event.has_target and event.target == item:
            data.remove_event(scene, index)
