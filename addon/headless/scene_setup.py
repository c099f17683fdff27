"""Opens a scenario's scene, sets its frame rate and range, and loads its characters and props."""

from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.model import DEFAULT_FPS, DEFAULT_FRAMES, Scenario
from ...core.scenario.check import refuse
from ..blender.clock import output_range, set_frame_rate
from ..io.blend_files import open_distrustful_scene, open_scene
from .load_characters import CharacterLoader, blaming, listed_owners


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
