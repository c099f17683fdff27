"""Skeletons laid out as well-known tools lay them out, and ways to disguise any skeleton.

A table has a row per bone: name, parent, and the head's x y z in metres, facing -Y with +X on the left.
`*` stands for the side, and a row that has it is mirrored. Flags may follow: `bare` for a bone without
skin, `r=` for the skin's radius, and `to=x,y,z` for the tail.
"""

import random
from dataclasses import replace

import numpy as np

from deadweight.core.anatomy import Skeleton, Skin
from deadweight.core.math.transforms import basis, compose, rotation


def parse(table, sides):
    for line in table.strip().splitlines():
        name, parent, x, y, z, *flags = line.split()
        options = dict(flag.partition("=")[::2] for flag in flags)
        for side, sign in zip(sides, (1, -1), strict=True) if "*" in name else [("", 1)]:
            head = np.array([x, y, z], float) * (sign, 1, 1)
            tail = np.array(options["to"].split(","), float) * (sign, 1, 1) if "to" in options else None
            radius = 0 if "bare" in options else float(options.get("r", 0.04))
            yield name.replace("*", side), parent.replace("*", side), head, tail, radius


def build(table, sides=("L", "R"), skinned=True):
    names, parent_names, heads, tails, radii = map(list, zip(*parse(table, sides), strict=True))
    parents = [names.index(name) if name != "-" else -1 for name in parent_names]
    for bone, parent in enumerate(parents):
        if tails[bone] is None:
            onward = [heads[child] for child in range(len(names)) if parents[child] == bone]
            onward = [point for point in onward if not np.allclose(point, heads[bone])]
            step = heads[bone] - heads[parent] if parent >= 0 else np.zeros(3)
            step = step / np.linalg.norm(step) if step.any() else np.array([0, 0, 1.0])
            tails[bone] = onward[0] if onward else heads[bone] + 0.05 * step
    rest = np.array(
        [compose(basis(tail - head)[:, [2, 0, 1]], head) for head, tail in zip(heads, tails, strict=True)]
    )
    lengths = np.linalg.norm(np.array(tails) - heads, axis=1)
    turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    points, bones = [], []
    for bone, radius in enumerate(radii):
        for along in (0.02, 0.5, 0.98) if radius and skinned else ():
            ring = np.stack(
                [np.cos(turns) * radius, np.full(8, along * lengths[bone]), np.sin(turns) * radius]
            )
            points.extend(heads[bone] + (rest[bone, :3, :3] @ ring).T)
            bones.extend([bone] * 8)
    count = len(points)
    skin = Skin(np.array(points), np.arange(count), np.array(bones), np.ones(count)) if count else Skin()
    flags = (True,) * len(names), (False,) * len(names)
    return Skeleton(tuple(names), tuple(parents), rest, lengths, rest, np.eye(4), *flags, skin=skin)


def renamed(skeleton):
    numbers = random.Random(1).sample(range(10_000), len(skeleton.names))
    return replace(skeleton, names=tuple(f"q{number}" for number in numbers))


def rerolled(skeleton):
    angles = np.random.default_rng(2).uniform(-3, 3, len(skeleton.names))
    rolls = np.array([compose(rotation(np.array([0, 1.0, 0]), angle), np.zeros(3)) for angle in angles])
    return replace(skeleton, rest=skeleton.rest @ rolls, pose=skeleton.pose @ rolls)


def moved(skeleton, turn, scale=1.0):
    """The same rig, turned and scaled inside its armature, so that it may well lie flat in the scene."""

    def carry(matrices):
        matrices = compose(turn, np.zeros(3)) @ matrices
        matrices[:, :3, 3] *= scale
        return matrices

    skin = replace(skeleton.skin, points=skeleton.skin.points @ turn.T * scale)
    return replace(
        skeleton,
        rest=carry(skeleton.rest),
        pose=carry(skeleton.pose),
        lengths=skeleton.lengths * scale,
        skin=skin,
    )


def reparented(skeleton, bones, parent):
    parents = [parent if bone in bones else old for bone, old in enumerate(skeleton.parents)]
    return replace(skeleton, parents=tuple(parents))


def frozen(skeleton):
    """The same rig with its current pose applied as its rest pose, which is then not symmetric."""
    skin = skeleton.skin
    moves = (skeleton.pose @ np.linalg.inv(skeleton.rest))[skin.bones]
    pulls = np.einsum("nij,nj->ni", moves[:, :3, :3], skin.points[skin.vertices]) + moves[:, :3, 3]
    points = np.zeros_like(skin.points)
    np.add.at(points, skin.vertices, pulls * skin.weights[:, None])
    return replace(skeleton, rest=skeleton.pose, skin=replace(skin, points=points))


DISGUISES = {
    "as_is": lambda skeleton: skeleton,
    "renamed": renamed,
    "turned_tiny": lambda skeleton: moved(rerolled(renamed(skeleton)), rotation(np.eye(3)[2], 2.4), 0.01),
    "lying_huge": lambda skeleton: moved(renamed(skeleton), rotation(np.array([1, 0.3, 0]), np.pi / 2), 100),
}
