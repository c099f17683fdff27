"""The camera kick: a keyed empty, whose rotation a constraint adds to the camera's own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.digest import digest
from ...core.math.vectors import Array
from ...core.rules import Clock
from ...core.rules.cues import CameraKicked
from ..animation.keys import write_curve
from ..blender.compat import active_fcurves, new_action
from .effect_objects import KEY, EffectObjects, own

EFFECT = "kick"
CONSTRAINT = "Deadweight Kick"
RELEASED = "Camera Kick"


def update(store: EffectObjects, kicks: Sequence[CameraKicked], clock: Clock) -> list[str]:
    """Add, update or remove the camera kick, and return any warnings."""
    camera = bpy.data.objects[kicks[0].camera] if kicks else None
    if camera and camera.library:
        return [f"{camera.name!r} is linked, so it cannot be kicked. Make a library override of it."]
    jolt = None
    if camera:
        frames, angles = _angles(kicks, clock)
        (jolt,) = store.ensure(EFFECT, digest([frames, angles]), lambda: {"": _make(frames, angles)}).values()
    for item, constraint in _constraints(store.scene):
        if item != camera:
            item.constraints.remove(constraint)
    if camera:
        ours: Any = camera.constraints.get(CONSTRAINT) or camera.constraints.new("COPY_ROTATION")
        if ours.target != jolt:
            ours.name, ours.target, ours.mix_mode, ours.show_expanded = CONSTRAINT, jolt, "AFTER", False
        # It must come last, or a constraint that the artist adds later, such as Track To, would cancel it.
        if camera.constraints[-1] != ours:
            camera.constraints.move(camera.constraints.find(CONSTRAINT), len(camera.constraints) - 1)
    return []


def release(scene: Scene) -> None:
    for _, constraint in _constraints(scene):
        constraint.name = RELEASED


@contextmanager
def kicks_off(scene: Scene) -> Iterator[None]:
    """Turn the kick off inside the block, so that it cannot change the aim of a shot from the camera."""
    jolts = [item for item in scene.objects if item.get(KEY) == EFFECT and not item.library]

    def switch(*, off: bool) -> None:
        for jolt in jolts:
            for curve in active_fcurves(jolt):
                curve.mute = off
            jolt.rotation_euler = (0, 0, 0)
            jolt.update_tag(refresh={"OBJECT", "TIME"})

    switch(off=True)
    try:
        yield
    finally:
        switch(off=False)


def _constraints(scene: Scene) -> list[tuple[Object, Any]]:
    found = ((item, item.constraints.get(CONSTRAINT)) for item in scene.objects if item.constraints)
    return [(item, constraint) for item, constraint in found if constraint and not item.library]


def _angles(kicks: Sequence[CameraKicked], clock: Clock) -> tuple[Array, Array]:
    """Return frames and rotations. Each kick starts at full strength and fades out, and kicks add up."""
    ends = (min(clock.frame_at(kick.time + kick.duration), clock.last_frame) + 2 for kick in kicks)
    frames = np.unique(
        np.concatenate([np.arange(k.frame - 1, end) for k, end in zip(kicks, ends, strict=True)])
    )
    angles = np.zeros((len(frames), 3))
    for kick in kicks:
        left = np.clip(1 - (frames - kick.frame) / clock.fps / kick.duration, 0, 1) * (frames >= kick.frame)
        angles += np.outer(left**2, np.radians(kick.rotation))
    return frames.astype(float), angles


def _make(frames: Array, angles: Array) -> Object:
    jolt = bpy.data.objects.new(RELEASED, None)
    jolt.empty_display_size, jolt.hide_select = 0.0001, True
    action = own(new_action(jolt.name, jolt))
    for axis in range(3):
        write_curve(action, "rotation_euler", axis, frames, angles[:, axis])
    return jolt
