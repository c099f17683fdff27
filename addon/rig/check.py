"""Finds problems with a ragdoll, and fixes them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.contact import overlap
from ...core.math.transforms import moved, transposed
from ...core.math.vectors import length
from .. import data
from ..animation.sampling import sample_bones, sample_objects
from ..blender.clock import first_frame
from ..blender.generated import Role
from ..blender.meshes import world_bounds
from ..blender.scratch import scratch_world
from ..blender.units import unit_length
from .falls import fall_frames
from .figure import accept_doubts, open_doubts
from .floor import add_floor, find_floor, is_automatic
from .hitboxes import tag_automatically
from .mounts import ragdoll_objects
from .ragdoll import generate_ragdoll, has_ragdoll, is_current
from .reading import read_binding
from .scene_bodies import is_dynamic, rigid_bodies

MOST_MASS_RATIO = 10.0
DEEP = 0.5  # An overlap is deep if it exceeds this share of the thinner body's thickness.
SHRINK = 0.9
MOST_SHRINKS = 10
UNEVEN = 1.02
SUNK = 0.08  # m


class Fault(StrEnum):
    NO_RAGDOLL = "no_ragdoll"
    NO_FLOOR = "no_floor"
    IN_FLOOR = "in_floor"
    UNEVEN_SCALE = "uneven_scale"
    MASS_RATIO = "mass_ratio"
    OVERLAP = "overlap"
    DOUBTFUL_PART = "doubtful_part"


@dataclass(frozen=True)
class Finding:
    kind: Fault
    message: str
    fix: str  # the label of the button that fixes it


def check_ragdoll(scene: Scene, armature: Object) -> list[Finding]:
    """Return the ragdoll's problems, without changing it.

    This evaluates the character, so it is too slow to call while a panel draws.
    """
    falls, floor = fall_frames(scene).get(armature, []), find_floor(scene)
    # An automatic floor lies where the falls are, which may rightly be above where the character starts.
    frames = falls if falls and floor and is_automatic(floor) else [first_frame(scene), *falls]
    return [*_check_scale(scene, armature, falls), *_check_bodies(scene, armature, frames)]


def fix(scene: Scene, armature: Object, kind: str) -> None:
    _FIXES[Fault(kind)](scene, armature)
    data.touch()


def _is_uneven(scales: np.ndarray) -> bool:
    return bool(scales.max() > UNEVEN * scales.min())


def _check_scale(scene: Scene, armature: Object, falls: list[int]) -> Iterator[Finding]:
    matrices = sample_objects(scene, [armature], falls)[:, 0] if falls else np.array([armature.matrix_world])
    if any(map(_is_uneven, length(transposed(matrices[:, :3, :3])))):
        message = f"{armature.name} or a parent is scaled unevenly, so its limbs change shape as they turn."
        yield Finding(Fault.UNEVEN_SCALE, message, "Even Out Scale")


def _check_bodies(scene: Scene, armature: Object, frames: list[int]) -> Iterator[Finding]:
    if not has_ragdoll(armature) or not is_current(armature, data.read_character(armature)):
        yield Finding(Fault.NO_RAGDOLL, f"{armature.name} has no ragdoll that fits it.", "Generate Ragdoll")
        return
    yield from _check_ground(scene, armature, frames)
    for doubt in open_doubts(armature):
        yield Finding(Fault.DOUBTFUL_PART, doubt, "Accept Parts")
    if pairs := _unequal_pairs(armature):
        light, heavy = pairs[0]
        ratio = heavy.rigid_body.mass / light.rigid_body.mass
        message = f"{heavy.parent_bone} is {ratio:.0f} times as heavy as {light.parent_bone}."
        message += " Their joint will stretch."
        yield Finding(Fault.MASS_RATIO, message, "Weigh Down Light Bodies")
    if pairs := _overlapping_pairs(armature):
        names = " and ".join(body.parent_bone for body in pairs[0])
        more = f", as do {len(pairs) - 1} more pairs" if len(pairs) > 1 else ""
        message = f"The bodies of {names} overlap deeply{more}. They pass through each other until they part."
        yield Finding(Fault.OVERLAP, message, "Shrink Overlapping Bodies")


def _check_ground(scene: Scene, armature: Object, frames: list[int]) -> Iterator[Finding]:
    """Report the first of these frames on which the character has no ground, or its feet are in the floor."""
    character = data.read_character(armature)
    binding, floor = read_binding(armature, character), find_floor(scene)
    grounds = [
        world_bounds(item)
        for item in rigid_bodies(scene)
        if item.rigid_body.collision_collections[character.ragdoll.layer - 1] and not is_dynamic(item)
    ]
    for frame, bones in zip(frames, sample_bones(scene, armature, frames), strict=True):
        bodies = binding.poses(bones)
        feet, (x, y, hips) = binding.articulation(bones).lowest(bodies), bodies[0, :3, 3]
        below = (low[0] < x < high[0] and low[1] < y < high[1] and low[2] < hips for low, high in grounds)
        if floor is None and not any(below):
            message = f"On frame {frame} there is no rigid body under {armature.name} to land on."
            yield Finding(Fault.NO_FLOOR, message, "Add Floor")
            return
        if floor and world_bounds(floor)[1, 2] > feet + SUNK / unit_length(scene):
            message = f"On frame {frame} the feet of {armature.name} are in the floor."
            yield Finding(Fault.IN_FLOOR, message, "Lower Floor")
            return


def _unequal_pairs(armature: Object) -> list[tuple[Object, Object]]:
    """Return the lighter and the heavier body of each joint whose two masses differ too much."""
    constraints = [joint.rigid_body_constraint for joint in ragdoll_objects(armature, Role.JOINT)]
    ends = [[end for end in (each.object1, each.object2) if end] for each in constraints]
    pairs = [sorted(pair, key=lambda body: body.rigid_body.mass) for pair in ends if len(pair) == 2]
    return [(a, b) for a, b in pairs if b.rigid_body.mass > 1.001 * MOST_MASS_RATIO * a.rigid_body.mass]


def _overlapping_pairs(armature: Object) -> list[tuple[Object, Object]]:
    """Return the pairs of bodies that share no joint and overlap deeply in the rest pose."""
    binding = read_binding(armature, data.read_character(armature))
    articulation = binding.articulation(binding.rest)
    joined = {(joint.parent, joint.child) for joint in articulation.joints}
    count = len(articulation.bodies)
    pairs = np.array([(a, b) for a in range(count) for b in range(a + 1, count) if (a, b) not in joined])
    if not len(pairs):
        return []
    points = moved(binding.poses(binding.rest)[:, None], articulation.points)
    thickness = np.array([2 * rigid_body.half_size.min() for rigid_body in articulation.bodies])
    deep = overlap(points[pairs[:, 0]], points[pairs[:, 1]]) > DEEP * thickness[pairs].min(1)
    by_bone = {body.parent_bone: body for body in ragdoll_objects(armature, Role.BODY)}
    bodies = [by_bone[binding.bone_names[bone]] for bone in binding.body_bones]
    return [(bodies[a], bodies[b]) for a, b in pairs[deep]]


def _generate(scene: Scene, armature: Object) -> None:
    if not data.hitbox_bones(armature):
        tag_automatically(armature)
    generate_ragdoll(scene, armature)


def _even_out(_: Scene, armature: Object) -> None:
    item: Object | None = armature
    while item is not None:
        scales = np.array(item.scale)
        if _is_uneven(np.abs(scales)):
            item.scale = (np.sign(scales) * np.cbrt(abs(scales.prod()))).tolist()
        item = item.parent


def _weigh_down(_: Scene, armature: Object) -> None:
    with scratch_world():
        while pairs := _unequal_pairs(armature):
            for light, heavy in pairs:
                light.rigid_body.mass = max(light.rigid_body.mass, heavy.rigid_body.mass / MOST_MASS_RATIO)


def _shrink(_: Scene, armature: Object) -> None:
    for _attempt in range(MOST_SHRINKS):
        pairs = _overlapping_pairs(armature)
        # Shrink the body with the larger scale, since the artist probably enlarged it, or else the heavier
        # one.
        for body in {
            max(pair, key=lambda body: (round(body.scale.length, 3), body.rigid_body.mass)) for pair in pairs
        }:
            body.scale = body.scale * SHRINK


_FIXES: dict[Fault, Callable[[Scene, Object], object]] = {
    Fault.NO_RAGDOLL: _generate,
    Fault.NO_FLOOR: lambda scene, _: add_floor(scene),
    Fault.IN_FLOOR: lambda scene, _: add_floor(scene),
    Fault.UNEVEN_SCALE: _even_out,
    Fault.MASS_RATIO: _weigh_down,
    Fault.OVERLAP: _shrink,
    Fault.DOUBTFUL_PART: lambda _, armature: accept_doubts(armature),
}
