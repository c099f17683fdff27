"""A humanoid's get-up, from the choice of key poses to the motion on each frame."""

from dataclasses import replace

import numpy as np

from ...dynamics.articulation import MotionState
from ...math.transforms import compose, from_rotation_vectors, smoothstep, to_rotation_vectors, transposed
from ...math.vectors import LEVEL, UP, Array, length
from ..feet import turned_about_z
from ..route import yaw_of
from .choreography import Opening, Stride, choreograph, openings, step_times, wrapped
from .curves import rotations_through, through
from .figure import Figure
from .fit import ENDS, PINNED, SHARES, SPANS, STRAYING, Fit
from .ground import GroundMap
from .key_poses import Part
from .kinematics import BodyMotion
from .standing import RejoinedAnimation

FRICTION = 7.0  # m/s² by which a sliding body slows
MOVING_FOOT, THROWN = 0.25, 1.5  # m/s on a person
ROUGH_ROUNDS, FINE_ROUNDS = np.geomspace(30, 3, 9), np.geomspace(3, 300, 12)  # the damping of each


def plan_humanoid(
    figure: Figure,
    ground: GroundMap,
    start: MotionState,
    stance: RejoinedAnimation,
    seconds: float,
    turn: Array | None,
) -> tuple[Array, BodyMotion]:
    """What moves the animation afterwards, and the motion on each of its frames.

    `turn` is the animation's rotation afterwards. At None he faces the way he rises.
    """
    frames = np.linspace(0, 1, len(stance.poses))
    animated = _sampled(figure, BodyMotion.of(stance.poses), frames)
    slope = ground.slope(start.poses[figure.layout.trunk, :3, 3])
    is_level = bool(slope[2] > 0.995)
    speeds = _foot_speeds(figure, animated, seconds)
    stride = _stride(speeds)
    facing = yaw_of(figure.layout.orientation(stance.poses[-1], 0))
    wanted = None if turn is None else facing + yaw_of(turn)

    def turn_after(opening: Opening) -> float:
        return 0.0 if wanted is None else wrapped(wanted - opening.heading)

    def awkwardness(opening: Opening) -> float:
        # It is easier to turn towards the kneeling side, and to walk off with the kneeling leg.
        return (
            opening.misfit
            + 0.3 * np.tanh(turn_after(opening)) * opening.side
            + 0.1 * stride.side * opening.side
        )

    is_thrown = bool(length(figure.shares_of_mass @ start.linear) > THROWN * figure.size)
    opening = min(openings(figure, start.poses[:, :3, :3], slope, is_thrown=is_thrown), key=awkwardness)
    turn = turned_about_z(opening.heading + turn_after(opening) - facing)
    animated = BodyMotion(animated.pelvis @ turn.T, turn @ animated.rotations)
    steps = step_times(opening, turn_after(opening), stride, is_level=is_level)
    ends = start.poses[:, :3, :3], animated.rotations[-2]
    choreography = choreograph(
        figure, opening, ends, slope, turn_after(opening), steps, walks_on=bool(stride.side)
    )
    # In a cycle that runs on the spot even the standing foot moves, and must be let go in time.
    plants = [
        replace(plant, end=0.92)
        if plant.part is Part.FOOT and plant.end > 0.92 and speeds[plant.side][-1] > MOVING_FOOT
        else plant
        for plant in choreography.plants
    ]
    keyed = _joined(figure, choreography.rotations(figure, SHARES), animated.rotations)
    before = start.after(-seconds / SPANS)
    keyed[0] = before[:, :3, :3]
    drift = _drift(figure, start, slope, seconds)
    fit = Fit(figure, ground, replace(choreography, plants=plants), keyed, drift)

    # On level ground he stands up where he lay, and a walk passes there as he leaves his knee.
    here = (start.poses[0, :3, 3] + drift[-1] - animated.pelvis[round(0.85 * SPANS)]) * LEVEL
    pelvis_ends = np.array([before[0, :3, 3], start.poses[0, :3, 3], *(animated.pelvis[-2:] + here)])
    motion = _on_ground(figure, ground, BodyMotion(start.poses[0, :3, 3] + drift, keyed))
    motion = fit.improved(motion, pelvis_ends, ROUGH_ROUNDS, STRAYING * is_level)
    placement = stance.placed(ground, compose(turn, (motion.pelvis[-2] - animated.pelvis[-2]) * LEVEL))
    pelvis_ends[2:] = animated.pelvis[-2:] + placement[:3, 3]
    motion = fit.improved(motion, pelvis_ends, FINE_ROUNDS, PINNED)
    motion.pelvis[ENDS], motion.rotations[ENDS] = pelvis_ends, keyed[ENDS]
    local = rotations_through(SHARES, figure.tree.local(motion.rotations), frames)
    return placement, BodyMotion(through(SHARES, motion.pelvis, frames), figure.tree.world(local))


def _sampled(figure: Figure, motion: BodyMotion, frames: Array) -> BodyMotion:
    """The animation on the fit's samples. Beyond its last frame it goes on at the same speed."""
    pelvis = through(frames, motion.pelvis, SHARES)
    rotations = figure.tree.world(rotations_through(frames, figure.tree.local(motion.rotations), SHARES))
    pelvis[-1] = 2 * pelvis[-2] - pelvis[-3]
    rotations[-1] = rotations[-2] @ transposed(rotations[-3]) @ rotations[-2]
    return BodyMotion(pelvis, rotations)


def _foot_speeds(figure: Figure, animated: BodyMotion, seconds: float) -> dict[int, Array]:
    """By side: how fast the stillest point of each foot moves, on each sample until he stands."""
    points = figure.points @ transposed(animated.rotations) + figure.tree.positions(animated)[:, :, None]
    speeds = length(np.diff(points[:-1], axis=0)).min(-1) * SPANS / seconds / figure.size
    return {leg.side: speeds[:, leg.bodies[:3][-1]] for leg in figure.layout.legs}


def _stride(speeds: dict[int, Array]) -> Stride:
    side = max(speeds, key=lambda each: speeds[each][-1])
    moving = int(np.cumprod(speeds[side][::-1] > MOVING_FOOT).sum())
    return Stride(side, moving / SPANS) if moving else Stride()


def _joined(figure: Figure, keyed: Array, animated: Array) -> Array:
    """The keyed rotations, taking on the animation's own movement towards the end."""
    keyed, animated = figure.tree.local(keyed), figure.tree.local(animated)
    movement = to_rotation_vectors(animated @ transposed(animated[-2]))
    shares = smoothstep((SHARES - 0.82) / 0.18)[:, None, None]
    return figure.tree.world(from_rotation_vectors(shares * movement) @ keyed)


def _drift(figure: Figure, start: MotionState, slope: Array, seconds: float) -> Array:
    """How far a body that is still sliding has gone on each sample."""
    velocity = figure.shares_of_mass @ start.linear * LEVEL
    velocity -= UP * (velocity @ slope) / slope[2]
    stops = float(np.clip(length(velocity) / FRICTION, 1e-6, 0.25 * seconds))
    times = np.minimum(SHARES * seconds, stops)
    return np.asarray(velocity * (times - np.maximum(times, 0) ** 2 / (2 * stops))[:, None])


def _on_ground(figure: Figure, ground: GroundMap, motion: BodyMotion) -> BodyMotion:
    points = figure.tree.points(motion)
    lifts = (ground.under(points)[0] - points[..., 2]).max((1, 2))
    return BodyMotion(motion.pelvis + UP * lifts[:, None], motion.rotations)
