"""Keeps each scene's plan, and what its objects show, up to date."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bpy.types import Scene

from ...core.errors import InputError
from .. import data
from ..built import is_baked, with_built
from ..puppet import detach, puppet_of, show
from .plan import Plan, directed, forget_trials


@dataclass
class Session:
    """What is known of one scene. Panels read it; only `refresh` and the handlers change it."""

    plan: Plan | None = None
    error: str = ""
    stamp: tuple[Any, ...] | None = None  # None where something has been edited since


_sessions: dict[int, Session] = {}
_work: list[Scene] = []


def session(scene: Scene) -> Session:
    return _sessions.setdefault(scene.session_uid, Session())


def forget_all() -> None:
    _sessions.clear()
    forget_trials()


def invalidate() -> None:
    """Scenes share objects and actions, so an edit in one outdates them all."""
    for each in _sessions.values():
        each.stamp = None


def is_working() -> bool:
    return bool(_work)


@contextmanager
def working(scene: Scene) -> Iterator[None]:
    """Meanwhile the handlers stand back, and our own changes do not count as edits."""
    _work.append(scene)
    try:
        _evaluate(scene)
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


def _stamp(scene: Scene) -> tuple[Any, ...]:
    """The scene's own settings that matter. Blender tags a scene at every scrub, so its tag tells nothing."""
    world = scene.rigidbody_world
    physics = world and (world.enabled, world.point_cache.is_baked, world.point_cache.frame_start)
    weights = world and (world.effector_weights.gravity, world.effector_weights.all)
    timing = scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end
    return data.revision(), timing, scene.gravity[:], scene.use_gravity, physics, weights


def is_stale(scene: Scene) -> bool:
    return session(scene).stamp != _stamp(scene)


def refresh(scene: Scene) -> Plan:
    """Work out the shot again and make the objects show it. Raises `InputError`."""
    invalidate()
    state = session(scene)
    try:
        with working(scene), directed(scene) as (plan, _, takes):
            for item in with_built(scene.objects):
                if puppet_of(item) and item not in takes:
                    detach(item)
            for item, take in takes.items():
                if not is_baked(item) and not item.library:
                    show(scene, item, take)
    except InputError as error:
        state.plan, state.error = None, str(error)
        raise
    finally:
        state.stamp = _stamp(scene)
    state.plan, state.error = plan, ""
    return plan


def keep_current(scene: Scene) -> None:
    """Refresh if anything has changed. A fault is noted for the panel, and not retried until an edit."""
    if is_working() or not is_stale(scene):
        return
    state = session(scene)
    if not any(data.is_owner(item) for item in scene.objects) and not with_built(scene.objects):
        state.plan, state.error, state.stamp = None, "", _stamp(scene)
        return
    if any(item.mode == "EDIT" for item in data.owners(scene).values()):
        return
    before = state.error
    try:
        refresh(scene)
    except InputError:
        pass
    except Exception as error:  # noqa: BLE001 - a handler that raises does so on every frame
        state.plan, state.error = (
            None,
            f"Internal error: {error!r}. Undo the last change, and please report it.",
        )
        if state.error != before:
            traceback.print_exc()
