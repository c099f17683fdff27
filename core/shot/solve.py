"""Solves a shot: runs the rules, works out all motion, and gives the result as a plain record."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .. import rules
from ..dynamics.actor import Actor, ActorKind
from ..dynamics.contact import meet
from ..math.transforms import is_resized
from ..math.vectors import Array
from ..model import Scenario
from ..posing.pose_track import PoseTrack
from ..rules import History, cues
from ..saved.recorded import Finding
from .directed_falls import DirectedFall
from .event_dispatch import EventDispatcher
from .fall_paths import FallPath, fall_paths
from .finishing import DyingFace, Finisher
from .hit_geometry import HitGeometry
from .queries import ShotQueries
from .recorded.playing import Recordings
from .records import SceneRecords, ShotObject
from .scene_context import ReadMore, SceneContext
from .surfaces import ShotSolver
from .units import in_metres, logged_in_units, scaled_world


@dataclass(frozen=True, eq=False)
class PlacedEffects:
    """Where the effects that a history logs are to be shown."""

    popups: list[tuple[cues.Popup, Array]]  # each with the corners of a box around its owner
    hits: list[tuple[cues.HitEffect, Array]]  # each with its position
    # each with the transform from its original to the copy, and the pose tracks of its loose pieces
    debris: list[tuple[cues.ObjectSpawned, Array, dict[ShotObject, PoseTrack]]]
    templates: dict[str, Array]  # the world matrices of the originals
    faces: dict[ShotObject, DyingFace]


@dataclass(frozen=True, eq=False)
class Solution:
    history: History
    pose_tracks: dict[ShotObject, PoseTrack]  # for every object that is not simply animated throughout
    effects: PlacedEffects
    falls: tuple[FallPath, ...]
    directed: tuple[DirectedFall, ...]  # the takes and locks of the characters that are not baked
    warnings: tuple[str, ...]
    recordings: list[Finding]


def solve(records: SceneRecords, solver: ShotSolver, read_more: ReadMore) -> tuple[Solution, EventDispatcher]:
    """Raises `InputError`. The dispatcher has every body's motion, in metres, for those who need more.

    The solution is in the scene's units.
    """
    scenario, unit = records.scenario, records.unit
    if unit == 1:
        return _solve(records, solver, read_more)
    solution, dispatcher = _solve(replace(records, scenario=in_metres(scenario, unit)), solver, read_more)
    return _in_units(solution, scenario, unit), dispatcher


def _in_units(solution: Solution, scenario: Scenario, unit: float) -> Solution:
    def tracks(given: dict[ShotObject, PoseTrack]) -> dict[ShotObject, PoseTrack]:
        return {
            item: replace(
                each,
                matrices=scaled_world(each.matrices, 1 / unit),
                origins=None if each.origins is None else scaled_world(each.origins, 1 / unit),
            )
            for item, each in given.items()
        }

    placed, into_metres = solution.effects, scaled_world(np.eye(4), unit)
    effects = replace(
        placed,
        popups=[(event, bounds / unit) for event, bounds in placed.popups],
        hits=[(event, position / unit) for event, position in placed.hits],
        debris=[
            (event, scaled_world(move @ into_metres, 1 / unit), tracks(pieces))
            for event, move, pieces in placed.debris
        ],
        templates={name: scaled_world(matrix, 1 / unit) for name, matrix in placed.templates.items()},
    )
    events = [logged_in_units(event, unit) for event in solution.history.events]
    return replace(
        solution,
        history=replace(solution.history, scenario=scenario, events=events),
        pose_tracks=tracks(solution.pose_tracks),
        effects=effects,
        falls=tuple(
            replace(each, pelvis=each.pelvis / unit, head=each.head / unit, figure=each.figure / unit)
            for each in solution.falls
        ),
    )


def _solve(
    records: SceneRecords, solver: ShotSolver, read_more: ReadMore
) -> tuple[Solution, EventDispatcher]:
    recordings, is_open = Recordings(records), True
    while is_open:
        scenario = recordings.next_pass()
        context = SceneContext(replace(records, scenario=scenario), solver, read_more, recordings.animation)
        dispatcher = EventDispatcher(context, recordings)
        history = rules.simulate(scenario, ShotQueries(dispatcher))
        dispatcher.follow(history)
        recordings.props.advance(context, math.inf)
        dispatcher.finish(history)
        plain = dispatcher.pose_tracks()
        is_open = recordings.review(context, history)
    history, directed = replace(history, scenario=records.scenario), dispatcher.takes.falls
    finisher = Finisher(context, history, plain, directed, recordings.covers)
    unfinished = (
        each for each in scenario.characters if recordings.needs_finishing(context.objects[each.name])
    )
    finished = {
        context.objects[each.name]: track for each in unfinished if (track := finisher.finished(each))
    }
    pose_tracks = recordings.tracks(context, directed, plain, finished)
    pose_tracks = dispatcher.riders.placed(pose_tracks)
    recordings.hide_locks(context, directed)
    effects = _place_effects(dispatcher, history, finisher.faces)
    falls = tuple(fall_paths(context, history, pose_tracks))
    warnings = (
        *recordings.notices(pose_tracks),
        *history.warnings,
        *context.warnings,
        *dict.fromkeys(unfollowed_warnings(context)),
    )
    return Solution(
        history, pose_tracks, effects, falls, tuple(directed), warnings, recordings.findings()
    ), dispatcher


def _place_effects(
    dispatcher: EventDispatcher, history: History, faces: dict[ShotObject, DyingFace]
) -> PlacedEffects:
    context = dispatcher.scene_context
    geometry = dispatcher.hit_geometry
    frames = dispatcher.scene_context.frames
    popups = [event for event in history.events if isinstance(event, cues.Popup)]
    hits = [event for event in history.events if isinstance(event, cues.HitEffect)]
    owners = [each.target for each in popups] + [each.target for each in hits if each.position is None]
    geometry.simulate(frames[-1], owners)
    copied = [event.object for event in hits] + [spawn.event.object for spawn in dispatcher.spawns]
    return PlacedEffects(
        popups=[(event, geometry.bounds(event.target, event.frame)) for event in popups],
        hits=[(event, _hit_position(geometry, event)) for event in hits],
        debris=[
            (spawn.event, spawn.move, {piece.item: piece.pose_track(frames[-1]) for piece in spawn.pieces})
            for spawn in dispatcher.spawns
        ],
        templates={name: context.animated(context.object(name), frames[0]) for name in copied},
        faces=faces,
    )


def _hit_position(hit_geometry: HitGeometry, event: cues.HitEffect) -> Array:
    """Return the hit's position, or else the point where a ray in its direction enters the hitbox."""
    if event.position is not None:
        return np.array(event.position)
    shapes = hit_geometry.hitboxes(event.target, event.frame)
    shapes = [shape for shape in shapes if shape.body == event.body] or shapes
    middle = shapes[0].middle if len(shapes) == 1 else hit_geometry.centre(event.target, event.frame)
    direction = np.array(event.direction or (0, 0, 0), float)
    back = max((s.radius for s in shapes), default=0)
    met = (shape.distance_along(middle - direction * back, direction, back) for shape in shapes)
    distance = min((each for each in met if each is not None), default=back) if event.direction else back
    return middle + direction * (distance - back)


