"""Turns a scenario into a live scene, as an artist would with the panels."""

from dataclasses import replace

from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Character, Hit, Scenario
from ...core.scenario.where import at_item
from .. import data
from ..rig.floor import add_floor
from ..rig.hitboxes import tag_automatically
from ..rig.ragdoll import generate_ragdoll
from .cast import blaming
from .stage import Stage, open_stage


def build_scene(scenario: Scenario) -> Stage:
    """Replace the open file with the scenario's scene, ready to play. The add-on must be on."""
    stage = open_stage(scenario)
    for index, character in enumerate(scenario.characters):
        with blaming(at_item("character", index, character.name)):
            _set_up(stage.scene, stage.objects[character.name], character)
    for index, prop in enumerate(scenario.props):
        with blaming(at_item("prop", index, prop.name)):
            data.write_owner(stage.objects[prop.name], prop)
    if not data.owners(stage.scene):
        raise InputError("there is nobody in the shot. Add a [[character]] or a [[prop]].")
    if scenario.scene.ground is not None or not scenario.scene.file:
        add_floor(stage.scene, scenario.scene.ground)
    _check_hits(scenario, stage)
    _store(stage.scene, scenario)
    return stage


def _set_up(scene: Scene, armature: Object, character: Character) -> None:
    data.make_owner(armature)
    if not data.read_hitboxes(armature):
        tag_automatically(armature)
    data.write_owner(armature, character)
    generate_ragdoll(scene, armature)


def _check_hits(scenario: Scenario, stage: Stage) -> None:
    """Playback would find an unknown hitbox too, but could not say which event of the file names it."""
    hitboxes = {each.name: data.read_hitboxes(stage.objects[each.name]) for each in scenario.characters}
    for index, event in enumerate(scenario.events):
        if isinstance(event, Hit) and event.hitbox and event.target in hitboxes:
            with blaming(at_item("event", index, event.type)):
                data.hitbox_bone(stage.objects[event.target], event.hitbox, hitboxes[event.target])


def _store(scene: Scene, scenario: Scenario) -> None:
    """A scenario with no events of its own plays those that the scene file has."""
    if not scenario.events:
        stored = data.read_scene(scene)
        start = stored.start_frame if scenario.start_frame is None else scenario.start_frame
        scenario = replace(stored, seed=scenario.seed or stored.seed, start_frame=start)
    data.write_scene(scene, scenario)
