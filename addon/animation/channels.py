"""Turns poses into the location, rotation and scale keys that give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Action, Object
from mathutils import Euler, Matrix, Quaternion
from numpy.typing import NDArray

from ...core.dynamics.job import on_frame, without_still_end
from ...core.math.transforms import decompose, inverted, to_quaternions, transposed, without_flips
from ...core.math.vectors import Array, unit
from ..blender.generated import role
from .keys import Interpolation, write_curve
from .sampling import matrices

Channels = dict[str, Array]
"""The values of each transform property, (frames, n), by its name."""

STILL = 1e-6  # a channel that changes by less than this is constant
UNSCALED = 1e-4
SHEARED = 1e-4
SWING = np.radians(0.5)  # the most that a rotation may stray between two keys
HALVINGS = 5  # of a frame. Blender merges keys that are less than a hundredth of a frame apart


def rest_matrices(armature: Object) -> Array:
    """Return the bones' rest matrices in armature space, in the order of the pose bones."""
    bones = armature.data.bones
    order = {name: index for index, name in enumerate(bones.keys())}
    return matrices(bones, "matrix_local")[[order[bone.name] for bone in armature.pose.bones]]


def parent_indices(armature: Object) -> list[int]:
    order = {name: index for index, name in enumerate(armature.pose.bones.keys())}
    return [order[bone.parent.name] if bone.parent else -1 for bone in armature.pose.bones]


def skin_bones(armature: Object) -> set[str]:
    """Return the bones that deform or hold a mesh, and all of their parents."""
    held = {item.parent_bone for item in armature.children if item.parent_type == "BONE" and not role(item)}
    bones = [bone for bone in armature.data.bones if bone.use_deform or bone.name in held]
    return {each.name for bone in bones for each in (bone, *bone.parent_recursive)}


def local_matrices(armature: Object, poses: Array) -> Array:
    """The `matrix_basis` values that give these poses, (frames, bones, 4, 4) in the armature's space."""
    moving = without_still_end(poses)
    return on_frame(_local_matrices(armature, moving), np.arange(len(poses)))


def _local_matrices(armature: Object, poses: Array) -> Array:
    rest, parents = rest_matrices(armature), np.array(parent_indices(armature))
    in_parents = np.where((parents < 0)[:, None, None], rest, inverted(rest[parents]) @ rest)
    above = np.where((parents < 0)[:, None, None], np.eye(4), poses[:, parents])
    result = inverted(above @ in_parents) @ poses
    for index, posed in enumerate(armature.pose.bones):
        bone = posed.bone
        if not (bone.use_inherit_rotation and bone.use_local_location and bone.inherit_scale == "FULL"):
            for row, pose in enumerate(poses):
                result[row, index] = bone.convert_local_to_pose(
                    Matrix(pose[index].tolist()),
                    bone.matrix_local,
                    parent_matrix=Matrix(above[row, index].tolist()),
                    parent_matrix_local=bone.parent.matrix_local if bone.parent else Matrix.Identity(4),
                    invert=True,
                )
    axes = unit(transposed(result[..., :3, :3]))
    sheared = np.abs((axes * np.roll(axes, 1, axis=-2)).sum(-1)).max(axis=(1, 2), initial=0) > SHEARED
    for row in np.flatnonzero(sheared):
        # A body at rest repeats its pose.
        same = row and np.array_equal(poses[row], poses[row - 1])
        result[row] = result[row - 1] if same else _without_shear(armature, poses[row])
    return result


def _without_shear(armature: Object, pose: Array) -> list[Matrix]:
    """Return local matrices without shear, which a stretched parent causes but keys cannot store.

    Each bone keeps its head and tail in place, given the pose that its parent will really have.
    """
    wanted = dict(zip(armature.pose.bones.keys(), pose.tolist(), strict=True))
    posed: dict[str, Matrix] = {}
    found = {}
    for bone in armature.data.bones:  # parents come first
        parent: Any = bone.parent
        above = (
            {"parent_matrix": posed[parent.name], "parent_matrix_local": parent.matrix_local}
            if parent
            else {}
        )
        basis: Any = bone.convert_local_to_pose(
            Matrix(wanted[bone.name]), bone.matrix_local, invert=True, **above
        )
        x, y, z = (basis.col[axis].xyz for axis in range(3))
        x -= x.project(y)
        basis.col[0], basis.col[2] = (*x, 0), (*z.project(x.cross(y)), 0)
        posed[bone.name] = bone.convert_local_to_pose(basis, bone.matrix_local, **above)
        found[bone.name] = basis
    return [found[name] for name in wanted]


