"""The layer for the jolt of a hit: the struck part gives, and a damped spring brings it back."""

from dataclasses import dataclass, replace

import numpy as np

from ..anatomy import JointKind
from ..body.ik import STRAIGHTEST, with_limb_at
from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.impulse import Push, response
from ..dynamics.layout import Layout
from ..math.transforms import about, between, compose, from_rotation_vectors, smoothstep, transposed
from ..math.vectors import LEVEL, UP, Array, length, unit

PEAK = 0.12  # s after the hit
DURATION = 0.8  # s
GAIN = 2.0  # a living body also recoils by reflex
LARGE_TURN = np.radians(40)  # A flinch is large when it turns a joint this far,
LARGE_SHIFT = 0.2  # or shifts the pelvis by this share of the body's size.
YIELDING = 0.2  # of a large flinch. Beyond this the muscles resist, and the part gives more and more slowly
TAP = 0.1  # m/s: the impulse per kilogram of a hit that is too light to meet any speed limit
LEAN = 0.3  # rad by which the trunk gives way to a hit of 1 m/s at the height of the chest
SWAY = 0.05  # of the body's size, by which the pelvis does
PLANTED = 200.0  # how much heavier feet are made, so that they stay where they are
MOST_DROP = 0.25  # of a leg's length, by which the body is lowered so that a foot can be reached
INSTANT = 1e-3  # s


@dataclass(frozen=True, eq=False)
class Flinch:
    """The flinch at its peak."""

    angles: Array  # (joints, 3)
    shift: Array  # (1, 3): of the root body
    turn: Array  # (1, 3)
    held: Array  # (bodies,): 0 for a body that the hit may sweep off the ground, and else 1


def plan_flinch(
    articulation: Articulation,
    layout: Layout,
    poses: Array,
    push: Push,
    amount: float,
    *,
    capped: bool = False,
) -> Flinch:
    """A `capped` one grows until it is large, and no further."""
    size = float(length(poses[:, :3, 3] - poses[0, :3, 3]).max() + articulation.radii.max())
    held = np.ones(len(poses))
    for leg in layout.legs:
        held[leg.bodies] = push.body not in leg.bodies[1:]
    if capped:
        jolt, largeness = _jolt(articulation, poses, push, amount, size)
        angles, shift, turn = (part / max(largeness, 1.0) for part in jolt)
        return Flinch(angles, shift, turn, held)
    speed, direction = float(length(push.impulse) / articulation.masses.sum()), unit(push.impulse)
    tap = replace(push, impulse=direction * TAP * articulation.masses.sum())
    jolt, largeness = _jolt(articulation, poses, tap, 1.0, size)
    share = YIELDING * np.log1p(largeness * amount * speed / TAP / YIELDING) / max(largeness, 1e-9)
    angles, turn = _lean(articulation, layout, poses, tap)
    recoil = amount * 2 * np.log1p(speed / 2)
    sway = SWAY * size * direction * LEVEL
    return Flinch(
        share * jolt[0] + recoil * angles,
        share * jolt[1] + recoil * sway,
        share * jolt[2] + recoil * turn,
        held,
    )


def _lean(articulation: Articulation, layout: Layout, poses: Array, push: Push) -> tuple[Array, Array]:
    """The joint angles and the pelvis's turn by which a humanoid's trunk gives way as a whole."""
    angular = np.zeros((len(poses), 3))
    if layout.is_humanoid and layout.limb_of(push.body) not in layout.legs:
        lever = (poses[push.body, :3, 3] if push.position is None else push.position) - poses[0, :3, 3]
        longest = max(float(length(lever)), float(length((poses[layout.chest] - poses[0])[:3, 3])), 1e-9)
        angular[0] = each = LEAN * np.cross(lever / longest, unit(push.impulse)) / len(layout.trunk)
        for joint in articulation.joints:
            angular[joint.child] = angular[joint.parent] + each * (joint.kind is JointKind.SPINE)
    return _angle_rates(articulation, MotionState(poses, 0 * angular, angular)), angular[:1]


def _angle_rates(articulation: Articulation, state: MotionState) -> Array:
    change = articulation.angles(state.after(INSTANT)) - articulation.angles(state.poses)
    return ((change + np.pi) % (2 * np.pi) - np.pi) / INSTANT


