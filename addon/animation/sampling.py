"""Samples animation in a private scene, which leaves the artist's frame and unkeyed changes alone."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from operator import attrgetter
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, FCurve, Object, Scene
from mathutils import Matrix

from ...core.digest import Memo, digest
from ...core.math.vectors import Array
from ..blender.compat import active_fcurves, assign_action, played_fcurves, slot_for
from ..blender.generated import proxy_of
from ..blender.progress import checkpoint
from ..blender.scratch import Scratch, scratch_scene
from .keys import Interpolation, curve_fingerprint
from .proxy_constraints import is_ours, our_drivers, remove_proxy_constraints

WORTH_REMEMBERING = 48  # frames
CHANNELS = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}
_INHERITING = ("use_connect", "use_inherit_rotation", "use_local_location", "inherit_scale")
_POSING = attrgetter("name", "rotation_mode", *(f"bone.{each}" for each in _INHERITING))
_BLENDING = attrgetter("action_influence", "action_blend_type", "action_extrapolation", "use_nla")
_CYCLING = attrgetter("mute", "mode_before", "mode_after", "cycles_before", "cycles_after")
_poses = Memo[dict[int, Array]](8)  # by frame, in the armature's space. Frames are added as they are needed

Reads = set[int] | None
"""If it is given, sampling adds the `session_uid` of every data-block that its result depends on."""


def matrices(items: Any, name: str) -> Array:
    """A matrix property of every item of a Blender collection."""
    flat = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, flat.ravel())
    return flat.transpose(0, 2, 1).astype(float)


def _curves(item: Object) -> list[FCurve]:
    return [*played_fcurves(item), *item.animation_data.drivers] if item.animation_data else []


def animated_paths(item: Object) -> set[str]:
    """Return the data paths of the object's properties that are keyed or driven."""
    return {curve.data_path for curve in _curves(item)}


