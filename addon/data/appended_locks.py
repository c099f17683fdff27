"""Lets a directed fall go with its character when that is appended to another file.

Events belong to the scene. So in the saved file, and only there, such a character has a copy of its own.
"""

import json

from bpy.types import Object, Scene

from ...core.model import EVENT_TYPES
from ...core.model.declare import Form, Refers
from ...core.model.events import Damage, GetUp, Kill, Knockdown, Revive
from ...core.model.marks import FallDirection
from ...core.scenario.read import parse_event
from ...core.scenario.write import dump_record
from ..blender import undo
from .groups import scene_data
from .objects import owners
from .scenes import CARRIED, add_event, enabled_events, is_incomplete, read_event

_KINDS = (FallDirection, Damage, Kill, Knockdown, GetUp, Revive)


def _own(scene: Scene) -> dict[str, Object]:
    return {name: item for name, item in owners(scene).items() if not (item.library or item.override_library)}


def pack_locks(scene: Scene) -> None:
    stored = [each for each in enabled_events(scene) if issubclass(EVENT_TYPES[each.type], _KINDS)]
    directed = {each.target for each in stored if issubclass(EVENT_TYPES[each.type], FallDirection)}
    for name, item in _own(scene).items() if directed else ():
        if item in directed:
            own = [each for each in stored if each.target == item and not is_incomplete(each)]
            text = json.dumps([dump_record(read_event(each, {item: name})) for each in own])
            # These pointers make Blender append the marks, poses and objects too, whatever it renames.
            item[CARRIED] = {"events": text} | {
                f"{number}.{setting.name}": block
                for number, event in enumerate(own)
                for setting in event.details.settings
                if setting.refers in (Refers.OBJECT, Refers.ACTION) and setting.form is Form.SINGLE
                if (block := getattr(event.details, setting.name))
            }


def adopt_locks(scene: Scene) -> None:
    """Add the events of appended characters, unless their scene came too."""
    for name, item in _own(scene).items():
        blocks = dict(item.get(CARRIED, {}))
        item.pop(CARRIED, None)
        text = blocks.pop("events", "")
        if not text or any(each.target == item for each in scene_data(scene).events):
            continue
        for number, table in enumerate(json.loads(text)):
            table.pop("attacker", None)
            own = {key.split(".")[1]: b for key, b in blocks.items() if key.startswith(f"{number}.") and b}
            table |= {key: block.name for key, block in own.items()}
            event = add_event(scene, parse_event(table | {"target": name}))
            # Undoing the append frees the character, and may leave the scene as it is.
            event.target, event.enabled = None, False
            for key, block in own.items():
                setattr(event.details, key, None)
                undo.assign(event.details, key, block)
            undo.assign(event, "target", item)
            undo.assign(event, "enabled", True)
