"""Shows a take on an artist's object without touching its action.

The take is keyed on a *puppet*: a hidden copy of the armature, or an empty. See `strings` for how
the object follows it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..core.digest import digest
from ..core.motion.take import Take
from ..core.motion.transforms import Array, inverted
from .built import ROLE, Role, built, ensure_animation, puppet_of, tidy, with_built
from .channels import local_matrices, parent_indices, rest_matrices, write_transforms
from .compat import active_fcurves, clear_fcurves, new_action
from .keys import Interpolation, write_curve
from .sampling import sample_objects
from .scratch import scratch_world
from .strings import WEIGHT, WEIGHT_PATH, cut, is_held_by_us, is_ours, movable, our_drivers, tie

SKELETON = "deadweight_skeleton"
SHOWN = "deadweight_shown"


def _skeleton(item: Object) -> str:
    """Return a hash of the bones and constraints, which changes when the puppet must be made again."""
    stacks = [
        [
            (each.type, is_ours(each) and not each.mute and each.target == puppet_of(item))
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
    puppet = bpy.data.objects.new(f".{item.name} Puppet", skeleton)
    puppet[ROLE], puppet[WEIGHT] = Role.PUPPET.value, 0.0
    puppet.hide_viewport = puppet.hide_render = True
    puppet.rotation_mode = "QUATERNION"
    built(item).puppet = puppet
    ensure_animation(item)
    tie(item, puppet)
    puppet[SKELETON] = _skeleton(item)
    return puppet


def detach(*items: Object) -> None:
    """Remove the objects' puppets, and the constraints and drivers that follow them."""
    # Constraints from a library come back when the file is reopened, so they get a puppet with no keys.
    strung = [item for item in items if _has_linked_strings(item)]
    busy = [item for item in strung if not _is_idle(puppet_of(item))]
    _let_go([*busy, *(item for item in items if item not in strung)])
    for item in busy:
        _attach(item)


def _has_linked_strings(item: Object) -> bool:
    reference: Any = item.override_library.reference if item.override_library else None
    return bool(reference and puppet_of(reference))


def _is_idle(puppet: Object | None) -> bool:
    return puppet is not None and not (puppet.library or puppet.animation_data)


def _let_go(items: Iterable[Object]) -> None:
    unused: list[Any] = []
    for item in with_built(items):
        held = is_held_by_us(item)
        cut(item)
        if held and item.rigid_body:
            with scratch_world():
                item.rigid_body.kinematic = False
        puppet, built(item).puppet = puppet_of(item), None
        # A duplicate shares its original's puppet until it gets its own.
        if puppet and puppet.users == len(puppet.users_collection) and not puppet.library:
            action = puppet.animation_data.action if puppet.animation_data else None
            unused += [puppet, *(part for part in (puppet.data, action) if part and part.users == 1)]
        tidy(item)
    if unused:
        bpy.data.batch_remove(unused)


def in_own_space(scene: Scene, item: Object, take: Take) -> Array:
    """Return the take as `matrix_basis` values for an armature, or as world matrices for other objects."""
    if item.type != "ARMATURE":
        return take.matrices
    return local_matrices(item, inverted(sample_objects(scene, [item], take.frames.tolist())) @ take.matrices)


def show(scene: Scene, item: Object, take: Take) -> None:
    """Make the object follow this take. This is cheap if it already does."""
    transforms = in_own_space(scene, item, take)
    puppet = puppet_of(item)
    shared = puppet is not None and (puppet.library or puppet.users > 1 + len(puppet.users_collection))
    if puppet is None or shared or puppet.get(SKELETON) != _skeleton(item):
        _let_go([item])
        puppet = _attach(item)
    fingerprint = digest([take.frames, transforms, take.cuts, take.open_ended])
    action = puppet.animation_data.action if puppet.animation_data else None
    if action and action.get(SHOWN) == fingerprint:
        return
    # Reuse the action if possible, because a new data-block makes undo slow; see `playback.undo`.
    if action and action.users == 1 and action.pop(SHOWN, None):
        clear_fcurves(action)
    else:
        action = new_action(puppet.name, puppet)
    prefixes = [f"{bone.path_from_id()}." for bone in item.pose.bones] if item.type == "ARMATURE" else [""]
    # Reset the scale, in case the previous take keyed it and this one does not.
    for holder in puppet.pose.bones if puppet.pose else [puppet]:
        holder.scale = (1, 1, 1)
    write_transforms(
        action, [(prefix, "QUATERNION", "") for prefix in prefixes], take.frames, transforms, take.cuts
    )
    write_curve(action, WEIGHT_PATH, 0, *take.switches(), interpolation=Interpolation.CONSTANT)
    action[SHOWN] = fingerprint
    action.update_tag()


@contextmanager
def puppets_off(objects: Iterable[Object]) -> Iterator[None]:
    """Turn the puppets off inside the block, so that sampling gives the objects' own animation."""
    items = with_built(objects)

    def switch(*, off: bool) -> None:
        for puppet in filter(None, map(puppet_of, items)):
            for curve in active_fcurves(puppet):
                if curve.data_path == WEIGHT_PATH and curve.mute != off:
                    curve.mute = off
                    puppet[WEIGHT] = 0.0
                    puppet.update_tag(refresh={"OBJECT", "TIME"})

    switch(off=True)
    try:
        yield
    finally:
        switch(off=False)
