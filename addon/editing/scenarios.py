"""Writes the open scene as a scenario file, and adds a scenario to it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene, ViewLayer

from ...core.errors import InputError
from ...core.model import Character, Owner, Scenario, SceneSettings
from ...core.names import matching_name
from .. import data
from ..animation.proxy import proxies_off
from ..blender.clock import output_range
from ..data.convert import read_fields, write_fields
from ..data.events import stored_events
from ..data.versions import prepare_write
from ..headless.build import set_clock
from ..headless.load_characters import CharacterLoader, blaming, listed_owners
from ..io.blend_files import import_file, save_copy
from ..io.outputs import staged
from ..playback.session import working
from ..rig.floor import add_floor
from ..rig.hit_anchors import follow_targets
from ..rig.hitboxes import tag_automatically
from .markers import removing_markers
from .setup import equip, has_ground, restored_on_failure
from .sharing import write_scenario
from .steps import Steps


def export_scenario(scene: Scene, path: Path) -> Path:
    """Write the scenario, and beside it a .blend copy with the rigs, animation and set.

    Return the path of the copy.
    """
    scenario, copy = data.read_scene(scene), path.with_name(f"{path.stem}.scene.blend")
    with ExitStack() as stack:
        try:
            inputs = [Path(bpy.data.filepath)] if bpy.data.filepath else []
            drafts = stack.enter_context(staged(path.parent, [copy.name], inputs=inputs))
        except InputError as error:
            if copy.exists():
                raise InputError(
                    f"{copy} is open, or has changes of yours. Export under another name."
                ) from None
            raise error
        try:
            save_copy(drafts[copy.name])
        except OSError as error:
            raise InputError(f"{copy}: cannot be written ({error}). Choose another place.") from None
        write_scenario(replace(scenario, scene=SceneSettings(file=copy)), path)
    return copy


def import_scenario(scene: Scene, view_layer: ViewLayer, scenario: Scenario) -> Steps:
    """Add what the scene lacks, and replace its events.

    A character or prop that is there already takes the scenario's settings, and keeps its place and action.
    """
    with (
        removing_markers(scene),
        _new_data_removed_on_failure(),
        _selection_kept(view_layer),
        ExitStack() as undo,
    ):
        undo.enter_context(_scene_restored_on_failure(scene))
        set_clock(scene, scenario.fps, scenario.frames and output_range(scene, *scenario.frames))
        if scenario.scene.file and not any(_present(scene, owner) for owner in scenario.owners):
            _refuse_scripts(scenario.scene.file)
            with blaming("scene", "file"):
                import_file(scene, scenario.scene.file)
        cast = CharacterLoader(scene)
        owners = listed_owners(scenario)
        items: dict[str, Object] = {}
        for where, owner in owners:
            yield len(items) / len(owners) / 2
            item = items[owner.name] = _add(cast, owner, where)
            with blaming(where):
                undo.enter_context(restored_on_failure(item))
                if isinstance(owner, Character) and not data.hitbox_bones(item):
                    tag_automatically(item)
        _add_objects(cast, scenario)
        for count, (where, owner) in enumerate(owners):
            yield (1 + count / len(owners)) / 2
            resolved = cast.resolved(owner, where)
            with blaming(where):
                if isinstance(owner, Character):
                    equip(scene, view_layer, items[owner.name], resolved)
                else:
                    data.write_owner(items[owner.name], resolved)
        data.write_scene(scene, cast.resolved_scenario(scenario))
        follow_targets(scene)
        data.read_scene(scene)  # refuses a hit on a hitbox that the rig lacks
        if scenario.scene.ground is not None or not (scenario.scene.file or has_ground(scene)):
            add_floor(scene, scenario.scene.ground)
    return " ".join([f"Imported {', '.join(owner.name for owner in scenario.owners)}.", *cast.warnings])


def _present(scene: Scene, owner: Owner) -> Object | None:
    known = dict(scene.objects.items()) if owner.object else data.owners(scene)
    item = known.get(matching_name(owner.object or owner.name, known))
    return item if item and (item.type == "ARMATURE") == isinstance(owner, Character) else None


def _add(cast: CharacterLoader, owner: Owner, where: str) -> Object:
    if present := _present(cast.scene, owner):
        owner = type(owner)(name=owner.name, object=present.name)
    elif owner.file:
        _refuse_scripts(owner.file)
    return cast.add(owner, where)


def _add_objects(cast: CharacterLoader, scenario: Scenario) -> None:
    """Add the scenario's objects.

    An object whose name is already in the scene is assumed to come from an earlier import, and is skipped.
    """
    scene, frame = cast.scene, cast.scene.frame_current
    names = set(scene.objects.keys())
    listed = enumerate(scenario.objects)
    missing = [(index, spec) for index, spec in listed if matching_name(spec.name, names) not in names]
    if not missing:
        return
    templates = scenario.templates
    with working(scene), proxies_off(scene.objects):
        scene.frame_set(scene.frame_start)
        try:
            for index, spec in missing:
                if spec.file:
                    _refuse_scripts(spec.file)
                cast.add_object(spec, index, is_template=spec.name in templates)
        finally:
            scene.frame_set(frame)


def _refuse_scripts(file: Path) -> None:
    if file.suffix.lower() == ".blend" and bpy.context.preferences.filepaths.use_scripts_auto_execute:
        raise InputError(
            f"{file} could run scripts, as Auto Run Python Scripts is on. If you trust it, open or append it "
            "yourself, then import again."
        )


@contextmanager
def _new_data_removed_on_failure() -> Iterator[None]:
    before = {block.session_uid for block in bpy.data.user_map()}
    try:
        yield
    except BaseException:
        bpy.data.batch_remove([block for block in bpy.data.user_map() if block.session_uid not in before])
        raise


@contextmanager
def _selection_kept(view_layer: ViewLayer) -> Iterator[None]:
    """Restore the selection afterwards, because importers select what they add."""
    active, selected = view_layer.objects.active, set(view_layer.objects.selected)
    try:
        yield
    finally:
        view_layer.update()
        for item in selected ^ set(view_layer.objects.selected):
            item.select_set(item in selected, view_layer=view_layer)
        view_layer.objects.active = active


@contextmanager
def _scene_restored_on_failure(scene: Scene) -> Iterator[None]:
    prepare_write(scene)
    stored, render = data.scene_data(scene), scene.render
    clock = render.fps, render.fps_base, scene.frame_start, scene.frame_end
    settings = read_fields(stored)
    # Save the raw fields, because records leave out events that are disabled or have lost their target.
    events = [
        (event.type, event.enabled, event.frame, event.target, read_fields(event), read_fields(event.details))
        for event in stored_events(scene)
        if event.type
    ]
    try:
        yield
    except BaseException:
        render.fps, render.fps_base, scene.frame_start, scene.frame_end = clock
        write_fields(stored, settings)
        stored.events.clear()
        for kind, enabled, frame, target, header, details in events:
            event: Any = stored.events.add()
            event.previous_type = event.type = kind
            event.enabled, event.frame, event.target = enabled, frame, target
            write_fields(event, {"time": header["time"]})
            write_fields(event.details, details)
        raise
