"""Answers the rules' questions about the scene, with everyone as the history so far has left them."""

from collections.abc import Collection, Iterator

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.binding import RagdollBinding
from ..math.transforms import moved
from ..math.vectors import UP, Array, as_tuple, unit
from ..model import MuscleGroup, Vector
from ..rules.landings import find_landings
from ..rules.scene_queries import Contact, Impact, Landing, Moment, Placement, Ray
from . import heaps
from .event_dispatch import EventDispatcher
from .hit_geometry import is_in_view
from .records import SceneReader, ShotObject
from .surfaces import PlacedSurface, Region

FAR = 1000.0  # m that the ground is looked for
STEP = 0.05  # m: a point this little under a surface is on it


class ShotQueries:
    def __init__(self, dispatcher: EventDispatcher) -> None:
        self._dispatcher = dispatcher
        self._context = dispatcher.scene_context
        self._hit_geometry = dispatcher.hit_geometry

    def _frame(self, moment: Moment, *owners: str) -> int:
        """Act out the history so far, and simulate these owners up to its frame."""
        self._dispatcher.follow(moment.history)
        frame = self._context.clock.frame_at(moment.time)
        self._dispatcher.advance(moment.history, frame)
        self._hit_geometry.simulate(frame, owners)
        return frame

    def locate(self, object_name: str, moment: Moment) -> Placement:
        item, frame = self._context.object(object_name), self._frame(moment)
        self._dispatcher.object_motion.simulate(frame, item)
        # An armature's own origin does not follow its bones.
        if (name := self._context.names.get(item)) in self._context.characters:
            return _placement(self._hit_geometry.stance(name or "", frame))
        return _placement(self._dispatcher.object_motion.matrix(item, frame))

    def locate_owner(self, name: str, moment: Moment) -> Placement:
        return _placement(self._hit_geometry.stance(name, self._frame(moment, name)))

    def trace(self, ray: Ray, moment: Moment) -> Contact | None:
        frame = self._frame(moment)
        origin, direction = np.array(ray.origin), np.array(ray.direction)
        met = (
            (shape.distance_along(origin, direction, ray.length), shape)
            for shape in self._in_the_way(ray, frame, moment)
        )
        hits = sorted(((far, shape) for far, shape in met if far is not None), key=lambda hit: hit[0])
        if not hits:
            return None
        distance, shape = hits[0]
        for far, other in hits[: ray.max_shapes] if shape.owner else ():
            if other.owner != shape.owner:
                break
            if other.body:
                distance, shape = far, other
                break
        return Contact(position=as_tuple(origin + direction * distance), target=shape.owner, body=shape.body)

    def _in_the_way(self, ray: Ray, frame: int, moment: Moment) -> Iterator[PlacedSurface]:
        along = Region(np.array(ray.origin), 0.0, np.array(ray.direction), ray.length)
        holders: set[ShotObject] = set()
        holder = self._context.object(ray.source) if ray.source else None
        while holder:
            holders.add(holder)
            holder = holder.parent
        self._hit_geometry.simulate(frame, (), cover=not ray.only)
        for name in [ray.only] if ray.only else self._dispatcher.present:
            if name != ray.ignore and (item := self._context.objects[name]) not in holders:
                self._dispatcher.object_motion.simulate(frame, *self._context.family(item))
                yield from self._hit_geometry.hitboxes(name, frame, along)
                if not moment.history.tracks[name].status.last.ragdoll:
                    yield from self._hit_geometry.riders(name, frame)
        if not ray.only:
            yield from (shape for shape in self._hit_geometry.colliders(frame) if shape.item not in holders)

    def reach(
        self,
        centre: Vector,
        radius: float,
        line_of_sight: bool,
        moment: Moment,
        among: Collection[str] | None = None,
    ) -> list[Contact]:
        frame, origin, present = self._frame(moment), np.array(centre), self._dispatcher.present
        wanted = [each for each in present if among is None or each in among]
        self._hit_geometry.simulate(frame, present if line_of_sight else wanted, cover=line_of_sight)
        cover = self._hit_geometry.cover(present, frame) if line_of_sight else []
        found = []
        for name in wanted:
            for shape in self._hit_geometry.hitboxes(name, frame, Region(origin, radius)):
                point = shape.nearest(origin, radius)
                if point is not None and is_in_view(origin, shape, point, cover):
                    found.append((name, shape.body, as_tuple(point)))
        centres = {
            name: as_tuple(self._hit_geometry.centre(name, frame)) for name in {each[0] for each in found}
        }
        return [
            Contact(position=at, target=name, body=body, centre=centres[name]) for name, body, at in found
        ]

    def ground(self, point: Vector, moment: Moment) -> Vector | None:
        self._hit_geometry.simulate(frame := self._frame(moment), (), cover=True)
        shapes, start = self._hit_geometry.colliders(frame), np.array(point) + UP * STEP
        buried = [shape for shape in shapes if shape.holds(start)]
        below = [] if buried else _tops(shapes, start)
        above = below or _tops(buried or shapes, start + UP * FAR)
        return (point[0], point[1], max(above) if below or buried else min(above)) if above else None

    def mass(self, name: str, moment: Moment) -> float | None:
        timeline = self._context.timeline(name)
        if timeline is None:
            return None
        bones = timeline.animation([self._context.clock.frame_at(moment.time)])[0]
        return float(timeline.binding.articulation(bones).masses.sum())

    def keyed_strengths(self, name: str, frames: range) -> dict[MuscleGroup, list[float]]:
        passed = frames.start - self._context.frames.start
        keyed = self._context.records.keyed_strengths[name]
        return {group: values[passed:][: len(frames)] for group, values in keyed.items()}

    def impacts(self, moment: Moment) -> list[Impact]:
        return self._dispatcher.impacts.find(moment.history, self._frame(moment), self._dispatcher.present)

    def is_unseated(self, name: str, moment: Moment) -> bool:
        riders = self._dispatcher.riders
        return name in riders.mounts and riders.is_unseated(name, self._frame(moment))

    def is_tumbling(self, name: str, moment: Moment) -> bool:
        timeline = self._context.timeline(name)
        return timeline is not None and heaps.is_tumbling(timeline, self._frame(moment, name))

    def lies_under(self, name: str, others: Collection[str], moment: Moment) -> bool:
        context, frame = self._context, self._frame(moment, name, *others)
        rising = self._dispatcher.impacts.rising(
            moment.history, frame + round(heaps.HEAD_START * context.clock.fps)
        )
        timeline, above = context.timeline(name), filter(None, map(context.timeline, (*others, *rising)))
        return timeline is not None and heaps.lies_under(timeline, above, frame)

    def landings(self, name: str) -> list[Landing]:
        clock, frames = self._context.clock, self._context.frames
        found = find_landings(self._heights(name), clock.fps)
        return [Landing(clock.time_at(frames[index]), height) for index, height in found]

    def _heights(self, name: str) -> list[float]:
        """Of its lowest point on each frame, so that crouching is no fall."""
        context = self._context
        item, frames = context.objects[name], context.frames
        if timeline := context.timeline(name):
            bones = timeline.animation(frames)
            return _lowest_points(timeline.binding, bones)
        return context.read(SceneReader.heights, item)


def _lowest_points(binding: RagdollBinding, bones: Array) -> list[float]:
    """The height of the body's lowest point in each pose, at the size that the pose gives it."""
    points = Articulation(binding.bodies).points
    placed = bones[:, list(binding.body_bones)] @ binding.in_bones
    return [float(moved(each[:, None], points)[..., 2].min()) for each in placed]


def _tops(shapes: list[PlacedSurface], start: Array) -> list[float]:
    """The height at which each shape is met, going down from `start`."""
    distances = (shape.distance_along(start, -UP, FAR) for shape in shapes)
    return [float(start[2] - distance) for distance in distances if distance is not None]


def _placement(matrix: Array) -> Placement:
    return Placement(as_tuple(matrix[:3, 3]), *map(as_tuple, unit(matrix[:3, :3].T)))
