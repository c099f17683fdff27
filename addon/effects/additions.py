"""Finds what the artist has added to an effect object, so that it survives the object's regeneration."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Action, Material, Object

from ...core.digest import digest
from ..animation import proxy_constraints
from ..animation.keys import fingerprint
from ..blender.artist_data import EFFECT
from ..blender.compat import active_fcurves, assign_action, assigned_slot
from ..blender.generated import is_baked
from . import hiding

AS_MADE = "deadweight_as_made"  # on an object: what it was made with; on its data: a fingerprint


def _contents(item: Object) -> dict[str, Any]:
    """The object's constraints and drivers by name, without those that play a fall or hide it."""
    ours = proxy_constraints.our_drivers(item)
    drivers = [c for c in item.animation_data.drivers if c not in ours] if item.animation_data else []
    found = {
        f"constraint {each.name}": each for each in item.constraints if not proxy_constraints.is_ours(each)
    }
    return found | {
        f"driver {each.data_path} {each.array_index}": each
        for each in drivers
        if each.data_path not in hiding.SWITCHES
    }


def _fingerprint(block: Any) -> str:
    if isinstance(block, Action):
        return fingerprint(block)
    if not isinstance(block, Material):
        return ""
    nodes = block.node_tree.nodes if block.node_tree else ()
    sockets: list[Any] = [socket for node in nodes for socket in node.inputs]
    values = [np.array(each.default_value).tolist() for each in sockets if each.type in ("RGBA", "VALUE")]
    return digest(repr([block.diffuse_color[:], len(nodes), values]))


def record(item: Object, blocks: Iterable[Any]) -> None:
    """Store what a new object, and the data-blocks that were made for it, start out with."""
    item[AS_MADE] = json.dumps(list(_contents(item)))
    for block in blocks:
        if AS_MADE not in block:
            block[AS_MADE] = _fingerprint(block)


def is_edited(block: Any) -> bool:
    """Whether the artist has changed an action or a material that was made for an effect."""
    written = block.get(AS_MADE) if isinstance(block, Action | Material) else None
    return bool(written) and written != _fingerprint(block)


def _added(item: Object) -> dict[str, Any]:
    # Without a record, nothing on the object can be told apart as the artist's.
    if not item.get(AS_MADE):
        return {}
    made = json.loads(item[AS_MADE])
    return {name: each for name, each in _contents(item).items() if name not in made}


def has_additions(item: Object) -> bool:
    """Whether the artist has put a constraint or a driver on the object, or keyed the values empty."""
    action = item.animation_data.action if item.animation_data else None
    unrecorded = action and item.get(AS_MADE) and not action.get(AS_MADE) and not is_baked(item)
    curves = active_fcurves(item) if unrecorded else []
    return bool(_added(item)) or any(not curve.data_path.startswith('["') for curve in curves)


def carry_over(old: Object, new: Object) -> None:
    """Copy the constraints, drivers and action that the artist gave an object to its replacement."""
    action = old.animation_data.action if old.animation_data and not is_baked(old) else None
    if action and action.get(EFFECT) is None and not active_fcurves(new):
        assign_action(new, action, assigned_slot(old))
    there = _contents(new)
    for name, each in _added(old).items():
        if name in there:
            continue
        if name.startswith("constraint"):
            new.constraints.copy(each)
        else:
            animation: Any = new.animation_data or new.animation_data_create()
            animation.drivers.from_existing(src_driver=each)
