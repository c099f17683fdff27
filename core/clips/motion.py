"""Holds a character's movement in the world, and trims and shifts it to make a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..math.transforms import moved, translation
from ..math.vectors import LEVEL, Array, length, unit
from ..model.export import RootMotion

AT_REST = 1e-4  # m from the last pose
LEVER = 0.1  # m: how far from a joint the skin is taken to be


@dataclass(frozen=True, eq=False)
class RestSkeleton:
    """A skeleton at rest in the world."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    rest: Array  # (bones, 4, 4)
    pelvis: int

    @property
    def roots(self) -> list[int]:
        """The bones above the pelvis, from the top. Empty where the pelvis is the root."""
        found: list[int] = []
        bone = self.parents[self.pelvis]
        while bone >= 0:
            found, bone = [bone, *found], self.parents[bone]
        return found


@dataclass(frozen=True, eq=False)
class Motion:
    name: str
    fps: float
    bones: Array  # (frames, bones, 4, 4) in the world
    props: dict[str, Array] = field(default_factory=dict)  # by object: (frames, 4, 4) in the world
    shapes: dict[str, dict[str, Array]] = field(default_factory=dict)  # by object and shape key: (frames,)

    def take(self, rows: Sequence[int]) -> "Motion":
        """Return a motion of these frames."""
        picked = np.array(rows)
        props = {name: each[picked] for name, each in self.props.items()}
        shapes = {
            name: {key: values[picked] for key, values in keys.items()} for name, keys in self.shapes.items()
        }
        return replace(self, bones=self.bones[picked], props=props, shapes=shapes)

    def until_rest(self) -> "Motion":
        """Return the frames until the bones, and whatever was dropped, have come to rest."""
        props = (each[:, None] for each in self.props.values())
        return self.take(range(max(map(frames_until_rest, (self.bones, *props)))))

    def moved(self, by: Array) -> "Motion":
        """Return the motion moved as a whole, by one matrix or by one for each frame."""
        props = {name: by @ each for name, each in self.props.items()}
        return replace(self, bones=by[..., None, :, :] @ self.bones, props=props)


def markers(bones: Array) -> Array:
    """Each joint, and three points of skin around it: (..., 4, 3)."""
    heads = bones[..., None, :3, 3]
    return np.concatenate([heads, heads + LEVER * unit(np.swapaxes(bones[..., :3, :3], -1, -2))], axis=-2)


def frames_until_rest(bones: Array) -> int:
    """Return how many frames it takes to reach the last pose.

    This is at least two, so that the clip has a length.
    """
    points = markers(bones)
    moving = np.flatnonzero(length(points - points[-1]).max(axis=(1, 2)) > AT_REST)
    return min(int(moving.max(initial=0)) + 2, len(bones))


def with_root_motion(motion: Motion, figure: RestSkeleton, kind: RootMotion) -> Motion:
    if kind is RootMotion.BAKED:
        return motion
    pelvis = motion.bones[:, figure.pelvis, :3, 3]
    travel = translation((pelvis - pelvis[0]) * LEVEL)
    bones = motion.bones.copy()
    if figure.roots:
        bones[:, figure.roots[0]] = travel @ bones[0, figure.roots[0]]
    motion = replace(motion, bones=bones)
    return motion.moved(np.linalg.inv(travel)) if kind is RootMotion.IN_PLACE else motion


def way_to_origin(motion: Motion, figure: RestSkeleton) -> Array:
    """Return the offset that makes the root bone start at its rest position.

    If the rig has no root bone, the pelvis starts above its rest position instead.
    """
    anchor = figure.roots[0] if figure.roots else figure.pelvis
    shift = figure.rest[anchor, :3, 3] - motion.bones[0, anchor, :3, 3]
    if not figure.roots:
        return shift * LEVEL
    # An animation may travel with its pelvis and leave the root behind.
    pelvis = moved(translation(shift), motion.bones[0, figure.pelvis, :3, 3])
    stray = (figure.rest[figure.pelvis, :3, 3] - pelvis) * LEVEL
    hip_height = length(figure.rest[figure.pelvis, :3, 3] - figure.rest[anchor, :3, 3])
    return shift + stray if length(stray) > hip_height / 2 else shift


def shifted(motion: Motion, figure: RestSkeleton, shift: Array, *, root_home: bool) -> Motion:
    """Move the motion by `shift`.

    With `root_home`, a root bone that the animation left behind is also moved, to start above its rest
    position.
    """
    motion = motion.moved(translation(shift))
    bones = motion.bones
    if root_home and figure.roots:
        root = figure.roots[0]
        bones[:, root, :3, 3] += (figure.rest[root, :3, 3] - bones[0, root, :3, 3]) * LEVEL
    return motion
