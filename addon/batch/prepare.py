"""Checks that a scene can be used for a batch or a clip set, and packs what the workers need."""

import platform
import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import __version__
from ...core.batch.grid import Cell, Subject, cast, draw_cell, lay_out, wanted_parts
from ...core.batch.quality import body_size, gait_size
from ...core.batch.variation import Variation, draw, facing, find_original
from ...core.clips.library import Model
from ...core.digest import digest
from ...core.dynamics.articulation import MotionState
from ...core.errors import InputError, suggest
from ...core.math.vectors import Array, as_tuple
from ...core.model import Character, ClipKind, ClipSet, Export, Kill, Scenario, Vary, Vector
from ...core.model.performance import AUTO
from ...core.names import matching_name
from ...core.performance.choice import costs
from ...core.performance.performer import Performer
from ...core.posing.falling import with_wound
from ...core.posing.timeline import PoseTimeline
from ...core.rules import Clock
from ...core.rules.damage import blow_of
from ...core.shot.directing import Brief, Directing
from ...core.shot.pushes import push_on_body
from ...core.shot.scene_context import SceneContext
from ...core.shot.units import scaled_world
from .. import data
from ..blender.generated import is_baked
from ..blender.progress import stoppable
from ..blender.units import unit_length
from ..export.model import read_model
from ..headless.load_characters import blaming
from ..headless.sheet.pictures import check_encoder
from ..io.blend_files import save_copy
from ..io.temporary import temporary_folder
from ..playback.plan import dry_run, planned
from ..playback.repair import repair_scene
from ..playback.session import working
from ..rig.ragdoll import has_ragdoll
from .fingerprint import scene_fingerprint
from .messages import Task, pack_shot
from .order import Order, OrderEntry
from .start_pose import IDLE, RUN, choose_start_pose, plainest_action, sample_start_pose


def versions() -> str:
    """What must be the same on two machines for their falls to be."""
    system = f"{platform.system()} {platform.machine()}"
    return f"Deadweight {__version__} with Blender {bpy.app.version_string} on {system}"


@stoppable()
def prepare(scene: Scene, vary: Vary, export: Export, *, sheet: bool = True, movie: bool = False) -> Order:
    """Check the scene and draw the variations. The scene is not changed."""
    _check_scene(scene, movie=movie)
    with working(scene):
        with planned(scene) as solved:
            scenario, clock = solved.plan.scenario, solved.plan.history.clock
            original = find_original(scenario, solved.plan.history, vary.target)
            name = original.hit.target
            armature = data.owners(scene)[name]
            _check_character(armature, "vary", vary.hitbox)
            _check_frames(vary, clock)
            if vary.direction and (timeline := solved.dispatcher.timeline(name)):
                first, last = vary.frame or (original.frame, original.frame)
                facings = _facings(timeline, armature, range(first, last + 1), original.frame)
                original = replace(original, facing=facings)
        model = read_model(scene, armature, export)
    kind = ClipKind.DEATH if isinstance(original.hit, Kill) else ClipKind.KNOCKDOWN
    entries = [
        OrderEntry({kind: f"{number:04}"}, partial(draw, original, vary, scenario.seed, number))
        for number in range(1, vary.count + 1)
    ]
    order = _order(scene, scenario, model, entries, vary.draws, sheet=sheet, movie=movie)
    return replace(
        order,
        common=replace(order.common, replaces=original.replaces, trim=export.trim),
        inputs=_source_files(export),
        warnings=(*order.warnings, *_pointless(vary, [entry.draw(1) for entry in entries])),
    )


