"""Bakes a scene's falls to actions, and returns the scene to its live set-up."""

import json
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene

from ...core.errors import InputError
from ...core.math.vectors import length
from ...core.rules import History, cues, log
from .. import data, effects
from ..animation.bake_edits import MARK, bake_record, is_edited, played_bakes
from ..animation.proxy import detach
from ..animation.sampling import sample_bones, sample_objects
from ..animation.stash import let_go_of_source
from ..blender.artist_data import keeping_orphans
from ..blender.clock import first_frame, last_frame
from ..blender.generated import built, is_baked, with_built
from ..playback.plan import planned
from ..playback.session import invalidate, keep_current, proxied, working
from ..rig.ragdoll import remove_ragdoll
from . import layers
from .keying import plan_keys
from .swapping import apply_bake, discard_bake, restore

__all__ = ["bake", "is_baked", "strip", "unbake"]

MADE_HERE = "deadweight_bakes"  # on a scene: JSON, the fingerprint of each bake that it made, by object
MOTION = "Motion"
# A bake is named after the worst that happens in it.
_KINDS = {
    "Death": (log.Died,),
    "Knockdown": (log.KnockedDown,),
    "Fall": (log.RagdollStarted,),
    "Stagger": (cues.Staggered,),
    "Hit Reaction": (log.Damaged, cues.Pushed),
    MOTION: (),
}
_REPLACE = " To bake it again, press Replace Edited Bakes or pass replace_edited=True."
_UNMATCHED = "no event in this scene would give that fall again. To take it off, press Back to Live."


def _print(message: str) -> None:
    print(f"Deadweight: {message}", file=sys.stderr)


def bake(
    scene: Scene,
    armatures: Collection[Object] | None = None,
    *,
    deform_only: bool = False,
    nla: bool = False,
    replace_edited: bool = False,
    tolerance: float | None = None,
    on_kept: Callable[[str], object] = _print,
) -> dict[str, Action]:
    """Give a new action to every character that falls or flinches, and to the objects that it moves.

    With `armatures`, only those are baked. With `deform_only`, only the bones that the skin needs are keyed,
    and their constraints are muted. With `nla`, the bake goes on an NLA track above the object's animation.
    A `tolerance` in metres replaces the scene's own. Above 0, it reduces the keys.

    An earlier bake is replaced, and its action stays in the file. One that was edited by hand keeps playing
    unless `replace_edited` is set, and `on_kept` receives a message about it. So does one that came with its
    object from another scene, unless this scene gives it a fall. Returns the new and the kept actions by
    character name, or else by object name.
    """
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance <= 1):
        raise InputError(f"tolerance: {tolerance!r} is out of range. Give 0 to 1 metres, such as 0.01.")
    names = {item: name for name, item in data.owners(scene).items()}
    for item in names:
        if _is_tweaking(item):
            raise InputError(f"{item.name!r} is tweaking an NLA strip. Leave tweak mode, then bake.")
        if item.mode == "EDIT":
            raise InputError(f"{item.name!r} is in Edit Mode. Leave it, then bake.")
        if nla:
            layers.check(item)
    chosen = None if armatures is None else set(armatures)
    try:
        with working(scene), keeping_orphans():
            baked = [item for item in with_built(scene.objects) if chosen is None or item in chosen]
            kept = {} if replace_edited else {item: why for item in baked if (why := _may_hold_work(item))}

            def is_wanted(item: Object) -> bool:
                return (chosen is None or item in chosen) and item not in kept and not item.library

            options: Any = {"tolerance": tolerance, "deform_only": deform_only, "nla": nla}
            actions, unmatched = _bake(scene, is_wanted, **options)
            while unmatched:
                kept |= dict.fromkeys(unmatched, _UNMATCHED)
                actions, unmatched = _bake(scene, is_wanted, **options)
            _note_made_here(scene, actions)
    finally:
        invalidate()
    for item, reason in kept.items():
        actions[item] = played_bakes(item)[0]
        on_kept(f"Kept the bake of {names.get(item, item.name)}, because {reason}")
    return {names.get(item, item.name): action for item, action in actions.items()}


