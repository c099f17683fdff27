"""Reads and writes the settings of a scene's characters and props."""

from collections.abc import Mapping
from typing import Any

from bpy.types import Object, Scene

from ...core.errors import InputError, suggest
from ...core.model import Character, Hitbox, Owner, Prop
from ...core.model.declare import declared
from ...core.names import matching_name
from ...core.scenario import resolve_hitbox
from .convert import check_pointers, read_fields, write_fields
from .generate import stored_settings
from .groups import hitbox_bones, hitbox_data, owner_data
from .versions import has_data, is_newer, prepare_write, touch


def is_owner(obj: Object | None) -> bool:
    return obj is not None and has_data(obj) and owner_data(obj).enabled and not is_newer(obj)


def has_owners(scene: Scene) -> bool:
    """Ask this before reading a scene's settings, which would store them in a file that does not use any."""
    return any(map(is_owner, scene.objects))


def owners(scene: Scene) -> dict[str, Object]:
    """The scene's characters and props by name, sorted.

    A duplicate carries its original's stored name. The original keeps it; the copy uses its object name.
    """
    claims = [(owner_data(obj).name or obj.name, obj) for obj in scene.objects if is_owner(obj)]
    claims.sort(key=lambda claim: (claim[0] != claim[1].name, claim[1].name_full))
    found: dict[str, Object] = {}
    copies = [obj for name, obj in claims if found.setdefault(name, obj) is not obj]
    for obj in copies:
        name, count = obj.name, 1
        while name in found:
            name, count = f"{obj.name}.{count:03}", count + 1
        found[name] = obj
    return dict(sorted(found.items()))


def make_owner(obj: Object) -> None:
    """Make an armature a character, or another object a prop. Settings that it already has are kept."""
    prepare_write(obj)
    owner_data(obj).enabled = True


def clear_owner(obj: Object) -> None:
    """Remove all stored data from the object and its bones. Events that target it stay, and are skipped."""
    prepare_write(obj)
    for bone in obj.pose.bones if obj.pose else ():
        bone.property_unset("deadweight")
    obj.property_unset("deadweight")
    touch()


def read_hitboxes(obj: Object) -> dict[str, Hitbox]:
    """The tagged bones' settings, by bone name."""
    return {bone.name: Hitbox(**read_fields(hitbox_data(bone))) for bone in hitbox_bones(obj)}


def read_owner(obj: Object, name: str = "") -> Owner:
    """The object's settings, unchecked. Give the name that `owners` has for it, if it may be a duplicate."""
    record_type = Character if obj.type == "ARMATURE" else Prop
    values = read_fields(owner_data(obj), stored_settings(record_type))
    values |= {"name": name or values["name"] or obj.name, "object": obj.name}
    if record_type is Character:
        values["hitboxes"] = read_hitboxes(obj)
    return record_type(**values)


def read_character(armature: Object, name: str = "") -> Character:
    character = read_owner(armature, name)
    assert isinstance(character, Character)
    return character


def write_owner(obj: Object, owner: Owner) -> None:
    """Make the object an owner with these settings.

    Tag the hitboxes first where `owner.hitboxes` names body parts. A bone that it names is tagged here.
    Each entry stores its multiplier and any value that is not the default. Other hitboxes are unchanged.
    """
    check_pointers(owner)
    hitboxes = _by_bone(obj, owner.hitboxes) if isinstance(owner, Character) else {}
    make_owner(obj)
    write_fields(owner_data(obj), vars(owner))
    for name, hitbox in hitboxes.items():
        data = hitbox_data(obj.pose.bones[name])
        data.enabled = True
        write_fields(data, _stated(hitbox))


def hitbox_bone(obj: Object, name: str, hitboxes: Mapping[str, Hitbox]) -> str:
    """Find the hitbox for a part or bone name: the bone itself, one covering the part, or an ancestor."""
    bone = obj.pose.bones.get(matching_name(name, obj.pose.bones.keys()))
    above = (parent.name for parent in (bone.parent_recursive if bone else ()) if parent.name in hitboxes)
    found = resolve_hitbox(name, hitboxes) or next(above, None)
    if found is None:
        raise _unknown_hitbox(obj, name, hitboxes)
    return found


def _unknown_hitbox(obj: Object, name: str, hitboxes: Mapping[str, Hitbox]) -> InputError:
    known = [*(hitbox.part for hitbox in hitboxes.values() if hitbox.part), *hitboxes]
    return InputError(f"hitbox: {obj.name} has no hitbox, body part or bone {name!r}. {suggest(name, known)}")


def _stated(hitbox: Hitbox) -> dict[str, Any]:
    defaults = {setting.name: setting.default for setting in declared(Hitbox)}
    return {
        key: value for key, value in vars(hitbox).items() if key == Hitbox.shorthand or value != defaults[key]
    }


def _by_bone(obj: Object, wanted: Mapping[str, Hitbox]) -> dict[str, Hitbox]:
    tagged = read_hitboxes(obj) if wanted else {}
    parts = {hitbox.part for hitbox in tagged.values()}
    exact, covered = {}, {}
    for written, hitbox in wanted.items():
        name = matching_name(written, obj.pose.bones.keys() if obj.pose else ())
        bone = resolve_hitbox(name, tagged)
        is_bone = obj.pose is not None and name in obj.pose.bones
        if is_bone and (bone is None or hitbox.part):
            exact[name] = hitbox
        elif bone is None:
            raise _unknown_hitbox(obj, name, tagged)
        elif name == bone or name in parts:
            exact[bone] = hitbox
        else:
            covered[bone] = hitbox
    return covered | exact


def name_of(scene: Scene, wanted: Object) -> str:
    """The name that events call it by, or an empty string if it is not set up in this scene."""
    return next((name for name, item in owners(scene).items() if item == wanted), "")
