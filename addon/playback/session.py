"""Keeps each scene's plan, and what its objects show, up to date."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.posing.pose_track import PoseTrack
from .. import data, effects
from ..animation.proxy import detach, show
from ..blender import undo
from ..blender.generated import has_built, is_baked, proxy_of, role
from ..reading.environment import unkeyed_values
from ..reading.reader import reading
from .background import BackgroundSolve, background
from .edits import Inventory, pending_may_matter, take_inventory
from .fall_cache import file_falls
from .plan import Plan, apply, planned


@dataclass
class Session:
    """What is known of one scene. Panels read it; only `refresh` and the handlers change it."""

    plan: Plan | None = None
    error: str = ""
    stamp: tuple[Any, ...] | None = None  # None where something has been edited since
    read: frozenset[int] = frozenset()  # the `session_uid` of all that the plan was sampled from
    inventory: Inventory | None = None  # what the plan was made of, to tell which edits matter
    idle: tuple[int, int] | None = None  # where nothing is set up: what `is_idle` found then
    opened_range: tuple[int, int] | None = None  # the frame range that the file was opened with
    is_outdated: bool = False  # the plan and the falls on show are from before an edit
    given_up: tuple[Any, ...] | None = None  # the `edit_mark` at which the artist cancelled the solving
    repaired: tuple[Any, ...] | None = None  # the `edit_mark` after a repair that no reading has followed yet
    edits: int = 0


_sessions: dict[int, Session] = {}
_work: list[Scene] = []
on_invalidate: list[Callable[[], None]] = []


def session(scene: Scene) -> Session:
    return _sessions.setdefault(scene.session_uid, Session())


def forget_all() -> None:
    background.cancel()
    _sessions.clear()
    file_falls.forget()


def invalidate() -> None:
    """Note an edit, so that the scenes are refreshed before they are next shown."""
    _outdate_all()
    background.cancel()
    for each in _sessions.values():
        each.edits, each.given_up = each.edits + 1, None
    for callback in on_invalidate:
        callback()


def _outdate_all() -> None:
    """Scenes share objects and actions, so an edit in one outdates them all."""
    for each in _sessions.values():
        each.stamp = each.idle = None


def all_read() -> frozenset[int]:
    return frozenset().union(*(each.read for each in _sessions.values()))


def is_working() -> bool:
    return bool(_work)


@contextmanager
def working(scene: Scene) -> Iterator[None]:
    """Pause our handlers for the block, so that our own changes do not count as edits."""
    _evaluate(scene)  # Earlier edits are the artist's, and the handlers must still see them.
    _work.append(scene)
    try:
        yield
    finally:
        try:
            _evaluate(scene)
        finally:
            _work.pop()


def _evaluate(scene: Scene) -> None:
    for view_layer in scene.view_layers:
        if view_layer.depsgraph or view_layer == scene.view_layers[0]:
            view_layer.update()
    # Another window's scene would take our changes for the artist's, and the two would never settle.
    for window in bpy.context.window_manager.windows:
        if window.scene != scene and window.view_layer.depsgraph:
            window.view_layer.update()


def _stamp(scene: Scene) -> tuple[Any, ...]:
    """Return the scene settings that affect a plan. Blender's own update tag is set by every scrub."""
    world = scene.rigidbody_world
    physics = world and (world.enabled, world.point_cache.is_baked, world.point_cache.frame_start)
    timing: tuple[float, ...] = scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end
    timing += scene.render.frame_map_old, scene.render.frame_map_new
    units = scene.unit_settings.system, scene.unit_settings.scale_length
    camera = scene.camera and scene.camera.session_uid
    return data.revision(), len(bpy.data.scenes), timing, units, camera, unkeyed_values(scene), physics


def edit_mark(scene: Scene) -> tuple[Any, ...]:
    """Return something that differs after any edit that may change the shot."""
    return session(scene).edits, _stamp(scene)


def _idle_mark(scene: Scene) -> tuple[int, int]:
    return data.edit_count(), len(scene.objects)


def is_idle(scene: Scene) -> bool:
    """Return whether the scene still has no Deadweight set-up. This is cheap enough for every frame."""
    state = _sessions.get(scene.session_uid)
    return state is not None and state.idle is not None and state.idle == _idle_mark(scene)


def is_stale(scene: Scene) -> bool:
    state = session(scene)
    if state.stamp and state.plan is None and not state.error:  # nothing is set up, so only that can change
        return bool(state.stamp[0] != data.revision())
    return state.stamp != _stamp(scene)


