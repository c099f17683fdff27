"""Turns a scenario into a live scene, as an artist would with the panels."""

from collections import Counter
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import DEFAULT_FPS, DEFAULT_FRAMES, Character, Hit, Kill, LockFall, Owner, Scenario
from ...core.model.declare import declared
from ...core.scenario.check import at_item, at_key, refuse
from .. import data
from ..blender.clock import output_range, set_frame_rate
from ..blender.scratch import removing_together
from ..data.convert import write_fields
from ..data.versions import prepare_write
from ..io.blend_files import open_distrustful_scene, open_scene
from ..rig.floor import add_floor, floor_warnings
from ..rig.hit_anchors import follow_targets
from ..rig.hitboxes import tag_automatically
from ..rig.ragdoll import generate_ragdoll, has_ragdoll, is_current
from ..rig.survey import surveyed
from ..takes import fill_empty_locks
from ..workers.pool import WORTH_STARTING, workers
from .load_characters import CharacterLoader, blaming, listed_owners
from .objects import mount


@dataclass(frozen=True)
class OpenedScene:
    scene: Scene
    objects: dict[str, Object]
    """The object of each character and prop, by its name in the scenario."""
    warnings: list[str]
    cast: CharacterLoader


def open_scenario_scene(scenario: Scenario) -> OpenedScene:
    """Replace the open file with the scenario's scene."""
    appends = any(owner.file and owner.file.suffix.lower() == ".blend" for owner in scenario.owners)
    with blaming("scene", "file"):
        scene = (
            open_distrustful_scene()
            if appends and not scenario.scene.file
            else open_scene(scenario.scene.file)
        )
    # The frame rate is set first, because the glTF importer and the mannequin convert seconds with it.
    if scenario.scene.file:
        set_clock(scene, scenario.fps, scenario.frames)
    else:
        set_clock(scene, scenario.fps or DEFAULT_FPS, scenario.frames or DEFAULT_FRAMES)
    cast = CharacterLoader(scene, scenario.characters)
    objects = {owner.name: cast.add(owner, where) for where, owner in listed_owners(scenario)}
    scene.frame_set(scene.frame_start)
    return OpenedScene(scene, objects, cast.warnings, cast)


def set_clock(scene: Scene, fps: float | None, frames: tuple[int, int] | None) -> None:
    if fps:
        set_frame_rate(scene, fps)
    if frames:
        if frames[0] < 0:
            raise refuse("frames", f"a Blender scene cannot start on frame {frames[0]}. Start on 0 or later.")
        scene.frame_start, scene.frame_end = output_range(scene, *frames)
        scene.use_preview_range = False


@removing_together()
def build_scene(scenario: Scenario) -> OpenedScene:
    """Replace the open file with the scenario's scene, ready to play. The add-on must be on."""
    for where, owner in listed_owners(scenario):
        _check_sounds(owner, where)
    location = open_scenario_scene(scenario)
    scene = location.scene
    _start_workers(scenario)
    # Parenting an object to a bone changes the skin, so the characters cannot be surveyed in advance then.
    is_final = not any(spec.parent for spec in scenario.objects)
    with surveyed(location.objects[each.name] for each in scenario.characters if is_final):
        _set_up(scenario, location, keeps_skins=is_final)
    if not data.owners(scene):
        raise InputError("there is nobody in the shot. Add a [[character]] or a [[prop]].")
    _check_hits(scenario, location)
    _store(scene, location.cast.resolved_scenario(scenario))
    follow_targets(scene)
    if scenario.scene.ground is not None or not scenario.scene.file:
        add_floor(scene, scenario.scene.ground)
        location.warnings.extend(floor_warnings(scene))
    if any(isinstance(event, LockFall) for event in scenario.events):
        fill_empty_locks(scene)
    return location


def _start_workers(scenario: Scenario) -> None:
    """Where many die at once, the workers load Blender while the characters are set up."""
    deaths = Counter((each.frame, each.time) for each in scenario.events if isinstance(each, Kill))
    if (most := max(deaths.values(), default=0)) >= WORTH_STARTING:
        workers.width(most)


def _set_up(scenario: Scenario, location: OpenedScene, *, keeps_skins: bool) -> None:
    for where, owner in listed_owners(scenario):
        item = location.objects[owner.name]
        with blaming(where):
            data.make_owner(item)
            if owner in scenario.characters and not data.read_hitboxes(item):
                tag_automatically(item)
    templates = scenario.templates
    for index, spec in enumerate(scenario.objects):
        location.cast.add_object(spec, index, is_template=spec.name in templates)
    for where, owner in listed_owners(scenario):
        item = location.objects[owner.name]
        resolved = location.cast.resolved(owner, where)
        with blaming(where):
            data.write_owner(item, resolved)
            # Another release may fit other hulls, which would change a saved fall.
            if owner in scenario.characters and not (keeps_skins and _has_current_ragdoll(item)):
                generate_ragdoll(location.scene, item)
    for where, owner in listed_owners(scenario):
        if isinstance(owner, Character) and owner.parent:
            with blaming(where):
                mount(location.objects[owner.name], location.cast.find_object(owner.parent), owner.bone)


def _has_current_ragdoll(item: Object) -> bool:
    character = data.read_owner(item)
    return isinstance(character, Character) and has_ragdoll(item) and is_current(item, character)


def _check_sounds(owner: Owner, where: str) -> None:
    feedback = owner.feedback
    for path in (*feedback.damage_sounds, *feedback.heal_sounds, *feedback.death_sounds):
        if not path.is_file():
            raise refuse(
                at_key(where, "feedback"),
                f"there is no file {path}. Paths are relative to the scenario file.",
            )


def _check_hits(scenario: Scenario, location: OpenedScene) -> None:
    """Refuse hits on unknown hitboxes.

    Playback would find them too, but could not say which event in the file is wrong.
    """
    hitboxes = {each.name: data.read_hitboxes(location.objects[each.name]) for each in scenario.characters}
    for index, event in enumerate(scenario.events):
        if isinstance(event, Hit) and event.hitbox and event.target in hitboxes:
            with blaming(at_item("event", index, event.type)):
                data.hitbox_bone(location.objects[event.target], event.hitbox, hitboxes[event.target])


def _store(scene: Scene, scenario: Scenario) -> None:
    """Store the scenario's events and settings. Whatever it leaves out stays as it is in the scene file."""
    if scenario.events:
        data.write_events(scene, scenario.events)
    prepare_write(scene)
    stated = (each.name for each in declared(Scenario) if getattr(scenario, each.name) != each.default)
    write_fields(data.scene_data(scene), {name: getattr(scenario, name) for name in stated})
