"""Swaps an object's action for a bake, and back."""

import json
from collections.abc import Collection, Iterable
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...core.errors import InputError
from .. import data, effects
from ..built import built, ensure_animation, is_baked, tidy, with_built
from ..compat import assign_action, assigned_slot, fcurves, new_action
from ..physics.records import plain
from ..playback.plan import directed
from ..playback.session import invalidate, keep_current, puppeted, working
from ..puppet import detach
from ..rig.ragdoll import remove_ragdoll
from ..scratch import scratch_world
from ..strings import movable, resolved
from . import layers
from .keying import SWITCHES, TRANSFORMS, Keys, plan_keys

__all__ = ["bake", "is_baked", "strip", "unbake"]

# The bake already holds whatever the source action was blended with.
FULL_STRENGTH = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


def bake(
    scene: Scene, armatures: Collection[Object] | None = None, *, deform_only: bool = False, nla: bool = False
) -> dict[str, Action]:
    """Give a new action to every character that falls or flinches, and to the objects that it moves.

    With `armatures`, only those are baked. Returns the actions by character name, or else by object name.
    A bake that was there is made again; its action stays in the file. With `deform_only`, it keys what
    the skin needs and frees that from the controls. With `nla`, it goes above the object's own animation.
    """
    again = [
        item
        for item in with_built(scene.objects)
        if is_baked(item) and (armatures is None or item in armatures)
    ]
    names = {item: name for name, item in data.owners(scene).items()}
    for item in names:
        if _is_tweaking(item):
            raise InputError(f"{item.name!r} is tweaking an NLA strip. Leave tweak mode, then bake.")
        if item.mode == "EDIT":
            raise InputError(f"{item.name!r} is in Edit Mode. Leave it, then bake.")
        if nla:
            layers.check(item)
    earlier = {item: (built(item).baked, json.loads(built(item).before_bake).get("strips")) for item in again}
    actions: dict[Object, Action] = {}
    try:
        with working(scene):
            for item in again:
                _restore(item)
            # All at once, which is quicker, and spares the sampling a copy of each.
            detach(*(item for item in puppeted(scene) if armatures is None or item in armatures))
            with directed(scene) as (_, _, takes):
                wanted = [
                    item for item in takes if (armatures is None or item in armatures) and not item.library
                ]
                for item in sorted(wanted, key=lambda item: item.type != "ARMATURE"):
                    detach(item)
                    keys = plan_keys(scene, item, takes[item], deform_only=deform_only)
                    actions[item] = _bake_object(item, keys, names.get(item, item.name), nla=nla)
    except BaseException:
        for item, action in actions.items():
            _restore(item)
            bpy.data.actions.remove(action)
        for item, (action, spans) in earlier.items():
            if action and not is_baked(item):
                _stand_in(item, _keyed_switches(action), action)
                if spans:
                    _lay_above(item, spans)
        raise
    finally:
        invalidate()
    return {names.get(item, item.name): action for item, action in actions.items()}


def _is_tweaking(item: Object) -> bool:
    return bool(item.animation_data and item.animation_data.use_tweak_mode)


def _bake_object(item: Object, keys: Keys, name: str, *, nla: bool) -> Action:
    _stand_in(item, keys.switches, None)
    action = built(item).baked = new_action(f"{name} Death", item)
    try:
        keys.write(action)
        if nla:
            _lay_above(item, keys.spans())
    except BaseException:
        _restore(item)
        bpy.data.actions.remove(action)
        raise
    return action


def _stand_in(item: Object, switches: Iterable[str], action: Action | None) -> None:
    """Note all that playing a bake will overwrite, then put `action` in the source's place."""
    ensure_animation(item)
    record, animation = built(item), item.animation_data
    record.source, record.baked = animation.action, action
    record.before_bake = json.dumps(
        {
            "slot": assigned_slot(item),
            "blending": {name: getattr(animation, name) for name in FULL_STRENGTH},
            "transforms": [[plain(getattr(holder, name)) for name in TRANSFORMS] for holder in movable(item)],
            "names": [holder.name for holder in movable(item)],
            "switches": list(switches),
        }
    )
    assign_action(item, action)
    for name, value in FULL_STRENGTH.items():
        setattr(animation, name, value)


def _lay_above(item: Object, spans: list[list[int]]) -> None:
    """Move the bake that stands in for the source action into the NLA, with that action below it."""
    record = built(item)
    before = json.loads(record.before_bake)
    record.before_bake = json.dumps(before | {"strips": spans, "use_nla": item.animation_data.use_nla})
    layers.stack(item, record.baked, spans, record.source, before["slot"], before["blending"])


def _restore(item: Object) -> None:
    record = built(item)
    before = json.loads(record.before_bake)
    animation: Any = item.animation_data or item.animation_data_create()
    if record.baked:
        record.baked.use_fake_user = True  # the artist may have polished it
    if "strips" in before:
        layers.unstack(item, record.baked)
        animation.use_nla = before["use_nla"]
    # If the artist has since chosen another action, that is the one to keep.
    if animation.action in (record.baked, None):
        assign_action(item, record.source, before["slot"])
        for name, value in before["blending"].items():
            setattr(animation, name, value)
    holders = movable(item)
    by_name = dict(zip(before["names"], before["transforms"], strict=True))
    for index, holder in enumerate(holders):
        renamed = before["transforms"][index] if len(holders) == len(by_name) else ()
        for name, value in zip(TRANSFORMS, by_name.get(holder.name, renamed), strict=False):
            setattr(holder, name, value)
    _switch_off(item, {*before["switches"], *_keyed_switches(record.baked)})
    record.source, record.baked, record.before_bake = None, None, ""
    item.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    tidy(item)


def _keyed_switches(action: Action | None) -> list[str]:
    """Blender renames the paths in an action along with a bone, which it cannot do in our note."""
    return (
        [curve.data_path for curve in fcurves(action) if curve.group and curve.group.name == SWITCHES]
        if action
        else []
    )


def _switch_off(item: Object, paths: Iterable[str]) -> None:
    if not paths:
        return
    with scratch_world():
        for path in paths:
            owner, _, name = path.rpartition(".")
            if holder := resolved(item, owner):
                setattr(holder, name, False)


def unbake(scene: Scene) -> None:
    """Give every baked object its own action back, and play live again. The bakes stay in the file."""
    if tweaking := [each for each in scene.objects if is_baked(each) and _is_tweaking(each)]:
        raise InputError(f"{tweaking[0].name!r} is tweaking an NLA strip. Leave tweak mode first.")
    with working(scene):
        for item in with_built(scene.objects):
            if is_baked(item):
                _restore(item)
    invalidate()
    keep_current(scene)


def strip(scene: Scene) -> None:
    """After a bake, remove the live set-up for good, leaving plain keyframes."""
    with working(scene):
        effects.release(scene)
        for item in with_built(scene.objects):
            record = built(item)
            if record.source and record.source.users == 1:
                record.source.use_fake_user = True
            record.source, record.baked, record.before_bake = None, None, ""
            remove_ragdoll(item)
        for item in data.owners(scene).values():
            data.clear_owner(item)
        scene.property_unset("deadweight")
    invalidate()
