"""Finds what strikes the living: keyed and simulated objects, weapons, and other characters."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ..dynamics.contact import touching
from ..dynamics.job import on_frame
from ..dynamics.sweeps import TOUCH, balls, bearing_masses, first_touch
from ..math.transforms import inverted, moved
from ..math.vectors import LEVEL, UP, Array, as_tuple, norm, unit
from ..rules import History, cues, log
from ..rules.scene_queries import Impact
from .object_motion import ObjectMotion, carriers_of
from .riders import Riders
from .scene_context import SceneContext
from .strikers import Striker, Strikers
from .surfaces import Surface, can_collide

COLLISION = 0.6  # s without a touch, after which the next one is a new collision
HARDER = 1.5  # times the impulse so far, at which a collision counts again
ESCAPE = 0.25  # s
OVERRUNS = 3.0  # times the character's mass
HEAVY = 0.3  # of the character's mass
BRACED = 0.9  # the share of his give that a blow from straight above takes away
JOSTLED = 0.6  # m/s: one who is struck no harder still goes his own way
UNDERFOOT = 0.7  # the upward part of a normal that bears him
TRIPPING = 0.7  # of his speed
SHUFFLING = 0.3  # of the least speed: hips that are slower go nowhere, whatever the feet do
STUMBLING = 2.0  # s after a stagger in which he does not trip
# The rounded nose of a car turns a part of its speed upwards, which the square edge of its collider cannot.
SCOOP, HIGHEST_SCOOP = 0.42, 3.5  # of its speed, and m/s
BONNETS = (0.3, 0.7, 1.15, 1.35)  # of the hips' height: an edge scoops between the ends, most in the middle
BONNET_DEPTH = 0.2  # m


@dataclass(frozen=True, eq=False)
class _Touch:
    part: int
    point: Array
    velocity: Array  # of the striker, as the part sees it
    speed: float
    mass: float  # that strikes
    lift: float  # m/s


@dataclass(eq=False)
class _Collision:
    """The touches of one striker on one character. A hand may come first, and the whole body after it."""

    last: int
    velocity: Array  # that the character had before it
    counted: int = 0  # the frame on which it last did
    touches: dict[int, _Touch] = field(default_factory=dict)  # the hardest on each part
    impulse: float = 0.0
    energy: float = 0.0


class ImpactFinder:
    def __init__(self, context: SceneContext, objects: ObjectMotion, riders: Riders) -> None:
        self._context = context
        self._scheduler = context.scheduler
        self._strikers = Strikers(context, objects, riders)
        self._surfaces: dict[object, Surface] = {}
        self._collisions: dict[tuple[str, str], _Collision] = {}
        self._holds: set[tuple[str, str]] = set()  # each character that has been held, with its holder
        self._risen: dict[str, int] = {}  # the frame from which each who fell is on its feet
        self._beneath: dict[tuple[str, str], int] = {}  # the frame until which one gets up from under another
        self._upset: dict[str, int] = {}  # the frame until which each stumbles
        self._seen = 0
        self.noted: dict[str, list[dict[str, Any]]] = {}  # what has struck each character, for its bake

    def find(self, history: History, frame: int, present: list[str]) -> list[Impact]:
        context = self._context
        self._follow(history)
        living = [
            name
            for name, character in context.characters.items()
            if character.impacts.enabled and name in present and history.tracks[name].status.last.alive
        ]
        if not living or not (len(context.characters) > 1 or any(self._strikers.things(frame))):
            return []
        self._scheduler.settle(frame + 1)
        cast = [
            member
            for name in context.characters
            if name in present and (member := self._strikers.character(name, frame))
        ]
        for member in cast:
            member.is_fallen = history.tracks[member.name].status.last.ragdoll
            if member.is_fallen:
                rising = context.characters[member.name].ragdoll.get_up_time
                self._risen[member.name] = frame + round(rising * context.clock.fps)
        victims = [each for each in cast if each.name in living]
        strikers = [*cast, *self._strikers.things(frame)]
        if not victims:
            return []
        struck, striking = (
            np.array([on_frame(each.extents, frame - each.first) for each in side])
            for side in (victims, strikers)
        )
        pairs = [(victims[i], strikers[j]) for i, j in np.argwhere(touching(struck, striking, 2 * TOUCH))]
        for victim, striker in pairs:
            if victim.is_fallen and striker.actor and striker.actor.moves:
                self._beneath[victim.name, striker.name] = self._risen[victim.name]
        replayed = {each.name for each in victims if each.item and each.item.baked_impacts}
        pairs = [pair for pair in pairs if pair[0] is not pair[1] and self._counts(*pair, frame)]
        found = (self._impact(*pair, cast, frame) or self._trip(*pair, frame) for pair in pairs)
        impacts = [each for each in found if each and each.target not in replayed]
        impacts += [each for victim in victims for each in _replayed(victim, frame)]
        for each in impacts:
            self.noted.setdefault(each.target, []).append({"frame": frame} | asdict(each))
        return impacts

    def rising(self, history: History, frame: int) -> list[str]:
        """Those who are getting up, and will still be on that frame."""
        risen = self._risen.items()
        return [name for name, end in risen if frame < end and not history.tracks[name].status.last.ragdoll]

    def _follow(self, history: History) -> None:
        events, self._seen = history.events[self._seen :], len(history.events)
        for event in events:
            if not isinstance(event, log.Changed):
                self._strikers.forget(event.target)
            if isinstance(event, cues.Staggered | cues.Impacted):
                self._upset[event.target] = event.frame + round(STUMBLING * self._context.clock.fps)
            elif isinstance(event, cues.Grabbed):
                holder = self._context.object(event.object)
                self._holds |= {
                    (event.target, self._strikers.name(each)) for each in (holder, *carriers_of(holder))
                }

    def _counts(self, victim: Striker, striker: Striker, frame: int) -> bool:
        """False for what he holds, wears, rides or gets up under, and for one whom he has just struck."""
        context, own = self._context, self._context.objects[victim.name]
        chain = {striker.item, *carriers_of(striker.item)} if striker.item else set()
        mounts = {each for each in carriers_of(own) if each.has_body or each in context.names}
        ignored = {context.object(each) for each in context.characters[victim.name].impacts.ignore if each}
        if chain & {own, *mounts, *ignored} or striker.is_cut(frame) or victim.is_cut(frame - 1):
            return False
        if {(victim.name, striker.name), (striker.name, victim.name)} & self._holds:
            return False
        if not victim.is_fallen and frame < self._beneath.get((victim.name, striker.name), frame):
            return False
        if not striker.is_character:
            return not striker.actor or can_collide(
                victim.articulation.bodies[0], striker.articulation.bodies[0]
            )
        is_rising = not striker.is_fallen and frame < self._risen.get(striker.name, frame)
        return not (is_rising or victim.is_fallen or self._recoil(victim, striker, frame) > JOSTLED)

    def _recoil(self, victim: Striker, striker: Striker, frame: int) -> float:
        """The m/s with which the striker has just been struck by the victim, which are not its own doing."""
        collision = self._collisions.get((striker.name, victim.name))
        if not (striker.is_character and collision and self._lasts(collision, frame)):
            return 0.0
        return collision.impulse / float(striker.masses.sum()) * (collision.counted < frame)

    def _lasts(self, collision: _Collision, frame: int) -> bool:
        return frame - collision.last <= COLLISION * self._context.clock.fps

    def _pile_on(self, name: str, frame: int) -> float:
        """The mass of whatever has just knocked this character over."""
        recent = (
            each for key, each in self._collisions.items() if key[0] == name and self._lasts(each, frame)
        )
        return max((touch.mass for each in recent for touch in each.touches.values()), default=0.0)

    def _surface(self, member: Striker, body: int, frame: int) -> Surface:
        shape = (member.shape_on(frame + 1) if member.shape_on else member.articulation).bodies[body]
        if shape not in self._surfaces:
            self._surfaces[shape] = self._context.surfaces.of(shape)
        return self._surfaces[shape]

    def _touches(
        self, victim: Striker, striker: Striker, frame: int, before: Array | None
    ) -> Iterator[_Touch]:
        """The victim is taken to move on as it came, since its track may show the impact already.

        `before` is its velocity before a collision that goes on. What it has gained since counts.
        """
        seconds = self._scheduler.seconds(frame)
        least = self._context.characters[victim.name].impacts.least_speed
        around, others = (on_frame(each.boxes, frame - each.first) for each in (victim, striker))
        if not len(pairs := np.argwhere(touching(around, others, 2 * TOUCH))):
            return
        centres, radii = balls(victim.articulation)
        was, now = (moved(victim.poses(each)[:, None], centres) for each in (frame - 1, frame))
        poses = np.array([striker.poses(frame + step) for step in (-1, 0, 1)])
        into, velocities, hips = inverted(poses), (now - was) / seconds, now[0].mean(0)
        travels = np.diff(poses[..., :3, 3], axis=0) / seconds
        pile, is_flinching = self._pile_on(striker.name, frame), self._recoil(victim, striker, frame) > 0
        gives_way = striker.is_character and self._context.characters[striker.name].impacts.enabled
        gives_way &= not striker.is_fallen
        for (part, body), ball in product(pairs.tolist(), range(centres.shape[1])):
            surface, velocity = self._surface(striker, body, frame), velocities[part, ball]
            start = moved(into[1, body], now[part, ball])
            end = moved(into[2, body], now[part, ball] + velocity * seconds)
            if not (met := first_touch(surface.nearest, start, end, radii[part])) or surface.holds(start):
                continue
            normal, path = unit(poses[1, body, :3, :3] @ (met[0] - met[1])), moved(poses[:, body], met[1])
            # The step of the impact may have slowed the striker, and then the one before tells its speed.
            steps = np.diff(path, axis=0) / seconds
            step = int((steps @ normal).argmax()) if not striker.is_cut(frame - 1) else 1
            own, closing = float(steps[step] @ normal), float((steps[step] - velocity) @ normal)
            overall = own - float((velocities[0].mean(0) if before is None else before) @ normal)
            closing = closing if before is None else max(closing, overall)
            is_underfoot = not striker.is_character and normal[2] > UNDERFOOT and path[1, 2] < hips[2]
            if is_underfoot or min(own, closing, overall) < least:
                continue
            mass = striker.mass_behind(body, np.maximum(travels[step] @ normal, 0) / own, pile)
            if is_flinching and mass < HEAVY * victim.masses.sum():
                continue
            # Two who walk into each other are both stopped, so neither has the force of keys.
            if gives_way and -velocities[0].mean(0) @ normal > least:
                mass = min(mass, float(striker.masses.sum()))
            point = now[part, ball] - normal * radii[part]
            sole = victim.articulation.lowest(victim.poses(frame))
            inside = path[1] - BONNET_DEPTH * normal
            scoop = 0 if striker.is_character else _scoop(surface, poses[1, body], inside, sole, hips[2])
            lift = scoop * min(SCOOP * closing * norm(normal * LEVEL), HIGHEST_SCOOP)
            yield _Touch(part, point, steps[step] - velocity, closing, mass, lift)

    def _impact(self, victim: Striker, striker: Striker, cast: list[Striker], frame: int) -> Impact | None:
        key = victim.name, striker.name
        collision = self._collisions.get(key)
        collision = collision if collision and self._lasts(collision, frame) else None
        if not (
            touches := list(self._touches(victim, striker, frame, collision.velocity if collision else None))
        ):
            return None
        step = (victim.poses(frame) - victim.poses(frame - 1))[0, :3, 3]
        collision = self._collisions[key] = collision or _Collision(
            frame, step / self._scheduler.seconds(frame)
        )
        bearing, whole = bearing_masses(victim.articulation), float(victim.masses.sum())

        def force(touch: _Touch) -> float:
            return float(touch.speed / (1 / touch.mass + 1 / bearing[touch.part]))

        collision.last = frame
        for touch in touches:
            collision.touches[touch.part] = max(touch, collision.touches.get(touch.part, touch), key=force)
        hardest, parts = max(collision.touches.values(), key=force), list(collision.touches)
        struck = min(float(bearing[parts].sum()), whole)
        # The ground keeps one who stands from giving way to a blow from above.
        is_braced = not victim.is_fallen and struck > HEAVY * whole
        giving = 1 - is_braced * BRACED * min(float(unit(hardest.velocity)[2]), 0.0) ** 2
        impulse = hardest.speed / (1 / hardest.mass + giving / struck)
        energy = max(impulse * hardest.speed / 2 / whole, collision.energy)
        is_overrun = any(each.mass > OVERRUNS * whole and bearing[each.part] >= whole for each in touches)
        if (
            is_overrun
            and not victim.is_fallen
            and frame - collision.counted > ESCAPE * self._context.clock.fps
        ):
            impulse += collision.impulse  # His steps have not taken him out of its way.
        if impulse <= HARDER * collision.impulse:
            return None
        collision.counted = frame
        added, collision.impulse, collision.energy = energy - collision.energy, impulse, energy
        latest = max(touches, key=force)
        return Impact(
            target=victim.name,
            attacker=striker.name,
            body=self._bone(victim, latest.part),
            position=as_tuple(latest.point),
            direction=as_tuple(unit(hardest.velocity)),
            speed=hardest.speed,
            impulse=float(impulse),
            energy=float(added),
            presses=bool(hardest.mass > HEAVY * whole),
            is_hemmed_in=_is_hemmed_in(victim, hardest.velocity, cast, frame),
            lift=hardest.lift * hardest.mass / (hardest.mass + whole),
        )

    def _trip(self, victim: Striker, corpse: Striker, frame: int) -> Impact | None:
        """One whose animation takes a foot into a body on the ground pitches forwards, by his own speed."""
        context, name = self._context, victim.name
        if not corpse.is_fallen or frame < max(self._risen.get(name, frame), self._upset.get(name, frame)):
            return None
        before, poses, lying = victim.poses(frame - 1), victim.poses(frame), corpse.poses(frame)
        steps = (poses - before)[:, :3, 3] * LEVEL / self._scheduler.seconds(frame)
        least, radii = context.characters[name].impacts.least_speed, balls(victim.articulation)[1]
        velocity, thick = steps[0], np.flatnonzero(corpse.masses > corpse.masses.mean() / 2)
        for part, body in product(np.argsort(poses[:, 2, 3])[:4], thick):
            if norm(velocity) < SHUFFLING * least or steps[part] @ unit(velocity) < least:
                continue
            centre = moved(inverted(lying[body]), poses[part, :3, 3])
            if first_touch(self._surface(corpse, body, frame).nearest, centre, centre, radii[part]):
                return Impact(
                    target=name,
                    attacker=corpse.name,
                    body=self._bone(victim, part),
                    position=as_tuple(poses[part, :3, 3]),
                    direction=as_tuple(unit(velocity)),
                    speed=norm(velocity),
                    impulse=TRIPPING * max(norm(velocity), least) * float(victim.masses.sum()),
                    energy=0.0,
                    presses=False,
                    trips=True,
                )
        return None

    def _bone(self, victim: Striker, part: int) -> str:
        timeline = self._context.timeline(victim.name)
        assert timeline
        return timeline.binding.bone_names[timeline.binding.body_bones[part]]


def _replayed(victim: Striker, frame: int) -> Iterator[Impact]:
    """A bake shows two who meet already giving way, so their impacts could not be found in it again."""
    for noted in (victim.item and victim.item.baked_impacts) or ():
        low, high = on_frame(victim.extents, frame - victim.first)
        # It may have been moved or retimed since.
        if noted["frame"] == frame and (np.abs(noted["position"] - (low + high) / 2) < high - low).all():
            values: dict[str, Any] = {
                key: tuple(each) if isinstance(each, list) else each for key, each in noted.items()
            }
            del values["frame"]
            yield replace(Impact(**values), target=victim.name)


def _is_hemmed_in(victim: Striker, push: Array, cast: list[Striker], frame: int) -> bool:
    """Whether another stands within a stride of him, in the way of the push."""
    poses, way = victim.poses(frame), unit(push * LEVEL)
    stride = poses[0, 2, 3] - victim.articulation.lowest(poses)
    standing = (each.poses(frame)[0, :3, 3] for each in cast if each is not victim and not each.is_fallen)
    middle = poses[0, :3, 3] + 0.6 * stride * way
    return any(norm(hips - middle) < 0.45 * stride for hips in standing)


def _scoop(surface: Surface, pose: Array, point: Array, sole: float, hips: float) -> float:
    """From 0 to 1: how like a bonnet the top of a thing is, over this point. A bus is none, nor is a kerb."""
    above = moved(inverted(pose), point * LEVEL + UP * (sole + BONNETS[-1] * (hips - sole)))
    if hips <= sole or surface.holds(above) or (top := surface.nearest(above)) is None:
        return 0.0
    return float(np.interp((moved(pose, top)[2] - sole) / (hips - sole), BONNETS, (0, 1, 1, 0)))
