"""Reads animation at other frames in a private scene, so the artist's frame and unkeyed changes stay."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene

from ..core.motion.transforms import Array
from .compat import active_fcurves, assign_action
from .progress import checkpoint
from .scratch import Scratch, scratch_scene


def matrices(items: Any, name: str) -> Array:
    """A matrix property of every item of a Blender collection."""
    flat = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, flat.ravel())
    return flat.transpose(0, 2, 1).astype(float)


def _evaluations(
    scratch: Scratch, scene: Scene, objects: Iterable[Object], frames: Iterable[float]
) -> Iterator[Depsgraph]:
    private = scratch.scene
    for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
        if getattr(private.render, name) != getattr(scene.render, name):
            setattr(private.render, name, getattr(scene.render, name))
    for item in objects:
        private.collection.objects.link(item)
        if item.hide_viewport:
            _depend_on(scratch, item)
    for frame in frames:
        checkpoint()
        # This dependency graph is never made active, so it writes nothing back to the objects.
        private.frame_set(int(frame // 1), subframe=frame % 1)
        depsgraph = private.view_layers[0].depsgraph
        assert depsgraph is not None
        yield depsgraph


def _depend_on(scratch: Scratch, item: Object) -> None:
    """Blender evaluates a disabled object only for the sake of something visible."""
    watcher = scratch.own(
        bpy.data.objects.new(".Deadweight", scratch.own(bpy.data.meshes.new(".Deadweight")))
    )
    watcher.parent = item
    if item.type == "ARMATURE":
        modifier: Any = watcher.modifiers.new("Watch", "ARMATURE")
        modifier.object = item
    scratch.scene.collection.objects.link(watcher)


def evaluations(scene: Scene, objects: Iterable[Object], frames: Iterable[float]) -> Iterator[Depsgraph]:
    """The objects evaluated at each frame in turn. Use it up, or close it, before other work."""
    with scratch_scene() as scratch:
        yield from _evaluations(scratch, scene, objects, frames)


def world_bones(armature: Object) -> Array:
    return np.array(armature.matrix_world) @ matrices(armature.pose.bones, "matrix")


def sample_bones(scene: Scene, armature: Object, frames: Iterable[float]) -> Array:
    """(frames, bones, 4, 4) in the world."""
    return np.array(
        [world_bones(armature.evaluated_get(each)) for each in evaluations(scene, [armature], frames)]
    )


def sample_clip(scene: Scene, armature: Object, action: Action) -> Array:
    """The bones on each frame of another action, played on a copy of the armature from its rest pose."""
    first, last = action.frame_range[:]
    with scratch_scene() as scratch:
        double = scratch.own(armature.copy())
        assign_action(double, action)
        double.animation_data.use_nla = False
        for bone in double.pose.bones:
            bone.matrix_basis.identity()
        frames = np.arange(first, last + 0.5).tolist()
        return np.array(
            [
                world_bones(double.evaluated_get(each))
                for each in _evaluations(scratch, scene, [double], frames)
            ]
        )


def may_move(item: Object) -> bool:
    """False where nothing can change the object's own transform from frame to frame."""
    animation = item.animation_data
    if animation:
        curves = [*active_fcurves(item), *animation.drivers]
        if any(not curve.data_path.startswith(("pose.", '["')) for curve in curves):
            return True
        if animation.use_nla and any(not track.mute for track in animation.nla_tracks):
            return True
    if item.constraints:
        return True
    return item.parent is not None and (
        item.parent_type != "OBJECT" or item.parent.type == "CURVE" or may_move(item.parent)
    )


def sample_objects(scene: Scene, objects: Sequence[Object], frames: Sequence[int]) -> Array:
    """(frames, objects, 4, 4): world matrices as animation alone gives them, without the scene's physics."""
    asked = frames if any(may_move(item) for item in objects) else frames[:1]
    found = [
        [item.evaluated_get(each).matrix_world.copy() for item in objects]
        for each in evaluations(scene, objects, asked)
    ]
    return np.broadcast_to(
        np.array(found, float).reshape(len(asked), -1, 4, 4), (len(frames), len(objects), 4, 4)
    )


class BoneSamples:
    """An armature's animation, sampled as it is asked for and remembered."""

    def __init__(self, scene: Scene, armature: Object) -> None:
        self._scene, self._armature = scene, armature
        self._known: dict[int, Array] = {}

    def __call__(self, frames: Sequence[int]) -> Array:
        if missing := sorted(set(frames) - self._known.keys()):
            self._known.update(zip(missing, sample_bones(self._scene, self._armature, missing), strict=True))
        return np.array([self._known[frame] for frame in frames])
