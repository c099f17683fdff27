"""Bakes a scene's falls to actions, and returns the scene to its live set-up."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from bpy.types import Action, Object, Scene

from ...core.errors import InputError
from .. import data, effects
from ..animation.bake_edits import MARK, is_edited, lacks_fingerprint, played_bakes
from ..animation.proxy import detach
from ..blender.artist_data import keeping_orphans
from ..blender.compat import fcurves
from ..blender.generated import built, is_baked, with_built
from ..playback.fall_cache import file_falls
from ..playback.plan import planned
from ..playback.session import invalidate, keep_current, proxied, working
from ..rig.ragdoll import remove_ragdoll
from . import layers
from .keying import plan_keys
from .swapping import apply_bake, discard_bake, restore

__all__ = ["bake", "is_baked", "strip", "unbake"]

SAME_KEY = 1e-4  # Two bakes whose curves differ by less than this are the same.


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
    unless `replace_edited` is set, and `on_kept` receives a message about it. Returns the new and the kept
    actions by character name, or else by object name.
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
            kept = {} if replace_edited else _bakes_to_keep(scene, chosen)

            def is_wanted(item: Object) -> bool:
                return (chosen is None or item in chosen) and item not in kept

            with _baking(scene, is_wanted, tolerance, deform_only=deform_only, nla=nla) as (actions, undo):
                undo.pop_all()
    finally:
        invalidate()
    for item, reason in kept.items():
        actions[item] = played_bakes(item)[0]
        on_kept(
            f"Kept the bake of {names.get(item, item.name)}, because {reason}. "
            "To bake it again, press Replace Edited Bakes or pass replace_edited=True."
        )
    return {names.get(item, item.name): action for item, action in actions.items()}


@contextmanager
def _baking(
    scene: Scene,
    is_wanted: Callable[[Object], bool],
    tolerance: float | None,
    *,
    deform_only: bool,
    nla: bool,
) -> Iterator[tuple[dict[Object, Action], ExitStack]]:
    """Bake the wanted objects. Everything is undone after the block, unless it empties the given stack."""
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
            tolerance = (solved.plan.scenario.bake.tolerance or 0.0) if tolerance is None else tolerance
            wanted = [item for item in pose_tracks if is_wanted(item) and not item.library]
            for item in sorted(wanted, key=lambda item: item.type != "ARMATURE"):
                detach(item)
                keys = plan_keys(scene, item, pose_tracks[item], deform_only=deform_only, tolerance=tolerance)
                actions[item] = apply_bake(item, keys, names.get(item, item.name), nla=nla)
                undo.callback(discard_bake, item)
        yield actions, undo


def _if_present(step: Callable[[], None]) -> Callable[[], None]:
    """Baked debris may have been regenerated in the meantime, and then there is nothing to put back."""

    def run() -> None:
        with suppress(ReferenceError):
            step()

    return run


def _bakes_to_keep(scene: Scene, chosen: Collection[Object] | None) -> dict[Object, str]:
    """The objects whose bakes may hold the artist's work, each with the reason."""
    items = [item for item in with_built(scene.objects) if chosen is None or item in chosen]
    kept = {item: "it was edited by hand" for item in items if is_edited(item)}
    old = {item: played_bakes(item)[0] for item in items if lacks_fingerprint(item) and item not in kept}
    # A bake from release 0.1.0 is known to be unedited only if baking again gives the same curves.
    for deform_only in (False, True):
        if old:
            with _baking(scene, old.__contains__, 0.0, deform_only=deform_only, nla=False) as (fresh, _):
                same = [item for item in fresh if _has_same_curves(old[item], fresh[item])]
            old = {item: action for item, action in old.items() if item not in same}
    reason = "it is from Deadweight 0.1.0 and differs from a new bake, so it may have been edited by hand"
    return kept | {item: reason for item in scene.objects if item in old}


def _has_same_curves(first: Action, second: Action) -> bool:
    ours, theirs = ({(c.data_path, c.array_index): c for c in fcurves(each)} for each in (first, second))
    if ours.keys() != theirs.keys():
        return False
    for channel, curve in ours.items():
        other = theirs[channel]
        keys = np.array([key.co.x for each in (curve, other) for key in each.keyframe_points])
        frames = np.union1d(keys, keys + 0.5).tolist()
        if curve.mute or any(abs(curve.evaluate(f) - other.evaluate(f)) > SAME_KEY for f in frames):
            return False
    return True


def _is_tweaking(item: Object) -> bool:
    return bool(item.animation_data and item.animation_data.use_tweak_mode)


def unbake(scene: Scene) -> None:
    """Give every baked object its own action back, and play live again. The bakes stay in the file."""
    if tweaking := [each for each in scene.objects if is_baked(each) and _is_tweaking(each)]:
        raise InputError(f"{tweaking[0].name!r} is tweaking an NLA strip. Leave tweak mode first.")
    # Release 0.1.0 saved only the keys of a baked character, so its fall has to be simulated again.
    file_falls.note_older(name for name, item in data.owners(scene).items() if lacks_fingerprint(item))
    with working(scene), keeping_orphans():
        for item in with_built(scene.objects):
            if is_baked(item):
                restore(item)
    invalidate()
    keep_current(scene)


def strip(scene: Scene) -> None:
    """After a bake, permanently remove the live set-up, leaving plain keyframes."""
    with working(scene), keeping_orphans():
        effects.release(scene)
        for item in with_built(scene.objects):
            record = built(item)
            for action in played_bakes(item):
                action.pop(MARK, None)
            record.source, record.baked, record.before_bake = None, None, ""
            remove_ragdoll(item)
        for item in data.owners(scene).values():
            data.clear_owner(item)
        scene.property_unset("deadweight")
    invalidate()
