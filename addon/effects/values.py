"""Attribute values as keyed custom properties of an empty, which drivers and materials can read."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.digest import digest
from ...core.math.vectors import Array
from ...core.rules import History
from ..animation.keys import Interpolation, write_curve
from ..blender.artist_data import keeping_orphans
from ..blender.compat import new_action, remove_fcurves
from .effect_objects import KEY, EffectObjects, Parts, is_ours, own

EFFECT = "values"
OWNER = "deadweight_owner"  # the object whose values it holds, so that a rename breaks no driver
KEYED = "deadweight_keyed"  # a fingerprint of the curves; empty once they are baked
LONGEST_NAME = 63  # bytes, in a custom property's name
FLAGS = ("alive", "ragdoll", "active")
STRAIGHT = 1e-9


def holders(scene: Scene) -> dict[Object, Object]:
    """Return the scene's values empties, by the character or prop that each belongs to."""
    return {item[OWNER]: item for item in scene.objects if is_ours(item) and item.get(OWNER)}


def labels(holder: Object) -> list[str]:
    return [name for name, _ in holder.items() if name.startswith(("value:", "fraction:")) or name in FLAGS]


def path(label: str) -> str:
    return f'["{bpy.utils.escape_identifier(label)}"]'


def update(store: EffectObjects, history: History, owners: Mapping[str, Object]) -> None:
    """Key each owner's values. An existing empty is reused, because the artist's drivers point at it."""
    there = holders(store.scene)
    taken = {item.get(KEY) for item in store.scene.objects} if owners else set()
    free = (key for key in (f"{EFFECT} {number}" for number in count()) if key not in taken)
    for name, owner in owners.items():
        key = there[owner][KEY] if owner in there else next(free)
        (holder,) = store.ensure(key, EFFECT, partial(_make, name, owner)).values()
        _key(holder, history, name)
    for item in store.scene.objects:
        if is_ours(item) and is_frozen(item):
            store.keep(item[KEY])


def _key(holder: Object, history: History, name: str) -> None:
    curves = dict(_curves(history, name))
    fingerprint = digest([np.array(history.clock.frames), repr(list(curves)), *curves.values()])
    old = holder.animation_data.action if holder.animation_data else None
    if old and holder.get(KEYED) == fingerprint:
        return
    if old and is_ours(old) and old.users == 1:
        action = old  # Any other curves that the artist has keyed on the empty stay.
        remove_fcurves(action, {path(label) for label in (*labels(holder), *curves)})
    else:
        with keeping_orphans():
            action = own(new_action(holder.name, holder))
    for stale in labels(holder):
        if stale not in curves:
            del holder[stale]
    frames = np.array(history.clock.frames, float)
    for label, values in curves.items():
        holder[label] = float(values[0])
        _write(action, path(label), frames, values)
    holder[KEYED] = fingerprint
    action.update_tag()
    holder.update_tag(refresh={"OBJECT", "TIME"})


def freeze(holder: Object) -> None:
    """Hand the empty's curves over to the artist, so that no refresh changes or removes them."""
    action = holder.animation_data.action
    del action[KEY]
    action.use_fake_user, holder[KEYED] = True, ""


def is_frozen(holder: Object) -> bool:
    return holder.get(KEYED) == ""


def _make(name: str, owner: Object) -> Parts:
    holder = bpy.data.objects.new(f"{name} Values", None)
    holder.empty_display_size, holder[OWNER] = 0.1, owner
    return {"": holder}


def _curves(history: History, name: str) -> Iterator[tuple[str, Array]]:
    clock = history.clock
    states = [history.state(name, clock.time_at(frame)) for frame in clock.frames]
    for attribute in states[0].attributes:
        yield _label("value", attribute), np.array([state.attributes[attribute] for state in states])
        yield _label("fraction", attribute), np.array([state.fraction(attribute) for state in states])
    for flag in FLAGS:
        yield flag, np.array([getattr(state, flag) for state in states], float)


def _label(kind: str, attribute: str) -> str:
    return f"{kind}:{attribute}".encode()[:LONGEST_NAME].decode(errors="ignore")


def _write(action: bpy.types.Action, data_path: str, frames: Array, values: Array) -> None:
    """Write a curve with keys only where its slope changes. A jump between two flat parts is stepped."""
    slopes = np.diff(values, prepend=values[0], append=values[-1])
    needed = np.abs(np.diff(slopes)) > STRAIGHT * np.ptp(values)
    needed[0] = True
    following = np.append(slopes[2:], 0.0)
    is_step = (slopes[:-1] == 0) & (following == 0)
    how = np.where(is_step, Interpolation.CONSTANT, Interpolation.LINEAR)
    write_curve(action, data_path, 0, frames[needed], values[needed], interpolation=how[needed])
