"""Writes a bake with few Bezier keys, within a tolerance that is measured in the world.

Parents are reduced first, and each is judged by how far it moves everything that it carries. So the errors
along a limb never add up to more than the tolerance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from bpy.types import Action, Object

from ...core.math.curve_fit import FittedCurves, fit_curves
from ...core.math.transforms import compose, from_rotation_vectors, inverted, moved, transposed
from ...core.math.vectors import Array, Mask, length, unit
from ..animation.channels import Channels, parent_indices, rest_matrices, transform_channels, varies
from ..animation.keys import Interpolation, set_slopes, write_curve

LEVER = 0.1  # m: points this far from each joint stay within the tolerance too, which limits twisting
MARGIN = 0.99  # of the tolerance. The rest is for the rounding of keys to 32 bits


@dataclass(frozen=True, eq=False)
class _KeyedPart:
    """How one keyed bone or object hangs in its hierarchy."""

    parent: int
    rest: Array  # in the armature's space
    points: Array  # in its own space: those whose error counts
    inherits_rotation: bool = True
    has_local_location: bool = True


@dataclass(frozen=True, eq=False)
class KeyReduction:
    parts: list[_KeyedPart]  # one for each keyed holder
    tolerance: float  # in the units of the keys' space

    @classmethod
    def of(cls, item: Object, names: Sequence[str], tolerance: float) -> "KeyReduction":
        """`names` are the keyed bones of an armature, and `tolerance` is in metres."""
        size = float(length(np.array(item.matrix_world)[:3, :3].T).max()) or 1.0
        points = np.concatenate([np.zeros((1, 3)), np.eye(3) * LEVER / size])
        if item.type != "ARMATURE":
            points = np.concatenate([points, np.array([corner[:] for corner in item.bound_box])])
            size /= float(np.abs(np.array(item.scale)).max()) or 1.0  # Its keys are in its parent's space.
            return cls([_KeyedPart(-1, np.eye(4), points)], MARGIN * tolerance / size)
        rest, parents, bones = rest_matrices(item), parent_indices(item), item.pose.bones
        columns = {bones.find(name): column for column, name in enumerate(names)}
        parts = []
        for index in columns:
            bone, parent = bones[index].bone, columns.get(parents[index], -1)
            parts.append(
                _KeyedPart(parent, rest[index], points, bone.use_inherit_rotation, bone.use_local_location)
            )
        return cls(parts, MARGIN * tolerance / size)

    def _order(self) -> list[int]:
        found = [index for index, part in enumerate(self.parts) if part.parent < 0]
        for index in found:
            found += (child for child, part in enumerate(self.parts) if part.parent == index)
        return found

    def _posed(self, index: int, poses: dict[int, Array], basis: Array) -> Array:
        """A holder's matrices in the armature's space, given its parent's among `poses`."""
        part = self.parts[index]
        if part.parent < 0:
            above, start = np.eye(4), part.rest
        else:
            above = poses[part.parent]
            start = above @ inverted(self.parts[part.parent].rest) @ part.rest
        result = (start if part.inherits_rotation else part.rest) @ basis
        axes = start if part.has_local_location else above
        result[:, :3, 3] = start[..., :3, 3] + (axes[..., :3, :3] @ basis[:, :3, 3:])[..., 0]
        return result

    def write(
        self,
        action: Action,
        holders: Sequence[tuple[str, str, str]],
        frames: Array,
        transforms: Array,
        required: Mask,
        cuts: Sequence[int],
    ) -> None:
        """Like `write_transforms`. Every channel that moves has keys on the `required` frames."""
        order, channels = self._order(), transform_channels(holders, transforms)
        exact: dict[int, Array] = {}
        for index in order:
            exact[index] = self._posed(index, exact, _basis(holders[index][1], channels[index]))
        moves = [any(varies(values).any() for values in each.values()) for each in channels]
        carried = {i: moved(exact[i][:, None], self.parts[i].points) for i in order}
        depths = dict.fromkeys(order, 0)  # the most moving bones in a chain below each
        for index in reversed(order):
            if (parent := self.parts[index].parent) >= 0:
                carried[parent] = np.concatenate([carried[parent], carried[index]], axis=1)
                depths[parent] = max(depths[parent], depths[index] + moves[index])
        steps = np.isin(frames // 1 + 1, cuts)
        required = required | steps | np.roll(steps, 1)
        reduced: dict[int, Array] = {}
        for index in order:
            prefix, mode, group = holders[index]
            values, fitted = channels[index], None
            if moves[index]:
                posed = partial(self._posed_by, index, reduced, mode, values)
                joined = np.concatenate(list(values.values()), axis=1)
                excess = self._excess(posed, joined, exact[index], carried[index], depths[index])
                fitted = fit_curves(frames, joined, required, excess)
            reduced[index] = (
                posed(fitted.values) if fitted else self._posed(index, reduced, _basis(mode, values))
            )
            _write(action, prefix, group, frames, values, fitted, steps)

    def _posed_by(
        self, index: int, poses: dict[int, Array], mode: str, like: Channels, joined: Array
    ) -> Array:
        return self._posed(index, poses, _basis(mode, _split(joined, like)))

    def _excess(
        self, posed: Callable[[Array], Array], values: Array, exact: Array, carried: Array, depth: int
    ) -> Callable[[Array], Array]:
        """Judge a holder's curves. It gets a share of what its parents have left of the tolerance."""
        points = np.concatenate([moved(inverted(exact)[:, None], carried), carried[..., :1] * 0 + 1], -1)

        def error(joined: Array) -> Array:
            return length(points @ transposed(posed(joined) - exact)[..., :3]).max(1)

        spent = error(values)
        allowed = spent + np.maximum(self.tolerance - spent, 0) / np.sqrt(depth + 1)
        return lambda joined: error(joined) - allowed


def _split(joined: Array, like: Channels) -> Channels:
    edges = np.cumsum([each.shape[1] for each in like.values()])[:-1]
    return dict(zip(like, np.split(joined, edges, axis=1), strict=True))


def _basis(mode: str, channels: Channels) -> Array:
    """The matrices that Blender makes of these values."""
    if mode == "QUATERNION":
        values = channels["rotation_quaternion"]
        angles = 2 * np.arctan2(length(values[:, 1:]), values[:, 0])
        rotations = from_rotation_vectors(unit(values[:, 1:]) * angles[:, None])
    elif mode == "AXIS_ANGLE":
        values = channels["rotation_axis_angle"]
        rotations = from_rotation_vectors(unit(values[:, 1:]) * values[:, :1])
    else:
        rotations = np.eye(3)
        for axis in map("XYZ".index, mode):
            rotations = from_rotation_vectors(channels["rotation_euler"] * np.eye(3)[axis]) @ rotations
    return compose(rotations * channels.get("scale", np.ones((1, 3)))[:, None], channels["location"])


def _write(
    action: Action,
    prefix: str,
    group: str,
    frames: Array,
    channels: Channels,
    fitted: FittedCurves | None,
    steps: Mask,
) -> None:
    """A channel that does not change gets one key. `steps` marks the frames before a cut."""
    slopes = _split(fitted.slopes, channels) if fitted else {}
    for name, values in channels.items():
        for index, changes in enumerate(varies(values)):
            rows = fitted.rows if fitted and changes else np.zeros(1, int)
            how = np.where(steps[rows], Interpolation.CONSTANT, Interpolation.BEZIER)
            curve = write_curve(
                action,
                prefix + name,
                index,
                frames[rows],
                values[rows, index],
                group=group,
                interpolation=how,
            )
            if len(rows) > 1:
                set_slopes(curve, slopes[name][:, index])
