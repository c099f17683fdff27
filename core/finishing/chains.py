"""Sorts the loose bones into strands, and poses them from a simulation of their tips."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ..anatomy.loose_chains import ChainKind, corrected_chains
from ..dynamics.articulation import Articulation
from ..dynamics.terrain import Terrain
from ..math.transforms import about, aimed_rotations, from_rotation_vectors, to_rotation_vectors
from ..math.vectors import Array, length, norm, unit
from ..model.finishing import Finishing
from .rig import FinishingRig, PoseRun
from .strands import Strands, StrandSurroundings, swing

# The length of each kind that can stick out level without drooping much, as a share of the body's size.
STIFF_LENGTHS = {ChainKind.HAIR: 0.05, ChainKind.CLOTH: 0.04, ChainKind.TAIL: 0.09, ChainKind.EAR: 0.07}
THICKNESS = (0.006, 0.05)  # the least and the most radius of a strand, as shares of the body's size
SHORTEST = 1e-3  # of the body's size
NEIGHBOURS = 0.2  # of the body's size: strands of cloth that start further apart are separate pieces


def loose_bones(rig: FinishingRig, settings: Finishing) -> dict[int, ChainKind]:
    """The bones that swing after the artist's corrections, parents first."""
    parents = {bone: parent for bone, parent in rig.parents.items() if bone not in rig.framework}
    return corrected_chains(rig.chains, rig.binding.bone_names, parents, settings)


def swing_chains(
    run: PoseRun,
    loose: dict[int, ChainKind],
    weights: Array,
    amount: float,
    bodies: Articulation,
    world: tuple[Array, Array, Sequence[Terrain]],
) -> None:
    """`world` holds each frame's time, gravity and set."""
    rig = run.rig
    lines = _lines(rig, loose)
    if not lines:
        return
    size, depth = rig.size * run.scale, max(map(len, lines))
    padded = np.array([line + line[-1:] * (depth - len(line)) for line in lines])
    places = {bone: (strand, joint) for strand, line in enumerate(lines) for joint, bone in enumerate(line)}
    tips = run.tips(padded.ravel().tolist()).reshape(-1, *padded.shape, 3)
    held = np.minimum(np.arange(len(weights)), len(tips) - 1)  # The run may end before the chains settle.
    carried = np.concatenate([run.heads(padded[:, 0].tolist())[:, :, None], tips], 2)[held]
    strands = Strands(
        counts=np.array([len(line) for line in lines]),
        branches=[
            (k, *places[parent]) for k, line in enumerate(lines) if (parent := rig.parents[line[0]]) in places
        ],
        radii=size * np.clip(rig.radii[padded] / rig.size, *THICKNESS),
        stiff_lengths=size * np.array([STIFF_LENGTHS[loose[line[0]]] for line in lines]) / max(amount, 0.02),
        seams=_seams(rig, lines, loose),
        size=size,
    )
    swung = swing(strands, carried, StrandSurroundings(bodies, rig.binding.poses(run.matrices)[held], *world))
    changing = (np.abs(np.diff(swung, axis=0)).max((1, 2, 3)) > 1e-7 * size) | (np.diff(weights) != 0)
    count = max(int(np.flatnonzero(changing).max(initial=-1)) + 2, len(tips))
    run.hold_until(count)
    tips, swung, weights = tips[held[:count]], swung[:count], weights[:count]
    levels: dict[int, list[int]] = {}
    for bone in places:
        levels.setdefault(sum(above in places for above in rig.above(bone)), []).append(bone)
    bones = [bone for _, level in sorted(levels.items()) for bone in level]
    strand, joint = np.array([places[bone] for bone in bones]).T
    heads = run.heads(bones)
    now, wanted = unit(tips[:, strand, joint] - heads), unit(np.diff(swung, axis=2)[:, strand, joint])
    columns = {bone: column for column, bone in enumerate(bones)}
    parents = [next((columns[a] for a in rig.above(bone)[1:] if a in columns), -1) for bone in bones]
    turns = _aimed(now, wanted, np.array(parents), [len(level) for _, level in sorted(levels.items())])
    if (easing := weights < 1).any():
        turns[easing] = from_rotation_vectors(
            to_rotation_vectors(turns[easing]) * weights[easing, None, None]
        )
    run.move(bones, about(turns, heads))


def _aimed(now: Array, wanted: Array, parents: NDArray[np.int_], counts: list[int]) -> Array:
    """The least turn of each bone that points it the wanted way once its parents have turned.

    The bones are sorted by their depth in the chain, and `counts` says how many there are at each depth.
    """
    turns = np.empty((*now.shape, 3))
    totals = np.tile(np.eye(3), (len(now), len(parents) + 1, 1, 1))  # The last is for those with no parent.
    for start, stop in pairwise([0, *accumulate(counts)]):
        above = totals[:, parents[start:stop]]
        turns[:, start:stop] = aimed_rotations(
            now[:, start:stop], (wanted[:, start:stop, None] @ above)[:, :, 0]
        )
        totals[:, start:stop] = above @ turns[:, start:stop]
    return turns


def _lines(rig: FinishingRig, loose: dict[int, ChainKind]) -> list[list[int]]:
    """Split the bones into lines without forks. A line comes after the one that it branches from."""
    left = {bone for bone in loose if norm(rig.tips[bone] - rig.heads[bone]) > SHORTEST * rig.size}
    lines = []
    for bone in loose:
        if bone in left:
            lines.append(rig.line(bone, left))
            left.difference_update(lines[-1])
    return lines


def _seams(rig: FinishingRig, lines: list[list[int]], loose: dict[int, ChainKind]) -> list[tuple[int, int]]:
    """Pair each strand of cloth with its neighbours, so that a cape cannot part around a leg."""
    cloth = [k for k, line in enumerate(lines) if loose[line[0]] is ChainKind.CLOTH]
    starts = rig.heads[[lines[k][0] for k in cloth]]
    gaps = length(starts[:, None] - starts)
    return [
        (first, second)
        for a, first in enumerate(cloth)
        for b, second in enumerate(cloth[:a])
        if gaps[a, b] < NEIGHBOURS * rig.size
        and rig.binding.carriers[lines[first][0]] == rig.binding.carriers[lines[second][0]]
        and not (np.maximum(gaps[a], gaps[b]) < gaps[a, b]).any()  # No strand lies between them.
    ]
