"""Finds the hit that makes a character fall and the way that it faces, and varies that hit for each clip."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np

from ..dynamics.layout import FORWARD, Layout
from ..errors import InputError, suggest
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, Array, as_tuple, length, unit
from ..model import Character, Hit, HitSide, Kill, Knockdown, Scenario
from ..model.behavior import Behavior
from ..model.clip_set import MOST_DRAWS
from ..model.declare import Range, Vector
from ..model.marks import LAST_TAKE
from ..model.ragdoll import Preset
from ..model.vary import BehaviorName, Vary
from ..names import matching_name
from ..rules import Died, History, KnockedDown

FROM_THE_FRONT: Vector = (0.0, 1.0, 0.0)
DIGITS = 3  # Random numbers are rounded, so that the values in the manifest can be typed in again.
DIRECTION_DIGITS = 6
STANCE_TURN = math.radians(35)  # A fighting stance turns the trunk up to this far from straight ahead.

# How far the hit's direction is turned from the character's facing, in degrees about Z.
_TURNS = {HitSide.FRONT: 180.0, HitSide.BACK: 0.0, HitSide.LEFT: -90.0, HitSide.RIGHT: 90.0}


@dataclass(frozen=True)
class Original:
    """The hit that a batch varies, and the indices of the events that it replaces."""

    hit: Hit
    frame: int
    replaces: tuple[int, ...]
    preset: Preset
    behavior: Behavior
    performs: bool = False
    facing: Mapping[int, Vector] = field(default_factory=dict)
    """Which way the character faces on each frame that the hit can be on. Only `vary.direction` needs it."""


@dataclass(frozen=True)
class DrawnBehavior:
    """The behavior settings that a batch can vary."""

    names: tuple[str, ...]  # of the behaviors that are on
    steps: int
    dying_time: float | None

    @classmethod
    def of(cls, behavior: Behavior) -> "DrawnBehavior":
        names = tuple(str(name) for name in BehaviorName if getattr(behavior, name).enabled)
        return cls(names, behavior.stagger.steps, behavior.dying_time)

    def applied_to(self, behavior: Behavior) -> Behavior:
        behavior = replace(
            behavior, dying_time=self.dying_time, stagger=replace(behavior.stagger, steps=self.steps)
        )
        parts = {
            str(name): replace(getattr(behavior, name), enabled=name in self.names) for name in BehaviorName
        }
        return replace(behavior, **parts)


@dataclass(frozen=True)
class Variation:
    hit: Hit
    frame: int
    heading: float
    preset: Preset
    behavior: DrawnBehavior
    side: HitSide | None = None
    take: int = 0  # Each further draw is another take, so it differs even where nothing is varied.
    performance: str = ""  # When it is empty, the character has its own.
    speed: float = 0.0  # m/s at which the character of a set runs forwards


def falls(history: History, name: str = "") -> list[Died | KnockedDown]:
    """The deaths and knockdowns of one character, or of all."""
    names = [name] if name else [each.name for each in history.scenario.characters]
    return [e for e in history.events if isinstance(e, Died | KnockedDown) and e.target in names]


def find_original(scenario: Scenario, history: History, target: str) -> Original:
    """Find the first death, or else the first knockdown.

    Fatal damage becomes a kill, because the same damage might not be fatal on another body part.
    """
    characters = {each.name: each for each in scenario.characters}
    if not characters:
        raise InputError("there is no character to make clips of. Add one.")
    target = matching_name(target, characters)
    if target and target not in characters:
        raise InputError(f"vary.target: there is no character {target!r}. {suggest(target, characters)}")
    clock = history.clock
    if not scenario.events:
        chosen: Character = characters[target] if target else scenario.characters[0]
        frame = max(clock.start_frame, clock.first_frame)
        kill, performs = Kill(target=chosen.name, frame=frame), chosen.performance.enabled
        return Original(kill, frame, (), chosen.ragdoll.preset, chosen.behavior, performs)
    found = sorted(falls(history, target), key=lambda event: not isinstance(event, Died))
    if not found:
        raise InputError(
            f"{f'{target} does not fall' if target else 'nobody falls'} within the frame range, so there is "
            "no hit to vary. Add a kill event, or raise the damage."
        )
    fall = found[0]
    events = {i: e for i, e in enumerate(scenario.events) if abs(clock.time_of(e) - fall.time) < 1e-6}
    authored = {i: e for i, e in events.items() if isinstance(e, Hit) and e.target == fall.target}
    replaces = tuple(authored or (i for i, e in events.items() if e.type in ("shot", "explosion")))
    if len(authored) == 1:
        (event,) = authored.values()
        shared = {each.name: getattr(event, each.name) for each in fields(Hit)}
    else:
        strength = math.hypot(*fall.impulse)
        shared = {"target": fall.target, "time": fall.time, "position": fall.position, "impulse": strength}
        shared |= {"hitbox": fall.body or "", "direction": fall.impulse if strength else fall.direction}
    hit = Kill(**shared) if isinstance(fall, Died) else Knockdown(**shared)
    chosen = characters[fall.target]
    performs = chosen.performance.enabled and isinstance(fall, Died)
    return Original(hit, fall.frame, replaces, chosen.ragdoll.preset, chosen.behavior, performs)


def draw(original: Original, vary: Vary, seed: int, number: int, attempt: int = 1) -> Variation:
    """Pick one variation. Each setting has its own random stream, so it does not affect the others.

    The clip's `number` and its `attempt` both count from 1. A further attempt keeps the side of the hit.
    """
    clip = str(number) if attempt == 1 else f"{number}.{attempt}"

    def chance(name: str) -> float:
        return random.Random(f"{seed}/{clip}/{name}").random()

    def between(name: str, limits: Range) -> float:
        low, high = limits
        return min(max(round(low + (high - low) * chance(name), DIGITS), low), high)

    def whole_between(name: str, limits: tuple[int, int]) -> int:
        return limits[0] + int(chance(name) * (limits[1] - limits[0] + 1))

    hit, frame, preset = original.hit, original.frame, original.preset
    if vary.hitbox:
        hit = replace(hit, hitbox=vary.hitbox[int(chance("hitbox") * len(vary.hitbox))])
    if vary.preset:
        preset = vary.preset[int(chance("preset") * len(vary.preset))]
    if vary.frame:
        frame = whole_between("frame", vary.frame)
        hit = replace(hit, frame=frame, time=None)
    if vary.impulse:
        hit = replace(hit, impulse=between("impulse", vary.impulse))
    heading = between("heading", vary.heading) if vary.heading else 0.0
    side = vary.direction[(number - 1) % len(vary.direction)] if vary.direction else None
    if side:
        hit = replace(hit, direction=hit_direction(side, original.facing[frame]))
    if vary.impulse or vary.heading or vary.elevation:
        direction = hit.direction if hit.direction and any(hit.direction) else FROM_THE_FRONT
        elevation = between("elevation", vary.elevation) if vary.elevation else None
        hit = replace(hit, direction=aimed(direction, heading, elevation))
    if vary.hitbox or vary.frame or vary.heading or side:
        hit = replace(hit, position=None)  # The position belonged to another part, pose or side.
    own = original.behavior
    behavior = DrawnBehavior(
        names=tuple(
            str(name)
            for name in BehaviorName
            if (chance(name) < 0.5 if name in vary.behavior else getattr(own, name).enabled)
        ),
        steps=whole_between("steps", vary.steps) if vary.steps else own.stagger.steps,
        dying_time=between("dying_time", vary.dying_time) if vary.dying_time else own.dying_time,
    )
    # With one take for all, like hits would choose the same performance and act it alike.
    take = ((number - 1) * MOST_DRAWS * original.performs + attempt - 1) % (LAST_TAKE + 1)
    return Variation(hit, frame, heading, preset, behavior, side, take)


def facing(layout: Layout, poses: Array, armature: Array) -> Vector:
    """The level direction in which the trunk faces.

    If an axis of the `armature` matrix points nearly that way, that axis is taken. A game turns the
    character by its axes, whatever its stance.
    """
    trunk = layout.orientation(poses, 0) + layout.orientation(poses, layout.chest)
    forward = turned_about_z(yaw_of(trunk)) @ FORWARD
    axes = unit(np.concatenate([armature[:3, :3].T, -armature[:3, :3].T]))
    nearest = axes[(axes @ forward).argmax()]
    is_near = nearest @ forward > math.cos(STANCE_TURN) and length(nearest * LEVEL) > 0.99
    return as_tuple(unit(nearest * LEVEL) if is_near else forward)


def hit_direction(side: HitSide, forward: Vector) -> Vector:
    """The direction in which a hit from that side travels."""
    return aimed(forward, _TURNS[side])


def aimed(direction: Vector, heading: float, elevation: float | None = None) -> Vector:
    """The direction, turned about Z and with its angle upwards replaced. Both angles are in degrees."""
    x, y, z = direction
    turn = math.atan2(y, x) + math.radians(heading)
    rise = math.atan2(z, math.hypot(x, y)) if elevation is None else math.radians(elevation)
    aim = math.cos(turn) * math.cos(rise), math.sin(turn) * math.cos(rise), math.sin(rise)
    x, y, z = (round(part, DIRECTION_DIGITS) + 0.0 for part in aim)
    return x, y, z
