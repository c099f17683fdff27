"""Finds the body's own hierarchy in a rig's, which was made for animating and may be quite different."""

from collections.abc import Collection

import numpy as np

from .flesh import Flesh
from .geometry import diameter, distances, norm, reject, segment_distances, unit
from .skeleton import Array, Skeleton
from .tree import Tree


def build_tree(skeleton: Skeleton, flesh: Flesh, required: Collection[int] = ()) -> Tree:
    """A tree of the bones that shape the body, and the `required` ones, without controls or floor roots."""
    deform = np.array(skeleton.deform) if any(skeleton.deform) else np.ones(len(skeleton.names), bool)
    members = set(np.flatnonzero(flesh.weighted if flesh.is_body else deform).tolist()) | set(required)
    size = _size(skeleton, flesh, sorted(members))
    tree = Tree(skeleton, flesh, _link(skeleton, members, deform.tolist(), size), size)
    for mend in (_without_floor_roots, _joined, _with_limb_ends_returned):
        parents = mend(tree, required)
        if parents != tree.parents:
            tree = Tree(skeleton, flesh, parents, size)
    parents = _with_twist_bones_returned(tree)
    return tree if parents == tree.parents else Tree(skeleton, flesh, parents, size)


def find_twin(skeleton: Skeleton, bone: int, among: list[int], size: float, alike: float = 0.98) -> int:
    """The bone of `among` that starts where this one does and points the same way, or -1."""
    near = distances(skeleton.heads[among], skeleton.heads[bone]) < 1e-3 * size
    likeness = np.where(near, skeleton.rest[among, :3, 1] @ skeleton.rest[bone, :3, 1], -2)
    return among[int(likeness.argmax())] if likeness.max() >= alike else -1


def _size(skeleton: Skeleton, flesh: Flesh, members: list[int]) -> float:
    joints = diameter(skeleton.heads[members])
    if flesh.span:
        return max(joints, flesh.span)
    credible = [bone for bone in members if skeleton.lengths[bone] <= 1.2 * joints or joints < 1e-6]
    return max(diameter(np.concatenate([skeleton.heads[members], skeleton.tails[credible]])), 1e-6)


def _link(skeleton: Skeleton, members: set[int], deform: list[bool], size: float) -> dict[int, int]:
    """Give each member its nearest ancestor that is, or stands in for, a part of the body."""
    among = sorted(members)
    parents: dict[int, int] = {}
    twins: dict[int, int] = {}

    def descends(bone: int, ancestor: int, links: dict[int, int]) -> bool:
        while bone >= 0 and bone != ancestor:
            bone = links.get(bone, -1)
        return bone == ancestor

    rigged = dict(enumerate(skeleton.parents))

    def stand_in(bone: int) -> int:
        if bone in members:
            return bone
        if bone not in twins:
            twins[bone] = find_twin(skeleton, bone, among, size)
        twin = twins[bone]
        # A thigh whose skin is all on its twist bones is still the thigh.
        return bone if deform[bone] and (twin < 0 or descends(twin, bone, rigged)) else twin

    pending = list(among)
    for bone in pending:
        if bone in parents:
            continue
        parents[bone] = -1
        ancestor = rigged[bone]
        while ancestor >= 0:
            parent = stand_in(ancestor)
            if parent >= 0 and not descends(parent, bone, parents) and not descends(parent, bone, rigged):
                parents[bone] = parent
                pending.append(parent)
                break
            ancestor = rigged[ancestor]
    return parents


def _extent(tree: Tree, bone: int) -> float:
    members = tree.below(bone)
    return float(np.minimum(distances(tree.ends[members], tree.heads[members]), 0.25 * tree.size).sum())


def _is_floor_root(tree: Tree, bone: int) -> bool:
    """Whether a parentless bone only places the character, and is no part of it."""
    children, flesh = tree.children[bone], tree.flesh
    if not children or (flesh.is_body and flesh.bulk[bone] > 0.02 and len(tree.parents) < 12):
        return False
    if flesh.is_body and not flesh.weighted[bone] and len(children) == 1:
        return True
    main = max(children, key=lambda child: _extent(tree, child))
    rise = tree.heads[main] - tree.heads[bone]
    lowest = min(((tree.cloud(child) - tree.heads[bone]) @ unit(rise)).min() for child in children)
    if norm(rise) < 1e-3 * tree.size:
        return (len(children) == 1 and not flesh.weighted[bone]) or _is_floor_root(tree, main)
    # A floor root has the feet beside it and nothing far beyond it; the first bone of a snake has no feet.
    feet = ((tree.cloud(main) - tree.heads[bone]) @ unit(rise)).min() < 0.75 * norm(rise)
    return bool(norm(rise) > 0.12 * tree.size and lowest > -0.12 * tree.size and feet)


