"""Links hold a body to something outside its articulation. They come from grabs and from constraints."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..math.transforms import inverted, smoothstep
from ..math.vectors import Array, length
from .articulation import Articulation, Settings
from .job import Draw, on_frame

BROKEN = 0.05  # m, or a turn that moves a point at ARM so far
ARM = 0.25  # m
DRAWING_SPEED = 1.5  # m/s, where the artist gives no time
FASTEST_DRAW = 8.0  # m/s; a faster one would tear the joints apart
SHORTEST_DRAW = 0.25  # s
COASTING = 0.15  # s for which a part that is grabbed in flight keeps some of its own velocity
STRONGEST = 120.0  # m/s²: a grab bears about twelve times the body's weight
BY_HAND = 50.0  # m/s²: one that a character makes pulls with five times it, at most
GIVE = 0.08  # s over which an arm evens out a jerk


def breaking_row(holder: Array, fps: float) -> int | None:
    """The row of a holder's positions whose jerk is too much for a grab, if there is one."""
    span, rows = max(round(GIVE * fps), 1), np.arange(len(holder))
    early, middle = on_frame(holder, rows - 2 * span), on_frame(holder, rows - span)
    is_torn = length(holder - 2 * middle + early) * (fps / span) ** 2 > STRONGEST
    is_torn[: 2 * span] = False  # The part is still being drawn to it.
    return int(is_torn.argmax()) if is_torn.any() else None


def plan_draw(start: Array, velocity: Array, holder: Array, seconds: float | None, fps: float) -> Draw:
    """How a part that is at `start` is drawn to its holder, beginning with the velocity that it has."""
    distance = float(length(holder - start))
    seconds = max(distance / DRAWING_SPEED, SHORTEST_DRAW) if seconds is None else seconds
    seconds = max(seconds, distance / FASTEST_DRAW, 1 / fps)
    times = np.arange(int(np.ceil(min(seconds, 3600) * fps)) + 1) / fps
    coasted = COASTING * (1 - np.exp(-times / COASTING))
    return Draw(start + coasted[:, None] * velocity, smoothstep(times / seconds))


def has_broken(settings: Settings, first: Array, second: Array) -> bool:
    """Whether a constraint with these frames on its two bodies broke in an earlier job.

    Blender does not tell, but its ends are then further apart than it allows.
    """
    values: dict[str, Any] = dict(settings)
    if not values.get("use_breaking"):
        return False
    kind, between = values["type"], inverted(first) @ second
    gap = between[:3, 3].copy()
    sliding = {"SLIDER": "x", "PISTON": "x", "GENERIC": "xyz", "GENERIC_SPRING": "xyz", "MOTOR": "xyz"}
    for index, axis in enumerate(sliding.get(kind, "")):
        low, high = values[f"limit_lin_{axis}_lower"], values[f"limit_lin_{axis}_upper"]
        is_limited = values[f"use_limit_lin_{axis}"] and low <= high and kind != "MOTOR"
        gap[index] -= np.clip(gap[index], low, high) if is_limited else gap[index]
    aligned = {"FIXED": [0, 1, 2], "SLIDER": [0, 1, 2], "PISTON": [0], "HINGE": [2]}.get(kind, [])
    turn = length((between[:3, :3] - np.eye(3)).T[aligned]).max(initial=0)
    return bool(max(length(gap), ARM * turn) > BROKEN)


def without_broken_joints(articulation: Articulation, poses: Array) -> Articulation:
    """The articulation with the joints switched off that have broken on its way to these poses."""
    joints = tuple(
        replace(joint, settings=(*joint.settings, ("enabled", False)))
        if has_broken(joint.settings, *frames)
        else joint
        for joint, *frames in zip(articulation.joints, *articulation.joint_frames(poses), strict=True)
    )
    return articulation if joints == articulation.joints else replace(articulation, joints=joints)
