"""The velocities with which a character leaves its animation."""

from collections.abc import Callable

import numpy as np

from ..dynamics.articulation import MotionState
from ..dynamics.impulse import clamp_velocities, project_velocities, pushed
from ..dynamics.layout import leftward
from ..dynamics.terrain import Terrain
from ..math.vectors import UP, length, unit
from .fall_context import FallContext
from .presets import STYLES
from .signals import Observation

# The muscles that were about to stop a faster limb are gone, and it would jerk the trunk.
SWING_SPEED = 3.0  # m/s
TOPPLING_SPEED = 0.3  # m/s: a hit that gives the body less leaves it some of the preset's lean


def launch(context: FallContext, read_terrain: Callable[[], Terrain] = Terrain) -> MotionState:
    """The animation's velocities, with the hit and the preset's lean and throw added."""
    articulation, ragdoll, style = context.articulation, context.ragdoll, STYLES[context.ragdoll.preset]
    state, push = context.release.state, context.release.push
    poses = state.poses
    left = unit(leftward(articulation, poses) * (1, 1, 0))
    forward = np.cross(left, UP)
    hit = unit(push.impulse * (1, 1, 0)) if push else np.zeros(3)
    if steering := context.release.steering:
        way = unit(steering.travel + steering.fall)
    elif hit.any():
        way = hit
    elif any(style.throw):
        way = -forward
    else:
        way = unit(forward + left * style.uneven * context.weak_side * context.chance("lean").uniform(0.5, 3))
    lean = style.lean * min(ragdoll.tone, 1) * ragdoll.tipping
    if not style.leans_with_hit:
        # A body that is hit hard for its weight, or is moving, is off balance already.
        shove = float(length(push.impulse)) / context.mass if push else 0.0
        lean *= max(1 - shove / TOPPLING_SPEED, 0.0) / (1 + length(state.linear).mean())
    if lean and Observation(context, 0.0, state, np.zeros(len(poses)), -UP, read_terrain).is_held_up:
        lean = 0.0
    # The lean turns the body about its centre, and so adds nothing to its momentum.
    arms = poses[:, :3, 3] - articulation.centre(poses)
    spin = np.cross(UP, way) * lean / (length(arms) + articulation.radii).max()
    linear = state.linear + np.cross(spin, arms) + style.throw[0] * way + style.throw[1] * UP
    state = project_velocities(articulation, MotionState(poses, linear, state.angular + spin))
    state = clamp_velocities(articulation, state, SWING_SPEED, np.inf)
    return pushed(articulation, state, push) if push else state
