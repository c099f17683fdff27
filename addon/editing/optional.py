"""Gives an optional setting a value of its own."""

from bpy.types import ID, Scene

from ...core.errors import InputError
from ...core.model.declare import Setting
from .. import data
from ..data.convert import write_fields
from ..data.versions import prepare_write
from ..playback import keep_current
from ..views.in_use import value_in_use


def optional_setting(holder: ID, path: str) -> tuple[data.Group, Setting]:
    """Return the optional setting at this data path, and the group that holds it."""
    above, _, name = path.rpartition(".")
    try:
        group = holder.path_resolve(above)
    except ValueError:
        group = None
    if isinstance(group, data.Group):
        for setting in group.settings:
            if setting.name == name and setting.optional:
                return group, setting
    raise InputError(f"{holder.name!r} has no optional setting of Deadweight's at {path!r}.")


def set_to_value_in_use(scene: Scene, holder: ID, path: str) -> None:
    """Turn the setting on. If no value stands in for it, it takes the one that it last had."""
    keep_current(scene)
    group, setting = optional_setting(holder, path)
    prepare_write(holder)
    value = value_in_use(scene, group, setting)
    if value is None:
        setattr(group, data.toggle_name(setting), True)
    else:
        write_fields(group, {setting.name: value})
