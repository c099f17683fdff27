"""A scenario's scene before anything is rigged: its clock, its surroundings and its cast."""

from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.model import DEFAULT_FPS, DEFAULT_FRAMES, Scenario
from ...core.scenario.where import at_item, refuse
from .cast import Cast, blaming
from .files import open_distrustful_scene, open_scene


@dataclass(frozen=True)
class Location:
    scene: Scene
    objects: dict[str, Object]
    """By the name of the character or prop."""
    warnings: list[str]
    cast: Cast


def open_location(scenario: Scenario) -> Location:
    """Replace the open file with the scenario's scene."""
    appends = any(owner.file and owner.file.suffix.lower() == ".blend" for owner in scenario.owners)
    with blaming("scene", "file"):
        scene = (
            open_distrustful_scene()
            if appends and not scenario.scene.file
            else open_scene(scenario.scene.file)
        )
    # Before any import, since the glTF importer and the mannequin turn seconds into this scene's frames.
    _set_clock(scene, scenario)
    cast = Cast(scene)
    objects = {}
    for index, character in enumerate(scenario.characters):
        objects[character.name] = cast.add_character(character, at_item("character", index, character.name))
    for index, prop in enumerate(scenario.props):
        objects[prop.name] = cast.add_prop(prop, at_item("prop", index, prop.name))
    scene.frame_set(scene.frame_start)
    return Location(scene, objects, cast.warnings, cast)


def _set_clock(scene: Scene, scenario: Scenario) -> None:
    if scenario.fps or not scenario.scene.file:
        fps = scenario.fps or DEFAULT_FPS
        scene.render.fps = max(round(fps), 1)
        scene.render.fps_base = scene.render.fps / fps
    if scenario.frames or not scenario.scene.file:
        first, last = scenario.frames or DEFAULT_FRAMES
        if first < 0:
            raise refuse("frames", f"a Blender scene cannot start on frame {first}. Start on 0 or later.")
        scene.frame_start, scene.frame_end = first, last
        scene.use_preview_range = False