@stoppable()
def prepare_set(
    scene: Scene,
    settings: ClipSet,
    export: Export,
    *,
    sheet: bool = True,
    movie: bool = False,
    unposed: Collection[str] = (),
) -> Order:
    """Check the scene and lay out a clip set. The scene is not changed, and its events play no part."""
    _check_scene(scene, movie=movie)
    with working(scene):
        repair_scene(scene)
        scenario = replace(data.read_scene(scene), events=(), pickups=())
        character = _set_character(scenario, settings.target)
        armature = data.owners(scene)[character.name]
        bones = _check_character(armature, "clip_set", wanted_parts(settings))
        warnings = []
        if character.name in unposed and not settings.action and settings.frame is None:
            settings = replace(settings, action=plainest_action(armature, IDLE))
            if not settings.action:
                warnings.append(
                    f"{character.name} has no idle action, so the clips start from the pose that it has on "
                    "the first frame. To choose another, set clip_set.action or clip_set.frame."
                )
        with dry_run(scene, scenario) as dispatcher:
            if not dispatcher.scene_context.add_set().obstacles:
                raise InputError(
                    f"{character.name} has nothing to stand on. Add a floor, or make the ground a rigid body."
                )
            timeline = dispatcher.timeline(character.name)
            assert timeline is not None
            with blaming("clip_set"):
                start = choose_start_pose(scene, armature, settings)
            pose = scaled_world(sample_start_pose(scene, armature, start), unit_length(scene))
            subject = _subject(timeline, character, armature, pose, bones, Clock.of(scenario).first_frame)
            cells, notes = lay_out(settings, subject)
            cells = _cast(dispatcher.scene_context, timeline, pose, subject, cells, settings.strength)
            run = start
            if any(cell.is_running for cell in cells) and (action := plainest_action(armature, RUN)):
                run = choose_start_pose(scene, armature, ClipSet(action=action))
            poses = pose, sample_start_pose(scene, armature, run)
        model = read_model(scene, armature, replace(export, trim=True))
    entries = []
    for cell in cells:
        drawn = partial(draw_cell, cell, subject, settings.strength, scenario.seed)
        running = replace(run, velocity=as_tuple(np.multiply(subject.facing, drawn(1).speed)))
        labels = {kind: cell.label(kind) for kind in cell.clips}
        entries.append(OrderEntry(labels, drawn, running if cell.is_running else start))
    order = _order(scene, scenario, model, entries, settings.draws, sheet=sheet, movie=movie)
    return replace(
        order,
        # The scene need not use the action that has the start pose, so its fingerprint may not cover that.
        fingerprint=digest([order.fingerprint, *poses]),
        common=replace(order.common, start_pose=start),
        inputs=_source_files(export),
        warnings=(*order.warnings, *warnings, *notes),
    )


def _subject(
    timeline: PoseTimeline,
    character: Character,
    armature: Object,
    pose: Array,
    bones: dict[str, str],
    frame: int,
) -> Subject:
    articulation, layout = timeline.binding.articulation(pose), timeline.layout(pose)
    return Subject(
        character=character,
        frame=frame,
        facing=_facing(timeline, armature, pose),
        mass=float(articulation.masses.sum()),
        size=gait_size(layout, body_size(articulation, timeline.binding.poses(pose))),
        is_humanoid=layout.is_humanoid,
        bones=bones,
    )


def _cast(
    context: SceneContext,
    timeline: PoseTimeline,
    pose: Array,
    subject: Subject,
    cells: list[Cell],
    strength: float,
) -> list[Cell]:
    """The cells, with a performance for each death."""
    binding, character, frame = timeline.binding, subject.character, subject.frame
    articulation, still = binding.articulation(pose), MotionState.still(binding.poses(pose))

    def suited(cell: Cell) -> dict[str, float]:
        if cell.kind is not ClipKind.DEATH or not subject.is_cast:
            return {}
        drawn = draw_cell(cell, subject, strength, 0, 1)
        hit = push_on_body(binding, pose, blow_of(drawn.hit, character), even_without_impulse=True)
        hit = hit and with_wound(articulation, still.poses, hit)
        state = replace(still, linear=still.linear + np.multiply(subject.facing, drawn.speed))
        terrain = timeline.terrain(frame, still.poses[0, :3, 3])
        direction = Directing(context).direction(
            timeline, Brief(name=AUTO, first=frame), frame, character, hit
        )
        return costs(Performer(articulation, timeline.layout(pose), state, terrain), direction)

    names = cast(list(map(suited, cells)))
    return [replace(cell, performances=each) for cell, each in zip(cells, names, strict=True)]


