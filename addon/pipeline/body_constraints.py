"""Reads the artist's own rigid body constraints that have one of a ragdoll's bodies at an end."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.articulation import Settings
from ...core.dynamics.job import Change
from ..animation.keyed_physics import read_changes
from ..blender import generated
from ..blender.rigid_body_settings import joint_settings, limit_settings, read_limits
from .scene_context import SceneContext


def body_constraints(scene: Scene) -> list[Object]:
    world = scene.rigidbody_world
    members = world.constraints.all_objects if world and world.constraints else ()
    found = (item for item in {*scene.objects, *members} if _holds_a_body(item))
    return sorted(found, key=lambda item: item.name_full)


def _holds_a_body(item: Object) -> bool:
    constraint = item.rigid_body_constraint
    if constraint is None or generated.role(item):
        return False
    ends = {constraint.object1, constraint.object2} - {None}
    return len(ends) == 2 and any(generated.role(end) == generated.Role.BODY for end in ends)


def read_constraint(context: SceneContext, item: Object) -> tuple[Settings, tuple[Change, ...]]:
    """Its settings, and their keyed changes."""
    constraint: Any = item.rigid_body_constraint
    changes = tuple(
        replace(each, settings=_with_limits(each.settings))
        for each in read_changes(context.scene, [], [item], context.frames, context.reads)
    )
    settings = dict(joint_settings(constraint) + limit_settings(*read_limits(constraint)))
    # What is keyed must not be taken from the playhead.
    return tuple((settings | dict(changes[0].settings if changes else ())).items()), changes


def _with_limits(settings: Settings) -> Settings:
    values: dict[str, Any] = dict(settings)
    limits = limit_settings(*np.array(values.pop("limits"))) if "limits" in values else ()
    return (*values.items(), *limits)
