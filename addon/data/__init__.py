"""Defines Blender properties from `core.model`, and converts between them and records.

`Object.deadweight` is an `OwnerData`, `PoseBone.deadweight` a `HitboxData`, `Scene.deadweight` a `SceneData`.
"""

from .appended_locks import adopt_locks, pack_locks
from .changes import edit_count, revision, touch
from .generate import Group, toggle_name
from .groups import (
    EventData,
    HitboxData,
    OwnerData,
    SceneData,
    hitbox_bones,
    hitbox_data,
    is_hitbox,
    owner_data,
    register,
    scene_data,
    unregister,
)
from .objects import (
    clear_owner,
    hitbox_bone,
    is_owner,
    make_owner,
    owners,
    read_hitboxes,
    read_owner,
    write_owner,
)
from .overrides import keep_on_override
from .scenes import (
    add_event,
    drop_packed_locks,
    droppable,
    follow_renamed_bones,
    notices,
    read_event,
    read_scene,
    remove_event,
    write_events,
    write_scene,
)
from .versions import FORMAT_VERSION, has_data, is_newer, prepare_write, stored_version

__all__ = [
    "FORMAT_VERSION",
    "EventData",
    "Group",
    "HitboxData",
    "OwnerData",
    "SceneData",
    "add_event",
    "adopt_locks",
    "clear_owner",
    "drop_packed_locks",
    "droppable",
    "edit_count",
    "follow_renamed_bones",
    "has_data",
    "hitbox_bone",
    "hitbox_bones",
    "hitbox_data",
    "is_hitbox",
    "is_newer",
    "is_owner",
    "keep_on_override",
    "make_owner",
    "notices",
    "owner_data",
    "owners",
    "pack_locks",
    "prepare_write",
    "read_event",
    "read_hitboxes",
    "read_owner",
    "read_scene",
    "register",
    "remove_event",
    "revision",
    "scene_data",
    "stored_version",
    "toggle_name",
    "touch",
    "unregister",
    "write_events",
    "write_owner",
    "write_scene",
]
