"""The jolt from a hit that does not kill: the struck part gives, and a damped spring brings it back."""

from dataclasses import dataclass, replace

import numpy as np

from ..anatomy import JointKind
from ..dynamics.articulation import MotionState
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push, response
from ..math.transforms import smoothstep
from ..math.vectors import Array, length

PEAK = 0.12  # s after the hit
DURATION = 0.8  # s
GAIN = 2.0  # a living body also recoils by reflex
MOST_TURN = np.radians(40)
MOST_SHIFT = 0.2  # of the body's size
PLANTED = 200.0  # how much heavier feet are made, so that they stay where they are
INSTANT = 1e-3  # s


@dataclass(frozen=True, eq=False)
class Flinch:
    """The flinch at its peak."""

    frame: int
    angles: Array  # (joints, 3)
    shift: Array  # (1, 3): of the root body
    turn: Array  # (1, 3)


def plan_flinch(
    binding: RagdollBinding, bones: Array, push: Push, amount: float, version: int
) -> list[Array]:
    """The `angles`, `shift` and `turn` of a `Flinch`."""
    articulation, poses = binding.articulation(bones), binding.poses(bones)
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
    change = articulation.angles(state.after(INSTANT)) - articulation.angles(poses)
    rates = ((change + np.pi) % (2 * np.pi) - np.pi) / INSTANT
    seconds = amount * GAIN * PEAK / np.e
    size = length(poses[:, :3, 3] - poses[0, :3, 3]).max() + articulation.radii.max()
    seconds /= max(
        1.0,
        seconds * np.abs(np.append(rates, state.angular[0])).max() / MOST_TURN,
        seconds * float(length(state.linear[0])) / (MOST_SHIFT * size),
    )
    return [rates * seconds, state.linear[:1] * seconds, state.angular[:1] * seconds]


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
    return binding.carried(
        bones, articulation.posed(root, np.clip(articulation.angles(poses) + angles, lower, upper))
    )
