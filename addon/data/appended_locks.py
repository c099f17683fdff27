"""Lets a locked fall go with its character when that is appended to another file.

Events belong to the scene. So in the saved file, and only there, such a character has a copy of its own.
"""

import json

from bpy.types import Object, Scene

from ...core.model import LockFall
from ...core.model.events import Damage, GetUp, Kill, Knockdown, Revive
from ...core.model.takes import ChooseTake
from ...core.scenario.read import parse_event
from ...core.scenario.write import dump_record
from ..blender import undo
from .groups import scene_data
from .objects import owners
from .scenes import CARRIED, add_event, enabled_events, read_event

_KINDS = (LockFall, ChooseTake, Damage, Kill, Knockdown, GetUp, Revive)  # those that need no other object


def _own(scene: Scene) -> dict[str, Object]:
    return {name: item for name, item in owners(scene).items() if not (item.library or item.override_library)}


def pack_locks(scene: Scene) -> None:
    stored = enabled_events(scene)
    locked = {each.target for each in stored if each.type == LockFall.type}
    for name, item in _own(scene).items() if locked else ():
        if item in locked:
            events = (read_event(each, {item: name}) for each in stored if each.target == item)
            item[CARRIED] = json.dumps([dump_record(each) for each in events if isinstance(each, _KINDS)])


def adopt_locks(scene: Scene) -> None:
    """Add the events of appended characters, unless their scene came too."""
    for name, item in _own(scene).items():
        text = item.pop(CARRIED, "")
        if not text or any(each.target == item for each in scene_data(scene).events):
            continue
        for table in json.loads(text):
            table.pop("attacker", None)
            event = add_event(scene, parse_event(table | {"target": name}))
            # Undoing the append frees the character, and may leave the scene as it is.
            event.target, event.enabled = None, False
            undo.assign(event, "target", item)
            undo.assign(event, "enabled", True)
