"""Chooses the axes and the angle limits of each joint."""

import math

import numpy as np

from ..math.transforms import basis, compose, rotation, swing
from ..math.vectors import Array, angle_between, cross, reject, unit
from .plan import JointKind, JointPlan
from .stance import Axes
from .volumes import Segment

Range = tuple[float, float, float, float]  # in degrees: twist (±), sideways (±), extension, flexion

_KINDS = {
    "pelvis": JointKind.SPINE,
    "spine": JointKind.SPINE,
    "chest": JointKind.SPINE,
    "neck": JointKind.NECK,
    "head": JointKind.NECK,
    "upper_arm": JointKind.SHOULDER,
    "forearm": JointKind.ELBOW,
    "hand": JointKind.WRIST,
    "thigh": JointKind.HIP,
    "shin": JointKind.KNEE,
    "foot": JointKind.ANKLE,
    "front_thigh": JointKind.SHOULDER,
    "front_shin": JointKind.KNEE,
    "front_foot": JointKind.ANKLE,
    "tail": JointKind.TAIL,
}
_RANGES: dict[JointKind, Range] = {
    JointKind.SPINE: (20, 18, -15, 35),
    JointKind.NECK: (55, 30, -45, 45),  # together at most 84° from the chest
    JointKind.SHOULDER: (70, 75, -70, 80),
    JointKind.ELBOW: (20, 2, 0, 140),
    JointKind.WRIST: (35, 40, -40, 40),
    JointKind.HIP: (35, 32, -60, 65),
    JointKind.KNEE: (5, 2, 0, 135),
    JointKind.ANKLE: (15, 15, -45, 22),
    JointKind.TAIL: (15, 40, -45, 45),
    JointKind.OTHER: (20, 35, -35, 35),
}
_CREATURE_RANGES: dict[JointKind, Range] = _RANGES | {
    JointKind.SPINE: (22, 20, -12, 22),
    JointKind.NECK: (25, 40, -30, 50),
    JointKind.SHOULDER: (25, 50, -80, 80),
    JointKind.HIP: (25, 45, -70, 75),
    JointKind.ANKLE: (8, 8, -60, 60),
}
_ONLY_SPINE_JOINT: Range = (30, 25, -22, 50)
_CLEAR_BEND = math.radians(15)  # a limb modelled with this much bend shows which way its hinge turns
_HINGES = (JointKind.KNEE, JointKind.ELBOW)


def plan_joints(segments: list[Segment], axes: Axes) -> list[JointPlan | None]:
    return [_plan_joint(segments, index, axes) if index else None for index in range(len(segments))]


def _kind(segments: list[Segment], segment: Segment) -> JointKind:
    kind = _KINDS.get(segment.stem, JointKind.OTHER)
    if segment.parent >= 0 and kind is not JointKind.OTHER:
        above = _KINDS.get(segments[segment.parent].stem)
        is_split = above is kind and kind not in (JointKind.SPINE, JointKind.NECK, JointKind.TAIL)
        if is_split or (kind in _HINGES and above not in (JointKind.HIP, JointKind.SHOULDER)):
            return JointKind.OTHER
    return kind


def _direction(segment: Segment) -> Array:
    return unit(segment.end - segment.start)


def _plan_joint(segments: list[Segment], index: int, axes: Axes) -> JointPlan:
    segment = segments[index]
    parent, kind = segments[segment.parent], _kind(segments, segment)
    limits = (_RANGES if axes.upright else _CREATURE_RANGES)[kind]
    direction, neutral = _direction(segment), np.eye(3)
    if kind in _HINGES:
        frame = basis(_direction(parent), _hinge_flexion(parent, segment, axes))
        bend = math.atan2(direction @ frame[:, 1], direction @ frame[:, 0])
        neutral = rotation(frame[:, 2], -bend)
        limits = (*limits[:3], max(limits[3], math.degrees(bend)))
    elif kind in (JointKind.SHOULDER, JointKind.HIP) and axes.upright:
        lower = next((s for s in segments if s.parent == index and _kind(segments, s) in _HINGES), None)
        frame, neutral = _ball_joint(segment, lower, parent, kind, axes)
    elif (inwards := _sprawling_flexion(segments, index, kind, axes)) is not None:
        frame = basis(direction, inwards)
        limits = (*limits[:2], -45, 75) if kind is JointKind.ANKLE else limits
    elif kind is JointKind.WRIST:
        frame = basis(direction, _arm_flexion(direction, axes))
    else:
        # Flexion turns about the body's left-right axis. It bends a vertical part forwards, and raises a
        # foot's toes.
        hangs = kind in (JointKind.ANKLE, JointKind.HIP, JointKind.SHOULDER)
        frame = basis(direction, cross(axes.left, direction) * (-1 if hangs else 1), axes.forward)
        if kind is JointKind.SPINE and axes.upright:
            frame = basis(direction, axes.forward)
        limits = _shared_range(segments, kind, limits, axes)
        if kind is JointKind.HIP and direction @ axes.up < -0.3:
            # However far forwards a thigh is modelled, the leg can trail behind the animal as it lies.
            lean = math.degrees(math.atan2(direction @ axes.forward, -direction @ axes.up))
            limits = (*limits[:2], limits[2] - max(lean, 0), limits[3])
    twist, sideways, extension, flexion = map(math.radians, limits)
    return JointPlan(
        kind,
        compose(frame, segment.start),
        neutral,
        (-twist, -sideways, extension),
        (twist, sideways, flexion),
    )


