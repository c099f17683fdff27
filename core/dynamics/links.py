"""Links hold a body to something outside its articulation. They come from grabs and from constraints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..math.transforms import smoothstep
from ..math.vectors import Array, length
from .job import Draw, Link, from_frame
from .keyed import changes_from

if TYPE_CHECKING:
    from .actor import Actor

DRAWING_SPEED = 1.5  # m/s, where the artist gives no time
FASTEST_DRAW = 8.0  # m/s; a faster one would tear the joints apart
SHORTEST_DRAW = 0.25  # s
COASTING = 0.15  # s for which a part that is grabbed in flight keeps some of its own velocity


@dataclass(frozen=True, eq=False)
class ActorLink:
    """A link of an actor in the shot. Its rows begin on frame `first`, and its changes have scene frames."""

    first: int
    link: Link
    holder: "Actor | None" = None  # the ragdoll, prop or obstacle at its other end, if that is one

    def from_frame(self, frame: int) -> Link:
        """The link with its rows beginning on this frame."""
        link, passed = self.link, frame - self.first
        draw = link.draw and Draw(from_frame(link.draw.origins, passed), from_frame(link.draw.shares, passed))
        return replace(link, track=from_frame(link.track, passed), draw=draw)

    def in_job(self, frame: int, actors: Sequence["Actor"]) -> Link:
        """`actors` lists the job's inputs, and then its obstacles."""
        link = self.from_frame(frame)
        settings = dict(link.settings)
        for change in link.changes:
            settings |= dict(change.settings) if change.frame <= frame else {}
        return replace(
            link,
            holder=actors.index(self.holder) if self.holder and self.holder in actors else None,
            settings=tuple(settings.items()),
            changes=changes_from(link.changes, frame),
        )


def plan_draw(start: Array, velocity: Array, holder: Array, seconds: float | None, fps: float) -> Draw:
    """How a part that is at `start` is drawn to its holder, beginning with the velocity that it has."""
    distance = float(length(holder - start))
    seconds = max(distance / DRAWING_SPEED, SHORTEST_DRAW) if seconds is None else seconds
    seconds = max(seconds, distance / FASTEST_DRAW, 1 / fps)
    times = np.arange(int(np.ceil(min(seconds, 3600) * fps)) + 1) / fps
    coasted = COASTING * (1 - np.exp(-times / COASTING))
    return Draw(start + coasted[:, None] * velocity, smoothstep(times / seconds))
