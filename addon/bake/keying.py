"""Works out and writes the keys of one object's bake."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Euler, Matrix, Quaternion
from numpy.typing import NDArray

from ...core.dynamics.job import without_still_end
from ...core.math.transforms import decompose, inverted, to_quaternions, without_flips
from ...core.math.vectors import Array
from ...core.posing.pose_track import PoseTrack
from ..animation.channels import UNSCALED, local_matrices, skin_bones, with_subframes, write_transforms
from ..animation.keys import Interpolation, write_curve
from ..animation.proxy import in_own_space
from ..animation.proxy_constraints import movable
from ..animation.sampling import evaluations, matrices
from ..blender.clock import first_frame, last_frame, time_scale
from ..blender.compat import active_fcurves, drivers_of, played_fcurves
from .reduction import KeyReduction

SWITCHES = "Deadweight Switches"
TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@dataclass(frozen=True, eq=False)
class Keys:
    frames: Array
    holders: list[tuple[str, str, str]]  # in the form that `write_transforms` takes
    transforms: Array
    others: list[tuple[str, int, list[float]]]  # the source action's other curves: path, index, values
    switches: list[
        str
    ]  # paths that are on during the pose track: constraint mutes and a rigid body's Animated
    own_switches: dict[str, Array]  # the values on each frame of those that the artist keys or drives
    driven: list[tuple[str, int]]  # the channels whose drivers would override these keys
    pose_track: PoseTrack
    throughout: bool  # whether the switches are on for every frame
    reduction: KeyReduction | None = None

    def spans(self) -> list[list[int]]:
        """The first and last frame of each stretch in which the bake differs from the animation."""
        edges = [*self.pose_track.switches()[0][1:], int(self.frames[-1]) + 1]
        return [[on, max(off - 1, on + 1)] for on, off in zip(edges[::2], edges[1::2], strict=False)]

    def write(self, action: Action) -> None:
        cuts, turns = self.pose_track.cuts, _turns(self.pose_track, self.frames)
        if self.reduction:
            self.reduction.write(action, self.holders, self.frames, self.transforms, self._required(), cuts)
        else:
            write_transforms(action, self.holders, self.frames, self.transforms, cuts, turns=turns)
        for path, index, values in self.others:
            write_curve(action, path, index, self.frames, values)
        for path in self.switches:
            keys = self._switch_keys(path)
            write_curve(action, path, 0, *keys, group=SWITCHES, interpolation=Interpolation.CONSTANT)

    def _required(self) -> NDArray[np.bool_]:
        """The frames that a reduced bake must key: where it leaves the animation, and where it returns.

        While a rig's constraints work, nothing tells how far a control's error moves the skin.
        """
        shown = _shown(self.pose_track, self.frames)
        edges = shown & ~(np.roll(shown, 1) & np.roll(shown, -1))
        return np.asarray(edges | ~shown if self.switches and not self.throughout else edges)

    def _switch_keys(self, path: str) -> tuple[Any, Any]:
        if self.throughout:
            return self.frames[:1], [1.0]
        if path not in self.own_switches:
            return self.pose_track.switches()
        values = np.maximum(self.own_switches[path], _shown(self.pose_track, self.frames))
        changes = np.diff(values, prepend=-1) != 0
        return self.frames[changes], values[changes]


def _key_frames(scene: Scene) -> Array:
    """Every whole frame of the shot, and the subframes that Time Stretching puts on screen."""
    scale = time_scale(scene)
    shown = np.array([float(frame * scale) for frame in range(scene.frame_start, scene.frame_end + 1)])
    whole = np.arange(min(first_frame(scene), shown[0] // 1), last_frame(scene) + 2)
    # Blender merges keys that are less than a hundredth of a frame apart.
    return np.union1d(whole, shown[np.abs(shown - shown.round()) > 0.01])


def _shown(pose_track: PoseTrack, frames: Array) -> NDArray[np.bool_]:
    """On which of these frames the object follows the pose track rather than its own animation."""
    return np.isin(frames // 1, pose_track.frames) | (
        pose_track.open_ended & (frames > pose_track.frames[-1])
    )


def _turns(pose_track: PoseTrack, frames: Array) -> NDArray[np.bool_]:
    """From which of these frames to the next the object moves as live playback interpolates it."""
    shown = _shown(pose_track, frames)
    return np.asarray(shown & np.roll(shown, -1) & ~np.isin(frames // 1 + 1, pose_track.cuts))


def _with_swings(
    pose_track: PoseTrack, modes: list[str], frames: Array, transforms: Array
) -> tuple[Array, Array]:
    """Add the subframes on which any holder would swing wide, so that a reduction is judged on them too."""
    quaternions, turns = without_flips(to_quaternions(decompose(transforms)[1])), _turns(pose_track, frames)
    found = [with_subframes(mode, frames, quaternions[:, i], turns)[0] for i, mode in enumerate(modes)]
    finer = np.unique(np.concatenate(found))
    return finer, _take_at(frames, (), transforms, finer)


def _take_at(known: NDArray[Any], cuts: Sequence[int], transforms: Array, frames: Array) -> Array:
    """The transforms on these frames, given those on the known ones.

    Subframes are interpolated as they are in live playback.
    """
    rows = np.maximum(np.searchsorted(known, frames, "right") - 1, 0)
    result = transforms[rows]
    between = (
        (frames > known[rows]) & (frames % 1 > 0) & (rows + 1 < len(known)) & ~np.isin(frames // 1 + 1, cuts)
    )
    for index in np.flatnonzero(between):
        row = rows[index]
        share = (frames[index] - known[row]) / (known[row + 1] - known[row])
        positions, rotations, scales = decompose(transforms[row : row + 2])
        parts = positions, without_flips(to_quaternions(rotations)), scales
        mixed = [((1 - share) * part[0] + share * part[1]).tolist() for part in parts]
        result[index] = [
            Matrix.LocRotScale(position, Quaternion(rotation).normalized(), scale)
            for position, rotation, scale in zip(*mixed, strict=True)
        ]
    return result


def _bone_transforms(
    scene: Scene, armature: Object, pose_track: PoseTrack, frames: Array, *, visual: bool
) -> Array:
    """With `visual`, the effect of the constraints is included in the frames outside the pose track."""
    shown = _shown(pose_track, frames)
    transforms = np.empty((len(frames), len(armature.pose.bones), 4, 4))
    transforms[shown] = _take_at(
        pose_track.frames, pose_track.cuts, in_own_space(scene, armature, pose_track), frames[shown]
    )
    depsgraphs = evaluations(scene, [armature], frames[~shown].tolist())
    name = "matrix" if visual else "matrix_basis"
    if poses := [matrices(armature.evaluated_get(each).pose.bones, name) for each in depsgraphs]:
        transforms[~shown] = local_matrices(armature, np.array(poses)) if visual else poses
    return transforms


def _freed_bones(armature: Object) -> list[int]:
    """The bones that the skin needs, including the handles of its bendy bones."""
    names = skin_bones(armature)
    for bone in armature.data.bones:
        if bone.use_deform and bone.bbone_segments > 1:
            handles = filter(None, (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end))
            names |= {each.name for handle in handles for each in (handle, *handle.parent_recursive)}
    return [index for index, bone in enumerate(armature.pose.bones) if bone.name in names]


def _object_transforms(scene: Scene, item: Object, pose_track: PoseTrack, frames: Array) -> Array:
    """The object's parent must be baked first, because a dropped sword is keyed relative to the hand."""
    transforms = np.empty((len(frames), 1, 4, 4))
    shown = _shown(pose_track, frames)
    placed = _take_at(pose_track.frames, pose_track.cuts, pose_track.matrices, frames)
    for row, depsgraph in enumerate(evaluations(scene, [item], frames.tolist())):
        evaluated = item.evaluated_get(depsgraph)
        transforms[row] = basis = np.array(evaluated.matrix_basis)
        if shown[row]:
            parent = np.array(evaluated.matrix_world) @ inverted(basis) if item.parent else np.eye(4)
            transforms[row] = inverted(parent) @ placed[row]
        _remove_deltas(evaluated, transforms[row, 0])
    return transforms


