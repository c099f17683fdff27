"""Copies settings between characters, directly or through a preset file."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Object, Scene, ViewLayer

from ...core.errors import InputError
from ...core.model import Character, Ragdoll, Scenario
from ...core.model.declare import declared
from ...core.model.finishing import Finishing
from ...core.scenario import dump_scenario, load_scenario
from .. import data
from ..data.convert import write_fields
from ..data.generate import POINTED
from ..io.outputs import write_whole
from .mapping import carry_hitboxes
from .setup import equip, restored_on_failure
from .steps import Steps

_OF_ONE_FILE = {setting.name: setting.default for setting in declared(Ragdoll) if setting.refers in POINTED}


def copy_settings(scene: Scene, view_layer: ViewLayer, source: Object, targets: Sequence[Object]) -> Steps:
    """Copy the source's settings to the targets, except its name and its held objects.

    An armature that is not set up yet is set up first.
    """
    settings = data.read_owner(source)
    values = {name: value for name, value in vars(settings).items() if name not in ("name", "ragdoll")}
    with ExitStack() as undo:
        for count, target in enumerate(targets):
            yield count / len(targets)
            undo.enter_context(restored_on_failure(target))
            if target.type == "ARMATURE" and not data.hitbox_bones(target):
                equip(scene, view_layer, target)
            data.make_owner(target)
            write_fields(data.owner_data(target), values)
            if target.type == "ARMATURE" and isinstance(settings, Character):
                ragdoll = {name: value for name, value in vars(settings.ragdoll).items() if name != "drop"}
                write_fields(data.owner_data(target).ragdoll, ragdoll)
                carry_hitboxes(target, settings.hitboxes)
    return f"Copied to {', '.join(target.name for target in targets)}"


def preset_folder(*, create: bool = False) -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets/deadweight", create=create))


def write_scenario(scenario: Scenario, path: Path) -> None:
    """Write the scenario as JSON. A failure leaves no partial file."""
    text = json.dumps(dump_scenario(scenario, path.parent), indent=2, ensure_ascii=False)
    write_whole(path, f"{text}\n".encode())


def save_preset(armature: Object, path: Path) -> None:
    """Save a preset, which is a scenario with one character and only the settings of its falls."""
    own = data.read_character(armature)
    ragdoll = replace(own.ragdoll, **_OF_ONE_FILE)
    preset = Character(
        name=own.name,
        hitboxes=own.hitboxes,
        ragdoll=ragdoll,
        performance=own.performance,
        behavior=own.behavior,
        impacts=replace(own.impacts, ignore=()),
        finishing=own.finishing,
    )
    write_scenario(Scenario(characters=(preset,)), path)


def _for_bones_of(armature: Object, finishing: Finishing) -> Finishing:
    """Leave out the loose and firm bones that this armature does not have."""
    bones = armature.pose.bones
    return replace(
        finishing,
        loose_bones=tuple(name for name in finishing.loose_bones if name in bones),
        firm_bones=tuple(name for name in finishing.firm_bones if name in bones),
    )


def load_preset(scene: Scene, view_layer: ViewLayer, armature: Object, path: Path) -> int:
    """Apply the first character of a preset or scenario, and return how many of its hitboxes fitted."""
    characters = load_scenario(path).characters
    if not characters:
        raise InputError(f"{path} holds no character. Choose a file written by Save Preset.")
    preset = characters[0]
    with restored_on_failure(armature):
        data.make_owner(armature)
        ragdoll = {name: value for name, value in vars(preset.ragdoll).items() if name not in _OF_ONE_FILE}
        write_fields(data.owner_data(armature).ragdoll, ragdoll)
        write_fields(
            data.owner_data(armature), {"performance": preset.performance, "behavior": preset.behavior}
        )
        if preset.impacts.enabled:
            write_fields(data.owner_data(armature), {"impacts": replace(preset.impacts, ignore=())})
        # A preset from before finishing existed says nothing about it.
        if preset.finishing != Character(name=preset.name).finishing:
            write_fields(data.owner_data(armature), {"finishing": _for_bones_of(armature, preset.finishing)})
        # Try the preset's own bone mapping first, because the rig may be one that cannot be read
        # automatically.
        if not carry_hitboxes(armature, preset.hitboxes):
            equip(scene, view_layer, armature)
        fitted = carry_hitboxes(armature, preset.hitboxes)
        equip(scene, view_layer, armature)
    return fitted
