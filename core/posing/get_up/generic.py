"""The rise of a body that is no humanoid, and of every body in a file that release 0.1.0 saved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...anatomy import JointKind
from ...dynamics.articulation import Articulation
from ...dynamics.binding import RagdollBinding, blend_tree
from ...dynamics.layout import leftward
from ...math.transforms import compose, from_rotation_vectors, smoothstep, translation, turned
from ...math.vectors import UP, Array, unit

ARMS = (JointKind.SHOULDER, JointKind.ELBOW, JointKind.WRIST)
TIMES = (0.0, 0.3, 0.6, 1.0)  # of lying, the two postures, and standing


@dataclass(frozen=True)
class Posture:
    """In degrees from standing."""

    pitch: float  # of the pelvis, forwards
    bends: Mapping[JointKind, float]


_K = JointKind
SITTING = Posture(-38, {_K.HIP: 95, _K.KNEE: 105, _K.ANKLE: -25, _K.SPINE: 14, _K.NECK: 10, _K.SHOULDER: -55})
ALL_FOURS = Posture(
    80, {_K.HIP: 90, _K.KNEE: 105, _K.ANKLE: -25, _K.NECK: -25, _K.SHOULDER: 85, _K.ELBOW: 10}
)
CROUCH = Posture(35, {_K.HIP: 118, _K.KNEE: 115, _K.ANKLE: 25, _K.SPINE: 10, _K.NECK: -30, _K.SHOULDER: 65})
ON_BELLY = Posture(0, {_K.HIP: 70, _K.KNEE: 120, _K.ELBOW: 100, _K.WRIST: 60, _K.SHOULDER: 30})
HALF_UP = Posture(-12, {_K.HIP: 45, _K.KNEE: 70, _K.ELBOW: 20})


def facing_turn(moving: Array, fixed: Array) -> Array:
    """The turn about the vertical that brings the first transform's rotation nearest to the second's."""
    product = fixed[:3, :3] @ moving[:3, :3].T
    return from_rotation_vectors(
        UP * np.arctan2(product[1, 0] - product[0, 1], product[0, 0] + product[1, 1])
    )


def alignment(moving: Array, fixed: Array, rise: float = 0.0) -> Array:
    """The placement on level ground that takes one pelvis to where another is, facing its way."""
    turn = facing_turn(moving, fixed)
    return compose(turn, (fixed[:3, 3] - turn @ moving[:3, 3]) * (1, 1, 0) + rise * UP)


def is_face_up(articulation: Articulation, lying: Array, standing: Array) -> bool:
    forward = np.cross(leftward(articulation, standing), UP)
    return bool((lying[0, :3, :3] @ standing[0, :3, :3].T @ forward)[2] > 0)


def _stands_upright(articulation: Articulation, standing: Array) -> bool:
    trunk = [joint.child for joint in articulation.joints if joint.kind in (JointKind.SPINE, JointKind.NECK)]
    return bool(trunk) and bool(unit(standing[trunk[0], :3, 3] - standing[0, :3, 3])[2] > 0.7)


def _posed(articulation: Articulation, standing: Array, posture: Posture) -> Array:
    left = unit(leftward(articulation, standing) * (1, 1, 0))

    def about(pivot: Array, axis: Array, degrees: float) -> Array:
        turn = from_rotation_vectors(axis * np.radians(degrees))
        return compose(turn, pivot - turned(turn, pivot))

    changes = np.tile(about(standing[0, :3, 3], left, posture.pitch), (len(standing), 1, 1))
    for joint, frame in zip(articulation.joints, articulation.joint_frames(standing)[0], strict=True):
        axis = -left if joint.kind is JointKind.SHOULDER else frame[:3, 2]
        degrees = posture.bends.get(joint.kind or JointKind.OTHER, 0.0)
        changes[joint.child] = changes[joint.parent] @ about(frame[:3, 3], axis, degrees)
    return changes @ standing


class Rise:
    """The way from one lying pose to a standing one, both given as bones."""

    def __init__(self, binding: RagdollBinding, lying: Array, standing: Array) -> None:
        self._binding, self._lying = binding, lying
        self._articulation = articulation = binding.articulation(lying, skinned=True)
        down, up = binding.poses(lying), binding.poses(standing)
        # The arms hang as the animation has them; all else is even, as in the rest pose.
        arms = np.array([joint.kind in ARMS for joint in articulation.joints], bool)[:, None]
        even = articulation.posed(up[0], np.where(arms, articulation.angles(up), binding.rest_angles()))
        if _stands_upright(articulation, even):
            postures = (SITTING if is_face_up(articulation, down, even) else ALL_FOURS, CROUCH)
        else:
            postures = (ON_BELLY, HALF_UP)
        self._keys = [down, *(_posed(articulation, even, posture) for posture in postures), up]
        self._start_level = articulation.lowest(down)

    def bones(self, share: float, animated: Array) -> Array:
        """The pose at `share` of the way, given the animation's pose at that moment."""
        binding = self._binding
        step = int(np.clip(np.searchsorted(TIMES, share, "right") - 1, 0, len(TIMES) - 2))
        within = float(smoothstep((share - TIMES[step]) / (TIMES[step + 1] - TIMES[step])))
        start = self._keys[step]
        if step == len(TIMES) - 2:
            bones = binding.blend(binding.carried(self._lying, start), animated, within)
        else:
            poses = blend_tree(binding.body_parents, start, self._keys[step + 1], within)
            bones = binding.carried(self._lying, poses)
        end_level = self._articulation.lowest(binding.poses(animated))
        level = self._start_level + (end_level - self._start_level) * float(smoothstep(share / TIMES[1]))
        return translation(UP * (level - self._articulation.lowest(binding.poses(bones)))) @ bones
