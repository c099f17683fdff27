"""A job's obstacles inside a private world."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.contact import CONTACT_GAP, boxes, speeds, touching
from ...core.dynamics.job import Change, on_frame
from ...core.dynamics.terrain import Terrain
from ...core.math.transforms import CORNERS, inverted, moved, rigid, translation
from ...core.math.vectors import Array, Mask, length
from ...core.shot.surfaces import ObstacleShape, can_collide
from .overlaps import let_pass
from .world import World

FLOOR_DEPTH = 4.0  # m
FLOOR_MARGIN = 6.0  # m: when a body is this near the slab's edge, a new slab is placed under it
PADDED = ("MESH", "CONE")  # shapes whose margin lies outside them, and cannot be switched off
THIN_MARGIN = 0.001  # m
EVERYWHERE = np.array([[[-np.inf] * 3, [np.inf] * 3]])


class SimObstacle:
    """`track` has the obstacle's poses at every step of the job."""

    def __init__(self, shape: ObstacleShape, track: Array) -> None:
        self.obstacle, self.track = shape.obstacle, track
        self.indices: list[int] = []
        self._shape, self._step = shape, 0
        self._offset, self._reach, self._frame = np.eye(4), np.inf, 0
        self._into_slab: Array | None = None

    def enter(
        self, world: World, step: int, origin: Array, reach: float, props: Sequence[int], ours: Sequence[int]
    ) -> None:
        """An endless floor is a slab around the origin, since a huge one would cost Bullet its precision.

        `props` are the artist's dynamic bodies, which rest on a mesh's margin as in the scene's world.
        `ours` would be seen to hover there, so they meet a twin without it.
        """
        self._world, self._step, self._into_slab = world, step, None
        bodies, poses = self.obstacle.articulation.bodies, on_frame(self.track, step)
        if self.obstacle.endless:
            centre = moved(inverted(poses[0]), origin)
            centre[2] = bodies[0].points[:, 2].max() - FLOOR_DEPTH / 2
            corners = CORNERS * (reach, reach, FLOOR_DEPTH / 2)
            bodies = (replace(bodies[0], shape="BOX", points=corners, triangles=None),)
            self._offset, self._reach = translation(centre), reach
        placed = poses @ self._offset
        if self.obstacle.endless:
            # Rounding would leave a trace of where the floor's own centre is, and a fall would magnify that.
            placed[:, :3, 3] = origin + np.round(placed[:, :3, 3] - origin, 9) + 0.0
        fixed, is_padded = len(self.track) == 1, bool(ours) and len(bodies) == 1 and bodies[0].shape in PADDED
        if (vertices := self.obstacle.vertices) is not None:
            settings = (*bodies[0].settings, ("use_deform", True))
            bodies = (replace(bodies[0], points=on_frame(vertices, self._frame), settings=settings),)
        self.indices, self._twin = [], None
        if props or not is_padded:
            self.indices = self._add_bodies(bodies, placed, fixed=fixed)
        if is_padded:
            for other in ours if self.indices else ():
                self.let_through(0, other)
            self._twin = world.add_body(_without_margin(bodies[0]), placed[0], fixed=fixed)

    def _add_bodies(self, bodies: Sequence[RigidBody], poses: Array, *, fixed: bool) -> list[int]:
        return [self._world.add_body(*pair, fixed=fixed) for pair in zip(bodies, poses, strict=True)]

    def _copies(self, body: int) -> list[int]:
        return [*self.indices[body : body + 1], *([] if self._twin is None else [self._twin])]

    def let_through(self, body: int, other: int) -> None:
        """Keep one of its bodies from colliding with another body of the world."""
        for index in self._copies(body):
            let_pass(self._world, index, other)

    def change(self, change: Change) -> None:
        for index in self._copies(change.index):
            kept = (each for each in change.settings if index != self._twin or each[0] != "collision_margin")
            self._world.change(index, tuple(kept))

    def deform(self, frame: int) -> bool:
        """Give a deforming mesh its shape of that frame, and return whether that is a new one."""
        vertices, before, self._frame = self.obstacle.vertices, self._frame, frame
        if vertices is None:
            return False
        old, new, coming = on_frame(vertices, [before, frame, frame + 1])
        if self._twin is not None:
            # The mesh jumps from shape to shape, and would pass a hand that lay right on it.
            own: Any = dict(self.obstacle.articulation.bodies[0].settings)["collision_margin"]
            margin = max(min(float(length(coming - new).max()), own), THIN_MARGIN)
            self._world.change(self._twin, (("collision_margin", margin),))
        if np.array_equal(old, new):
            return False
        for index in self._copies(0):
            self._world.deform(index, new)
        return True

    def is_left_behind(self, points: Array, speed: float) -> bool:
        """Whether any of the points is nearing the edge of the floor's slab."""
        if not self.obstacle.endless:
            return False
        if self._into_slab is None:
            self._into_slab = inverted(rigid(on_frame(self.track, self._step)[0]) @ self._offset)
        local = moved(self._into_slab, points)
        return bool(np.abs(local[:, :2]).max() > self._reach - FLOOR_MARGIN - speed / 10)

    def move(self, step: int) -> None:
        """Carry it to its pose at that step, during the world's next step."""
        step = min(step, len(self.track) - 1)
        if not np.array_equal(self.track[step], on_frame(self.track, self._step)):
            poses = self.track[step] @ self._offset
            self._world.hold(self.indices, poses[: len(self.indices)], scaled=True)
            if self._twin is not None:
                self._world.hold([self._twin], poses, scaled=True)
            self._into_slab = None
        self._step = step

    def sweep(self, step: int, steps: int, seconds: float) -> tuple[Array, float] | None:
        """The boxes of its bodies that move, so many steps after this one, and its speed. None if none do."""
        if len(self.track) == 1:
            return None
        before, after = on_frame(self.track, [step, step + steps])
        if np.array_equal(before, after):
            return None
        articulation = self.obstacle.articulation
        found = speeds(articulation, before, after, seconds)
        if self.obstacle.endless:
            return EVERYWHERE, float(found.max())
        is_moving = self._is_moving(found, after)
        return (boxes(articulation, after)[is_moving], float(found.max())) if is_moving.any() else None

    def _is_moving(self, body_speeds: Array, poses: Array) -> Mask:
        """Which bodies wake what they are near, on their way to these poses."""
        return body_speeds > 0

    def is_near(self, others: Array) -> bool:
        """Return whether it touches any of these boxes, or nearly does."""
        own = boxes(self.obstacle.articulation, on_frame(self.track, self._step))
        return self.obstacle.endless or bool(touching(own, others, CONTACT_GAP).any())

    def terrain(self, body: RigidBody, box: Array) -> Terrain | None:
        """Return its triangles in the box, or None if that body cannot collide with it."""
        articulation, poses = self.obstacle.articulation, on_frame(self.track, self._step)
        is_near = self.obstacle.endless or touching(boxes(articulation, poses), box[None]).any()
        if not is_near or not can_collide(body, articulation.bodies[0]):
            return None
        moving = bool(length((on_frame(self.track, self._step + 1) - poses)[:, :3, 3]).max() > 1e-4)
        return self._shape.terrain(poses, moving=moving).within(*box)


def _without_margin(body: RigidBody) -> RigidBody:
    return replace(body, settings=(*body.settings, ("collision_margin", THIN_MARGIN)))
