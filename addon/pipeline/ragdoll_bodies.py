"""Gives a character's bodies the mass and the collision layer that they have in a fall."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...core.model import Character
from ...core.posing.timeline import PoseTimeline
from ...core.rules.history import Status
from .collision_layers import on_layer
from .scene_context import SceneContext


@contextmanager
def as_ragdoll(scene_context: SceneContext, timeline: PoseTimeline, status: Status) -> Iterator[None]:
    """Inside the block, the timeline's bodies are as this status has them."""
    assert isinstance(status.settings, Character)
    plain, ragdoll = timeline.binding, status.settings.ragdoll
    bodies = on_layer(plain.bodies, status.layer or ragdoll.layer)
    if ragdoll.mass and ragdoll.mass != scene_context.characters[timeline.name].ragdoll.mass:
        scale = ragdoll.mass / sum(body.mass for body in bodies)
        bodies = tuple(replace(body, mass=body.mass * scale) for body in bodies)
    timeline.binding = replace(plain, bodies=bodies)
    try:
        yield
    finally:
        timeline.binding = plain
