"""Applies the keyed settings of bodies and joints to an articulation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .articulation import Articulation, Joint, RigidBody
from .job import Change


def changes_from(changes: Iterable[Change], frame: int) -> tuple[Change, ...]:
    """Return the changes after this frame, with their frames counted from it."""
    return tuple(replace(each, frame=each.frame - frame) for each in changes if each.frame > frame)


def keyed_on(articulation: Articulation, changes: Iterable[Change], frame: int) -> Articulation:
    """Return the articulation with the settings that it has on this frame."""
    latest = {(each.is_joint, each.index): dict(each.settings) for each in changes if each.frame <= frame}
    if not latest:
        return articulation
    bodies, joints = list(articulation.bodies), list(articulation.joints)
    for (is_joint, index), values in latest.items():
        if is_joint:
            joints[index] = _keyed_joint(joints[index], values)
        else:
            bodies[index] = _keyed_body(bodies[index], values)
    return replace(articulation, bodies=tuple(bodies), joints=tuple(joints))


def _keyed_body(body: RigidBody, values: dict[str, Any]) -> RigidBody:
    mass = values.pop("mass", body.mass)
    return replace(body, mass=mass, settings=tuple((dict(body.settings) | values).items()))


def _keyed_joint(joint: Joint, values: dict[str, Any]) -> Joint:
    lower, upper = np.array(values.pop("limits", (joint.lower, joint.upper)))
    return replace(joint, lower=lower, upper=upper, settings=tuple((dict(joint.settings) | values).items()))


def without_parts(changes: Iterable[Change], body: int, kept_joints: list[int]) -> tuple[Change, ...]:
    """Return the changes that are left when a body and some joints are taken out of an articulation."""
    return tuple(
        replace(each, index=kept_joints.index(each.index)) if each.is_joint else each
        for each in changes
        if (each.index in kept_joints if each.is_joint else each.index != body)
    )