def _order(
    scene: Scene,
    scenario: Scenario,
    model: Model,
    entries: Sequence[OrderEntry],
    draws: int,
    *,
    sheet: bool,
    movie: bool,
) -> Order:
    with temporary_folder() as folder:
        save_copy(folder / "shot.blend")
        shot = pack_shot(folder / "shot.blend", model.keyer)
    first, place = entries[0].draw(1), (secrets.token_hex(8), versions(), scene.name)
    return Order(
        character=first.hit.target,
        fps=Clock.of(scenario).fps,
        seed=scenario.seed,
        shot=shot,
        # A .blend is never saved twice with the same bytes, so the file itself cannot be compared.
        fingerprint=scene_fingerprint(scene),
        model=model,
        common=Task(*place, first.hit, first.frame, first.preset, first.behavior, sheet, movie),
        entries=tuple(entries),
        draws=draws,
        warnings=model.warnings,
    )


def _source_files(export: Export) -> tuple[Path, ...]:
    return (export.source,) if export.source else ()


def _pointless(vary: Vary, variations: Sequence[Variation]) -> tuple[str, ...]:
    """Warn of settings that change nothing."""
    warnings = []
    is_aimed = vary.direction or vary.heading or vary.elevation or vary.hitbox
    if (
        vary.count > 1
        and len({(each.hit, each.preset, each.behavior, each.take) for each in variations}) == 1
    ):
        warnings.append("Nothing is varied, so all clips are the same. Give vary a range or some choices.")
    elif is_aimed and not any(each.hit.impulse for each in variations):
        warnings.append("The hit has no impulse, so its part and direction change nothing. Give it one.")
    if vary.steps and not any("stagger" in each.behavior.names for each in variations):
        warnings.append("No clip staggers, so vary.steps changes nothing. Turn the stagger behavior on.")
    return tuple(warnings)


def _facing(timeline: PoseTimeline, armature: Object, bones: Array) -> Vector:
    return facing(timeline.layout(bones), timeline.binding.poses(bones), np.array(armature.matrix_world))


def _facings(timeline: PoseTimeline, armature: Object, frames: range, hit_frame: int) -> dict[int, Vector]:
    """Which way the character would face on each frame, if the hit on `hit_frame` had not happened."""
    found = {}
    for frame, bones in zip(frames, timeline.animation(frames), strict=True):
        placement = timeline.placement(min(frame, hit_frame))
        found[frame] = _facing(timeline, armature, bones if placement is None else placement @ bones)
    return found


def _set_character(scenario: Scenario, target: str) -> Character:
    characters = {each.name: each for each in scenario.characters}
    if not characters:
        raise InputError("there is no character to make clips of. Add one.")
    if not target and len(characters) > 1:
        names = ", ".join(map(repr, characters))
        raise InputError(f"clip_set.target: there are several characters: {names}. Name one of them.")
    name = matching_name(target, characters) or next(iter(characters))
    if name not in characters:
        raise InputError(f"clip_set.target: there is no character {name!r}. {suggest(name, characters)}")
    return characters[name]


def _check_scene(scene: Scene, *, movie: bool) -> None:
    if movie:
        check_encoder()
    if baked := [item.name for item in data.owners(scene).values() if is_baked(item)]:
        raise InputError(f"{baked[0]!r} plays a bake. Press Back to Live first.")


def _check_character(armature: Object, table: str, parts: Sequence[str]) -> dict[str, str]:
    """Return the hitbox bone of each part."""
    if not has_ragdoll(armature):
        raise InputError(f"{armature.name!r} has no ragdoll. Tag its hitboxes and generate one.")
    hitboxes = data.read_hitboxes(armature)
    with blaming(table):
        return {part: data.hitbox_bone(armature, part, hitboxes) for part in parts}


def _check_frames(vary: Vary, clock: Clock) -> None:
    first = max(clock.first_frame, clock.start_frame)
    if vary.frame and not first <= vary.frame[0] <= vary.frame[1] <= clock.last_frame:
        raise InputError(
            f"vary.frame: {list(vary.frame)} is outside the shot. Keep it from {first} to {clock.last_frame}."
        )
