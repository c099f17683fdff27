"""Works out how the body's parts are connected.

A rig's own hierarchy is made for animating, and may be quite different.
"""

from collections.abc import Collection

import numpy as np

from ..math.vectors import Array, diameter, distances, norm, reject, segment_distances, unit
from .skeleton import Indices, Skeleton
from .skin_stats import Flesh
from .tree import Tree

SAME_SPOT = 1e-3  # of the body's size
ALIKE = 0.98  # the least cosine between two bones that point the same way


def build_tree(skeleton: Skeleton, flesh: Flesh, required: Collection[int] = ()) -> Tree:
    """Build a tree of the bones that shape the body, plus the `required` ones.

    Control bones and root bones on the floor are left out.
    """
    deform = np.array(skeleton.deform) if any(skeleton.deform) else np.ones(len(skeleton.names), bool)
    members = set(np.flatnonzero(flesh.weighted if flesh.is_body else deform).tolist()) | set(required)
    size = _size(skeleton, flesh, sorted(members))
    tree = Tree(skeleton, flesh, _link(skeleton, members, deform.tolist(), size), size)
    tree = tree.relinked(_without_floor_roots(tree, required))
    tree = tree.relinked(_chained(tree))
    tree = tree.relinked(_joined(tree, required))
    tree = tree.relinked(_with_limb_ends_returned(tree))
    return tree.relinked(_with_twist_bones_returned(tree))


def find_twins(skeleton: Skeleton, among: Indices, size: float) -> tuple[Indices, Array]:
    """For every bone, the one of `among` that starts where it does and points most nearly its way, or -1.

    Also return the cosine of the angle between the two.
    """
    heads, directions, reach = skeleton.heads, skeleton.rest[:, :3, 1], SAME_SPOT * size
    # Sorting along a slanting line leaves only a few bones to compare with each.
    places = heads @ unit(np.array([0.53, 0.31, 0.79]))
    order = among[np.argsort(places[among], kind="stable")]
    starts, stops = (np.searchsorted(places[order], places + side * reach) for side in (-1, 1))
    twins, best = np.full(len(heads), -1), np.full(len(heads), -2.0)
    for offset in range(int((stops - starts).max(initial=0))):
        bones = np.flatnonzero(starts + offset < stops)
        others = order[starts[bones] + offset]
        likeness = (directions[bones] * directions[others]).sum(1)
        is_better = (likeness > best[bones]) | ((likeness == best[bones]) & (others < twins[bones]))
        is_better &= distances(heads[bones], heads[others]) < reach
        twins[bones[is_better]], best[bones[is_better]] = others[is_better], likeness[is_better]
    return twins, best


def _size(skeleton: Skeleton, flesh: Flesh, members: list[int]) -> float:
    joints = diameter(skeleton.heads[members])
    if flesh.span:
        return max(joints, flesh.span)
    credible = [bone for bone in members if skeleton.lengths[bone] <= 1.2 * joints or joints < 1e-6]
    return max(diameter(np.concatenate([skeleton.heads[members], skeleton.tails[credible]])), 1e-6)


def _link(skeleton: Skeleton, members: set[int], deform: list[bool], size: float) -> dict[int, int]:
    """Link each member to its nearest ancestor that is part of the body, or to the body's twin of that
    ancestor.
    """
    among = np.array(sorted(members), np.intp)
    parents: dict[int, int] = {}
    nearest, likeness = find_twins(skeleton, among, size)
    twins: list[int] = np.where(likeness >= ALIKE, nearest, -1).tolist()

    def descends(bone: int, ancestor: int, links: dict[int, int]) -> bool:
        while bone >= 0 and bone != ancestor:
            bone = links.get(bone, -1)
        return bone == ancestor

    rigged = dict(enumerate(skeleton.parents))

    def stand_in(bone: int) -> int:
        if bone in members:
            return bone
        twin = twins[bone]
        # A thigh whose skin is all on its twist bones is still the thigh.
        return bone if deform[bone] and (twin < 0 or descends(twin, bone, rigged)) else twin

    pending = sorted(members)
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
    others = sorted(tree.parents.keys() - set(tree.above(bone)))
    lowest = ((np.concatenate([tree.heads[others], tree.ends[others]]) - tree.heads[bone]) @ unit(rise)).min()
    if norm(rise) < 1e-3 * tree.size:
        return (len(children) == 1 and not flesh.weighted[bone]) or _is_floor_root(tree, main)
    # A floor root is about level with the feet, and no pair of long limbs starts from it.
    limbs = [
        child
        for child in children
        if 1e-3 < norm(tree.heads[child] - tree.heads[bone]) / tree.size < 0.15
        and tree.reach[child] > 0.25 * tree.size
        and not _is_copy(tree, child, main)
    ]
    has_feet = -0.12 * tree.size < lowest < 0.6 * norm(rise)
    return bool(norm(rise) > 0.12 * tree.size and has_feet and len(limbs) < 2)


def _without_floor_roots(tree: Tree, required: Collection[int]) -> dict[int, int]:
    parents, roots = dict(tree.parents), list(tree.roots)
    for root in roots:
        if root not in required and _is_floor_root(tree, root):
            del parents[root]
            parents.update(dict.fromkeys(tree.children[root], -1))
            roots.extend(tree.children[root])
    return parents


