"""A job's obstacles inside a private world."""

from dataclasses import replace

import numpy as np

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.contact import CONTACT_GAP, boxes, speeds, touching
from ...core.dynamics.job import on_frame
from ...core.dynamics.terrain import Terrain
from ...core.math.transforms import CORNERS, inverted, moved, rigid, translation
from ...core.math.vectors import Array, length
from .terrain import ObstacleShape, can_collide
from .world import World

FLOOR_DEPTH = 4.0  # m
FLOOR_MARGIN = 6.0  # m: when a body is this near the slab's edge, a new slab is placed under it
EVERYWHERE = np.array([[[-np.inf] * 3, [np.inf] * 3]])


class SimObstacle:
    """`track` has the obstacle's poses at every step of the job."""

    def __init__(self, shape: ObstacleShape, track: Array) -> None:
        self.obstacle, self.track = shape.obstacle, track
        self.indices: list[int] = []
        self._shape, self._step = shape, 0
        self._offset, self._reach = np.eye(4), np.inf
        self._into_slab: Array | None = None

    def enter(self, world: World, step: int, origin: Array, reach: float) -> None:
        """An endless floor is a slab around the origin, since a huge one would cost Bullet its precision."""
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
        self.indices = [
            world.add_body(*pair, fixed=len(self.track) == 1) for pair in zip(bodies, placed, strict=True)
        ]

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
        if step < len(self.track) and not np.array_equal(self.track[step], self.track[self._step]):
            self._world.hold(self.indices, self.track[step] @ self._offset, scaled=True)
            self._into_slab = None
        self._step = min(step, len(self.track) - 1)

    def sweep(self, step: int, seconds: float) -> tuple[Array, float] | None:
        """Return its bounding boxes at that step and its speed on the way, or None if it does not move."""
        if len(self.track) == 1:
            return None
        before, after = on_frame(self.track, [self._step, step])
        if np.array_equal(before, after):
            return None
        articulation = self.obstacle.articulation
        speed = float(speeds(articulation, before, after, seconds).max())
        return EVERYWHERE if self.obstacle.endless else boxes(articulation, after), speed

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