def _without_floor_roots(tree: Tree, required: Collection[int]) -> dict[int, int]:
    parents, roots = dict(tree.parents), list(tree.roots)
    for root in roots:
        if root not in required and _is_floor_root(tree, root):
            del parents[root]
            parents.update(dict.fromkeys(tree.children[root], -1))
            roots.extend(tree.children[root])
    return parents


def _joined(tree: Tree, required: Collection[int]) -> dict[int, int]:
    """Hang every loose piece on the bone it grows from, and drop those that are only controls."""
    parents = dict(tree.parents)
    extents = {root: _extent(tree, root) for root in tree.roots}
    main = max(extents, key=lambda root: extents[root])
    if extents[main] < 0.3 * sum(extents.values()):
        middle = tree.heads[tree.order].mean(0) + tree.ends[tree.order].mean(0)
        main = _first_of_loose_bones(tree, middle / 2)
    elif not tree.flesh.is_body:
        for root in tree.roots:
            piece = tree.below(root)
            if root != main and set(piece).isdisjoint(required) and _is_control(tree, piece, main):
                for bone in piece:
                    del parents[bone]
    loose = [root for root in tree.roots if root != main and root in parents]
    best = dict.fromkeys(loose, (np.inf, main))
    added = main
    while best:
        hosts = tree.below(added)
        for root in best:
            head = tree.heads[root]
            costs = segment_distances(head, tree.heads[hosts], tree.flesh.tips[hosts])
            costs = np.minimum(costs, segment_distances(head, tree.heads[hosts], tree.ends[hosts]))
            costs += 0.2 * distances(tree.ends[hosts], head)
            best[root] = min(best[root], (float(costs.min()), hosts[int(costs.argmin())]))
        added = min(best, key=lambda root: best[root])
        parents[added] = best.pop(added)[1]
    return parents


def _first_of_loose_bones(tree: Tree, middle: Array) -> int:
    """With no hierarchy to go by, the pelvis is the central bone that no other one leads to."""

    def is_led_to(root: int) -> bool:
        others = [bone for bone in tree.order if bone != root]
        return bool(distances(tree.skeleton.tails[others], tree.heads[root]).min() < 0.01 * tree.size)

    def rank(root: int) -> tuple[bool, float]:
        centre = (tree.heads[root] + tree.ends[root]) / 2
        return is_led_to(root), norm(centre - middle)

    return min(tree.roots, key=rank)


def _is_control(tree: Tree, piece: list[int], main: int) -> bool:
    body = tree.below(main)
    if any(distances(tree.heads[body], tree.heads[bone]).min() < 1e-3 * tree.size for bone in piece):
        return True
    if tree.reach[piece[0]] > 0.25 * tree.size and len(piece) > 2:
        return False
    leaves = [bone for bone in body if not tree.children[bone]]
    return all(norm(tree.ends[leaf] - tree.heads[piece[0]]) > 0.8 * tree.reach[leaf] for leaf in leaves)


def _with_limb_ends_returned(tree: Tree, required: Collection[int]) -> dict[int, int]:
    """Feet and hands are often parented to the hips or the root, for inverse kinematics."""
    parents = dict(tree.parents)
    leaves = [bone for bone in tree.order if not tree.children[bone]]
    for bone in tree.order[1:]:
        parent, head = parents[bone], tree.heads[bone]
        stretch = norm(head - tree.heads[parent])
        if stretch < 0.2 * tree.size or len(tree.children[parent]) < 3 or tree.reach[bone] > 0.8 * stretch:
            continue
        own = set(tree.below(bone))
        hosts = [leaf for leaf in leaves if leaf not in own and tree.parents[leaf] != parent]
        if hosts:
            gaps = distances(tree.ends[hosts], head)
            host = hosts[int(gaps.argmin())]
            if gaps.min() < min(0.15 * stretch, 0.35 * tree.reach[host]):
                moved = {**parents, bone: host}
                if len(Tree(tree.skeleton, tree.flesh, moved, tree.size).order) == len(moved):
                    parents = moved
    return parents


def _with_twist_bones_returned(tree: Tree) -> dict[int, int]:
    """Some rigs make a limb's twist bones its siblings, though they lie along it and must move with it."""
    parents = dict(tree.parents)
    for siblings in tree.children.values():
        for limb in siblings:
            length = norm(tree.ends[limb] - tree.heads[limb])
            if len(siblings) < 2 or limb not in tree.next or length < 0.05 * tree.size:
                continue
            axis = tree.direction(limb)
            for bone in siblings:
                if bone == limb or tree.reach[bone] > min(1.4 * length, 0.8 * tree.reach[limb]):
                    continue
                offset = tree.heads[bone] - tree.heads[limb]
                inside = -0.02 * length < offset @ axis < 0.9 * length
                if (
                    inside
                    and norm(reject(offset, axis)) < 0.05 * length
                    and tree.direction(bone) @ axis > 0.7
                ):
                    parents[bone] = limb
    return parents
