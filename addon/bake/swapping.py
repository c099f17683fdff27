"""Swaps one object's own action for a bake, and back."""

import json
from collections.abc import Callable, Collection, Iterable
from typing import Any

import bpy
from bpy.types import Action, Object

from ..animation.bake_edits import MARK, bake_record, bake_strips, is_bake_of, played_bakes
from ..animation.keys import fingerprint
from ..animation.proxy_constraints import movable, resolved
from ..animation.stash import hold_source, let_go_of_source, unstash
from ..blender.compat import assign_action, assigned_slot, fcurves, new_action
from ..blender.generated import BAKED_AS, built, ensure_animation, is_baked, tidy
from ..blender.rigid_body_settings import plain
from ..blender.scratch import scratch_world
from . import layers
from .keying import SWITCHES, TRANSFORMS, Keys, mute_drivers, unmute_drivers

# The bake already holds whatever the source action was blended with.
FULL_STRENGTH = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


def apply_bake(
    item: Object, keys: Keys, name: str, kind: str, impacts: list[Any] | None, *, nla: bool
) -> Action:
    """Write the keys to a new action, named after the owner and what happens to it, and play it."""
    _stand_in(item, keys.switches, keys.driven, None)
    action = built(item).baked = new_action(f"{name} {kind}", item)
    try:
        keys.write(action)
        action[MARK] = action.name
        _record(item, mark=action.name, kind=kind, impacts=impacts, fingerprint=fingerprint(action))
        if nla:
            _lay_above(item, keys.spans())
    except BaseException:
        discard_bake(item)
        raise
    return action


def discard_bake(item: Object) -> None:
    """Undo `apply_bake`, and delete its action."""
    action = built(item).baked
    restore(item)
    bpy.data.actions.remove(action)


def _record(item: Object, **values: Any) -> None:
    built(item).before_bake = json.dumps(bake_record(item) | values)


def _stand_in(
    item: Object, switches: Iterable[str], driven: Collection[tuple[str, int]], action: Action | None
) -> None:
    """Record everything that playing a bake will overwrite, then put `action` in the source's place."""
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
            "drivers": mute_drivers(item, driven),
        }
    )
    hold_source(item)
    assign_action(item, action)
    for name, value in FULL_STRENGTH.items():
        setattr(animation, name, value)


def _lay_above(item: Object, spans: list[list[int]]) -> None:
    """Move the bake from the active action into the NLA, with the source action on a track below it."""
    record, before = built(item), bake_record(item)
    unstash(item)
    _record(item, strips=spans, use_nla=item.animation_data.use_nla)
    driven = {(path, index) for path, index, _ in before["drivers"]}
    layers.stack(item, record.baked, spans, record.source, before["slot"], before["blending"], driven)


def restore(item: Object) -> Callable[[], None]:
    """Give a baked object its own animation back. Returns a function that makes it play the bake again."""
    record, before = built(item), bake_record(item)
    animation: Any = item.animation_data or item.animation_data_create()
    baked, played, active = record.baked, played_bakes(item), animation.action
    spans = [[round(s.action_frame_start), round(s.action_frame_end)] for s in bake_strips(item)]
    for action in filter(None, (baked, *played)):
        action.use_fake_user = True  # The artist may have edited it.
    _restore_transforms(item, before)
    let_go_of_source(item)
    if spans or "strips" in before:
        layers.unstack(item)
        animation.use_nla = before.get("use_nla", animation.use_nla)
    # If the artist has since chosen an unrelated action, that action stays.
    if animation.action is None or is_bake_of(item, animation.action):
        assign_action(item, record.source, before["slot"])
        for name, value in before["blending"].items():
            setattr(animation, name, value)
    _switch_off(item, {*before["switches"], *_keyed_switches(baked)})
    driven = unmute_drivers(item, before.get("drivers", ()))
    record.source, record.baked, record.before_bake = None, None, ""
    item.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    tidy(item)

    def play_again() -> None:
        if is_baked(item) or not played:
            return
        _stand_in(item, _keyed_switches(played[0]), driven, played[0])
        _record(
            item, **{key: before[key] for key in ("mark", "kind", "impacts", "fingerprint") if key in before}
        )
        if spans:
            _lay_above(item, spans)
            assign_action(item, active)

    return play_again


def _restore_transforms(item: Object, before: dict[str, Any]) -> None:
    by_name = dict(zip(before["names"], before["transforms"], strict=True))
    for holder in movable(item):
        was = before["names"][0] if holder == item else getattr(holder, BAKED_AS) or holder.name
        for name, value in zip(TRANSFORMS, by_name.get(was, ()), strict=False):
            setattr(holder, name, value)


def _keyed_switches(action: Action | None) -> list[str]:
    """Read the switches from the action, because Blender updates its paths when a bone is renamed."""
    curves = fcurves(action) if action else []
    return [curve.data_path for curve in curves if curve.group and curve.group.name == SWITCHES]


def _switch_off(item: Object, paths: Iterable[str]) -> None:
    if not paths:
        return
    with scratch_world():
        for path in paths:
            owner, _, name = path.rpartition(".")
            if holder := resolved(item, owner):
                setattr(holder, name, False)
