"""Sorts the loose bones into strands, and poses them from a simulation of their tips."""

from collections.abc import Sequence

import numpy as np

from ..anatomy.loose_chains import ChainKind, named_kind
from ..dynamics.articulation import Articulation
from ..math.transforms import transposed, turned
from ..math.vectors import Array, length, norm, unit
from ..model.finishing import Finishing
from .ground import GroundPlanes
from .rig import FinishingRig, PoseRun
from .strands import Strands, StrandSurroundings, swing

# The length of each kind that can stick out level without drooping much, as a share of the body's size.
STIFF_LENGTHS = {ChainKind.HAIR: 0.05, ChainKind.CLOTH: 0.04, ChainKind.TAIL: 0.09, ChainKind.EAR: 0.07}
THICKNESS = (0.006, 0.05)  # the least and the most radius of a strand, as shares of the body's size
SHORTEST = 1e-3  # of the body's size
NEIGHBOURS = 0.2  # of the body's size: strands of cloth that start further apart are separate pieces


def loose_bones(rig: FinishingRig, settings: Finishing) -> dict[int, ChainKind]:
    """The bones that swing after the artist's corrections, parents first. The nearest correction counts."""
    found: dict[int, ChainKind] = {}
    corrected: dict[int, ChainKind | None] = {}
    for bone, parent in rig.parents.items():
        name = rig.binding.bone_names[bone]
        if bone in rig.framework:
            continue
        if name in settings.loose_bones:
            corrected[bone] = named_kind(name) or ChainKind.HAIR
        elif name in settings.firm_bones:
            corrected[bone] = None
        elif parent in corrected:
            corrected[bone] = corrected[parent]
        if kind := corrected.get(bone, rig.chains.get(bone)):
            found[bone] = ChainKind(kind)
    return found


def swing_chains(
    run: PoseRun,
    loose: dict[int, ChainKind],
    weights: Array,
    amount: float,
    bodies: Articulation,
    world: tuple[Array, Array, Sequence[GroundPlanes]],
) -> None:
    """`world` holds each frame's time, gravity and ground."""
    rig = run.rig
    lines = _lines(rig, loose)
    if not lines:
        return
    size, depth = rig.size * run.scale, max(map(len, lines))
    padded = np.array([line + line[-1:] * (depth - len(line)) for line in lines])
    places = {bone: (strand, joint) for strand, line in enumerate(lines) for joint, bone in enumerate(line)}
    tips = run.tips(padded.ravel().tolist()).reshape(-1, *padded.shape, 3)
    carried = np.concatenate([run.heads(padded[:, 0].tolist())[:, :, None], tips], 2)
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
    swung = swing(strands, carried, StrandSurroundings(bodies, rig.binding.poses(run.matrices), *world))
    levels: dict[int, list[int]] = {}
    for bone in places:
        levels.setdefault(sum(above in places for above in rig.above(bone)), []).append(bone)
    steps = np.diff(swung, axis=2)
    # The chain is aimed in full on a copy, whose turns are then blended in joint by joint.
    aimed = PoseRun(rig, run.matrices) if weights.min() < 1 else run
    for _, bones in sorted(levels.items()):
        strand, joint = np.array([places[bone] for bone in bones]).T
        now, wanted = unit(aimed.tips(bones) - aimed.heads(bones)), unit(steps[:, strand, joint])
        axes = np.cross(now, wanted)
        turns = unit(axes) * np.arctan2(length(axes), (now * wanted).sum(-1))[..., None]
        if aimed is not run:
            into_run = run.rotations(bones) @ transposed(aimed.rotations(bones))
            run.turn(bones, turned(into_run, turns) * weights[:, None, None])
        aimed.turn(bones, turns)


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