def unfollowed_warnings(context: SceneContext) -> Iterator[str]:
    """Of animation that a solved fall depends on, but that Blender's physics cannot follow while it runs."""
    if not context.colliders:
        return
    moved = [each for each in context.scheduler.actors if each.kind is ActorKind.RAGDOLL or each.disturbed]
    for obstacle, frames in context.colliders.deforming.items():
        if met := next((each for each in moved if _meets_deforming(each, obstacle, frames)), None):
            yield (
                f"{obstacle.name!r} changes its shape while {met.name} falls or lies on it, and physics "
                "keeps the shape from the start of the fall. Split it into rigid pieces, and animate their "
                "location, rotation or scale instead."
            )
    for actor in filter(_has_changing_limits, moved):
        yield (
            f"A joint limit of {actor.name} is keyed while physics moves it, and Blender keeps the limit "
            "from the start of the motion. Use two constraints with different limits, and key Enabled."
        )
    for item, piece in context.colliders.pieces.items():
        is_keyed = piece.actor.disturbed and item.has_keyed_scale
        if is_keyed and is_resized(context.animated_on(item, context.frames)):
            yield (
                f"{item.name!r} is a dynamic rigid body with a keyed scale, and it keeps its first size "
                "when a fall or a shot moves it. Remove those keys, or turn on Animated for it."
            )


def _meets_deforming(actor: Actor, obstacle: Actor, frames: list[int]) -> bool:
    during = [each for each in frames if actor.first < each and (actor.gone is None or each < actor.gone)]
    return bool(during) and meet(actor.swept(during[0]), obstacle.swept(during[0]))


def _has_changing_limits(actor: Actor) -> bool:
    changes = sorted((each for each in actor.changes if each.is_joint), key=lambda each: each.index)
    limits = [(each, [value for value in each.settings if "limit" in value[0]]) for each in changes]
    return any(
        earlier.index == later.index and before != after and actor.first < later.frame <= actor.last
        for (earlier, before), (later, after) in pairwise(limits)
    )