def refresh(scene: Scene) -> Plan:
    """Work out the shot again and make the objects show it. Raises `InputError`."""
    return _refresh(scene, may_use_worker=False)


def _refresh(scene: Scene, *, may_use_worker: bool) -> Plan:
    _outdate_all()
    state = session(scene)
    try:
        with working(scene), undo.guarded():
            solved = background.take(scene, edit_mark(scene))
            state.plan, state.inventory, state.is_outdated, state.given_up = None, None, False, None
            plan = _plan_and_show(scene, solved if may_use_worker else None)
    except Exception as error:
        internal = f"Internal error: {error!r}. Undo the last change, and please report it."
        state.error = str(error) if isinstance(error, InputError) else internal
        state.stamp = _stamp(scene)
        raise
    state.plan, state.error, state.stamp = plan, "", _stamp(scene)
    state.read, state.inventory = plan.reads, take_inventory(scene, plan.reads)
    return plan


def _plan_and_show(scene: Scene, solved: BackgroundSolve | None) -> Plan:
    try:
        if solved and solved.solution:
            with reading(scene, solved.records.scenario, solved.reads) as reader:
                plan, pose_tracks = apply(scene, reader, solved.solution, solved.used)
                show_pose_tracks(scene, pose_tracks)
        else:
            with planned(scene) as shot:
                plan = shot.plan
                show_pose_tracks(scene, shot.pose_tracks)
    except Exception:
        show_pose_tracks(scene, {})  # Do not leave the fall of an earlier set-up on show.
        raise
    return plan


def proxied(scene: Scene) -> list[Object]:
    """The objects that show a pose track, and may be changed."""
    items = () if data.is_newer(scene) else scene.objects
    return [item for item in items if proxy_of(item) and not (item.library or data.is_newer(item))]


def show_pose_tracks(scene: Scene, pose_tracks: dict[Object, PoseTrack]) -> None:
    if data.is_newer(scene):
        return
    detach(*(item for item in proxied(scene) if item not in pose_tracks))
    for item, pose_track in pose_tracks.items():
        if not is_baked(item) and not item.library:
            show(scene, item, pose_track)


def keep_current_as_opened(scene: Scene) -> None:
    """Refresh with the range that the file was opened with, because a farm narrows it per machine."""
    state, (first, last) = session(scene), (scene.frame_start, scene.frame_end)
    start, end = state.opened_range or (first, last)
    if (start, end) == (first, last) or not start <= first <= last <= end:
        keep_current(scene)
        return
    scene.frame_start, scene.frame_end = start, end
    try:
        keep_current(scene)
    finally:
        scene.frame_start, scene.frame_end = first, last
    state.stamp = state.stamp and _stamp(scene)


def is_set_up(scene: Scene) -> bool:
    ours = (data.has_data(item) or has_built(item) or role(item) for item in scene.objects)
    return any(ours) or effects.has_effects(scene)


def notice_edits(scene: Scene) -> None:
    """Catch a script's edits that have not been evaluated yet, which no handler has seen."""
    known = session(scene).inventory
    pending = (pending_may_matter(scene, layer.depsgraph, known) for layer in scene.view_layers)
    if not is_working() and any(pending):
        invalidate()


def needs_refresh(scene: Scene) -> bool:
    """Whether anything has changed, and the shot can be read now."""
    if is_working() or not is_stale(scene):
        return False
    state = session(scene)
    if not is_set_up(scene) and state.plan is None:
        state.error, state.stamp, state.idle = "", _stamp(scene), _idle_mark(scene)
        return False
    return not any(item.mode == "EDIT" and (data.is_owner(item) or role(item)) for item in scene.objects)


def keep_current(scene: Scene) -> None:
    """Refresh if anything has changed. A fault is noted for the panel, and not retried until an edit."""
    notice_edits(scene)
    if not needs_refresh(scene):
        return
    state = session(scene)
    before = state.error
    try:
        _refresh(scene, may_use_worker=True)
    except InputError:
        if state.error != before and bpy.app.background:  # where no panel shows it
            print(f"Deadweight: {scene.name}: {state.error}", file=sys.stderr)
    except Exception:  # noqa: BLE001 - a handler that raises does so on every frame
        if state.error != before:
            traceback.print_exc()
    if not is_set_up(scene):
        state.plan = None
