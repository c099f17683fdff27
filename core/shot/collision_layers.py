"""Changes what collides with what from a frame on, and gives a ragdoll its layer and mass."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..dynamics.actor import Actor
from ..dynamics.articulation import RigidBody, only_layer
from ..dynamics.scheduler import Scheduler
from ..model import Character
from ..posing.timeline import PoseTimeline
from ..rules.history import Status
from .scene_context import SceneContext


def on_layer(bodies: Iterable[RigidBody], layer: int) -> tuple[RigidBody, ...]:
    """Return the bodies on this collision layer alone. On layer 0 they collide with nothing."""
    setting = {"collision_collections": only_layer(layer)}
    return tuple(replace(body, settings=tuple((dict(body.settings) | setting).items())) for body in bodies)


def wake(scheduler: Scheduler, actor: Actor, frame: int) -> None:
    """Simulate the actor again from this frame.

    Earlier frames are settled first, with the articulation as it is.
    """
    scheduler.push(actor, max(frame, actor.first), None)


def bring_in(scheduler: Scheduler, actor: Actor, frame: int) -> None:
    """Add an obstacle, and simulate everything that it touches again from this frame."""
    scheduler.add(actor)
    scheduler.remove(actor, frame)
    actor.gone = None


def move_to_layer(scheduler: Scheduler, actor: Actor, frame: int, bodies: tuple[RigidBody, ...]) -> None:
    if actor.gone is None and [each.settings for each in bodies] != [
        each.settings for each in actor.articulation.bodies
    ]:
        wake(scheduler, actor, frame)
        actor.articulation = replace(actor.articulation, bodies=bodies)


@contextmanager
def as_ragdoll(context: SceneContext, timeline: PoseTimeline, status: Status) -> Iterator[None]:
    """Inside the block, the timeline's bodies are as this status has them."""
    assert isinstance(status.settings, Character)
    plain, ragdoll = timeline.binding, status.settings.ragdoll
    bodies = on_layer(plain.bodies, status.layer or ragdoll.layer)
    if ragdoll.mass and ragdoll.mass != context.characters[timeline.name].ragdoll.mass:
        scale = ragdoll.mass / sum(body.mass for body in bodies)
        bodies = tuple(replace(body, mass=body.mass * scale) for body in bodies)
    timeline.binding = replace(plain, bodies=bodies)
    try:
        yield
    finally:
        timeline.binding = plain
