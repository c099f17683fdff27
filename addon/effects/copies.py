"""Copies an artist's object and its children, for debris and hit effects."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.digest import digest
from ...core.math.transforms import inverted
from ...core.math.vectors import Array
from ..animation import proxy_constraints
from ..blender import generated
from ..blender.compat import HAS_SLOTS
from ..blender.rigid_body_settings import plain
from . import hiding
from .effect_objects import EffectObjects, Parts, place

ANCHOR = ""
_TRANSFORM = (
    "rotation_mode",
    "location",
    "rotation_euler",
    "rotation_quaternion",
    "rotation_axis_angle",
    "scale",
)
_LOOKS = ("color", "visible_shadow", "pass_index")


class Template:
    def __init__(self, family: list[Object], matrix: Array) -> None:
        """`family` lists the objects with parents first. `matrix` is the world matrix of the first one."""
        self.family = family
        root = family[0]
        self._hung = matrix @ inverted(np.array(root.matrix_basis)) if root.parent else np.eye(4)
        self._start = min((action.frame_range[0] for action in map(_action, family) if action), default=0.0)
        self._recipe = digest([self._start, *(repr(_recipe(item)) for item in family)])

    def copy(self, store: EffectObjects, key: str, frame: int, move: Array) -> Parts:
        """Return the copies by the names of their originals. Their actions begin on `frame`."""
        parts = store.ensure(key, f"{self._recipe} {frame}", lambda: self._make(frame))
        place(parts[ANCHOR], move)
        return {name: item for name, item in parts.items() if name != ANCHOR}

    def _make(self, frame: int) -> Parts:
        anchor = bpy.data.objects.new(f"{self.family[0].name} on {frame}", None)
        anchor.empty_display_size, anchor.hide_select = 0.0001, True
        copies = {item: _copy(item) for item in self.family}
        for item, copy in copies.items():
            copy.name = f"{item.name} Copy"
            if item.parent in copies:
                copy.parent = copies[item.parent]
                copy.parent_type, copy.parent_bone = item.parent_type, item.parent_bone
                copy.matrix_parent_inverse = item.matrix_parent_inverse
            else:
                copy.parent, copy.matrix_parent_inverse = anchor, Matrix(self._hung.tolist())
            for user in (*copy.modifiers, *copy.constraints):
                for name in ("object", "target"):
                    if getattr(user, name, None) in copies:
                        setattr(user, name, copies[getattr(user, name)])
            _delay(copy, item, frame - self._start)
        return {ANCHOR: anchor} | {item.name_full: copy for item, copy in copies.items()}


def _action(item: Object) -> Any:
    return item.animation_data.action if item.animation_data else None


def _settings(holder: Any) -> dict[str, Any]:
    names = (p.identifier for p in holder.bl_rna.properties if not p.is_readonly and p.type != "COLLECTION")
    return {name: getattr(holder, name) for name in names if name not in ("is_active", "show_expanded")}


def _comparable(value: Any) -> Any:
    if isinstance(value, bpy.types.bpy_struct):
        return getattr(value, "name", "")
    if isinstance(value, set):
        return sorted(value)
    return None if value is None else np.array(value).tolist()


def _recipe(item: Object) -> list[Any]:
    """Return the settings whose change means that a copy must be made again. Animated ones are left out."""
    found = [
        item.name_full,
        item.parent,
        item.parent_bone,
        item.matrix_parent_inverse,
        item.data,
        _action(item),
    ]
    found += [item.instance_collection, *(slot.material for slot in item.material_slots)]
    if not (item.animation_data and (item.animation_data.action or item.animation_data.drivers)):
        found += [plain(getattr(item, name)) for name in (*_TRANSFORM, *_LOOKS)]
        found += [
            value for each in (*item.modifiers, *item.constraints) for value in _settings(each).values()
        ]
    return [_comparable(value) for value in (*found, len(item.modifiers), len(item.constraints))]


def _copy(item: Object) -> Object:
    copy = _plain_copy(item) if item.rigid_body or item.rigid_body_constraint else item.copy()
    if generated.has_built(copy):
        proxy_constraints.remove_proxy_constraints(copy)
    for name in ("deadweight", generated.NAME):
        copy.property_unset(name)
    if copy.get(hiding.NOTE):
        hiding.undo(copy)
    copy.hide_render = copy.hide_viewport = False
    return copy


def _plain_copy(item: Object) -> Object:
    """Copy a rigid body's object without its physics.

    Blender would add a full copy to the artist's rigid body world, and discard that world's cache.
    """
    copy = bpy.data.objects.new(item.name, item.data)
    for name in (*_TRANSFORM, *_LOOKS):
        setattr(copy, name, getattr(item, name))
    for slot, own in zip(item.material_slots, copy.material_slots, strict=True):
        if slot.link == "OBJECT":
            own.link, own.material = slot.link, slot.material
    for modifier in item.modifiers:
        twin = copy.modifiers.new(modifier.name, modifier.type)
        for name, value in _settings(modifier).items():
            if _comparable(getattr(twin, name)) != _comparable(value):
                setattr(twin, name, value)
    return copy


def _delay(copy: Object, item: Object, frames: float) -> None:
    """Play the original's action as an NLA strip, which shifts it in time without changing it."""
    if (action := _action(item)) is None:
        return
    animation: Any = copy.animation_data or copy.animation_data_create()
    animation.action = None
    strip = animation.nla_tracks.new().strips.new(action.name, round(action.frame_range[0] + frames), action)
    if HAS_SLOTS:
        strip.action_slot = item.animation_data.action_slot
