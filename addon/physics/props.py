"""What a job has of the scene's own rigid body world: force fields, and switches of dynamic bodies."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.dynamics.articulation import MotionState
from ...core.dynamics.job import ForceField, MovedBy, SceneProp, on_frame
from ...core.math.vectors import Array, length
from .articulation import SimArticulation
from .world import World


class SimFields:
    def __init__(self, fields: Sequence[ForceField], members: Sequence[SimArticulation]) -> None:
        self._fields, self._members = fields, members
        lengths = [len(rows) for each in fields for rows in (each.track, each.weights, each.values)]
        self.last_change = max(lengths, default=1) - 1  # a frame

    def enter(self, world: World) -> None:
        self._world, self._shown = world, dict[int, bytes]()
        if not self._fields:
            return
        world.add_fields(self._fields)
        for member in self._members:
            feeling = [each.feels_fields for each in member.articulation.bodies]
            if member.input.release:
                # Blender gives every body the whole force, whatever its size, which would fling the hands and
                # feet. So a ragdoll gets it once, at its middle, and moves as a crate of its mass does.
                neutral = member.articulation.neutral(np.eye(4))
                middle = length(neutral[:, :3, 3] - member.articulation.centre(neutral)).argmin()
                feeling = [row == middle for row in range(len(feeling))]
            for index, feels in zip(member.indices, feeling, strict=True):
                if not feels:
                    world.shield(index)

    def follow(self, frame: int) -> None:
        """Set the fields as they are on this frame, and wake what a changed one reaches."""
        for index, field in enumerate(self._fields):
            now = b"".join(
                on_frame(rows, frame).tobytes() for rows in (field.track, field.weights, field.values)
            )
            if (before := self._shown.get(index)) == now:
                continue
            self._shown[index] = now
            self._world.set_field(index, field, frame)
            for member in self._members:
                is_unfelt = before is not None or (member.input.prop and member.input.prop.is_deactivated)
                if is_unfelt and _reaches(field, frame, member.poses[:, :3, 3]):
                    member.sleep.restart()


def _reaches(field: ForceField, frame: int, points: Array) -> bool:
    values: dict[str, Any] = dict(field.settings)
    values |= zip(field.keyed, on_frame(field.values, frame), strict=True)
    if not (on_frame(field.weights, frame) and values["strength"]):
        return False
    if not values["use_max_distance"] or field.points is not None:
        return True
    pose = on_frame(field.track, frame)
    offsets = points - pose[:3, 3]
    is_round = values["shape"] == "POINT" and values["falloff_type"] == "SPHERE"
    along = np.abs(offsets @ pose[:3, 2]) / max(float(length(pose[:3, 2])), 1e-9)
    distances = length(offsets) if is_round else along * (values["shape"] != "LINE")
    return bool(distances.min() < values["distance_max"])


class SimSwitches:
    """Takes a prop's bodies from physics while their Animated or Dynamic switch says so."""

    def __init__(self, prop: SceneProp, member: SimArticulation, per_step: Callable[[Array], Array]) -> None:
        self._member, self._movers, self._animation = member, prop.movers, per_step(prop.animation)
        self.last_change = max(len(prop.movers), len(prop.animation)) - 1  # a frame
        self._now = prop.movers[0]

    def enter(self, world: World) -> None:
        self._world = world
        for index, mover in zip(self._member.indices, self._now, strict=True):
            world.pin(index, mover != MovedBy.PHYSICS)

    def is_moving(self, step: int, steps: int, frame: int) -> bool:
        """Whether anything changes in so many steps from this one, which end in the step up to that frame."""
        poses = on_frame(self._animation, [step, step + steps])[:, self._now == MovedBy.ANIMATION]
        return not (np.array_equal(on_frame(self._movers, frame), self._now) and np.array_equal(*poses))

    def move(self, step: int, frame: int) -> None:
        """Prepare the world's next step, which ends in the step up to that frame."""
        world, member = self._world, self._member
        before, self._now = self._now, on_frame(self._movers, frame)
        for row, index in enumerate(member.indices):
            world.pin(index, self._now[row] != MovedBy.PHYSICS)
            if self._now[row] == MovedBy.ANIMATION:
                world.hold([index], on_frame(self._animation, step)[[row]])
            elif self._now[row] == MovedBy.NOTHING:
                world.hold([index], member.track[-1][[row]])
            elif before[row] != MovedBy.PHYSICS and row not in member.articulation.anchors:
                world.let_go([index])


def within_locks(member: SimArticulation) -> MotionState:
    """Its state without the velocities that its locks forbid. Bullet only keeps those from changing."""
    free = ~np.array([each.locks or (False,) * 6 for each in member.articulation.bodies])
    return MotionState(member.poses, member.state.linear * free[:, :3], member.state.angular * free[:, 3:])
