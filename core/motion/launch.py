"""The state in which an animated body is handed to physics."""

import numpy as np

from ..model.ragdoll import Ragdoll
from .balance import leftward
from .doll import Doll, State
from .impulse import Push, jointed, pushed, tempered
from .muscle import STYLES
from .transforms import UP, Array, length, unit

SWING_SPEED = (
    3.0  # m/s: the muscles that were about to stop a faster limb are gone, and it would jerk the trunk
)
CUT = 10.0  # m/s: a step that is this much faster than the next one is a jump cut, not a movement


def animated_state(before: Array, poses: Array, after: Array, seconds: float) -> State:
    """Moving as in the step that led here, or as in the next where that one was a cut or the shot's start."""
    arriving = State.between(poses, before, poses, seconds)
    leaving = State.between(poses, poses, after, seconds)
    is_cut = length(arriving.linear).min() > length(leaving.linear).max() + CUT
    return leaving if is_cut else arriving


def launch(doll: Doll, state: State, push: Push | None, ragdoll: Ragdoll, side: int) -> State:
    """Add the hit and the preset's own movement. `side`, 0 or 1, is the side that gives way first."""
    style = STYLES[ragdoll.preset]
    poses = state.poses
    left = unit(leftward(doll, poses) * (1, 1, 0))
    forward = np.cross(left, UP)
    hit = unit(push.impulse * (1, 1, 0)) if push else np.zeros(3)
    if hit.any():
        way = hit
    elif any(style.throw):
        way = -forward
    else:
        way = unit(forward + left * style.uneven * (2 - 4 * side))
    # The lean turns the body about its centre, and so adds nothing to its momentum.
    arms = poses[:, :3, 3] - doll.centre(poses)
    spin = (
        np.cross(UP, way)
        * style.lean
        / (length(arms) + doll.radii).max()
        * (push is None or style.leans_with_hit)
    )
    spin /= 1 + length(state.linear).mean() * (
        not style.leans_with_hit
    )  # one that moves is off balance already
    linear = state.linear + np.cross(spin, arms) + style.throw[0] * way + style.throw[1] * UP
    state = jointed(doll, State(poses, linear, state.angular + spin))
    state = tempered(doll, state, SWING_SPEED, np.inf)
    return pushed(doll, state, push) if push else state
