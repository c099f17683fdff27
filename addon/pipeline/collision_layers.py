"""Changes what collides with what, from a frame on."""

from collections.abc import Iterable
from dataclasses import replace

from ...core.dynamics.actor import Actor
from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.scheduler import Scheduler
from ..blender.rigid_body_settings import only_layer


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
