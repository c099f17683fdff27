"""Bookkeeping for what Deadweight has added to an object, so that it can all be taken away again."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, cast

import bpy
from bpy.types import Action, Collection, Object, PoseBone, PropertyGroup

props: Any = bpy.props

NAME = "deadweight_built"
ROLE = "deadweight_role"
BAKED_AS = "deadweight_baked_as"  # on each pose bone of a baked armature: its name at the time
_HIDDEN: Any = {"options": {"HIDDEN"}, "override": {"LIBRARY_OVERRIDABLE"}}


class Role(StrEnum):
    """What one of our own objects is, stored in its custom property `ROLE`."""

    BODY = "body"
    JOINT = "joint"
    FLOOR = "floor"
    PROXY = "puppet"
    STAND_IN = "stand_in"  # the copy of a character, or of its skin, that is posed in its place


class Built(PropertyGroup):
    # These pointers count as users, so appending a character brings its ragdoll, and saving keeps its action.
    collection: props.PointerProperty(type=Collection, description="The bodies and joints", **_HIDDEN)
    signature: props.StringProperty(description="What the ragdoll was made from; empty for none", **_HIDDEN)
    puppet: props.PointerProperty(
        type=Object, description="The hidden object that it follows in a fall", **_HIDDEN
    )
    made_animation: props.BoolProperty(description="It had no animation data of its own", **_HIDDEN)
    baked: props.PointerProperty(type=Action, description="The bake", **_HIDDEN)
    source: props.PointerProperty(
        type=Action, description="The action that the bake stands in for", **_HIDDEN
    )
    before_bake: props.StringProperty(description="The values that the bake overrides, as JSON", **_HIDDEN)


def role(item: Object | None) -> str:
    return str(item.get(ROLE, "")) if item else ""


def has_built(item: Object) -> bool:
    """Return whether the object has a record. Check this first, because `built` would create one."""
    return item.is_property_set(NAME)


def built(item: Object) -> Built:
    return cast(Built, getattr(item, NAME))


def with_built(objects: Iterable[Object]) -> list[Object]:
    return [item for item in objects if has_built(item)]


def proxy_of(item: Object) -> Object | None:
    """Return the object's proxy, if any.

    Its role is checked, because an undo can leave the pointer at its own holder. That happens where
    Blender reads the holder into the memory that the proxy has left.
    """
    proxy = built(item).puppet if has_built(item) else None
    return proxy if role(proxy) == Role.PROXY else None


def is_baked(item: Object) -> bool:
    return has_built(item) and bool(built(item).before_bake)


def ensure_animation(item: Object) -> None:
    if item.animation_data is None:
        item.animation_data_create()
        built(item).made_animation = True


def tidy(item: Object) -> None:
    """Remove the record, and any animation data that Deadweight created, once nothing needs them."""
    if not has_built(item):
        return
    record, animation = built(item), item.animation_data
    if proxy_of(item) or record.before_bake:
        return
    if (
        record.made_animation
        and animation
        and not (animation.action or animation.drivers or animation.nla_tracks)
    ):
        item.animation_data_clear()
    record.made_animation = False
    if not record.signature:
        item.property_unset(NAME)


def register() -> None:
    bpy.utils.register_class(Built)
    setattr(Object, NAME, props.PointerProperty(type=Built, **_HIDDEN))
    setattr(PoseBone, BAKED_AS, props.StringProperty(options={"HIDDEN"}))


def unregister() -> None:
    delattr(PoseBone, BAKED_AS)
    delattr(Object, NAME)
    bpy.utils.unregister_class(Built)
