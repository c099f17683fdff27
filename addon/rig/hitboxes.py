"""Tags bones as hitboxes."""

from collections.abc import Iterable

from bpy.types import Object

from ...core.anatomy import BodyKind, mirror_part, read_anatomy
from ...core.errors import InputError, suggest
from .. import data
from .survey import survey


def check_armature(item: Object) -> None:
    """Raise `InputError` unless this is an armature that can be changed."""
    if item.type != "ARMATURE":
        raise InputError(f"{item.name!r} is not an armature. Choose the character's armature.")
    if item.library:
        raise InputError(f"{item.name!r} is linked from another file. Make a library override of it first.")
    if item.mode == "EDIT":
        item.update_from_editmode()


def tag_automatically(armature: Object, kind: BodyKind = BodyKind.AUTOMATIC) -> dict[str, str]:
    """Find the body's parts, and make exactly those bones hitboxes. Return each bone's part."""
    check_armature(armature)
    parts = read_anatomy(survey(armature), kind)
    data.make_owner(armature)
    for bone in data.hitbox_bones(armature):
        data.hitbox_data(bone).enabled = bone.name in parts
    for name, part in parts.items():
        hitbox = data.hitbox_data(armature.pose.bones[name])
        hitbox.enabled, hitbox.part = True, part
    return parts


def swap_sides(armature: Object) -> None:
    """Swap the left and right parts, which turns round a character whose facing was read wrongly."""
    check_armature(armature)
    for hitbox in map(data.hitbox_data, data.hitbox_bones(armature)):
        hitbox.part = mirror_part(hitbox.part)


def tag_bones(armature: Object, names: Iterable[str], *, tagged: bool = True) -> None:
    """Tag or untag these bones as hitboxes. A bone that is recognised as a body part gets the part's name."""
    check_armature(armature)
    names, bones = list(names), armature.pose.bones
    for name in names:
        if name not in bones:
            raise InputError(f"{armature.name!r} has no bone {name!r}. {suggest(name, bones.keys())}")
    parts = _free_parts(armature) if tagged else {}
    data.make_owner(armature)
    for name in names:
        hitbox = data.hitbox_data(bones[name])
        hitbox.enabled = tagged
        hitbox.part = hitbox.part or parts.get(name, "")


def _free_parts(armature: Object) -> dict[str, str]:
    taken = {hitbox.part for hitbox in data.read_hitboxes(armature).values()}
    try:
        return {bone: part for bone, part in read_anatomy(survey(armature)).items() if part not in taken}
    except InputError:
        return {}
