"""Lays out a clip set: which clips it has, their names, and the hit of each."""

import math
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..model import Character, ClipKind, ClipSet, Damage, Hit, HitSide, Kill, Knockdown, StaggerNow, Vector
from ..model.performance import AUTO
from ..model.ragdoll import Preset
from ..model.vary import BehaviorName
from .variation import DIGITS, DrawnBehavior, Variation, aimed, hit_direction

MAIN_PART = "chest"
USUAL_PARTS = ("head", MAIN_PART, "thigh.L", "thigh.R")
HEAD_SHARE = 0.5  # A full hit on the head would flip the whole body over.
# Acting can fail on an odd body in every take, so each third attempt has the spare performance, or none.
PLAIN_EVERY = 3
RUNNING_SIDES = (HitSide.FRONT, HitSide.BACK)
RUNNING_SPEED = 4.0  # m/s for a person
REDRAW_TURN = 10.0  # degrees to either side
REDRAW_CHANGE = 0.2  # of the impulse

# The impulse for each kilogram of a person, in m/s.
_SPEEDS = {ClipKind.DEATH: 1.2, ClipKind.HIT_REACTION: 1.4, ClipKind.STAGGER: 1.3, ClipKind.KNOCKDOWN: 1.9}
REPEAT = 2.5  # the cost of each earlier use: just under that of a performance for another wound


@dataclass(frozen=True)
class Subject:
    """What a set needs to know about its character in the start pose."""

    character: Character
    frame: int  # on which every hit lands
    facing: Vector
    mass: float  # kg
    size: float  # compared with a person
    is_humanoid: bool
    bones: Mapping[str, str]  # the hitbox bone that each wanted part resolves to

    @property
    def is_cast(self) -> bool:
        """Whether the set chooses the performance of each death."""
        performance, is_natural = self.character.performance, self.character.ragdoll.preset is Preset.NATURAL
        return self.is_humanoid and performance.enabled and performance.name == AUTO and is_natural


@dataclass(frozen=True)
class Cell:
    """One hit of a set. A knockdown and its get-up come from the same one."""

    kind: ClipKind  # what the hit does
    side: HitSide
    part: str
    part_label: str
    clips: tuple[ClipKind, ...]  # the clips that are written
    is_running: bool = False
    performances: tuple[str, ...] = ()  # for a death: the one that it is given, and then a spare

    def label(self, kind: ClipKind) -> str:
        """The end of a clip's name, such as `Death_Front_Chest`."""
        return f"{kind.label}{'Running' * self.is_running}_{self.side.value.title()}_{self.part_label}"


def wanted_parts(settings: ClipSet) -> tuple[str, ...]:
    return tuple(dict.fromkeys(settings.hitbox)) or USUAL_PARTS


def lay_out(settings: ClipSet, subject: Subject) -> tuple[list[Cell], list[str]]:
    """Return the set's hits, and a message for each kind or part that does not apply to this character."""
    asked = [kind for kind in ClipKind if kind in settings.kind or not settings.kind]
    notes = [note for kind in asked if (note := _why_not(kind, subject))]
    kinds = [kind for kind in asked if not _why_not(kind, subject)]
    if not kinds:
        raise InputError(f"clip_set.kind: {' '.join(notes)} Choose another kind.")
    parts, left_out = _distinct_parts(settings, subject)
    labels = _labels(parts)
    cells = []
    for cause in _SPEEDS:
        clips = tuple(kind for kind in kinds if _cause(kind) is cause)
        is_by_part = bool(settings.hitbox) or cause in (ClipKind.DEATH, ClipKind.HIT_REACTION)
        cells += [
            Cell(cause, side, part, labels[part], clips)
            for side in dict.fromkeys(settings.direction or HitSide)
            for part in parts
            if clips and (is_by_part or part == MAIN_PART)
        ]
        if cause is ClipKind.DEATH and clips and subject.is_cast and not settings.hitbox:
            sides = (side for side in RUNNING_SIDES if side in (settings.direction or HitSide))
            cells += [Cell(cause, side, MAIN_PART, labels[MAIN_PART], clips, True) for side in sides]
    return cells, notes + left_out


