"""The state in which an animated body is handed to physics."""

import numpy as np

from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.impulse import Push, clamp_velocities, project_velocities, pushed
from ..math.transforms import UP, Array, length, unit
from ..model.ragdoll import Ragdoll
from .assist_torque import leftward
from .muscles import STYLES

SWING_SPEED = (
    3.0  # m/s: the muscles that were about to stop a faster limb are gone, and it would jerk the trunk
)
CUT = 10.0  # m/s: a step that is this much faster than the next one is a jump cut, not a movement


def animated_state(before: Array, poses: Array, after: Array, seconds: float) -> MotionState:
    """Moving as in the step that led here, or as in the next where that one was a cut or the shot's start."""
    arriving = MotionState.between(poses, before, poses, seconds)
    leaving = MotionState.between(poses, poses, after, seconds)
    is_cut = length(arriving.linear).min() > length(leaving.linear).max() + CUT
    return leaving if is_cut else arriving


def launch(
    articulation: Articulation, state: MotionState, push: Push | None, ragdoll: Ragdoll, side: int
) -> MotionState:
    """Add the hit and the preset's own movement. `side`, 0 or 1, is the side that gives way first."""
    style = STYLES[ragdoll.preset]
    poses = state.poses
    left = unit(leftward(articulation, poses) * (1, 1, 0))
    forward = np.cross(left, UP)
    hit = unit(push.impulse * (1, 1, 0)) if push else np.zeros(3)
    if hit.any():
        way = hit
    elif any(style.throw):
        way = -forward
    else:
        way = unit(forward + left * style.uneven * (2 - 4 * side))
    # The lean turns the body about its centre, and so adds nothing to its momentum.
    arms = poses[:, :3, 3] - articulation.centre(poses)
    spin = (
        np.cross(UP, way)
        * style.lean
        / (length(arms) + articulation.radii).max()
        * (push is None or style.leans_with_hit)
    )
    spin /= 1 + length(state.linear).mean() * (
        not style.leans_with_hit
    )  # one that moves is off balance already
    linear = state.linear + np.cross(spin, arms) + style.throw[0] * way + style.throw[1] * UP
    state = project_velocities(articulation, MotionState(poses, linear, state.angular + spin))
    state = clamp_velocities(articulation, state, SWING_SPEED, np.inf)
    return pushed(articulation, state, push) if push else state