def _evaluations(
    scratch: Scratch, scene: Scene, objects: Iterable[Object], frames: Iterable[float], reads: Reads = None
) -> Iterator[Depsgraph]:
    private = scratch.scene  # It has no Time Stretching, so its frames are animation frames.
    for name in ("fps", "fps_base"):
        if getattr(private.render, name) != getattr(scene.render, name):
            setattr(private.render, name, getattr(scene.render, name))
    for item in objects:
        private.collection.objects.link(item)
        if item.hide_viewport or any(curve.data_path == "hide_viewport" for curve in _curves(item)):
            _depend_on(scratch, item)
    for index, frame in enumerate(frames):
        checkpoint()
        # This dependency graph is never made active, so it writes nothing back to the objects.
        private.frame_set(int(frame // 1), subframe=frame % 1)
        depsgraph = private.view_layers[0].depsgraph
        assert depsgraph is not None
        if reads is not None and index == 0:
            reads.update(block.original.session_uid for block in depsgraph.ids)
        yield depsgraph


def _depend_on(scratch: Scratch, item: Object) -> None:
    """Add a visible object that depends on this one, since Blender skips disabled objects otherwise."""
    watcher = scratch.own(
        bpy.data.objects.new(".Deadweight", scratch.own(bpy.data.meshes.new(".Deadweight")))
    )
    watcher.parent = item
    if item.type == "ARMATURE":
        modifier: Any = watcher.modifiers.new("Watch", "ARMATURE")
        modifier.object = item
    scratch.scene.collection.objects.link(watcher)


def evaluations(
    scene: Scene, objects: Iterable[Object], frames: Iterable[float], reads: Reads = None
) -> Iterator[Depsgraph]:
    """Yield a dependency graph for each frame. Exhaust or close the iterator before doing other work."""
    with scratch_scene() as scratch:
        yield from _evaluations(scratch, scene, objects, frames, reads)


def world_bones(armature: Object) -> Array:
    return np.array(armature.matrix_world) @ matrices(armature.pose.bones, "matrix")


def pointers_of(item: Object) -> list[tuple[Any, str]]:
    """Return the pointers to other objects that move this one, as (holder, property name)."""
    stacks = [item.constraints, *(bone.constraints for bone in (item.pose.bones if item.pose else ()))]
    constraints = [each for stack in stacks for each in stack if not is_ours(each)]
    holders = [*constraints, *(target for each in constraints for target in getattr(each, "targets", ()))]
    pointers = [
        (item, "parent"),
        *((holder, name) for holder in holders for name in ("target", "pole_target")),
    ]
    return [(holder, name) for holder, name in pointers if getattr(holder, name, None) not in (None, item)]


def _without_proxies(scratch: Scratch, objects: Sequence[Object]) -> list[Object]:
    """Return the objects, replacing those that a proxy affects with copies that have no such constraints.

    Even at zero influence a constraint changes a bone's last digits, which is enough to change a fall.
    """
    sources: dict[Object, set[Object]] = {}
    pending = list(objects)
    while pending:
        if (item := pending.pop()) not in sources:
            sources[item] = {getattr(*pointer) for pointer in pointers_of(item)}
            pending += sources[item]
    held = set(filter(proxy_of, sources))
    while more := {item for item in sources if sources[item] & held} - held:
        held |= more
    # Rigid bodies are not copied: a copy would join the artist's world, and their digits do not change.
    doubles = {item: scratch.own(item.copy()) for item in held if not item.rigid_body}
    for double in doubles.values():
        remove_proxy_constraints(double)
        for holder, name in pointers_of(double):
            if source := doubles.get(getattr(holder, name)):
                repoint(holder, name, source)
    return [doubles.get(item, item) for item in objects]


def repoint(holder: Any, name: str, source: Object) -> None:
    # Setting a parent resets the parent type, the parent bone and the inverse matrix.
    kept = ("parent_type", "parent_bone", "matrix_parent_inverse") if name == "parent" else ()
    values = {key: copy(getattr(holder, key)) for key in kept}
    for key, value in {name: source, **values}.items():
        setattr(holder, key, value)


def _bones_on(
    scratch: Scratch, scene: Scene, armature: Object, frames: Iterable[float], reads: Reads = None
) -> Array:
    depsgraphs = _evaluations(scratch, scene, [armature], frames, reads)
    return np.array([world_bones(armature.evaluated_get(each)) for each in depsgraphs])


def sample_bones(scene: Scene, armature: Object, frames: Iterable[float], reads: Reads = None) -> Array:
    """Return the bones' world matrices from the artist's own animation, with shape (frames, bones, 4, 4)."""
    with scratch_scene() as scratch:
        return _bones_on(scratch, scene, _without_proxies(scratch, [armature])[0], frames, reads)


def remembered_bones(scene: Scene, armature: Object, frames: Sequence[int], reads: Reads = None) -> Array:
    """Like `sample_bones`, but the same keys on the same skeleton are sampled once.

    That serves a crowd which shares a walk, and the edits of a long shot.
    """
    if len(frames) < WORTH_REMEMBERING or not _follows_action_alone(armature):
        return sample_bones(scene, armature, frames, reads)
    with scratch_scene() as scratch:
        own = _without_proxies(scratch, [armature])[0]
        # Frame 0 shows the channels that have no keys. The frames that are not known yet follow it.
        pending = [0]
        for index, depsgraph in enumerate(_evaluations(scratch, scene, [own], pending, reads)):
            shown = own.evaluated_get(depsgraph)
            if not index:
                place, poses = np.array(shown.matrix_world), _poses.get(_pose_inputs(armature, shown), dict)
                pending += [frame for frame in frames if frame not in poses]
            poses[pending[index]] = matrices(shown.pose.bones, "matrix")
    return place @ np.array([poses[frame] for frame in frames])


def _pose_inputs(armature: Any, shown: Object) -> str:
    """A digest of all that poses an armature which follows its action alone."""
    bones, animation = armature.pose.bones, armature.animation_data
    inputs: list[Any] = [matrices(armature.data.bones, "matrix_local"), armature.data.pose_position]
    for name, width in CHANNELS.items():
        inputs.append(values := np.empty(width * len(bones), np.float32))
        shown.pose.bones.foreach_get(name, values)
    inputs += (repr((_POSING(each), each.parent and each.parent.name)) for each in bones)
    if animation and animation.action:
        inputs += (repr((_BLENDING(animation), animation.action.frame_range[:])),)
    for curve in active_fcurves(armature):
        inputs += curve.data_path, curve_fingerprint(curve), repr(list(map(_CYCLING, curve.modifiers)))
    return digest(inputs)


def _is_plain(curve: FCurve) -> bool:
    """Whether its fingerprint and its cycles say all about it, which they do not for easings."""
    kinds = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", kinds)
    return bool(len(kinds) and kinds.max() <= Interpolation.BEZIER) and all(
        each.type == "CYCLES" and not (each.use_restricted_range or each.use_influence)
        for each in curve.modifiers
    )


def _follows_action_alone(armature: Object) -> bool:
    curves = active_fcurves(armature)
    return not (
        may_move(armature)
        or len(_curves(armature)) > len(curves) + len(our_drivers(armature))
        or armature.data.animation_data
        or not all(map(_is_plain, curves))
        or any(not is_ours(each) for bone in armature.pose.bones for each in bone.constraints)
    )


def sample_clip(scene: Scene, armature: Object, action: Action, reads: Reads = None, step: int = 1) -> Array:
    """The bones on each frame of another action, played on a copy of the armature from its rest pose."""
    first, last = action.frame_range[:]
    with scratch_scene() as scratch:
        double = scratch.own(_without_proxies(scratch, [armature])[0].copy())
        assign_action(double, action, slot_for(armature, action))
        double.animation_data.use_nla = False
        for bone in double.pose.bones:
            bone.matrix_basis = Matrix.Identity(4)
        return _bones_on(scratch, scene, double, np.arange(first, last + 0.5, step).tolist(), reads)


def may_move(item: Object) -> bool:
    """Return whether anything could change the object's transform from frame to frame."""
    if any(not curve.data_path.startswith(("pose.", '["', "hide_")) for curve in _curves(item)):
        return True
    if item.constraints:
        return True
    return item.parent is not None and (
        item.parent_type != "OBJECT" or item.parent.type == "CURVE" or may_move(item.parent)
    )


def _still_matrix(item: Object, reads: Reads = None) -> Matrix:
    """Compute the world matrix of an object that does not move.

    Its `matrix_world` is out of date while it is hidden, and is affected by the scene's physics.
    """
    if reads is not None:
        reads.add(item.session_uid)
    if item.parent is None:
        return item.matrix_basis.copy()
    return _still_matrix(item.parent, reads) @ item.matrix_parent_inverse @ item.matrix_basis


def sample_objects(
    scene: Scene, objects: Sequence[Object], frames: Sequence[int], reads: Reads = None
) -> Array:
    """Return world matrices from animation alone, without physics, with shape (frames, objects, 4, 4)."""
    shape = len(frames), len(objects), 4, 4
    if not any(map(may_move, objects)):
        return np.broadcast_to(
            np.array([_still_matrix(item, reads) for item in objects], float).reshape(shape[1:]), shape
        )
    with scratch_scene() as scratch:
        own = _without_proxies(scratch, objects)
        depsgraphs = _evaluations(scratch, scene, dict.fromkeys(own), frames, reads)
        found = [[item.evaluated_get(each).matrix_world.copy() for item in own] for each in depsgraphs]
    return np.array(found, float).reshape(shape)


def sample_baked_cache(scene: Scene, objects: Sequence[Object], frames: Sequence[int]) -> Array:
    """Return world matrices from the scene's baked rigid body cache, with shape (frames, objects, 4, 4)."""
    with scratch_scene() as scratch:
        scratch.scene.background_set = scene  # This brings its rigid body world along.
        try:
            depsgraphs = _evaluations(scratch, scene, [], frames)
            return np.array(
                [[item.evaluated_get(each).matrix_world.copy() for item in objects] for each in depsgraphs],
                float,
            )
        finally:
            scratch.scene.background_set = None


class BoneSamples:
    """Samples an armature's animation on demand, and caches the result."""

    def __init__(self, scene: Scene, armature: Object, reads: Reads = None) -> None:
        self._scene, self._armature, self._reads = scene, armature, reads
        self._known: dict[int, Array] = {}

    def __call__(self, frames: Sequence[int]) -> Array:
        if not self._known.keys() >= set(frames):
            # Velocities need the neighbouring frames, and sampling them now is much cheaper than later.
            missing = sorted({frame + step for frame in frames for step in (-1, 0, 1)} - self._known.keys())
            self._known.update(
                zip(missing, sample_bones(self._scene, self._armature, missing, self._reads), strict=True)
            )
        return np.array([self._known[frame] for frame in frames])