def _chained(tree: Tree) -> dict[int, int]:
    """Connect each parentless bone to the bone at whose tail it starts, if there is one."""
    parents, tails = dict(tree.parents), tree.skeleton.tails[tree.order]
    largest = max(tree.roots, key=lambda root: tree.counts[root])
    for root in tree.roots:
        if tree.counts[root] > 1 and root == largest:
            continue
        gaps = distances(tails, tree.heads[root])
        host = above = tree.order[int(gaps.argmin())]
        while above not in (root, -1):
            above = parents[above]
        if gaps.min() < 1e-3 * tree.size and above != root and not _is_copy(tree, root, largest):
            parents[root] = host
    return parents


def _is_copy(tree: Tree, root: int, main: int) -> bool:
    """Whether a piece without skin shares its joints with the main piece, as the controls of a rig do."""
    if tree.flesh.is_body or root == main:
        return False
    joints = tree.heads[tree.below(main)]
    shared = [distances(joints, tree.heads[bone]).min() < 1e-3 * tree.size for bone in tree.below(root)]
    return 2 * sum(shared) >= len(shared)


def _joined(tree: Tree, required: Collection[int]) -> dict[int, int]:
    """Connect each separate group of bones to the bone it grows from, and drop groups of control bones."""
    parents = dict(tree.parents)
    extents = {root: _extent(tree, root) for root in tree.roots}
    main = max(extents, key=lambda root: extents[root])
    if extents[main] < 0.45 * sum(extents.values()) and len(tree.roots) > 3:
        main = _trunk_piece(tree)
    if not tree.flesh.is_body:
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
            to_ends = distances(tree.ends[hosts], head)
            costs += 0.2 * to_ends
            if added != main:  # two limbs that start side by side both grow from the trunk
                costs += 0.1 * tree.size * (distances(tree.heads[hosts], head) < to_ends)
            best[root] = min(best[root], (float(costs.min()), hosts[int(costs.argmin())]))
        added = min(best, key=lambda root: best[root])
        parents[added] = best.pop(added)[1]
    return parents


def _trunk_piece(tree: Tree) -> int:
    """Find the trunk in a rig with little hierarchy. It is the group of bones that most others start from."""
    reaches = np.array([tree.reach[root] for root in tree.roots])

    def attraction(root: int) -> float:
        piece = tree.below(root)
        gaps = segment_distances(tree.heads[tree.roots][:, None], tree.heads[piece], tree.ends[piece]).min(1)
        pulls = reaches * np.exp(-gaps / (0.1 * tree.size))
        return float(pulls.sum() - reaches[tree.roots.index(root)]) * min(tree.reach[root], 0.3 * tree.size)

    return max(tree.roots, key=attraction)


def _is_control(tree: Tree, piece: list[int], main: int) -> bool:
    """Whether a piece without skin is a copy of part of the body, or a small thing floating beside it."""
    root, body = piece[0], tree.below(main)
    if _is_copy(tree, root, main):
        return tree.counts[main] >= 0.3 * len(tree.order)
    gap = segment_distances(tree.heads[root], tree.heads[body], tree.ends[body]).min()
    if (tree.reach[root] > 0.25 * tree.size and len(piece) > 2) or gap < 0.2 * tree.size:
        return False
    leaves = [bone for bone in body if not tree.children[bone]]
    return all(norm(tree.ends[leaf] - tree.heads[root]) > 0.8 * tree.reach[leaf] for leaf in leaves)


def _with_limb_ends_returned(tree: Tree) -> dict[int, int]:
    """Reconnect feet and hands to their limbs.

    For inverse kinematics they are often parented to the hips or the root.
    """
    parents = dict(tree.parents)
    tips = {bone: tree.tip(bone) for bone in tree.order}
    lengths = {bone: norm(tips[bone] - tree.heads[bone]) for bone in tips}
    # A forearm may still carry twist bones, but nothing that goes beyond it.
    stumps = [bone for bone in tips if tree.reach[bone] < 1.15 * lengths[bone]]
    for bone in tree.order[1:]:
        parent, head = parents[bone], tree.heads[bone]
        stretch = norm(head - tree.heads[parent])
        if stretch < 0.1 * tree.size or len(tree.children[parent]) < 3 or tree.reach[bone] > 1.2 * stretch:
            continue
        own = set(tree.below(bone))
        hosts = [stump for stump in stumps if stump not in own and parent not in (stump, tree.parents[stump])]
        if hosts:
            gaps = distances(np.array([tips[stump] for stump in hosts]), head)
            host = hosts[int(gaps.argmin())]
            if gaps.min() < min(0.2 * stretch, 0.4 * lengths[host]):
                moved = {**parents, bone: host}
                if len(tree.relinked(moved).order) == len(moved):
                    parents = moved
    return parents


def _with_twist_bones_returned(tree: Tree) -> dict[int, int]:
    """Make twist bones children of their limb.

    Some rigs make them its siblings, although they lie along it and must move with it.
    """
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