def _rotation_channel(mode: str, quaternions: Array) -> tuple[str, Array]:
    if mode == "QUATERNION":
        return "rotation_quaternion", quaternions
    rotations = [Quaternion(row) for row in quaternions.tolist()]
    if mode == "AXIS_ANGLE":
        return "rotation_axis_angle", np.array([(each.angle, *each.axis.to_tuple()) for each in rotations])
    order: Any = mode
    eulers: list[Euler] = [rotations[0].to_euler(order)]
    for rotation in rotations[1:]:
        eulers.append(rotation.to_euler(order, eulers[-1]))
    return "rotation_euler", np.array(eulers)


def _strays(mode: str, quaternions: Array) -> NDArray[np.bool_]:
    """Whether the values halfway between each two keys miss the rotation that is halfway between them."""
    _, values = _rotation_channel(mode, quaternions)
    order: Any = mode
    halfway = [
        Quaternion(row[1:], row[0]) if mode == "AXIS_ANGLE" else Euler(row, order).to_quaternion()
        for row in ((values[1:] + values[:-1]) / 2).tolist()
    ]
    wanted = unit(quaternions[1:] + quaternions[:-1])
    return np.asarray(np.abs((np.array(halfway).reshape(-1, 4) * wanted).sum(-1)) < np.cos(SWING / 2))


def with_subframes(
    mode: str, frames: Array, quaternions: Array, turns: NDArray[np.bool_]
) -> tuple[Array, Array]:
    """Add keys between frames where Euler or axis angles would swing wide, as they do near gimbal lock.

    `turns` marks the keys from which the rotation takes the shortest way to the next.
    """
    for _ in range(HALVINGS if mode != "QUATERNION" and varies(quaternions).any() else 0):
        rows = np.flatnonzero(_strays(mode, quaternions) & turns[:-1] & (np.diff(frames) > 0.03))
        if not len(rows):
            break
        halfway = unit(quaternions[rows] + quaternions[rows + 1])
        frames = np.insert(frames.astype(float), rows + 1, (frames[rows] + frames[rows + 1]) / 2)
        quaternions, turns = np.insert(quaternions, rows + 1, halfway, 0), np.insert(turns, rows + 1, True)
    return frames, quaternions


def transform_channels(holders: Sequence[tuple[str, str, str]], transforms: Array) -> list[Channels]:
    """Each holder's values for these transforms. Scale is left out where it is 1 throughout."""
    positions, rotations, scales = decompose(transforms)
    quaternions = without_flips(to_quaternions(rotations))
    found = []
    for column, (_, mode, _) in enumerate(holders):
        name, values = _rotation_channel(mode, quaternions[:, column])
        found.append({"location": positions[:, column], name: values})
        if np.abs(scales[:, column] - 1).max() > UNSCALED:
            found[-1]["scale"] = scales[:, column]
    return found


def varies(values: Array) -> NDArray[np.bool_]:
    """Return which columns are not constant."""
    return np.asarray(np.ptp(values, axis=0) > STILL * np.maximum(np.abs(values[0]), 1))


def _needed(values: Array) -> NDArray[np.bool_]:
    """Return which keys are needed. A key is not if it equals both neighbours, or its channel is constant."""
    moves = np.abs(np.diff(values, axis=0)) > 0
    needed = np.zeros(values.shape, bool)
    needed[1:] |= moves
    needed[:-1] |= moves
    needed &= varies(values)
    needed[0] = True
    return needed


def write_transforms(
    action: Action,
    holders: Sequence[tuple[str, str, str]],
    frames: NDArray[Any],
    transforms: Array,
    cuts: Sequence[int] = (),
    *,
    unmoved: float = -1.0,
    turns: NDArray[np.bool_] | None = None,
) -> None:
    """Key transforms of shape (frames, holders, 4, 4). A holder is a path prefix, rotation mode and group.

    Keys are linear, except for a step into each frame in `cuts`. Scale is keyed only where it is not 1, and
    a location only where it gets further than `unmoved` from 0. For `turns`, see `with_subframes`.
    """
    transforms = without_still_end(transforms)
    frames = frames[: len(transforms)]
    as_quaternions = transform_channels([("", "QUATERNION", "")] * len(holders), transforms)
    steps = _interpolations(frames, cuts)
    for (prefix, mode, group), channels in zip(holders, as_quaternions, strict=True):
        for name, values in channels.items():
            if name == "location" and np.abs(values).max() <= unmoved:
                continue
            times, path, keyed, how = frames, name, values, steps
            if name == "rotation_quaternion" and mode != "QUATERNION":
                if turns is not None:
                    times, keyed = with_subframes(mode, frames, values, turns[: len(frames)])
                    how = _interpolations(times, cuts)
                path, keyed = _rotation_channel(mode, keyed)
            for index, keys in enumerate(_needed(keyed.astype(np.float32)).T):
                points = times[keys], keyed[keys, index]
                write_curve(action, prefix + path, index, *points, group=group, interpolation=how[keys])


def _interpolations(frames: NDArray[Any], cuts: Sequence[int]) -> NDArray[Any]:
    return np.where(np.isin(frames // 1 + 1, cuts), Interpolation.CONSTANT, Interpolation.LINEAR)
