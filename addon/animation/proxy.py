"""Shows a pose track on an artist's object without touching its action.

The pose track is keyed on a *proxy*: a hidden copy of the armature, or an empty. See `proxy_constraints`
for how the object follows it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.digest import digest
from ...core.dynamics.job import without_still_end
from ...core.math.transforms import inverted, transposed
from ...core.math.vectors import Array
from ...core.posing.pose_track import PoseTrack
from ..blender.compat import active_fcurves, clear_fcurves, new_action
from ..blender.generated import ROLE, Role, built, ensure_animation, proxy_of, tidy, with_built
from ..blender.scratch import scratch_world
from .channels import local_matrices, parent_indices, rest_matrices, write_transforms
from .keys import Interpolation, write_curve
from .proxy_constraints import (
    WEIGHT,
    WEIGHT_PATH,
    add_proxy_constraints,
    is_held_by_us,
    is_ours,
    movable,
    our_drivers,
    remove_proxy_constraints,
)
from .sampling import sample_objects

SKELETON = "deadweight_skeleton"
SHOWN = "deadweight_shown"
HELD = "held"  # in place of a pose track's fingerprint
AT_REST = 2e-6  # a bone that is never further than this from its rest pose needs no keys
_REST_POSE = {"location": [0.0] * 3, "rotation_quaternion": [1.0, 0.0, 0.0, 0.0], "scale": [1.0] * 3}


def _skeleton(item: Object) -> str:
    """Return a hash of the bones and constraints, which changes when the proxy must be made again."""
    stacks = [
        [
            (each.type, is_ours(each) and not each.mute and each.target == proxy_of(item))
            for each in holder.constraints
        ]
        for holder in movable(item)
    ]
    shape: list[Any] = [repr(stacks), len(our_drivers(item))]
    if item.type == "ARMATURE":
        flags = [
            (b.name, b.use_connect, b.use_inherit_rotation, b.use_local_location, b.inherit_scale)
            for b in item.data.bones
        ]
        shape += [repr(flags), repr(parent_indices(item)), rest_matrices(item)]
    return digest([None, *shape])


def _attach(item: Object) -> Object:
    skeleton: Any = item.data.copy() if item.type == "ARMATURE" else None
    if skeleton:
        skeleton.animation_data_clear()
        skeleton.pose_position, skeleton.use_fake_user = "POSE", False
    proxy = bpy.data.objects.new(f".{item.name} Puppet", skeleton)
    proxy[ROLE], proxy[WEIGHT] = Role.PROXY.value, 0.0
    proxy.hide_viewport = proxy.hide_render = True
    proxy.rotation_mode = "QUATERNION"
    built(item).puppet = proxy
    ensure_animation(item)
    add_proxy_constraints(item, proxy)
    proxy[SKELETON] = _skeleton(item)
    return proxy


def detach(*items: Object) -> None:
    """Remove the objects' proxies, and the constraints and drivers that follow them."""
    # Constraints from a library come back when the file is reopened, so they get a proxy with no keys.
    linked = [item for item in items if _has_linked_constraints(item)]
    busy = [item for item in linked if not _is_idle(proxy_of(item))]
    _let_go([*busy, *(item for item in items if item not in linked)])
    for item in busy:
        _attach(item)


def _has_linked_constraints(item: Object) -> bool:
    reference: Any = item.override_library.reference if item.override_library else None
    return bool(reference and proxy_of(reference))


def _is_idle(proxy: Object | None) -> bool:
    return proxy is not None and not (proxy.library or proxy.animation_data)


def _let_go(items: Iterable[Object]) -> None:
    unused: list[Any] = []
    for item in with_built(items):
        held = is_held_by_us(item)
        remove_proxy_constraints(item)
        if held and item.rigid_body:
            with scratch_world():
                item.rigid_body.kinematic = False
        proxy, built(item).puppet = proxy_of(item), None
        # A duplicate shares its original's proxy until it gets its own.
        if proxy and proxy.users == len(proxy.users_collection) and not proxy.library:
            action = proxy.animation_data.action if proxy.animation_data else None
            unused += [proxy, *(part for part in (proxy.data, action) if part and part.users == 1)]
        tidy(item)
    if unused:
        bpy.data.batch_remove(unused)


