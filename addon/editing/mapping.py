"""Corrects which bone is which body part, and copies hitbox settings to another rig."""

from collections.abc import Mapping
from dataclasses import replace

from bpy.types import Object

from ...core.anatomy import HUMANOID_PARTS
from ...core.anatomy.parts import FRONT_LEG_PARTS, SIDES
from ...core.model import Hitbox
from ...core.names import matching_name
from .. import data
from ..data.convert import write_fields

KNOWN_PARTS = (
    *HUMANOID_PARTS,
    "neck",
    "tail",
    *(f"{part}.{side}" for side in SIDES for part in FRONT_LEG_PARTS),
)


def write_hitboxes(armature: Object, hitboxes: Mapping[str, Hitbox]) -> None:
    """Tag these bones, with exactly these settings. Other hitboxes stay."""
    for name, hitbox in hitboxes.items():
        stored = data.hitbox_data(armature.pose.bones[name])
        stored.enabled = True
        write_fields(stored, vars(hitbox))


def bones_by_part(armature: Object) -> dict[str, str]:
    return {hitbox.part: name for name, hitbox in data.read_hitboxes(armature).items() if hitbox.part}


def assign_part(armature: Object, bone: str, part: str) -> None:
    """Assign a body part to a bone.

    If another bone has that part and this bone is a hitbox, the two swap their settings. If this bone is not
    a hitbox, it replaces the other bone.
    """
    data.make_owner(armature)
    hitboxes, bones = data.read_hitboxes(armature), bones_by_part(armature)
    bone, part = matching_name(bone, armature.pose.bones.keys()), matching_name(part, bones)
    previous = bones.get(part)
    if previous in (None, bone):
        write_hitboxes(armature, {bone: replace(hitboxes.get(bone, Hitbox()), part=part)})
    elif bone in hitboxes:
        write_hitboxes(armature, {bone: hitboxes[previous], previous: hitboxes[bone]})
    else:
        write_hitboxes(armature, {bone: hitboxes[previous]})
        replaced = data.hitbox_data(armature.pose.bones[previous])
        replaced.enabled, replaced.part = False, ""


def carry_hitboxes(armature: Object, hitboxes: Mapping[str, Hitbox]) -> int:
    """Apply another rig's hitboxes, and return how many of them fitted.

    If this rig has all the same bones, it also takes over which bone is which part. Otherwise it keeps its
    own parts, and takes only their settings.
    """
    own_names = armature.pose.bones.keys()
    hitboxes = {matching_name(name, own_names): hitbox for name, hitbox in hitboxes.items()}
    if hitboxes and all(name in armature.pose.bones for name in hitboxes):
        for bone in data.hitbox_bones(armature):
            data.hitbox_data(bone).enabled = bone.name in hitboxes
        write_hitboxes(armature, hitboxes)
        return len(hitboxes)
    bones = bones_by_part(armature)
    by_part = {matching_name(hitbox.part or name, bones): hitbox for name, hitbox in hitboxes.items()}
    fitting = {bones[part]: replace(hitbox, part=part) for part, hitbox in by_part.items() if part in bones}
    write_hitboxes(armature, fitting)
    return len(fitting)
