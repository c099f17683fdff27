"""Compiles a finished performance into the poses and the muscle strengths that the player plays."""

import numpy as np

from ..body.figure import ARMS
from ..dynamics.acting import Acting
from ..dynamics.articulation import Articulation
from ..dynamics.contact import boxes
from ..dynamics.layout import Layout
from ..dynamics.terrain import Terrain
from ..math.curves import resampled
from ..math.transforms import smoothstep
from ..math.vectors import Array
from .builds import load_lands_at
from .direction import Direction
from .flinch import plan_flinch, with_upper_flinch
from .performer import Performer
from .record import Performance

FADING = 0.7  # s for which the muscles go on where physics takes over early


def compiled(performer: Performer, direction: Direction, performance: Performance, cut: float) -> Acting:
    """`cut` is when physics must take over, if that is before the performance lets go."""
    articulation = performer.articulation
    layout = performer.layout
    figure = performer.figure
    times = performance.times
    poses, hit = figure.poses(performance.hips, performance.turns), direction.hit
    poses[0] = performer.state.poses
    if hit and hit.impulse.any() and performance.lets_go:
        flinch = plan_flinch(articulation, layout, poses[0], hit, 1.0)
        poses = with_upper_flinch(articulation, layout, poses, flinch, times / figure.pace)
    groups = np.zeros(len(figure.parents), int)
    groups[list(figure.neck)] = 1
    for limb in layout.limbs:
        groups[limb.bodies] = 3 if limb in layout.legs else 2
    strengths = performance.strengths[:, groups]
    for arm in (arm for arm in ARMS if arm in figure.limbs):
        bodies = figure.families[figure.limbs[arm].upper]
        touching = performance.touches[:, arm].sum(1, keepdims=True)
        strengths[:, bodies] = np.maximum(strengths[:, bodies], touching * performance.strengths[:, :1])
    lets_go, is_whole = min(performance.lets_go, cut), cut >= performance.lets_go
    if not is_whole:
        fading = FADING * figure.pace * (0.3 if direction.collapses else 1)
        strengths *= 1 - smoothstep((times - cut) / fading)[:, None]
    clear = _clear_until(articulation, times, poses, lets_go, performer.terrain, performer.level)
    clear = min(clear, max(load_lands_at(performance, performer.terrain) - 0.1, 0.0))
    return Acting(
        times,
        poses,
        strengths[:, 1:],
        lets_go=lets_go,
        keyed_until=clear,
        carried=_lower_body(layout),
        is_whole=is_whole,
        is_propped=bool(performance.traits.leans_on),
        name=performance.name,
        lands=performance.lands,
        is_down_at=performance.is_down_at,
        arrives=performance.cues.get("arrives", 0.0),
        drops=performance.cues.get("drop", 0.1),
        small_joints=performance.small_joints,
    )


def keyed_acting(
    articulation: Articulation,
    layout: Layout,
    ages: Array,
    poses: Array,
    terrain: Terrain,
    duration: float | None,
    firmness: float,
) -> Acting:
    """The artist's own animation as a performance. With no firmness, only muscles follow it."""
    end = float(ages[-1]) if duration is None else duration
    times = np.append(ages[ages < end], end + np.linspace(0, FADING, 8))
    poses, lets_go = resampled(poses, ages, times), end * bool(firmness)
    strengths = np.outer(1 - smoothstep((times - end) / FADING), np.ones(len(articulation.joints)))
    clear = _clear_until(articulation, times, poses, lets_go, terrain, articulation.lowest(poses[0]))
    return Acting(times, poses, strengths, lets_go, clear, _lower_body(layout), firmness)


def _lower_body(layout: Layout) -> tuple[int, ...]:
    """The bodies that are carried. An animal's front legs hang from its chest, so its whole trunk is."""
    trunk = layout.trunk[
        : max((layout.trunk.index(leg.base) for leg in layout.legs if leg.base in layout.trunk), default=0)
        + 1
    ]
    return tuple(sorted({*trunk, *(body for leg in layout.legs for body in (leg.base, *leg.bodies))}))


def _clear_until(
    articulation: Articulation, times: Array, poses: Array, end: float, terrain: Terrain, level: float
) -> float:
    """Until a little before any body comes near a wall, a table or anything that moves."""
    is_near = terrain.stands_in(boxes(articulation, poses[times <= end]), level)
    return max(float(times[is_near.argmax()]) - 0.1, 0.0) if is_near.any() else end