def draw_cell(cell: Cell, subject: Subject, strength: float, seed: int, attempt: int) -> Variation:
    """The hit for this attempt, counted from 1. A further attempt is a little different."""
    character, direction = subject.character, hit_direction(cell.side, subject.facing)
    # Speeds that look alike on bodies of different sizes grow with the square root of the size.
    impulse = strength * _SPEEDS[cell.kind] * subject.mass * math.sqrt(subject.size)
    if character.hitboxes[subject.bones[cell.part]].part == "head":
        impulse *= HEAD_SHARE
    heading = 0.0
    # A fall's take changes its hit already.
    if attempt > 1 and not cell.kind.is_fall:
        chance = random.Random(f"{seed}/{cell.label(cell.kind)}/{attempt}")
        heading = round(chance.uniform(-REDRAW_TURN, REDRAW_TURN), DIGITS)
        impulse *= 1 + chance.uniform(-REDRAW_CHANGE, REDRAW_CHANGE)
    hit = replace(
        _plain_hit(cell.kind, character.name),
        frame=subject.frame,
        hitbox=cell.part,
        direction=aimed(direction, heading),
        impulse=float(f"{impulse:.4g}"),
    )
    behavior = DrawnBehavior.of(character.behavior)
    if not cell.kind.is_fall:
        # Without this, the rules would turn a hard hit reaction into a stagger.
        behavior = replace(behavior, names=(str(BehaviorName.STAGGER),) * (cell.kind is ClipKind.STAGGER))
    elif attempt % PLAIN_EVERY == 0 and not cell.performances:
        behavior = replace(behavior, names=(), dying_time=None)
    take = (attempt - 1) * cell.kind.is_fall
    return Variation(
        hit,
        subject.frame,
        heading,
        character.ragdoll.preset,
        behavior,
        cell.side,
        take,
        performance=cell.performances[-(attempt % PLAIN_EVERY == 0)] if cell.performances else "",
        speed=round(RUNNING_SPEED * math.sqrt(subject.size), DIGITS) * cell.is_running,
    )


def _plain_hit(kind: ClipKind, target: str) -> Hit:
    if kind is ClipKind.HIT_REACTION:
        return Damage(target=target, amount=1.0, area=True)  # Area damage ignores the hitbox's multiplier.
    events: dict[ClipKind, type[Hit]] = {ClipKind.DEATH: Kill, ClipKind.STAGGER: StaggerNow}
    return events.get(kind, Knockdown)(target=target)


def _cause(kind: ClipKind) -> ClipKind:
    return ClipKind.KNOCKDOWN if kind is ClipKind.GET_UP else kind


def _why_not(kind: ClipKind, subject: Subject) -> str:
    name = subject.character.name
    if kind is ClipKind.STAGGER and not subject.is_humanoid:
        return f"{name} gets no staggers, because only a body that stands upright on two legs can take steps."
    if kind is ClipKind.HIT_REACTION and not subject.character.ragdoll.flinch:
        return f"{name} gets no hit reactions, because its ragdoll.flinch is 0."
    return ""


def _distinct_parts(settings: ClipSet, subject: Subject) -> tuple[list[str], list[str]]:
    """Leave out each part that would hit the same body as another. A default part must be on the rig."""
    parts, character = wanted_parts(settings), subject.character

    def is_own(part: str) -> bool:
        bone = subject.bones[part]
        return part in (bone, character.hitboxes[bone].part)

    def rank(part: str) -> bool:
        return not is_own(part) if settings.hitbox else part != MAIN_PART

    kept: dict[str, str] = {}
    notes = []
    for part in sorted(parts, key=rank):
        if not (settings.hitbox or part == MAIN_PART or is_own(part)):
            notes.append(
                f"{character.name} has no {part}, so it gets no clips for one. To hit other parts or bones, "
                "list them in clip_set.hitbox."
            )
        elif (same := kept.setdefault(subject.bones[part], part)) != part:
            notes.append(f"{character.name} gets no clips for {part}, because it is the same body as {same}.")
    return [part for part in parts if part in kept.values()], notes


def _labels(parts: list[str]) -> dict[str, str]:
    """Give each part a word for file names, such as `UpperArmL`. No two differ by case alone."""
    labels: dict[str, str] = {}
    for part in parts:
        word = "".join(each[0].upper() + each[1:] for each in re.findall(r"[^\W_]+", part))[-20:] or "Part"
        taken = {each.casefold() for each in labels.values()}
        numbered = (f"{word}{number if number > 1 else ''}" for number in range(1, len(parts) + 1))
        labels[part] = next(each for each in numbered if each.casefold() not in taken)
    return labels


def cast(costs: Sequence[Mapping[str, float]]) -> list[tuple[str, ...]]:
    """Share out the performances among the deaths of a set, so that they differ.

    `costs` says for each hit how badly each possible performance suits it. Return for each hit its
    performance, and then a spare one in case that fails. The hit that would lose most by missing its best
    performance chooses first.
    """
    uses, chosen = Counter[str](), dict[int, str]()

    def ranked(hit: int) -> list[tuple[float, str]]:
        return sorted((cost + REPEAT * uses[name], name) for name, cost in costs[hit].items())

    def regret(hit: int) -> float:
        best, *others = ranked(hit)
        return others[0][0] - best[0] if others else 0.0

    while waiting := [hit for hit, each in enumerate(costs) if each and hit not in chosen]:
        hit = max(waiting, key=regret)
        chosen[hit] = ranked(hit)[0][1]
        uses[chosen[hit]] += 1
    found: list[tuple[str, ...]] = []
    for hit in range(len(costs)):
        spare = [name for _, name in ranked(hit) if name != chosen[hit]][:1]
        uses.update(spare)
        found.append((chosen[hit], *spare) if hit in chosen else ())
    return found