def _bake(
    scene: Scene,
    is_wanted: Callable[[Object], bool],
    tolerance: float | None,
    *,
    deform_only: bool,
    nla: bool,
) -> tuple[dict[Object, Action], list[Object]]:
    """Bake the wanted objects. If that fails, they are left as they were.

    So they are if some would lose a fall that they brought from another scene. Those are then returned.
    """
    brought, ranks = _brought_along(scene), list(_KINDS)
    names = {item: name for name, item in data.owners(scene).items()}
    actions: dict[Object, Action] = {}
    with ExitStack() as undo:
        for item in with_built(scene.objects):
            if is_baked(item) and is_wanted(item):
                undo.callback(_if_present(restore(item)))
        # Detaching them all at once is quicker, and sampling then needs no copy of each.
        detach(*filter(is_wanted, proxied(scene)))
        with planned(scene) as solved:
            pose_tracks = solved.pose_tracks
            kinds = {item: _kind(solved.plan.history, names.get(item)) for item in pose_tracks}
            if unmatched := [
                item
                for item in scene.objects
                if item in brought
                and is_wanted(item)
                and (item not in kinds or ranks.index(kinds[item]) > ranks.index(brought[item]))
            ]:
                return {}, unmatched
            tolerance = (solved.plan.scenario.bake.tolerance or 0.0) if tolerance is None else tolerance
            for item in sorted(filter(is_wanted, pose_tracks), key=lambda item: item.type != "ARMATURE"):
                detach(item)
                keys = plan_keys(scene, item, pose_tracks[item], deform_only=deform_only, tolerance=tolerance)
                name = names.get(item, item.name)
                impacts = solved.dispatcher.impacts.noted.get(name)
                actions[item] = apply_bake(item, keys, name, kinds[item], impacts, nla=nla)
                undo.callback(discard_bake, item)
        undo.pop_all()
    return actions, []


def _kind(history: History, name: str | None) -> str:
    events = [event for event in history.events if event.target == name]
    return next((kind for kind, types in _KINDS.items() if any(isinstance(e, types) for e in events)), MOTION)


def _if_present(step: Callable[[], None]) -> Callable[[], None]:
    """Baked debris may have been regenerated in the meantime, and then there is nothing to put back."""

    def run() -> None:
        with suppress(ReferenceError):
            step()

    return run


def _may_hold_work(item: Object) -> str:
    """Why the object's bake may hold the artist's work, or an empty string."""
    if is_edited(item):
        return f"it was edited by hand.{_REPLACE}"
    if played_bakes(item) and "fingerprint" not in bake_record(item):
        return f"it does not record whether it was edited by hand.{_REPLACE}"
    return ""


def _note_made_here(scene: Scene, fresh: Collection[Object] = ()) -> None:
    made = json.loads(scene.get(MADE_HERE, "{}"))
    made |= {item.name: bake_record(item)["fingerprint"] for item in fresh}
    if made := {item.name: made[item.name] for item in scene.objects if item.name in made and is_baked(item)}:
        scene[MADE_HERE] = json.dumps(made)
    else:
        scene.pop(MADE_HERE, None)


def _brought_along(scene: Scene) -> dict[Object, str]:
    """The kind of each bake that this scene did not make, as after Append or Duplicate."""
    made = json.loads(scene.get(MADE_HERE, "{}"))
    records = {item: bake_record(item) for item in with_built(scene.objects) if played_bakes(item)}
    return {
        item: record.get("kind", MOTION)
        for item, record in records.items()
        if made.get(item.name) != record.get("fingerprint", "")
    }


def _is_tweaking(item: Object) -> bool:
    return bool(item.animation_data and item.animation_data.use_tweak_mode)


def unbake(scene: Scene, owners: Collection[Object] | None = None) -> None:
    """Give these characters and props their own actions back, or else all objects. The bakes are kept.

    What they hold or have knocked about goes back to live with them.
    """
    items = [item for item in with_built(scene.objects) if is_baked(item) and not item.library]
    if owners is not None:
        items = _going_with(scene, set(owners), items)
    if tweaking := list(filter(_is_tweaking, items)):
        raise InputError(f"{tweaking[0].name!r} is tweaking an NLA strip. Leave tweak mode first.")
    with working(scene), keeping_orphans():
        for item in items:
            restore(item)
        _note_made_here(scene)
    invalidate()
    keep_current(scene)


def _going_with(scene: Scene, chosen: set[Object], baked: list[Object]) -> list[Object]:
    """The chosen baked objects, and each unedited loose object that comes closest to one of them."""
    owners = [item for item in data.owners(scene).values() if item in baked or item in chosen]
    loose = [item for item in baked if not (item in owners or item in chosen or _may_hold_work(item))]
    if loose and owners and not chosen.issuperset(owners):
        frames = range(first_frame(scene), last_frame(scene) + 1, 2)
        places = sample_objects(scene, loose, frames)[:, :, None, :3, 3]
        tracks = (
            sample_bones(scene, each, frames) if each.pose else sample_objects(scene, [each], frames)
            for each in owners
        )
        gaps = [length(places - track[:, None, :, :3, 3]).min(axis=(0, 2)) for track in tracks]
        loose = [
            item for item, owner in zip(loose, np.argmin(gaps, 0), strict=True) if owners[owner] in chosen
        ]
    return [item for item in baked if item in chosen or item in loose]


def strip(scene: Scene) -> None:
    """After a bake, permanently remove the live set-up, leaving plain keyframes."""
    with working(scene), keeping_orphans():
        effects.release(scene)
        for item in with_built(scene.objects):
            let_go_of_source(item)
            record = built(item)
            for action in played_bakes(item):
                action.pop(MARK, None)
            record.source, record.baked, record.before_bake = None, None, ""
            remove_ragdoll(item)
        for item in data.owners(scene).values():
            data.clear_owner(item)
        scene.property_unset("deadweight")
        _note_made_here(scene)
    invalidate()
