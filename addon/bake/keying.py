"""Works out and writes the keys of one object's bake."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene
from numpy.typing import NDArray

from ...core.motion.take import Take
from ...core.motion.transforms import Array, inverted
from ..channels import local_matrices, skin_bones, write_transforms
from ..compat import active_fcurves
from ..keys import Interpolation, write_curve
from ..puppet import in_own_space
from ..sampling import evaluations, matrices
from ..strings import movable

SWITCHES = "Deadweight Switches"
TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@dataclass(frozen=True, eq=False)
class Keys:
    frames: NDArray[np.int_]
    holders: list[tuple[str, str, str]]  # as `write_transforms` takes them
    transforms: Array
    others: list[tuple[str, int, list[float]]]  # the source action's other curves: path, index, values
    switches: list[str]  # paths that are on during the take: muted constraints, and an animated rigid body
    take: Take
    throughout: bool  # the switches are on for every frame

    def spans(self) -> list[list[int]]:
        """The first and last frame of each stretch in which the bake differs from the animation."""
        edges = [*self.take.switches()[0][1:], int(self.frames[-1]) + 1]
        return [[on, max(off - 1, on + 1)] for on, off in zip(edges[::2], edges[1::2], strict=False)]

    def write(self, action: Action) -> None:
        write_transforms(action, self.holders, self.frames, self.transforms, self.take.cuts)
        for path, index, values in self.others:
            write_curve(action, path, index, self.frames, values)
        switching = (self.frames[:1], [1.0]) if self.throughout else self.take.switches()
        for path in self.switches:
            write_curve(action, path, 0, *switching, group=SWITCHES, interpolation=Interpolation.CONSTANT)


def _bone_transforms(
    scene: Scene, armature: Object, take: Take, frames: NDArray[np.int_], shown: Any
) -> Array:
    transforms = np.empty((len(frames), len(armature.pose.bones), 4, 4))
    transforms[shown] = in_own_space(scene, armature, take)[_rows(take, frames[shown])]
    for row, depsgraph in zip(
        np.flatnonzero(~shown), evaluations(scene, [armature], frames[~shown].tolist()), strict=True
    ):
        transforms[row] = matrices(armature.evaluated_get(depsgraph).pose.bones, "matrix_basis")
    return transforms


def _freed_bones(armature: Object) -> list[int]:
    """The skin's bones, with the handles that curve its bendy bones."""
    names = skin_bones(armature)
    for bone in armature.data.bones:
        if bone.use_deform and bone.bbone_segments > 1:
            handles = filter(None, (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end))
            names |= {each.name for handle in handles for each in (handle, *handle.parent_recursive)}
    return [index for index, bone in enumerate(armature.pose.bones) if bone.name in names]


def _visual_transforms(
    scene: Scene, armature: Object, take: Take, frames: NDArray[np.int_], shown: Any
) -> Array:
    """As `_bone_transforms`, but with what the constraints do worked into the animation too."""
    transforms = np.empty((len(frames), len(armature.pose.bones), 4, 4))
    transforms[shown] = in_own_space(scene, armature, take)[_rows(take, frames[shown])]
    depsgraphs = evaluations(scene, [armature], frames[~shown].tolist())
    if poses := [matrices(armature.evaluated_get(each).pose.bones, "matrix") for each in depsgraphs]:
        transforms[~shown] = local_matrices(armature, np.array(poses))
    return transforms


def _object_transforms(scene: Scene, item: Object, take: Take, frames: NDArray[np.int_], shown: Any) -> Array:
    """Its parent must be baked first: a dropped sword is keyed against the fallen hand."""
    transforms = np.empty((len(frames), 1, 4, 4))
    rows = _rows(take, frames)
    for row, depsgraph in enumerate(evaluations(scene, [item], frames.tolist())):
        evaluated = item.evaluated_get(depsgraph)
        transforms[row] = basis = np.array(evaluated.matrix_basis)
        if shown[row]:
            parent = np.array(evaluated.matrix_world) @ inverted(basis) if item.parent else np.eye(4)
            transforms[row] = inverted(parent) @ take.matrices[rows[row]]
    return transforms


def _rows(take: Take, frames: NDArray[np.int_]) -> NDArray[np.intp]:
    return np.minimum(np.searchsorted(take.frames, frames), len(take.frames) - 1)


def plan_keys(scene: Scene, item: Object, take: Take, *, deform_only: bool = False) -> Keys:
    """The detached object's own animation over the scene's range, with the take where there is one."""
    frames = np.arange(scene.frame_start, scene.frame_end + 2)
    shown = np.isin(frames, take.frames) | (take.open_ended & (frames > take.frames[-1]))
    keyed, freed = movable(item), deform_only and item.type == "ARMATURE"
    if item.type == "ARMATURE":
        holders = [(f"{bone.path_from_id()}.", bone.rotation_mode, bone.name) for bone in item.pose.bones]
        transforms = (_visual_transforms if freed else _bone_transforms)(scene, item, take, frames, shown)
    else:
        holders = [("", item.rotation_mode, "Object Transforms")]
        transforms = _object_transforms(scene, item, take, frames, shown)
    replaced = {prefix + name for prefix, _, _ in holders for name in TRANSFORMS}
    if freed:
        columns = _freed_bones(item)
        keyed, holders = [keyed[each] for each in columns], [holders[each] for each in columns]
        transforms = transforms[:, columns]
    switches = [each.path_from_id("mute") for holder in keyed for each in holder.constraints if not each.mute]
    if item.rigid_body and not item.rigid_body.kinematic:
        switches.append("rigid_body.kinematic")
    replaced |= set(switches)
    others = [
        (curve.data_path, curve.array_index, [curve.evaluate(frame) for frame in frames.tolist()])
        for curve in active_fcurves(item)
        if curve.data_path not in replaced and not curve.mute and not curve.is_empty
    ]
    return Keys(frames, holders, transforms, others, switches, take, freed)
