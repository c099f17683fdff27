"""Defines Blender properties from `core.model`, and converts between them and records.

`Object.deadweight` is an `OwnerData`, `PoseBone.deadweight` a `HitboxData`, `Scene.deadweight` a `SceneData`.
"""

from .appended_locks import adopt_locks, pack_locks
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
    has_owners,
    hitbox_bone,
    is_owner,
    make_owner,
    name_of,
    owners,
    read_character,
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
from .versions import (
    FORMAT_VERSION,
    edit_count,
    has_data,
    is_newer,
    prepare_write,
    revision,
    stored_version,
    touch,
)
