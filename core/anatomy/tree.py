"""Holds the bones that make up the body, linked in the way that the body's parts are connected."""

from collections.abc import Iterator

import numpy as np

from ..math.vectors import Array, norm, unit
from .hints import suggests
from .skeleton import Skeleton
from .skin_stats import Flesh


class Tree:
    """A hierarchy of some of a skeleton's bones, identified by their indices in the skeleton.

    A bone's *main line* is the chain that continues through its most important child at each step. The tree
    may have several roots until `build_tree` has finished.
    """

    def __init__(self, skeleton: Skeleton, flesh: Flesh, parents: dict[int, int], size: float) -> None:
        self.skeleton, self.flesh, self.parents = skeleton, flesh, parents
        self.size = size  # the body's largest dimension
        self.names, self.heads = skeleton.names, skeleton.heads
        self.children: dict[int, list[int]] = {bone: [] for bone in parents}
        self.roots: list[int] = []
        for bone in sorted(parents):
            (self.children[parents[bone]] if parents[bone] >= 0 else self.roots).append(bone)
        self.order = [bone for root in self.roots for bone in self.below(root)]
        self.ends: Array = flesh.tips.copy()  # the next joint along the main line, or a leaf's far end
        self.next: dict[int, int] = {}
        self.reach: dict[int, float] = {}  # the length of the main line from the bone's head on
        self.counts: dict[int, int] = {}  # of the bone and its descendants
        for bone in reversed(self.order):
            self._measure(bone)

    def _measure(self, bone: int) -> None:
        children, head = self.children[bone], self.heads[bone]
        self.counts[bone] = 1 + sum(self.counts[child] for child in children)
        if not children:
            self.ends[bone] = self.tip(bone)
            self.reach[bone] = norm(self.ends[bone] - head)
            return
        reaches = {child: norm(self.heads[child] - head) + self.reach[child] for child in children}

        def importance(child: int) -> float:
            dressing = suggests(self.names[child], "dressing")
            return reaches[child] * self.counts[child] ** 0.25 * (0.3 if dressing else 1)

        main = max(children, key=importance)
        self.next[bone], self.reach[bone], self.ends[bone] = main, reaches[main], self.heads[main]

    def relinked(self, parents: dict[int, int]) -> "Tree":
        return self if parents == self.parents else Tree(self.skeleton, self.flesh, parents, self.size)

    def tip(self, bone: int) -> Array:
        """Return the far end of the bone itself, ignoring its children."""
        head, parent = self.heads[bone], self.parents[bone]
        span = self.flesh.tips[bone] - head
        if self.flesh.fleshed[bone] and self.flesh.is_body:
            return head + span
        span = self.skeleton.rest[bone, :3, 1] * self.skeleton.lengths[bone]
        if norm(span) <= 0.6 * self.size or parent < 0:
            return head + span
        # The length is implausible, so an importer must have guessed it.
        return head + 0.5 * (head - self.heads[parent])

    @property
    def root(self) -> int:
        return self.roots[0]

    def below(self, bone: int) -> list[int]:
        """The bone and its descendants, parents first."""
        found = [bone]
        for member in found:
            found.extend(self.children[member])
        return found

    def above(self, bone: int) -> Iterator[int]:
        """The bone and its ancestors."""
        while bone >= 0:
            yield bone
            bone = self.parents[bone]

    def line(self, bone: int) -> list[int]:
        """The main line from the bone to a leaf."""
        found = [bone]
        while found[-1] in self.next:
            found.append(self.next[found[-1]])
        return found

    def between(self, ancestor: int, bone: int) -> list[int]:
        """Return the chain of bones from `ancestor` down to `bone`, without `ancestor`."""
        stop = set(self.above(ancestor))
        return [member for member in self.above(bone) if member not in stop][::-1]

    def common_ancestor(self, a: int, b: int) -> int:
        shared = set(self.above(a))
        return next(bone for bone in self.above(b) if bone in shared)

    def points(self, bones: list[int]) -> Array:
        """The joints of a line of bones, and its end."""
        return np.concatenate([self.heads[bones], self.ends[bones[-1:]]])

    def cloud(self, bone: int) -> Array:
        """Return the joints and end points of the bone and all its descendants."""
        members = self.below(bone)
        return np.concatenate([self.heads[members], self.ends[members]])

    def top(self, bone: int, up: Array) -> float:
        """How far the bone and its descendants reach in a direction."""
        skin = [self.flesh.top(member, up) for member in self.below(bone) if self.flesh.fleshed[member]]
        return max(float((self.cloud(bone) @ up).max()), float(self.tip(bone) @ up), *skin)

    def direction(self, bone: int) -> Array:
        return unit(self.ends[bone] - self.heads[bone])