def _remove_deltas(item: Object, basis: Array) -> None:
    """`matrix_basis` includes the Delta Transform, which Blender would add to the keys a second time."""
    basis[:3, 3] -= item.delta_location[:]
    basis[:3, :3] /= [scale or 1.0 for scale in item.delta_scale[:]]
    mode: Any = item.rotation_mode
    if mode != "AXIS_ANGLE":
        quaternion = item.delta_rotation_quaternion.normalized()
        turn = quaternion if mode == "QUATERNION" else Euler(item.delta_rotation_euler[:], mode)
        basis[:3, :3] = np.array(turn.to_matrix()).T @ basis[:3, :3]


def _sample_switches(scene: Scene, item: Object, paths: list[str], frames: Array) -> dict[str, Array]:
    if not paths:
        return {}
    depsgraphs = evaluations(scene, [item], frames.tolist())
    rows = [[item.evaluated_get(each).path_resolve(path) for path in paths] for each in depsgraphs]
    return dict(zip(paths, np.array(rows, float).T, strict=True))


def plan_keys(
    scene: Scene, item: Object, pose_track: PoseTrack, *, deform_only: bool = False, tolerance: float = 0.0
) -> Keys:
    """The keys of a detached object: the pose track where there is one, and its own animation elsewhere."""
    frames = _key_frames(scene)
    keyed, freed = movable(item), deform_only and item.type == "ARMATURE"
    if item.type == "ARMATURE":
        holders = [(f"{bone.path_from_id()}.", bone.rotation_mode, bone.name) for bone in item.pose.bones]
        transforms = _bone_transforms(scene, item, pose_track, frames, visual=freed)
    else:
        holders = [("", item.rotation_mode, "Object Transforms")]
        transforms = _object_transforms(scene, item, pose_track, frames)
    replaced = {prefix + name for prefix, _, _ in holders for name in TRANSFORMS}
    if freed:
        columns = _freed_bones(item)
        keyed, holders = [keyed[each] for each in columns], [holders[each] for each in columns]
        transforms = transforms[:, columns]
    if tolerance:
        frames, transforms = _with_swings(pose_track, [mode for _, mode, _ in holders], frames, transforms)
    mutes = {each.path_from_id("mute"): each.mute for holder in keyed for each in holder.constraints}
    animated = {curve.data_path for curve in played_fcurves(item) if not curve.mute}
    animated |= {path for path, _ in driven_channels(item, mutes)}
    switches = [path for path, is_muted in mutes.items() if not is_muted or path in animated]
    own_switches = _sample_switches(scene, item, [path for path in switches if path in animated], frames)
    if item.rigid_body and not item.rigid_body.kinematic:
        switches.append("rigid_body.kinematic")
    replaced |= set(switches)
    others = [
        (curve.data_path, curve.array_index, [curve.evaluate(frame) for frame in frames.tolist()])
        for curve in active_fcurves(item)
        if curve.data_path not in replaced and not curve.mute and not curve.is_empty
    ]
    # A scale of 1 gets no keys, so one that the bake replaces would stay as the playhead left it.
    is_scaled = np.abs(decompose(without_still_end(transforms))[2] - 1).max(axis=(0, 2)) > UNSCALED
    for (prefix, _, _), holder, has_keys in zip(holders, keyed, is_scaled, strict=True):
        if not has_keys and (f"{prefix}scale" in animated or tuple(holder.scale) != (1, 1, 1)):
            others += [(f"{prefix}scale", axis, [1.0] * len(frames)) for axis in range(3)]
    written = {prefix + name for prefix, _, _ in holders for name in TRANSFORMS} | set(switches)
    driven = driven_channels(item, written)
    reduction = KeyReduction.of(item, [name for _, _, name in holders], tolerance) if tolerance else None
    return Keys(
        frames, holders, transforms, others, switches, own_switches, driven, pose_track, freed, reduction
    )