def _jolt(
    articulation: Articulation, poses: Array, push: Push, amount: float, size: float
) -> tuple[list[Array], float]:
    """The angles, shift and turn by which a loose body would give, and how many large flinches that is."""
    feet = {
        joint.child
        for joint in articulation.joints
        if joint.kind is JointKind.ANKLE and joint.parent != push.body
    }
    bodies = tuple(
        replace(body, mass=body.mass * PLANTED) if index in feet - {push.body} else body
        for index, body in enumerate(articulation.bodies)
    )
    state = response(replace(articulation, bodies=bodies), poses, push)
    rates, seconds = _angle_rates(articulation, state), amount * GAIN * PEAK / np.e
    largeness = max(
        seconds * np.abs(np.append(rates, state.angular[0])).max() / LARGE_TURN,
        seconds * float(length(state.linear[0])) / (LARGE_SHIFT * size),
    )
    return [rates * seconds, state.linear[:1] * seconds, state.angular[:1] * seconds], float(largeness)


def _shares(ages: Array) -> Array:
    ages = np.maximum(ages, 0)
    return ages / PEAK * np.exp(1 - ages / PEAK) * smoothstep(3.0 - ages * (3 / DURATION))


def _bent(articulation: Articulation, poses: Array, root: Array, added: Array) -> Array:
    """No joint goes past its limits, unless it is there already."""
    own = articulation.angles(poses)
    lower, upper = (
        np.array([getattr(j, end) for j in articulation.joints]).reshape(-1, 3) for end in ("lower", "upper")
    )
    return articulation.posed(root, np.clip(own + added, np.minimum(lower, own), np.maximum(upper, own)))


def with_upper_flinch(
    articulation: Articulation, layout: Layout, track: Array, flinch: Flinch, ages: Array
) -> Array:
    """A track in which only the body above the hips flinches, at these seconds after the hit."""
    angles, rows = flinch.angles.copy(), np.flatnonzero((ages > 0) & (ages < DURATION))
    for leg in layout.legs:
        carrying = [joint for joint in layout.spine if joint < leg.base]
        angles[leg.joints + carrying] = 0.0
    result = track.copy()
    result[rows] = _bent(
        articulation, track[rows], track[rows, 0], _shares(ages[rows])[:, None, None] * angles
    )
    return result


def flinched(
    articulation: Articulation, layout: Layout, poses: Array, flinches: list[Flinch], ages: Array
) -> Array:
    """The pose with these flinches added, each at its age in seconds. The feet stay where they are."""
    shares = _shares(ages)
    angles, shift, turn, loose = (
        np.tensordot(shares, np.array(each), 1)
        for each in zip(*((f.angles, f.shift, f.turn, 1 - f.held) for f in flinches), strict=True)
    )
    root = compose(from_rotation_vectors(turn[0]) @ poses[0, :3, :3], poses[0, :3, 3] + shift[0])
    result, legs = _bent(articulation, poses, root, angles), [leg for leg in layout.legs if leg.has_hinge]
    before, after = (articulation.joint_frames(each)[0][:, :3, 3] for each in (poses, result))
    ankles, feet, drop = [], [], 0.0
    for leg in legs:
        share, foot = min(float(loose[leg.bodies[0]]), 1.0), leg.bodies[:3][-1]
        held = leg.tip_position(poses)
        swept = share * (leg.tip_position(result) - held)
        ankles.append(held + swept * (1, 1, swept[2] > 0))  # It is not knocked into the ground.
        feet.append(between(poses[foot, :3, :3], result[foot, :3, :3], share))
        reach = max(float(length(held - before[leg.joints[0]])), STRAIGHTEST * leg.length)
        span = after[leg.joints[0]] - ankles[-1]
        drop = max(drop, float(span[2] - np.sqrt(np.maximum(reach**2 - length(span * LEVEL) ** 2, 0))))
    result[:, :3, 3] -= UP * min(drop, MOST_DROP * max((leg.length for leg in legs), default=0))
    for leg, ankle, turned_foot in zip(legs, ankles, feet, strict=True):
        result = with_limb_at(articulation, leg, result, ankle)
        back, tip = turned_foot @ transposed(result[leg.bodies[:3][-1], :3, :3]), leg.tip_position(result)
        result[leg.bodies[2:]] = about(back, tip) @ result[leg.bodies[2:]]
    return result