def in_own_space(scene: Scene, item: Object, pose_track: PoseTrack) -> Array:
    """Return `matrix_basis` values for an armature, or world matrices for other objects."""
    if item.type != "ARMATURE":
        return pose_track.matrices
    if (origins := pose_track.origins) is None:
        origins = sample_objects(scene, [item], pose_track.frames.tolist())
    return local_matrices(item, inverted(origins) @ pose_track.matrices)


def show(scene: Scene, item: Object, pose_track: PoseTrack) -> None:
    """Make the object follow this pose track. This is cheap if it already does."""
    transforms = in_own_space(scene, item, pose_track)
    proxy = proxy_of(item)
    shared = proxy is not None and (proxy.library or proxy.users > 1 + len(proxy.users_collection))
    if proxy is None or shared or proxy.get(SKELETON) != _skeleton(item):
        _let_go([item])
        proxy = _attach(item)
    fingerprint = digest(
        [pose_track.frames, without_still_end(transforms), pose_track.cuts, pose_track.open_ended]
    )
    action = proxy.animation_data.action if proxy.animation_data else None
    if action and action.get(SHOWN) == fingerprint:
        return
    if action and action.users == 1 and action.pop(SHOWN, None):
        clear_fcurves(action)
    else:
        action = new_action(proxy.name, proxy)
    prefixes = [f"{bone.path_from_id()}." for bone in item.pose.bones] if item.type == "ARMATURE" else [""]
    # Reset the pose, in case the previous take keyed a channel and this one does not.
    proxy.scale = (1, 1, 1)
    for channel, value in _REST_POSE.items() if proxy.pose else ():
        proxy.pose.bones.foreach_set(channel, value * len(proxy.pose.bones))
    # Most bones of a film rig only ride on their parents, and Blender is slow to add thousands of curves.
    is_keyed = (np.abs(transforms - np.eye(4)).max(axis=(0, 2, 3)) > AT_REST) | (item.type != "ARMATURE")
    write_transforms(
        action,
        [(prefix, "QUATERNION", "") for prefix in compress(prefixes, is_keyed)],
        pose_track.frames,
        transforms[:, is_keyed],
        pose_track.cuts,
        unmoved=AT_REST if item.type == "ARMATURE" else -1.0,
    )
    write_curve(action, WEIGHT_PATH, 0, *pose_track.switches(), interpolation=Interpolation.CONSTANT)
    action[SHOWN] = fingerprint
    action.update_tag()
    proxy.update_tag(refresh={"DATA"})


def hold(item: Object, basis: Array) -> None:
    """Give an armature that is shown a pose track these `matrix_basis` values, until it is shown another."""
    proxy = proxy_of(item)
    assert proxy is not None
    action: Any = proxy.animation_data.action
    if action.get(SHOWN) != HELD:
        clear_fcurves(action)
        write_curve(action, WEIGHT_PATH, 0, [0], [1.0])
        action[SHOWN] = HELD
        action.update_tag()
    proxy.pose.bones.foreach_set("matrix_basis", transposed(basis).astype(np.float32).ravel())
    proxy.update_tag(refresh={"DATA"})


@contextmanager
def proxies_off(objects: Iterable[Object]) -> Iterator[None]:
    """Turn the proxies off inside the block, so that sampling gives the objects' own animation."""
    items = with_built(objects)

    def switch(*, off: bool) -> None:
        for proxy in filter(None, map(proxy_of, items)):
            for curve in active_fcurves(proxy):
                if curve.data_path == WEIGHT_PATH and curve.mute != off:
                    curve.mute = off
                    proxy[WEIGHT] = 0.0
                    proxy.update_tag(refresh={"OBJECT", "TIME"})

    switch(off=True)
    try:
        yield
    finally:
        switch(off=False)
