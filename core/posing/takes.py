"""What makes one take of a fall differ from another.

A new seed alone changes little where a hit decides the fall. So a take also turns the hit a little, and
starts the body with a slight lean and twist, as an actor never stands the same way twice.
"""

import math
import random
from dataclasses import replace

import numpy as np

from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.impulse import Push
from ..dynamics.job import Release
from ..math.transforms import rotation
from ..math.vectors import UP, Array, length

HIT_TURN = math.radians(20)  # the most, to either side
HIT_CHANGE = 0.15  # of its strength
LEAN = 0.3, 0.7  # m/s at the top of a body of human size
TWIST = 1.5  # rad/s, the most
HUMAN_REACH = 1.0  # m from the centre of mass to the farthest point
LIVELY = 1.0  # m/s: a body that is slower than this in mid-fall is nudged less


def take_seed(seed: str, take: int) -> str:
    return f"{seed}/take {take}" if take else seed


def varied_release(release: Release, articulation: Articulation, take: int) -> Release:
    """The release for this take. Take 0 is the release as it is."""
    if not take:
        return release
    seed, state, push = take_seed(release.seed, take), release.state, release.push
    if push:
        chance = random.Random(f"{seed}/hit")
        turn = rotation(UP, chance.uniform(-HIT_TURN, HIT_TURN))
        push = replace(push, impulse=turn @ push.impulse * (1 + chance.uniform(-HIT_CHANGE, HIT_CHANGE)))
    linear, spin = _lean_and_twist(articulation, state.poses, seed)
    state = MotionState(state.poses, state.linear + linear, state.angular + spin)
    return replace(release, seed=seed, state=state, push=push)


def nudges(articulation: Articulation, state: MotionState, seed: str) -> list[Push]:
    """The pushes that start a take in the middle of a fall. A body that lies still gets none."""
    share = min(float(np.average(length(state.linear), weights=articulation.masses)) / LIVELY, 1.0)
    impulses = _lean_and_twist(articulation, state.poses, seed)[0] * articulation.masses[:, None] * share
    return [Push(body, impulse) for body, impulse in enumerate(impulses) if impulse.any()]


def _lean_and_twist(articulation: Articulation, poses: Array, seed: str) -> tuple[Array, Array]:
    """Each body's velocity, and the spin of all, as the whole turns about the ground beneath it."""
    chance, centre = random.Random(f"{seed}/lean"), articulation.centre(poses)
    reach = float((length(poses[:, :3, 3] - centre) + articulation.radii).max())
    pace = math.sqrt(reach / HUMAN_REACH)  # Large bodies move faster, and turn more slowly.
    heading = chance.uniform(0, math.tau)
    axis = np.array([math.cos(heading), math.sin(heading), 0.0])
    spin = axis * chance.uniform(*LEAN) * pace / (2 * reach) + UP * chance.uniform(-TWIST, TWIST) / pace
    pivot = np.append(centre[:2], articulation.lowest(poses))
    return np.cross(spin, poses[:, :3, 3] - pivot), spin
