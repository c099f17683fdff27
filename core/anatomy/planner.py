"""Plans a ragdoll for any set of tagged bones."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..math.transforms import basis, compose, moved
from ..math.vectors import Array, norm, unit
from ..model import Shape
from ..model.finishing import Finishing
from .bone_to_body import assign_carriers, link_bodies
from .joints import plan_joints
from .masses import share_mass, undressed
from .parts import split_part
from .plan import BodyPlan, PropPlan, RagdollPlan
from .reading import Anatomy, read_as_tagged
from .shapes import fit_shape, measure_solid
from .skeleton import Skeleton
from .stance import Axes
from .tree import Tree
from .volumes import Segment, find_volumes, long_loose_bones

_HULL_TOLERANCE = 0.0028  # of the body's size
_TRUNK = ("pelvis", "spine", "chest", "neck", "head")


def plan_ragdoll(
    skeleton: Skeleton,
    parts: Mapping[str, str],
    shapes: Mapping[str, Shape] | None = None,
    mass: float | None = None,
    finishing: Finishing | None = None,
) -> RagdollPlan:
    """Plan one body for each bone in `parts`, whose values are part names or empty strings.

    A bone that is not in `shapes` gets a hull. If no `mass` in kg is given, the mass comes from the volume.
    The loose and firm bones of `finishing` correct which skin is left out of the bodies.
    """
    tagged = _tagged_bones(skeleton, parts)
    if mass is not None and not 0 < mass < math.inf:
        raise InputError(f"A ragdoll's mass must be above 0 kg, not {mass}.")
    figure = read_as_tagged(skeleton, tagged)
    tree = figure.tree_with(tagged)
    roles = {bone: part or _unclaimed_part(figure, tagged, bone) for bone, part in tagged.items()}
    links = link_bodies(tree, roles)
    carriers = assign_carriers(tree, list(links))
    segments = _segments(tree, figure.axes, roles, links)
    axes = _corrected_axes(figure, segments)
    loose = long_loose_bones(tree, axes, segments, finishing or Finishing())
    volumes = find_volumes(tree, axes, segments, carriers, loose)
    solids = [measure_solid(volume.flesh) for volume in volumes]
    sizes = undressed(volumes, np.array([solid.volume for solid in solids]))
    masses = share_mass(segments, sizes, axes.upright, mass)
    bodies, props = [], []
    for index, (segment, joint) in enumerate(zip(segments, plan_joints(segments, axes), strict=True)):
        name, volume = skeleton.names[segment.bone], volumes[index]
        shape = (shapes or {}).get(name, Shape.HULL)
        # A primitive is centred on its mass, so stretching one over a sword would unbalance the arm.
        points = volume.laden if shape is Shape.HULL else volume.dressed
        frame, local = fit_shape(shape, solids[index], points, _HULL_TOLERANCE * tree.size)
        body = BodyPlan(name, parts[name], segment.parent, shape, frame, local, float(masses[index]), joint)
        if figure.to_rest is not None:
            body = _at_rest(body, *figure.to_rest[[segment.bone, segments[segment.parent].bone]])
        bodies.append(body)
        props += [PropPlan(item.name, skeleton.names[item.bone], index) for item in volume.held]
    return RagdollPlan(tuple(bodies), carriers, tuple(props), frozenset(loose))


def _at_rest(body: BodyPlan, own: Array, parent: Array) -> BodyPlan:
    """Take a body from the pose that it was planned in to rest, given how it and its parent move there."""
    if joint := body.joint:
        frame = compose(parent[:3, :3] @ joint.frame[:3, :3], moved(own, joint.frame[:3, 3]))
        joint = replace(joint, frame=frame, neutral=parent[:3, :3] @ joint.neutral @ own[:3, :3].T)
    return replace(body, frame=own @ body.frame, joint=joint)


def _tagged_bones(skeleton: Skeleton, parts: Mapping[str, str]) -> dict[int, str]:
    if not parts:
        raise InputError("No bone is a hitbox, so there is nothing to make a ragdoll of. Tag hitboxes first.")
    indices = {name: index for index, name in enumerate(skeleton.names)}
    for name in parts:
        if name not in indices:
            raise InputError(f"The hitbox bone {name!r} is not in the armature. Tag the hitboxes again.")
    return {indices[name]: part for name, part in parts.items()}


def _unclaimed_part(figure: Anatomy, tagged: Mapping[int, str], bone: int) -> str:
    """Guess the part of a bone that was tagged without one, so that it still gets a suitable joint."""
    part = figure.parts.get(bone, "")
    if not part and bone in figure.tree.parents:
        beyond = {split_part(figure.parts.get(below, ""))[0] for below in figure.tree.below(bone)}
        if "head" in beyond and "pelvis" not in beyond:
            return "spine" if "chest" in beyond else "neck"
    return "" if part in tagged.values() else part


def _segments(tree: Tree, axes: Axes, parts: Mapping[int, str], links: Mapping[int, int]) -> list[Segment]:
    indices = {bone: index for index, bone in enumerate(links)}
    segments = []
    for bone, parent in links.items():
        children = [child for child in links if links[child] == bone]
        start, end = tree.heads[bone], _segment_end(tree, axes, parts, bone, children)
        if norm(end - start) < 0.01 * tree.size:
            end = start + 0.05 * tree.size * (unit(start - tree.heads[parent]) if parent >= 0 else axes.up)
        segments.append(Segment(bone, parts[bone], indices.get(parent, -1), start, end))
    return segments


def _segment_end(tree: Tree, axes: Axes, parts: Mapping[int, str], bone: int, children: list[int]) -> Array:
    stem, start = split_part(parts[bone])[0], tree.heads[bone]
    if stem == "head" and axes.upright:
        # Point the head straight up, because its longest chain of bones may be a jaw or a ponytail.
        return start + axes.up * (tree.top(bone, axes.up) - start @ axes.up)
    onward = [child for child in children if stem not in _TRUNK or split_part(parts[child])[0] in _TRUNK]
    if onward:
        return tree.heads[max(onward, key=lambda child: tree.reach[child])]
    if children:
        return tree.heads[children].mean(0)
    line = tree.line(bone)
    if stem == "hand" and tree.parents[bone] >= 0 and tree.reach[bone] > 0.2 * tree.size:
        # The chain of bones is too long for a hand, so it must include a weapon.
        return start + 0.08 * tree.size * unit(start - tree.heads[tree.parents[bone]])
    # A shin without a tagged foot points at the ankle, not at the toes.
    if stem in ("shin", "forearm") and len(line) > 1 and tree.reach[line[1]] < 0.55 * tree.reach[bone]:
        return tree.ends[bone]
    return tree.ends[line[-1]]


def _corrected_axes(figure: Anatomy, segments: list[Segment]) -> Axes:
    """Correct the detected axes from the artist's tags.

    Swapping the left and right parts turns around a character whose facing was detected wrongly.
    """
    axes = figure.axes
    if all(figure.parts.get(segment.bone) == segment.part for segment in segments):
        return axes
    at = {segment.part: segment.start for segment in segments}
    pairs = {
        stem: (at[f"{stem}.L"], at[f"{stem}.R"])
        for stem in ("thigh", "upper_arm", "front_thigh")
        if f"{stem}.L" in at and f"{stem}.R" in at
    }
    if not pairs:
        return axes
    left = np.sum([a - b for a, b in pairs.values()], axis=0)
    up, upright = axes.up, axes.upright and "front_thigh" not in pairs
    if "thigh" in pairs and "upper_arm" in pairs:
        trunk = unit(np.sum(pairs["upper_arm"], axis=0) - np.sum(pairs["thigh"], axis=0))
        legs = -sum(unit(segment.end - segment.start) for segment in segments if segment.stem == "thigh")
        if trunk @ legs > 1 and not (upright and trunk @ up > 0.8):
            up, upright = trunk, True
    return Axes(basis(up, left, axes.left)[:, 1], up, upright)