def driven_channels(item: Object, paths: Collection[str]) -> list[tuple[str, int]]:
    """The path and array index of each working driver on one of these properties."""
    return [(c.data_path, c.array_index) for c in drivers_of(item) if c.data_path in paths and not c.mute]


def mute_drivers(item: Object, channels: Collection[tuple[str, int]]) -> list[list[Any]]:
    """Mute these drivers, and return each one's path, index and place among the muted.

    Blender evaluates drivers after actions, and a driver's mute switch cannot be keyed. So the bake holds the
    driven values for the whole shot, and the drivers stay muted for as long as the object is baked.
    """
    wanted = set(channels)
    for curve in drivers_of(item):
        if (curve.data_path, curve.array_index) in wanted:
            curve.mute = True
    muted = [(curve.data_path, curve.array_index) for curve in drivers_of(item) if curve.mute]
    return [[*channel, place] for place, channel in enumerate(muted) if channel in wanted]


def unmute_drivers(item: Object, noted: Sequence[Sequence[Any]]) -> list[tuple[str, int]]:
    """Turn the drivers on again, and return their channels as they are now named."""
    by_channel = {(curve.data_path, curve.array_index): curve for curve in drivers_of(item)}
    muted = [curve for curve in drivers_of(item) if curve.mute]
    channels = []
    for path, index, place in noted:
        curve = by_channel.get((path, index))
        # Renaming a bone or a constraint changes the driver's path, but not its place in the list.
        if curve is None and place < len(muted) and muted[place].array_index == index:
            is_alike = muted[place].data_path.rpartition(".")[2] == path.rpartition(".")[2]
            curve = muted[place] if is_alike else None
        if curve is not None:
            curve.mute = False
            channels.append((curve.data_path, index))
    return channels
