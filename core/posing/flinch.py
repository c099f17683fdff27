"""The jolt from a hit that does not kill: the struck part gives, and a damped spring brings it back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..anatomy import JointKind
from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push, response
from ..dynamics.layout import Layout, read_layout
from ..math.transforms import blend, compose, smoothstep
from ..math.vectors import LEVEL, Array, length, unit
from .planting import FootTarget, foot_rotation, leg_reach, planted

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
INSTANT = 1e-3  # s


@dataclass(frozen=True, eq=False)
class Flinch:
    """The flinch at its peak."""

    frame: int
    angles: Array  # (joints, 3)
    shift: Array  # (1, 3): of the root body
    turn: Array  # (1, 3)
    held: Array | None = None  # (bodies,): 0 for a body that the hit may sweep off the ground, and else 1


@dataclass(frozen=True, eq=False)
class PendingFlinch:
    """A flinch that is worked out only if it shows, which that of a killing hit never does."""

    frame: int
    compute: Callable[[], list[Array]]

    @cached_property
    def flinch(self) -> Flinch:
        return Flinch(self.frame, *self.compute())


def plan_flinch(
    binding: RagdollBinding, bones: Array, push: Push, amount: float, version: int, *, capped: bool = False
) -> list[Array]:
    """The fields of a `Flinch` after its frame. A `capped` one grows until it is large, and no further.

    In version 1 every flinch is capped, and holds no feet.
    """
    articulation, poses = binding.articulation(bones), binding.poses(bones)
    size = float(length(poses[:, :3, 3] - poses[0, :3, 3]).max() + articulation.radii.max())
    layout = read_layout(articulation, binding.rest_angles())
    held = np.ones(len(poses))
    for leg in layout.legs:
        held[leg.bodies] = push.body not in leg.bodies[1:]
    if capped or version == 1:
        jolt, largeness = _jolt(articulation, poses, push, amount, size)
        return [*(part / max(largeness, 1.0) for part in jolt), *([held] if version > 1 else [])]
    speed, direction = float(length(push.impulse) / articulation.masses.sum()), unit(push.impulse)
    tap = replace(push, impulse=direction * TAP * articulation.masses.sum())
    jolt, largeness = _jolt(articulation, poses, tap, 1.0, size)
    share = YIELDING * np.log1p(largeness * amount * speed / TAP / YIELDING) / max(largeness, 1e-9)
    angles, turn = _lean(articulation, layout, poses, tap)
    recoil = amount * 2 * np.log1p(speed / 2)
    sway = SWAY * size * direction * LEVEL
    return [
        *(share * own + recoil * whole for own, whole in zip(jolt, (angles, sway, turn), strict=True)),
        held,
    ]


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


def flinched(binding: RagdollBinding, bones: Array, flinches: list[Flinch], ages: Array) -> Array:
    """The pose with these flinches added, each at its age in seconds."""
    shares = ages / PEAK * np.exp(1 - ages / PEAK) * smoothstep(3.0 - ages * (3 / DURATION))
    angles, shift, turn = (
        np.tensordot(shares, np.array([getattr(flinch, name) for flinch in flinches]), 1)
        for name in ("angles", "shift", "turn")
    )
    poses = binding.poses(bones)
    articulation = binding.articulation(bones).widen_limits(poses)
    lower, upper = (
        np.array([getattr(j, end) for j in articulation.joints]).reshape(-1, 3) for end in ("lower", "upper")
    )
    root = MotionState(poses[:1], shift, turn).after(1.0)[0]
    moved = articulation.posed(root, np.clip(articulation.angles(poses) + angles, lower, upper))
    if any(flinch.held is not None for flinch in flinches):
        loose = [np.ones(len(poses)) if flinch.held is None else 1 - flinch.held for flinch in flinches]
        freedom = np.minimum(shares @ np.array(loose), 1.0)
        moved = _with_feet_held(binding, articulation, poses, moved, freedom)
    return binding.carried(bones, moved)


def _with_feet_held(
    binding: RagdollBinding, articulation: Articulation, poses: Array, moved: Array, freedom: Array
) -> Array:
    """The `moved` poses with the feet as `poses` has them, except for each body's share of `freedom`."""
    targets = []
    for leg in read_layout(articulation, binding.rest_angles()).legs:
        if leg.has_hinge:
            held, free = (
                compose(foot_rotation(leg, each), leg.tip_position(each)) for each in (poses, moved)
            )
            foot = blend(held[None], free[None], float(freedom[leg.bodies[0]]))[0]
            targets.append(FootTarget(leg, foot[:3, 3], foot[:3, :3], leg_reach(articulation, leg, poses)))
    return planted(articulation, moved, targets)