def _sprawling_flexion(segments: list[Segment], index: int, kind: JointKind, axes: Axes) -> Array | None:
    """Return the way that a part of a spider's leg moves as the leg curls up, or None for any other part.

    Such a leg arches out from the body and bends in its own plane: the hip lifts it, and the foot folds in.
    """
    if axes.upright or kind not in (JointKind.HIP, JointKind.SHOULDER, JointKind.ANKLE):
        return None
    segment = segments[index]
    thigh = segments[max(segments[segment.parent].parent, 0)] if kind is JointKind.ANKLE else segment
    if not thigh.stem.endswith("thigh") or not -0.2 < _direction(thigh) @ axes.up < 0.98:
        return None
    lift = cross(unit(cross(_direction(thigh), axes.up)), _direction(segment))
    return -lift if kind is JointKind.ANKLE else lift


def _shared_range(segments: list[Segment], kind: JointKind, limits: Range, axes: Axes) -> Range:
    """Divide the total range of a person's neck or spine among the joints that it has."""
    if not axes.upright or kind not in (JointKind.SPINE, JointKind.NECK):
        return limits
    count = sum(_kind(segments, segment) is kind for segment in segments[1:])
    if kind is JointKind.SPINE and count == 1:
        return _ONLY_SPINE_JOINT
    share = (2 if kind is JointKind.SPINE else 1 if count == 1 else 0.95) / count
    return limits[0] * share, limits[1] * share, limits[2] * share, limits[3] * share


def _arm_flexion(direction: Array, axes: Axes) -> Array:
    """Return the direction that the front of a hanging limb faces after the limb is raised to `direction`."""
    return swing(-axes.up, direction, axes.forward) @ axes.forward


def _hinge_flexion(upper: Segment, lower: Segment | None, axes: Axes) -> Array:
    """The direction in which the lower part of a limb moves when the limb bends."""
    direction = _direction(upper)
    is_arm = upper.stem == "upper_arm"
    usual = _arm_flexion(direction, axes) * (1 if is_arm else -1)
    if lower is None or angle_between(direction, _direction(lower)) < _CLEAR_BEND:
        return usual
    modelled = unit(reject(_direction(lower), direction))
    if not axes.upright:
        return modelled
    if is_arm:
        return modelled if modelled @ usual > -0.3 else usual
    # Bow legs and knock knees bend the usual way. Only a leg that is modelled far the other way, like a
    # bird's, is reversed.
    is_reversed = modelled @ usual < -0.7 and angle_between(direction, _direction(lower)) > 2 * _CLEAR_BEND
    return modelled if is_reversed or modelled @ usual > 0.9 else usual


def _ball_joint(
    segment: Segment, lower: Segment | None, trunk: Segment, kind: JointKind, axes: Axes
) -> tuple[Array, Array]:
    """Return the joint's frame at the middle of its range, and the rotation from the rest pose to there."""
    outward = axes.left * (1 if (segment.end + segment.start - 2 * trunk.start) @ axes.left > 0 else -1)
    direction = _direction(segment)
    if kind is JointKind.SHOULDER:
        middle = unit(0.75 * outward - 0.55 * axes.up + 0.35 * axes.forward)
        facing = _hinge_flexion(segment, lower, axes)
    else:
        middle = unit(0.12 * outward - 0.77 * axes.up + 0.64 * axes.forward)
        facing = _arm_flexion(direction, axes)
    frame = basis(middle, _arm_flexion(middle, axes))
    return frame, frame @ basis(direction, facing).T
