"""Warns of animation that a fall depends on, but that Blender's physics cannot follow while it runs."""

from collections.abc import Iterator
from itertools import pairwise

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.contact import meet
from ..math.transforms import is_resized
from .scene_context import SceneContext


def unfollowed_warnings(context: SceneContext) -> Iterator[str]:
    """Call this once all motion is solved."""
    if not context.colliders:
        return
    moved = [each for each in context.scheduler.actors if each.kind is ActorKind.RAGDOLL or each.disturbed]
    for obstacle, frames in context.colliders.deforming.items():
        if met := next((each for each in moved if _meets_deforming(each, obstacle, frames)), None):
            yield (
                f"{obstacle.name!r} changes its shape while {met.name} falls or lies on it, and physics "
                "keeps the shape from the start of the fall. Split it into rigid pieces, and animate their "
                "location, rotation or scale instead."
            )
    for actor in filter(_has_changing_limits, moved):
        yield (
            f"A joint limit of {actor.name} is keyed while physics moves it, and Blender keeps the limit "
            "from the start of the motion. Use two constraints with different limits, and key Enabled."
        )
    for item, piece in context.colliders.pieces.items():
        is_keyed = piece.actor.disturbed and item.has_keyed_scale
        if is_keyed and is_resized(context.animated_on(item, context.frames)):
            yield (
                f"{item.name!r} is a dynamic rigid body with a keyed scale, and it keeps its first size "
                "when a fall or a shot moves it. Remove those keys, or turn on Animated for it."
            )


def _meets_deforming(actor: Actor, obstacle: Actor, frames: list[int]) -> bool:
    during = [each for each in frames if actor.first < each and (actor.gone is None or each < actor.gone)]
    return bool(during) and meet(actor.swept(during[0]), obstacle.swept(during[0]))


def _has_changing_limits(actor: Actor) -> bool:
    changes = sorted((each for each in actor.changes if each.is_joint), key=lambda each: each.index)
    limits = [(each, [value for value in each.settings if "limit" in value[0]]) for each in changes]
    return any(
        earlier.index == later.index and before != after and actor.first < later.frame <= actor.last
        for (earlier, before), (later, after) in pairwise(limits)
    )
