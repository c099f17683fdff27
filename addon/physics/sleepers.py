"""Decides which of a job's articulations may stay frozen for the coming tick."""

from collections.abc import Collection, Sequence

import numpy as np

from ...core.control.settling import FAST
from ...core.control.signals import TICK
from ...core.dynamics.contact import boxes, envelope, swept_boxes, touching
from ...core.math.vectors import Array
from .articulation import SimArticulation

WAKING_GAP = 0.03  # m


def sleepers(
    members: Sequence[SimArticulation],
    movers: list[tuple[Array, float]],
    deactivated: Collection[SimArticulation],
) -> set[SimArticulation]:
    """Those that are still, and that nothing comes near. Bodies that touch sleep and wake together.

    `movers` has the boxes and the speed of each obstacle that moves.
    """
    idle = {each: boxes(each.articulation, each.poses) for each in members if each.sleep.still}
    moving = [each for each in members if each not in idle]
    if untouched := [each for each in deactivated if each in idle]:
        # These hang in the air until they are touched, so a near miss must not wake them.
        ahead = [each for each, _ in movers]
        ahead += [swept_boxes(m.articulation, np.array([m.poses, m.state.after(TICK)]))[0] for m in moving]
        for member in untouched:
            if any(touching(each, idle[member], WAKING_GAP).any() for each in ahead):
                movers = [*movers, (idle.pop(member), 0.0)]
    if idle:
        movers = movers + [(boxes(each.articulation, each.poses), each.speed) for each in moving]
    while movers and idle:
        mover, speed = movers.pop()
        gap = WAKING_GAP + 1.5 * speed * TICK
        near = touching(envelope(mover), np.concatenate([envelope(each) for each in idle.values()]), gap)
        for member, is_near in zip(list(idle), near[0], strict=True):
            reach = WAKING_GAP if member in deactivated else gap
            if is_near and touching(mover, idle[member], reach).any():
                movers.append((idle.pop(member), 0.0))
                member.jolt = speed if speed > FAST else member.jolt
    return set(idle)
